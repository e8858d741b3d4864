"""Replace a note's include directives with the public text of the files that they name.

Private parts are cut from each file as a whole, before its directives are read and before a part of it is selected.
So a directive in a comment does nothing, and a range of lines that starts within a comment shows none of it.
"""

import textwrap
from collections.abc import Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from compiler.document.page import IncludedFile
from compiler.document.tree import Tree
from compiler.markdown.includes.syntax import Directive, include_syntax
from compiler.markdown.privacy import redaction
from compiler.markdown.privacy.blocks import CODE, parse_layout
from compiler.problems import OverLimit, Problem
from compiler.source.files import MAX_NOTE_BYTES
from compiler.source.front_matter_syntax import split
from compiler.source.includable import is_markdown

MAX_DEPTH = 20
MAX_DIRECTIVES = 10_000

_Place = tuple[str, int]  # a key of `Note.files`, and a line of that file, counted from 1
_Line = tuple[str, _Place]
_Chain = tuple[tuple[str, str], ...]  # each file, with its part, that the text in hand was included through
_PROBE = "wikicprobe"


def expand_includes(state: StateCore) -> None:
    """Put included text into the source, from which the private parts have been cut, and cut them again."""
    tree: Tree = state.env["tree"]
    if "is_probe" in state.env or not (
        tree.files or any(include_syntax(state.md.options["dialect"]).directives(state.src))
    ):
        return
    own = [(text, ("", tree.source_line(number))) for number, text in enumerate(state.src.split("\n"))]
    lines, own_lines = _Expansion(state.md, tree).of_note(own)
    state.src = "\n".join(text for text, _ in lines)
    tree.lines_kept, tree.own_lines, tree.origins = [], own_lines, [place for _, place in lines]
    redaction.redact(state)


class _Expansion:
    def __init__(self, markdown: MarkdownIt, tree: Tree) -> None:
        self._markdown, self._tree = markdown, tree
        self._syntax = include_syntax(markdown.options["dialect"])
        self._files = tree.files or {"": IncludedFile("", {})}
        self._directives = self._characters = 0

    def of_note(self, own: list[_Line]) -> tuple[list[_Line], list[int]]:
        """Return the expanded lines, and for each the line of the note that it is, or that included it."""
        own_lines: list[int] = []
        lines = self._expand(own, (("", ""),), is_code=False, includer_lines=own_lines)
        for target in self._syntax.appended():
            place = own[-1][1]
            lines += [("", place), *self._include(Directive(0, 0, target), place, (("", ""),), is_code=False)]
        return lines, own_lines + own_lines[-1:] * (len(lines) - len(own_lines))

    def _expand(
        self, source: list[_Line], chain: _Chain, *, is_code: bool, includer_lines: list[int] | None = None
    ) -> list[_Line]:
        text = "\n".join(line for line, _ in source)
        lines: list[_Line] = [("", source[0][1])]
        numbers = [] if includer_lines is None else includer_lines
        position = at = 0

        def copy(end: int) -> None:
            nonlocal at
            pieces = text[position:end].split("\n")
            append([(piece, source[at + offset][1]) for offset, piece in enumerate(pieces)])
            numbers.extend(source[at + offset][1][1] for offset in range(bool(numbers), len(pieces)))
            at += len(pieces) - 1

        def append(more: list[_Line]) -> None:
            (start, place), (rest, new_place) = lines.pop(), more[0]
            lines.extend([(start + rest, place if start.strip() or not rest else new_place), *more[1:]])

        layout = None
        for directive in self._syntax.directives(text):
            copy(directive.start)
            place = source[at][1]
            append([(piece, place) for piece in directive.before.split("\n")])
            if directive.target:
                layout = layout or parse_layout(text, self._markdown)
                in_code = is_code or "```" in directive.before or layout.block(directive.start)[0] in CODE
                first, *rest = self._include(directive, place, chain, is_code=in_code)
                append([first, *((directive.indent + line, origin) for line, origin in rest)])
                self._count(len(directive.indent) * len(rest))
            append([(piece, place) for piece in directive.after.split("\n")])
            numbers += [place[1]] * (len(lines) - len(numbers))
            at += text.count("\n", directive.start, directive.end)
            position = directive.end
        copy(len(text))
        return lines

    def _include(self, directive: Directive, place: _Place, chain: _Chain, *, is_code: bool) -> list[_Line]:
        """Return at least one line. It is empty if there is a problem, since a file's name may itself be private."""
        key = self._files[chain[-1][0]].targets.get(directive.target)
        name = f"{directive.target}:{directive.part}".removesuffix(":")
        if key is None or self._files[key].refusal:
            reason = "its name cannot be looked up" if key is None else self._files[key].refusal
            return self._nothing(place, Problem("bad-include", f"{name} is not included, since {reason}"))
        if (key, directive.part) in chain:
            message = f"{name} is not included, since it would include itself without end"
            return self._nothing(place, Problem("include-loop", message, severity="error"))
        if len(chain) > MAX_DEPTH:
            raise OverLimit(f"includes nest deeper than {MAX_DEPTH} levels")
        lines = self._select(key, directive, is_code=is_code)
        if lines is None:
            return self._nothing(
                place, Problem("bad-include", f"{name} is not included, since it has no such public part")
            )
        return self._expand(lines, (*chain, (key, directive.part)), is_code=is_code) if lines else [("", place)]

    def _select(self, key: str, directive: Directive, *, is_code: bool) -> list[_Line] | None:
        """Return the public lines of the part that a directive asks for."""
        text = self._files[key].text
        typed = text.removesuffix("\n").split("\n")
        wanted = directive.select(typed)
        if wanted is None:
            return None
        shown = dict(enumerate(typed))
        if not key or is_markdown(key) or not is_code:
            shown, problems = _public_lines(self._markdown, text, has_front_matter=not key or is_markdown(key))
            self._tree.add_problems(key, problems)
            if _starts_in_hidden_element(self._markdown, shown, wanted):
                return None
        numbers = [number for number in wanted if number in shown]
        part = "\n".join(shown[number] for number in numbers)
        self._count(len(part) + len(text) // 100)
        texts = (textwrap.dedent(part) if directive.dedent else part).split("\n")
        return [(line, (key, number + 1)) for line, number in zip(texts, numbers, strict=False)]

    def _count(self, characters: int) -> None:
        self._directives += 1
        self._characters += characters
        if self._characters > MAX_NOTE_BYTES or self._directives > 2 * MAX_DIRECTIVES:
            limits = f"{MAX_NOTE_BYTES // 1_000_000} MB or {MAX_DIRECTIVES:,} parts"
            raise OverLimit(f"the note includes more than {limits}; split it")

    def _nothing(self, place: _Place, problem: Problem) -> list[_Line]:
        self._count(0)
        self._tree.add_problems(place[0], [Problem(problem.code, problem.message, place[1], severity=problem.severity)])
        return [("", place)]


@lru_cache(maxsize=8)  # one file is often appended to every note
def _public_lines(markdown: MarkdownIt, text: str, *, has_front_matter: bool) -> tuple[dict[int, str], list[Problem]]:
    """Return what is left of each line without the front matter and the private parts, by its index in the file."""
    parts = split(text)
    body, tree = (parts.body, Tree(lines_above=parts.lines_above_body)) if has_front_matter else (text, Tree())
    state = StateCore(body, markdown, {"tree": tree})
    redaction.redact(state)
    lines = state.src.removesuffix("\n").split("\n")
    return {tree.source_line(number) - 1: line for number, line in enumerate(lines)}, tree.problems


def _starts_in_hidden_element(markdown: MarkdownIt, shown: dict[int, str], wanted: Sequence[int]) -> bool:
    """Tell whether a run of the wanted lines starts within hidden HTML, which would show without its start tag."""
    starts = [number for index, number in enumerate(wanted) if number != (wanted[index - 1] + 1 if index else 0)]
    probed = {next((number for number in shown if number >= start), None) for start in starts}
    text = "\n".join(f"{_PROBE}\n{line}" if number in probed else line for number, line in shown.items())
    if not starts or "<" not in text or not redaction.may_have_private_parts(text):
        return False
    state = StateCore(text, markdown, {"tree": Tree(), "is_probe": True})
    markdown.core.process(state)

    def probes() -> int:
        return sum(each.content.count(_PROBE) for block in state.tokens for each in block.children or [block])

    before = probes()
    redaction.redact_hidden_elements(state)
    return probes() < before
