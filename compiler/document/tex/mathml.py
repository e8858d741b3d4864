"""Write a formula as MathML Core, which is the part of MathML that every browser draws.

math-core sets symbols, scripts, fractions and fonts, with TeX's spacing. It lacks boxes, sizes and math within text,
and sets tables in a way of its own, so those are made here. Each goes to math-core as a numbered stand-in, which is
replaced in the result. The classes are those of templates/styles/4-math.css.
"""

import re
from functools import lru_cache
from html import escape
from itertools import cycle

from math_core import LatexError, LatexToMathML
from msgspec.structs import replace

from compiler.document.tex.nodes import FONTS, LAYOUTS, SIZES, TEXT_STYLES, Call, Node, Row, Scripts, Table
from compiler.document.tex.plain import TexWriter
from compiler.document.tex.reader import TexError

# A stand-in for an element is a character of the last two planes, which are for private use. One for the attributes
# of a group is a colour, and no other colour reaches math-core.
FIRST_STAND_IN = 0xF0000
_STAND_IN = re.compile('<(mi|mtext)[^<>]*>([\U000f0000-\U0010ffff])</\\1>| style="color:#([0-9A-F]{6});"')

# math-core may go one call deeper for each command, and running out of stack would end the whole process.
MAX_COMMANDS = 800

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)

_CLASSES = {name: name[1:] for name in r"\boxed \cancel \bcancel \xcancel \overline \underline".split()}
_OPERATORS = (r"\mathop", r"\operatorname", r"\operatorname*")
_SHIFTS = {r"\mathllap": "llap", r"\mathrlap": "rlap", r"\mathclap": "clap"}
# Chromium stretches few marks sideways, so the style sheet draws these there. Each has a character and a class.
_ARROWS = {
    r"\xrightarrow": ("→", "to-right"),
    r"\xleftarrow": ("←", "to-left"),
    r"\xleftrightarrow": ("↔", "to-left to-right"),
    r"\xlongequal": ("=", "equal"),
    r"\xrightleftharpoons": ("⇌", "harpoons"),
}
_WIDE_MARKS = {
    r"\overrightarrow": ("→", "to-right"),
    r"\overleftarrow": ("←", "to-left"),
    r"\overleftrightarrow": ("↔", "to-left to-right"),
    r"\widetilde": ("~", "tilde"),
    r"\overbrace": ("⏞", "brace"),
    r"\underbrace": ("⏟", "brace"),
}
# These glyphs need help in some browser: primes, script letters, two accents, and circled operators.
_STYLED_GLYPHS = (
    (re.compile("<mo(?=[^<>]*>[′″‴⁗]+<)"), '<mo class="prime"'),
    (re.compile("<mi(?=>[^<>]*\ufe01)"), '<mi class="script"'),
    (re.compile('<mo stretchy="false">\u20d7'), '<mo class="vector" stretchy="false">→'),
    (re.compile("<mo[^<>]*>\u20db"), '<mo class="vector" stretchy="false">…'),
    (re.compile("<mo(?=[^<>]*>[⊕⊗⊙]<)"), '<mo largeop="false"'),  # Firefox would enlarge these like a sum
)
_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}
_STYLES = {"display": ' displaystyle="true"', "text": "", "script": ' scriptlevel="+1"'}
_COLUMN = re.compile(r"([|:]*)([lcr])((?:[|:]+$)?)")


def to_mathml(nodes: list[Node], *, display: bool) -> str:
    """Return what goes inside the formula's `<math>` element."""
    mathml = _MathmlWriter(display).whole(nodes)
    for glyph, styled in _STYLED_GLYPHS:
        mathml = glyph.sub(styled, mathml)
    return mathml


def _convert(tex: str, display: bool = False) -> str:
    if tex.count("\\") > MAX_COMMANDS:
        raise TexError(f"one line of it has more than {MAX_COMMANDS} commands")
    try:
        math = _CONVERTER.convert_with_local_state(tex, displaystyle=display)
    except LatexError as error:
        reason = str(error).partition(": ")[2].rstrip(".")
        unknown = re.fullmatch(r'Unknown command "(.*)"', reason)
        raise TexError(f"{unknown[1]} is not defined" if unknown else reason[:1].lower() + reason[1:]) from None
    return math[math.index(">") + 1 : -len("</math>")]


@lru_cache(maxsize=4096)
def _is_known(tex: str) -> bool:
    """Tell whether math-core can draw this. A slash that is only laid over a symbol lands beside it in most fonts."""
    try:
        return "\u0338" not in _convert(tex)
    except TexError:
        return False


def _takes_limits(base: Node) -> bool:
    if isinstance(base, Call):
        return base.name in _OPERATORS
    return isinstance(base, str) and _is_known(rf"{base}\limits_a")


class _MathmlWriter(TexWriter):
    def __init__(self, display: bool) -> None:
        self._display = display
        self._font = ""  # the innermost, which must reach what is drawn apart
        self._made: list[str] = []

    def whole(self, nodes: list[Node]) -> str:
        match nodes:
            case [Table(name="gathered", rows=[Row(cells=[[Table()] as inner], tag=None)])]:
                return self.whole(inner)
            case [Table() as table] if self._display and any(row.tag for row in table.rows):
                return self._grid(table, is_wide=True)
        return self._draw(nodes)

    def write(self, nodes: list[Node]) -> str:
        return super().write(
            [self._symbol(node) if isinstance(node, str) and not node.isascii() else node for node in nodes]
        )

    def _symbol(self, symbol: str) -> str:
        return symbol if symbol[0] == "\\" or _is_known(symbol) else self._element(f"<mo>{symbol}</mo>")

    def _draw(self, nodes: list[Node]) -> str:
        tex = self.write(nodes)
        math = _convert(f"{self._font}{{{tex}}}" if self._font else tex, self._display)
        return _STAND_IN.sub(lambda m: self._made[ord(m[2]) - FIRST_STAND_IN if m[2] else int(m[3], 16)], math)

    def _element(self, mathml: str, command: str = r"\text") -> str:
        """Return the TeX that stands in for an element."""
        self._made.append(mathml)
        return f"{command}{{{chr(FIRST_STAND_IN + len(self._made) - 1)}}}"

    def _with_attributes(self, attributes: str, nodes: list[Node]) -> str:
        """Return TeX that puts the nodes, and the rest of their group, in an element with these attributes."""
        self._made.append(f" {attributes}")
        return rf"\color[HTML]{{{len(self._made) - 1:06X}}}" + self.write(nodes)

    def _wrapped(self, attributes: str, nodes: list[Node]) -> str:
        tex = f"{{{self._with_attributes(attributes, nodes)}}}"
        match nodes:
            case [str(symbol)] if _is_known(symbol) and _convert(f"a{symbol} b").count("<mo>") and symbol not in ",;":
                return rf"\mathrel{tex}"  # an operator keeps the space around it
        return tex

    def _scripts(self, scripts: Scripts) -> str:
        base = scripts.base
        if isinstance(base, Call) and base.name in (r"\overbrace", r"\underbrace"):
            scripts = replace(scripts, base=Call(r"\mathop", [[base]]), limits=r"\limits")
        elif scripts.limits and not _takes_limits(base):
            scripts = replace(scripts, base=Call(r"\mathop", [[base]]))
        return super()._scripts(scripts)

    def _call(self, call: Call) -> str:
        name, body = call.name, call.arguments[0] if call.arguments else []
        if name in FONTS:
            outer, self._font = self._font, name
            tex = super()._call(call)
            self._font = outer
            return tex
        if name in TEXT_STYLES:
            return self._element(self._words(call, ""))
        if name == r"\color":
            return self._with_attributes(f'style="color:{call.values[0]}"', body)
        if name == r"\not":
            is_symbol = len(body) == 1 and isinstance(body[0], str) and _is_known(rf"\not {body[0]}")
            return super()._call(call) if is_symbol else self._wrapped('class="not"', body)
        if name in _OPERATORS:
            upright: list[Node] = body if name == r"\mathop" else [Call(r"\mathrm", [body])]
            command = r"\operatorname" if name == r"\operatorname" else r"\operatorname*"
            return self._element(f"<mrow>{self._draw(upright)}</mrow>", command)
        if name in _ARROWS:
            return rf"\mathrel{{{self._element(self._arrow(call))}}}"
        if attributes := _attributes(call):
            return self._wrapped(attributes, [Call(r"\text", [body])] if "colorbox" in name else body)
        box = self._box(call, body)
        return self._element(box) if box else super()._call(call)

    def _arrow(self, call: Call) -> str:
        character, shape = _ARROWS[call.name]
        space = '<mspace width="0.8em"></mspace>'
        below, above = (
            f"<mrow>{space}{self._draw(label)}{space}</mrow>" for label in (call.option or [], *call.arguments)
        )
        return f'<munderover class="stretch">{_stretching(character, shape)}{below}{above}</munderover>'

    def _box(self, call: Call, body: list[Node]) -> str:
        """Return the element for a command that marks, sizes or moves something, or nothing for any other."""
        if call.name in _WIDE_MARKS:
            character, shape = _WIDE_MARKS[call.name]
            tag, accent = ("munder", "accentunder") if call.name == r"\underbrace" else ("mover", "accent")
            mark = _stretching(character, shape)
            return f'<{tag} class="stretch" {accent}="true"><mrow>{self._draw(body)}</mrow>{mark}</{tag}>'
        if call.name == r"\rule":
            width, height = call.values
            return f'<mspace width="{width}" height="{height}" style="background:currentcolor"></mspace>'
        if call.name in _SHIFTS:
            return f'<mpadded width="0px"><mrow class="{_SHIFTS[call.name]}">{self._draw(body)}</mrow></mpadded>'
        if call.name == r"\smash":
            return f'<mpadded height="0px" depth="0px">{self._draw(body)}</mpadded>'
        if call.name in (r"\raise", r"\lower"):
            height = call.values[0] if call.name == r"\raise" else f"-{call.values[0]}".removeprefix("--")
            return f'<mpadded voffset="{height}">{self._draw(body)}</mpadded>'
        return ""

    def _words(self, call: Call, outer_style: str) -> str:
        style = ";".join(filter(None, (outer_style, TEXT_STYLES[call.name])))
        opening = f'<mtext style="{style}">' if style else "<mtext>"
        font, self._font = self._font, ""
        parts = []
        for part in call.arguments[0]:
            if isinstance(part, str):  # a browser would drop the spaces at its ends
                parts.append(opening + escape(part).replace(" ", "\xa0") + "</mtext>")
            else:
                parts.append(self._words(part, style) if isinstance(part, Call) else self._draw([part]))
        self._font = font
        return f"<mrow>{''.join(parts)}</mrow>"

    def _table(self, table: Table) -> str:
        layout = LAYOUTS[table.name]
        grid = self._element(self._grid(table, is_wide=False))
        return rf"\left{layout.left}{grid}\right{layout.right}" if layout.left else grid

    def _grid(self, table: Table, *, is_wide: bool) -> str:
        """Return a table. A wide one fills the line, with its content in the middle and its tags at the edge."""
        layout, width = LAYOUTS[table.name], table.width
        has_tags = any(row.tag for row in table.rows)
        rows = table.rows
        bottom = rows[-1].rules if len(rows) > 1 and rows[-1].cells == [[]] else []
        rows = rows[:-1] if bottom else rows
        typed = _COLUMN.findall(table.columns)
        columns = [*typed, *[("", typed[-1][1] if typed and table.name != "array" else "c", "")] * width]
        html = []
        for row in rows:
            cells = ['<mtd class="margin"></mtd>'] if is_wide else []
            padded = row.cells + [[]] * (width - len(row.cells))
            for cell, (before, side, after), usual in zip(padded, columns, cycle(layout.columns)):
                side = side if typed else usual
                rules = {"top": row.rules, "left": before, "right": after, "bottom": bottom if row is rows[-1] else ""}
                style = "".join(f"border-{edge}:{_border(marks)};" for edge, marks in rules.items() if marks)
                style += f"padding-bottom:{row.gap};" if row.gap and row.gap[0] != "-" else ""
                # As in LaTeX, an operator that opens the right half of a pair has the left half as its operand.
                content = self._draw([[], *cell] if cell and layout.columns == "rl" and side == "l" else cell)
                attributes = f' columnalign="{_ALIGNMENTS[side]}"' + (f' style="{style}"' if style else "")
                cells.append(f"<mtd{attributes}>{content}</mtd>")
            if has_tags:
                tag = self._words(row.tag, "") if row.tag else ""
                cells.append(f'<mtd class="number" columnalign="right">{tag}</mtd>')
            html.append(f"<mtr>{''.join(cells)}</mtr>")
        classes = table.name + " wide" * is_wide
        return f'<mtable class="{classes}"{_STYLES[layout.style]}>{"".join(html)}</mtable>'


def _stretching(character: str, shape: str) -> str:
    """Return a mark that Firefox stretches. In other browsers, one space holds its place and the next shows it."""
    mark = f'<mo stretchy="true" lspace="0" rspace="0">{character}</mo>'
    return f'<mrow class="{shape}">{mark}<mspace height="0.5em"></mspace><mspace class="shape"></mspace></mrow>'


def _border(marks: str | list[str]) -> str:
    if len(marks) > 1:
        return "3px double"
    return "1px dashed" if marks[0] in (":", r"\hdashline") else "1px solid"


def _attributes(call: Call) -> str:
    """Return the attributes for a command that only styles its argument, or nothing for any other."""
    if call.name in _CLASSES:
        return f'class="{_CLASSES[call.name]}"'
    if call.name in SIZES:
        return f'style="font-size:{SIZES[call.name]}em"'
    if call.name == r"\textcolor":
        return f'style="color:{call.values[0]}"'
    if call.name.endswith("colorbox"):
        return f'class="boxed" style="border-color:{call.values[0]};background:{call.values[-1]}"'
    return ""
