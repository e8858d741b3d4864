"""Matching of JavaScript's regular expressions, with every step counted.

`re` can run for ever and cannot be stopped, a time limit would differ between machines, and engines that run in linear
time lack lookarounds and references. So this compiles a pattern to instructions, and runs them with backtracking.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from compiler.query.javascript import from_units, to_units
from compiler.query.limits import MAX_SOURCE, Budget, LimitError, check_length
from compiler.query.regex_syntax import (
    LINE_ENDS,
    WORD,
    Anchor,
    Brackets,
    Characters,
    Node,
    Reference,
    Repeat,
    parse_regex,
)
from compiler.query.values import Pattern, QueryError, Value

_Marks: TypeAlias = tuple[int | None, ...]
"""Positions in the text: where each group starts and ends, and where each loop last began."""

_Instruction: TypeAlias = tuple[str, Any, Any]

_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
_MAX_MARKS = 200
_INSTRUCTIONS_PER_STEP = 2
_STEPS_AT_ONCE = 500
_STEPS_TO_COMPILE = 10  # for each character of a pattern
_SUBSTITUTION = re.compile(r"\$([$&`']|[0-9]{1,2}|<\w+>)")


class _Accepted(dict[str, bool]):
    """Whether a set has each character, worked out when the character is first met."""

    def __init__(self, characters: Characters, ignore_case: bool) -> None:
        self._characters, self._ignore_case = characters, ignore_case

    def __missing__(self, character: str) -> bool:
        forms = {character, character.lower(), character.upper()} if self._ignore_case else {character}
        self[character] = self._characters.has_any({form for form in forms if len(form) == 1})
        return self[character]


_IS_WORD = _Accepted(WORD, ignore_case=False)


class _Program:
    """A compiled pattern. Jumps are relative, so that the code of a repeated part can be copied."""

    def __init__(self, source: str, flags: str) -> None:
        self.flags = flags
        self.groups: dict[str, int] = {}  # the first of each group's two marks, by its number and by its name
        self.group_count = self.mark_count = 0
        self.size = len(source)  # with each repeat written out
        self._references: set[str] = set()
        self.code = self._compile(parse_regex(source, flags), 1)
        if not self._references <= self.groups.keys():
            raise QueryError("a regular expression refers to a group that it lacks")

    def _new_marks(self, count: int) -> int:
        self.mark_count += count
        if self.mark_count > _MAX_MARKS:
            raise LimitError("a regular expression has too many groups")
        return self.mark_count - count

    def _compile(self, node: Node, direction: int) -> list[_Instruction]:
        """Return the code of a node. The direction is -1 within a lookbehind, which is matched backwards."""
        match node:
            case Characters():
                return [("character", _Accepted(node, "i" in self.flags), direction)]
            case Anchor(symbol):
                return [("anchor", symbol, None)]
            case Reference(group):
                self._references.add(group)
                return [("reference", group, direction)]
            case Repeat():
                return self._repeat(node, direction)
            case Brackets(opening, alternatives) if opening in _LOOKAROUNDS:
                return [("look", self._either(alternatives, -1 if "<" in opening else 1), opening.endswith("="))]
            case Brackets("(?:", alternatives):
                return self._either(alternatives, direction)
        mark = self.groups[str(self.group_count)] = self._new_marks(2)
        self.group_count += 1
        if name := node.opening[3:-1]:
            self.groups[name] = mark
        first, last = (mark, mark + 1)[::direction]
        return [("mark", first, None), *self._either(node.alternatives, direction), ("mark", last, None)]

    def _either(self, alternatives: Sequence[Sequence[Node]], direction: int) -> list[_Instruction]:
        branches = []
        for sequence in alternatives:
            parts = [self._compile(node, direction) for node in sequence]
            branches.append([instruction for part in parts[::direction] for instruction in part])
        end = sum(map(len, branches)) + 2 * (len(branches) - 1)
        code: list[_Instruction] = []
        for branch in branches[:-1]:
            code += [("fork", 1, len(branch) + 2), *branch]
            code.append(("jump", end - len(code), None))
        return code + branches[-1]

    def _repeat(self, node: Repeat, direction: int) -> list[_Instruction]:
        def fork(skip: int) -> _Instruction:
            return ("fork", 1, skip) if node.greedy else ("fork", skip, 1)

        body = self._compile(node.body, direction)
        optional = 1 if node.most == math.inf else int(node.most) - node.least
        self.size += (node.least + optional) * (len(body) + 1)
        if self.size > MAX_SOURCE:
            raise LimitError(f"a regular expression is longer than {MAX_SOURCE:,} with its repeats written out")
        code = body * node.least
        if not isinstance(node.body, Characters):  # another round must move on, or the loop would never end
            mark = self._new_marks(1)
            body = [("mark", mark, None), *body, ("moved", mark, None)]
        if node.most == math.inf:
            return [*code, fork(len(body) + 2), *body, ("jump", -len(body) - 1, None)]
        for remaining in range(optional, 0, -1):
            code += [fork(remaining * (len(body) + 1)), *body]
        return code


_compiled = lru_cache(maxsize=64)(_Program)


class _Search:
    """One pattern applied to one text."""

    def __init__(self, budget: Budget, pattern: Pattern, text: str) -> None:
        if not set(pattern.flags) <= set("gimsuy"):
            raise QueryError("a regular expression has an unknown flag")
        by_units = "u" not in pattern.flags
        try:
            self.program = _compiled(to_units(pattern.source) if by_units else pattern.source, pattern.flags)
        except QueryError:
            budget.spend(len(pattern.source) * _STEPS_TO_COMPILE)
            raise
        self.text = to_units(text) if by_units else text
        self._budget, self._work = budget, 0
        if pattern not in budget.paid_for:  # whether or not it was cached, so that every run counts alike
            budget.paid_for.add(pattern)
            budget.spend(self.program.size * _STEPS_TO_COMPILE)

    def matches(self) -> Iterator[_Marks]:
        """Yield each match that does not overlap an earlier one."""
        position, unset = 0, (None,) * self.program.mark_count
        while position <= len(self.text):
            self._budget.spend(1)
            if marks := self._run(self.program.code, position, unset):
                yield marks
                position = max(position + 1, marks[1] or 0)
            elif "y" in self.program.flags:
                return
            else:
                position += 1

    def group(self, marks: _Marks, name: str) -> str:
        """Return what a group matched, which is empty if it took no part."""
        mark = self.program.groups.get(name)
        return "" if mark is None or None in marks[mark : mark + 2] else self.text[marks[mark] : marks[mark + 1]]

    def _run(self, code: list[_Instruction], position: int, marks: _Marks) -> _Marks | None:
        text, counter = self.text, 0
        untried: list[tuple[int, int, _Marks]] = []
        while counter < len(code):
            self._work += 1
            if self._work >= _STEPS_AT_ONCE * _INSTRUCTIONS_PER_STEP:
                self._budget.spend(_STEPS_AT_ONCE)
                self._work = 0
                check_length(len(untried))
            kind, first, second = code[counter]
            counter += 1
            if kind == "character":
                index = position if second > 0 else position - 1
                if 0 <= index < len(text) and first[text[index]]:
                    position += second
                    continue
            elif kind in ("fork", "jump"):
                if second is not None:
                    untried.append((counter + second - 1, position, marks))
                counter += first - 1
                continue
            elif state := self._advance(kind, first, second, position, marks):
                position, marks = state
                continue
            if not untried:
                return None
            counter, position, marks = untried.pop()
        return marks

    def _advance(self, kind: str, first: Any, second: Any, position: int, marks: _Marks) -> tuple[int, _Marks] | None:
        """Run one of the rarer instructions, and return the new state unless it fails."""
        if kind == "mark":
            self._work += len(marks) // 8
            return position, (*marks[:first], position, *marks[first + 1 :])
        if kind == "look":
            found = self._run(first, position, marks)
            return (position, found or marks) if bool(found) == second else None
        if kind == "reference":
            wanted = self.group(marks, first)
            self._work += len(wanted) // 8
            end = position + second * len(wanted)
            there = self.text[max(0, min(position, end)) : max(position, end)]
            same = there.lower() == wanted.lower() if "i" in self.program.flags else there == wanted
            return (end, marks) if same else None
        passes = marks[first] != position if kind == "moved" else self._is_at(first, position)
        return (position, marks) if passes else None

    def _is_at(self, anchor: str, position: int) -> bool:
        before, after = self.text[max(0, position - 1) : position], self.text[position : position + 1]
        if anchor in "bB":
            return (_IS_WORD[before] != _IS_WORD[after]) == (anchor == "b")
        beside = before if anchor == "^" else after
        return not beside or ("m" in self.program.flags and beside in LINE_ENDS)


def is_found(budget: Budget, pattern: Pattern, text: str) -> bool:
    """Return whether a pattern matches anywhere in a text."""
    return any(_Search(budget, pattern, text).matches())


def replace(budget: Budget, pattern: Pattern, text: str, replacement: str) -> str:
    """Replace the first match, or all of them with the flag `g`. The replacement may hold `$1`, `$&` and the like."""
    search = _Search(budget, pattern, text)
    template = _SUBSTITUTION.split(replacement)
    parts, done, length = [], 0, 0
    for marks in search.matches():
        budget.spend(len(template))
        parts.append(search.text[done : marks[0]])
        for position, piece in enumerate(template):
            parts.append(_substitute(search, marks, piece) if position % 2 else piece)
            length += len(parts[-1])
            check_length(length)
        done = marks[1] or 0
        if "g" not in pattern.flags:
            break
    return from_units("".join(parts) + search.text[done:])


def _substitute(search: _Search, marks: _Marks, name: str) -> str:
    if name in "$&`'":
        start, end = {"&": marks[:2], "`": (0, marks[0]), "'": (marks[1], None)}.get(name, (0, 0))
        return "$" if name == "$" else search.text[start:end]
    for group, rest in ((name.strip("<>").lstrip("0"), ""), (name[0].lstrip("0"), name[1:])):
        if group in search.program.groups:
            return search.group(marks, group) + rest
    return "$" + name


def split(budget: Budget, pattern: Pattern, text: str) -> list[Value]:
    """Split a text at each match, and put what the pattern's groups matched between the parts."""
    search = _Search(budget, pattern, text)
    if not text:
        return [] if any(search.matches()) else [""]
    parts, done = [], 0
    for marks in search.matches():
        if marks[1] != done and marks[0] != len(search.text):
            groups = [search.group(marks, str(number)) for number in range(1, search.program.group_count)]
            budget.spend(len(groups) + sum(map(len, groups)))
            parts += [search.text[done : marks[0]], *groups]
            done = marks[1] or 0
    return [from_units(part) for part in [*parts, search.text[done:]]]
