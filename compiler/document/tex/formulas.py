"""Typeset the formulas of one note, which share their macros and their labels."""

import re
from itertools import count

from msgspec import Struct

from compiler.document.tex.macros import Macros, macros_of
from compiler.document.tex.mathml import FIRST_STAND_IN, to_mathml
from compiler.document.tex.nodes import Call, Node, Row
from compiler.document.tex.parser import Parser
from compiler.document.tex.plain import GitHubWriter, TexWriter
from compiler.document.tex.reader import TexError, tokenize

MAX_TEX_CHARACTERS = 20_000

_TAG = re.compile("<[^>]*>")
_UNPRINTABLE = re.compile(f"[\0-\x08\x0e-\x1f\ufffe\uffff{chr(FIRST_STAND_IN)}-\U0010ffff]")
# Braces around a letter or a digit are the one difference that never matters to KaTeX.
_OPTIONAL = re.compile(r"\{(\w|[-+*]|\\(?:infty|circ|prime|alpha|beta|gamma|theta|lambda|mu|nu|pi|sigma|omega))\}")


class Formula(Struct):
    """One formula of a note. Typesetting fills in all but its first three fields."""

    tex: str  # as typed, less its comments
    is_display: bool
    is_block: bool
    nodes: list[Node] = []
    mathml: str | None = None  # the content of its <math> element; None if it cannot be drawn
    warning: str = ""
    anchor: str = ""  # its id, if another formula refers to it
    target: str = ""  # the id of the formula that it refers to, if it is only that reference

    @property
    def is_blank(self) -> bool:
        """Tell whether it shows nothing, as one that only defines macros does."""
        return self.mathml == ""

    @property
    def size(self) -> int:
        """Return about how many characters wide it is, counting a space as several."""
        return len(_TAG.sub("", self.mathml or "")) + 3 * (self.mathml or "").count("<mspace width")

    def for_katex(self) -> str:
        """Return TeX without macros that KaTeX accepts."""
        return self._plain(TexWriter())

    def for_github(self) -> str:
        """Return TeX without macros that GitHub accepts."""
        return self._plain(GitHubWriter())

    def _plain(self, writer: TexWriter) -> str:
        """Keep the author's own spelling where it says the same."""
        if not self.mathml:
            return "" if self.is_blank else self.tex
        plain = writer.formula(self.nodes, is_block=self.is_block)
        return self.tex if plain == self.tex or _essence(plain) == _essence(self.tex) else plain


def _essence(tex: str) -> str:
    return "".join(token for token in tokenize(_OPTIONAL.sub(r" \1 ", tex)) if token != " ")


def typeset(formulas: list[Formula], preamble: str) -> None:
    """Draw a note's formulas, or give each that cannot be drawn the reason as its warning."""
    macros = Macros(macros_of(_UNPRINTABLE.sub("", preamble)))
    parsed = []
    for formula in formulas:
        try:
            parsed.append((formula, _parse(formula, macros)))
        except TexError as error:
            formula.warning = _undrawn(error)
    labels = _number(parsed)
    for formula, parser in parsed:
        try:
            for reference in parser.references:
                _resolve(reference, formula, labels)
            formula.mathml = to_mathml(formula.nodes, display=formula.is_display)
        except TexError as error:
            formula.warning = _undrawn(error)


def _undrawn(error: TexError) -> str:
    return f"this formula is shown as typed: {error}"


def _parse(formula: Formula, macros: Macros) -> Parser:
    if len(formula.tex) > MAX_TEX_CHARACTERS:
        raise TexError(f"it has more than {MAX_TEX_CHARACTERS:,} characters")
    parser = Parser(_UNPRINTABLE.sub("\ufffd", formula.tex), macros)
    formula.nodes = parser.parse()
    formula.warning = parser.warning
    return parser


def _number(parsed: list[tuple[Formula, Parser]]) -> dict[str, tuple[Formula, Row]]:
    """Return where each label is that something refers to, and give its row a number if it has no tag."""
    wanted = {reference.values[0] for _, parser in parsed for reference in parser.references}
    rows = [(formula, row) for formula, parser in parsed for row in parser.rows] if wanted else []
    taken = {_tag_text(row.tag) for _, row in rows if row.tag}
    numbers = (f"({number})" for number in count(1) if f"({number})" not in taken)
    labels: dict[str, tuple[Formula, Row]] = {}
    for formula, row in rows:
        for label in row.labels:
            if label in wanted and label not in labels:
                labels[label] = formula, row
                row.tag = row.tag or Call(r"\text", [[next(numbers)]])
                formula.anchor = formula.anchor or f"formula:{len(labels)}"
    return labels


def _tag_text(tag: Call) -> str:
    return "".join(part for part in tag.arguments[0] if isinstance(part, str))


def _resolve(reference: Call, formula: Formula, labels: dict[str, tuple[Formula, Row]]) -> None:
    label, brackets = reference.values
    if label not in labels:
        raise TexError(f"no formula in this note has the label {label}")
    target, row = labels[label]
    assert row.tag
    # The tag is copied as text, since it could hold this very reference.
    name = _tag_text(row.tag).removeprefix("(").removesuffix(")") or "∗"
    reference.arguments, reference.values = [[f"({name})" if brackets else name]], []
    if formula.nodes == [reference]:
        formula.target = target.anchor
