"""Replace a note's include directives with the public text of the files that they name.

Private parts are cut from each file as a whole, before its directives are read and before a part of it is selected.
So a directive in a comment does nothing, and a range of lines that starts within a comment shows none of it.
"""

import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from msgspec.structs import replace

from compiler.document.page import IncludedFile
from compiler.document.tree import Tree
from compiler.markdown.includes.syntax import Directive, IncludeSyntax, include_syntax
from compiler.markdown.privacy import redaction
from compiler.markdown.privacy.block_map import CODE, map_blocks
from compiler.problems import OverLimit, Problem
from compiler.source.files import MAX_NOTE_BYTES
from compiler.source.front_matter_syntax import split
from compiler.source.includable import is_markdown

MAX_DEPTH = 20
MAX_DIRECTIVES = 10_000

_Chain = tuple[tuple[str, str], ...]  # each file, with its part, that the text in hand was included through
_THE_NOTE: _Chain = (("", ""),)
_PROBE = "wikicprobe"


class _Line(NamedTuple):
    text: str
    file: str  # a key of `Note.files`
    number: int  # in that file, counted from 1
    number_in_note: int  # of this line, or of the directive that brought it in


def expand_includes(state: StateCore) -> None:
    """Put included text into the source, from which the private parts have been cut, and cut them again."""
    tree: Tree = state.env["tree"]
    syntax = include_syntax(state.md.options["dialect"])
    if "is_probe" in state.env or not (tree.files or any(syntax.directives(state.src))):
        return
    numbered = ((text, tree.source_line(index)) for index, text in enumerate(state.src.split("\n")))
    lines = _Expansion(state.md, syntax, tree).of_note([_Line(text, "", number, number) for text, number in numbered])
    state.src, tree.lines_kept = "\n".join(line.text for line in lines), []
    tree.own_lines = [line.number_in_note for line in lines]
    tree.origins = [(line.file, line.number) for line in lines]
    redaction.redact(state)


class _Expansion:
    def __init__(self, markdown: MarkdownIt, syntax: IncludeSyntax, tree: Tree) -> None:
        self._markdown, self._syntax, self._tree = markdown, syntax, tree
        self._files = tree.files or {"": IncludedFile("", {})}
        self._directives = self._characters = 0

    def of_note(self, own: list[_Line]) -> list[_Line]:
        """Return a note's lines with its includes, and with the files that are appended to every note."""
        lines, gap = self._expand(own, _THE_NOTE, is_code=False), own[-1]._replace(text="")
        for target in self._syntax.appended():
            lines += [gap, *self._include(Directive(0, 0, target), gap, _THE_NOTE, is_code=False)]
        return lines

    def _expand(self, source: list[_Line], chain: _Chain, *, is_code: bool) -> list[_Line]:
        text, lines = "\n".join(line.text for line in source), [source[0]._replace(text="")]
        position, index, blocks = 0, 0, None
        for directive in self._syntax.directives(text):
            first, index = index, index + text.count("\n", position, directive.start)
            _continue(lines, text[position : directive.start], source[first : index + 1])
            here = source[index]._replace(text="")
            _continue(lines, directive.before, repeat(here))
            if directive.target:
                blocks = blocks or map_blocks(text, self._markdown)
                in_code = is_code or "```" in directive.before or blocks.block(directive.start)[0] in CODE
                included = self._include(directive, here, chain, is_code=in_code)
                _continue(lines, f"\n{directive.indent}".join(line.text for line in included), included)
            _continue(lines, directive.after, repeat(here))
            index += text.count("\n", directive.start, directive.end)
            position = directive.end
        _continue(lines, text[position:], source[index:])
        return lines

    def _include(self, directive: Directive, here: _Line, chain: _Chain, *, is_code: bool) -> list[_Line]:
        """Return at least one line. It is empty if there is a problem, since a file's name may itself be private."""
        self._directives += 1
        self._count(0)
        key = self._files[chain[-1][0]].targets.get(directive.target)
        if key is None:
            return self._refuse(directive, here, "its name cannot be looked up")
        if reason := self._files[key].refusal:
            return self._refuse(directive, here, reason)
        if (key, directive.part) in chain:
            return self._refuse(directive, here, "it would include itself without end", is_loop=True)
        if len(chain) > MAX_DEPTH:
            raise OverLimit(f"includes nest deeper than {MAX_DEPTH} levels")
        selected = self._select(key, directive, is_code=is_code)
        if selected is None:
            return self._refuse(directive, here, "it has no such public part")
        lines = [_Line(text, key, index + 1, here.number_in_note) for index, text in selected]
        lines = self._expand(lines, (*chain, (key, directive.part)), is_code=is_code) if lines else [here]
        self._count(len(directive.indent) * len(lines))
        return lines

    def _select(self, key: str, directive: Directive, *, is_code: bool) -> list[tuple[int, str]] | None:
        """Return the public lines of the part that a directive asks for, each with its index in the file."""
        text = self._files[key].text
        typed = text.removesuffix("\n").split("\n")
        wanted = directive.select(typed)
        if wanted is None:
            return None
        shown, is_note = dict(enumerate(typed)), not key or is_markdown(key)
        if is_note or not is_code:
            shown, problems = public_lines(self._markdown, text, has_front_matter=is_note)
            self._tree.add_problems(key, problems)
            if _starts_in_hidden_part(self._markdown, shown, wanted):
                return None
        indexes = [index for index in wanted if index in shown]
        # Going through a large file for a small part takes time too.
        self._count(sum(len(shown[index]) + 1 for index in indexes) + len(text) // 100)
        part = "\n".join(shown[index] for index in indexes)
        return list(zip(indexes, (textwrap.dedent(part) if directive.dedent else part).split("\n"), strict=False))

    def _count(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_NOTE_BYTES or self._directives > MAX_DIRECTIVES:
            limits = f"{MAX_NOTE_BYTES // 1_000_000} MB or {MAX_DIRECTIVES:,} parts"
            raise OverLimit(f"the note includes more than {limits}; split it")

    def _refuse(self, directive: Directive, here: _Line, reason: str, *, is_loop: bool = False) -> list[_Line]:
        name = f"{directive.target}:{directive.part}".removesuffix(":")
        problem = Problem("bad-include", f"{name} is not included, since {reason}", here.number, here.file)
        self._tree.problems.append(replace(problem, code="include-loop", severity="error") if is_loop else problem)
        return [here]


def _continue(lines: list[_Line], text: str, places: Iterable[_Line]) -> None:
    """Add text from the end of the last line on. Each of its lines counts as typed where one of `places` is."""
    first, *rest = [place._replace(text=piece) for piece, place in zip(text.split("\n"), places, strict=False)]
    last = lines.pop()
    lines += [(last if last.text.strip() or not first.text else first)._replace(text=last.text + first.text), *rest]


@lru_cache(maxsize=8)  # one file is often appended to every note
def public_lines(markdown: MarkdownIt, text: str, *, has_front_matter: bool) -> tuple[dict[int, str], list[Problem]]:
    """Return what is left of each line without the front matter and the private parts, by its index in the file."""
    parts = split(text)
    body, tree = (parts.body, Tree(lines_above=parts.lines_above_body)) if has_front_matter else (text, Tree())
    state = StateCore(body, markdown, {"tree": tree})
    redaction.redact(state)
    lines = state.src.removesuffix("\n").split("\n")
    return {tree.source_line(number) - 1: line for number, line in enumerate(lines)}, tree.problems


def _starts_in_hidden_part(markdown: MarkdownIt, shown: dict[int, str], wanted: Sequence[int]) -> bool:
    """Tell whether a run of the wanted lines starts within a hidden element or block, which would then show."""
    starts = [number for index, number in enumerate(wanted) if number != (wanted[index - 1] + 1 if index else 0)]
    filled = [number for number, line in shown.items() if line.strip()]
    probed = {next((number for number in filled if number >= start), None) for start in starts} - {None}
    if not probed:
        return False
    text = "\n".join(_below_probe(line) if number in probed else line for number, line in shown.items())
    state = StateCore(text, markdown, {"tree": Tree(), "is_probe": True})
    markdown.core.process(state)
    redaction.redact_hidden_elements(state)
    left = sum(each.content.count(_PROBE) for block in state.tokens for each in block.children or [block])
    return left < len(probed)


def _below_probe(line: str) -> str:
    """Put a probe above a line, and indent and quote it alike, so that both lie in the same block."""
    return line.removesuffix(line.lstrip(" \t>")) + f"{_PROBE}\n{line}"
