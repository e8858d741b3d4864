"""Replace a note's components with Markdown, and remember for each new line where it was typed."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from markdown_it.rules_core import StateCore

from compiler.document.tree import Tree, too_deep
from compiler.markdown.components.tags import Component, Edit, Tag, pair_up, sounds_private
from compiler.markdown.components.writing import as_text
from compiler.markdown.privacy import redaction
from compiler.problems import OverLimit
from compiler.source.files import MAX_NOTE_BYTES

MAX_DEPTH = 40

_CONTAINER_MARKS = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t]){,100}+")
_PRECEDING_CHARACTERS = 20


class Components(NamedTuple):
    """What a dialect knows of its components."""

    built_in: Mapping[str, Callable[[Component], str]]
    needs_closing: bool  # if so, a bare tag that is never closed is text, as in `List<Item>`
    hiding: Collection[str] = ()  # names that hide what they hold, though they do not sound like it


class _Piece(NamedTuple):
    text: str
    line: int
    is_as_typed: bool = False  # if not, all its lines count as typed on that one


def rewrite(state: StateCore, found: Sequence[Tag | Edit], components: Components) -> None:
    """Replace what was found in the source. That can change what counts as code, so cut its private parts again."""
    if not found:
        return
    tree: Tree = state.env["tree"]
    pieces = _Rewriter(state, found, components).pieces(0, len(found), (0, len(state.src)), ())
    lines, is_blank = [0], True
    for piece in pieces:
        first, *rest = piece.text.split("\n")
        if is_blank and first.strip():
            lines[-1] = piece.line
        lines += range(piece.line + 1, piece.line + 1 + len(rest)) if piece.is_as_typed else [piece.line] * len(rest)
        is_blank = not rest[-1].strip() if rest else is_blank and not first.strip()
    state.src = "".join(piece.text for piece in pieces)
    tree.lines_kept = [tree.lines_kept[line] for line in lines] if tree.lines_kept else lines
    redaction.redact(state)


class _Rewriter:
    def __init__(self, state: StateCore, found: Sequence[Tag | Edit], components: Components) -> None:
        self._text, self._found, self._components = state.src, found, components
        self._tree: Tree = state.env["tree"]
        self._folder = state.md.options["dialect"].component_templates
        self._pairs, self._line_ends = pair_up(found), [each.start() for each in re.finditer("\n", state.src)]
        self._ever_closed = {each.name for each in found if isinstance(each, Tag) and each.kind == "closing"}
        self._said: set[str] = set()
        self._added = 0

    def pieces(self, index: int, stop: int, span: tuple[int, int], around: tuple[Tag, ...]) -> list[_Piece]:
        """Rewrite a span of the text, in which lie the finds from `index` to before `stop`."""
        if len(around) > MAX_DEPTH:
            raise too_deep("components or shortcodes", MAX_DEPTH)
        pieces, position = [], span[0]
        while index < stop:
            each, last = self._found[index], self._pairs.get(index, index)
            pieces.append(self._as_typed(position, each.start))
            if isinstance(each, Edit):
                self._warn(each.warning, each.start)
                pieces.append(self._new(each.text, each.start))
            elif each.kind == "opening" and last == index and self._hides_the_rest(each):
                self._warn(f"`{each.name}` is never closed, so it hides all that follows; close it", each.start)
                return pieces
            elif each.kind == "opening" and last == index and self._components.needs_closing and not each.arguments:
                pieces.append(self._new(as_text(self._text[each.start : each.end]), each.start))
            elif each.kind != "closing":
                pieces += self._component(each, index, last, around)
            index, position = last + 1, self._found[last].end
        return [*pieces, self._as_typed(position, span[1])]

    def _component(self, tag: Tag, first: int, last: int, around: tuple[Tag, ...]) -> list[_Piece]:
        template, path = self._tree.templates.get(tag.name), f"templates/{self._folder}/{tag.name}.md"
        if tag.arguments.get("hidden") not in (False, "false") and "hidden" in tag.arguments:
            return []
        if template is None and self._hides(tag):
            self._warn(
                f"`{tag.name}` seems to hide what it holds, which is left out; to show it, write {path}", tag.start
            )
            return []
        inner = self.pieces(first + 1, last, (tag.end, self._found[last].start), (*around, tag)) if last > first else []
        inner = self._dedented(inner, tag) if tag.dedents else inner
        preceding = self._text[max(tag.start - _PRECEDING_CHARACTERS, self._line_start(tag.start)) : tag.start]
        component = Component(tag, "".join(piece.text for piece in inner), (None, *around)[-1], preceding, [])
        if template is not None:
            written = _by_template(template, path, component)
        elif built_in := self._components.built_in.get(tag.name):
            written = built_in(component)
        else:
            self._warn(f"wikic does not run `{tag.name}`, and shows only what it holds; write {path}", tag.start)
            return inner
        for warning in component.warnings:
            self._warn(warning, tag.start)
        # Code gets the indentation of its fence. Any other text that is kept whole stays on the lines where it was.
        is_kept = component.inner.strip() and not written.startswith("\n```")
        before, kept, after = written.partition(component.inner) if is_kept else (written, "", "")
        return [self._new(before, tag.start), *(inner if kept else ()), self._new(after, tag.start)]

    def _dedented(self, inner: list[_Piece], tag: Tag) -> list[_Piece]:
        """Move lines to the left until the least indented one starts where the tag does."""
        indents = re.findall(r"\n( *+)\S", "".join(piece.text for piece in inner))
        excess = min(map(len, indents), default=0) - (tag.start - self._line_start(tag.start))
        if excess <= 0:
            return inner
        return [piece._replace(text=piece.text.replace("\n" + " " * excess, "\n")) for piece in inner]

    def _hides(self, tag: Tag) -> bool:
        return tag.name in self._components.hiding or sounds_private(tag.name)

    def _hides_the_rest(self, tag: Tag) -> bool:
        """Tell whether an opening tag that has no partner was meant to have one, and to hide the text between."""
        if tag.name in self._ever_closed:
            return self._hides(tag) or "hidden" in tag.arguments
        return self._hides(tag) and not (tag.arguments or tag.positional or tag.name in self._tree.templates)

    def _as_typed(self, start: int, end: int) -> _Piece:
        return _Piece(self._text[start:end], bisect_left(self._line_ends, start), is_as_typed=True)

    def _new(self, text: str, position: int) -> _Piece:
        """Return new text, whose lines all stay in the list item or the quote that this position is in."""
        if "\n" in text and (marks := _CONTAINER_MARKS.match(self._text, self._line_start(position), position)):
            if marks.end() == position and marks[0].strip(" \t>"):  # an item that starts with a blank line would end
                text = text.lstrip("\n")
            text = text.replace("\n", "\n" + re.sub(r"[^>\t]", " ", marks[0]))
        self._added += len(text)
        if self._added > 10 * MAX_NOTE_BYTES:
            raise OverLimit("the note's components or shortcodes make too much text; split it")
        return _Piece(text, bisect_left(self._line_ends, position))

    def _line_start(self, position: int) -> int:
        line = bisect_left(self._line_ends, position)
        return self._line_ends[line - 1] + 1 if line else 0

    def _warn(self, message: str, position: int) -> None:
        if message and message not in self._said:
            self._said.add(message)
            self._tree.warn("unsupported", message, bisect_left(self._line_ends, position))


def _by_template(source: str, path: str, component: Component) -> str:
    from compiler.markdown.components.templates import render  # imports jinja2

    try:
        return render(source, component)
    except Exception as error:  # it may have been meant to hide its text, so none is shown
        component.warnings.append(f"{path} fails, so nothing is shown in its place: {error}")
        return ""
