"""Write a formula as TeX that needs no macro and no package: for KaTeX, which Notion uses, and for GitHub."""

from compiler.document.tex.nodes import LAYOUTS, SIZES, TEXT_STYLES, Call, Node, Row, Scripts, Table
from compiler.document.tex.reader import join

_IN_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "{}$%&#_"} | {"\\": r"$\backslash$", "^": r"$\hat{}$", "~": r"$\sim$"}
)


class TexWriter:
    """Writes TeX that KaTeX accepts."""

    def write(self, nodes: list[Node]) -> str:
        """Return the TeX of these nodes."""
        return join([node if isinstance(node, str) else self._node(node) for node in nodes])

    def formula(self, nodes: list[Node], *, is_block: bool) -> str:
        """Return the TeX of a whole formula. Only a block can have a tag at its side."""
        match nodes:
            case [Table(name="gathered", rows=[Row(cells=[cell], tag=Call() as tag)])] if is_block:
                return self.write(cell) + rf"\tag*{{{self._text(tag.arguments[0])}}}"
        return self.write(nodes)

    def _node(self, node: Node) -> str:
        if isinstance(node, Call):
            return self._call(node)
        if isinstance(node, Scripts):
            return self._scripts(node)
        if isinstance(node, Table):
            return self._table(node)
        return node if isinstance(node, str) else self._braces(node)

    def _braces(self, nodes: list[Node]) -> str:
        return f"{{{self.write(nodes)}}}"

    def _scripts(self, scripts: Scripts) -> str:
        below = "" if scripts.below is None else "_" + self._braces(scripts.below)
        above = "" if scripts.above is None else "^" + self._braces(scripts.above)
        # A prime is a superscript too, which only one that follows at once can join.
        return self.write([scripts.base]) + scripts.limits + (above + below if scripts.base == "'" else below + above)

    def _call(self, call: Call) -> str:
        name, values = call.name, call.values
        if name in TEXT_STYLES:
            return f"{name}{{{self._text(call.arguments[0])}}}"
        if name in SIZES:
            return "{" + self.write([name, *call.arguments[0]]) + "}"
        if name in (r"\colorbox", r"\fcolorbox"):
            return name + "".join(f"{{{each}}}" for each in (*values, self._text(call.arguments[0])))
        if name == r"\left":
            return self.write([name, values[0], *call.arguments[0], r"\right", values[1]])
        if name in (r"\raise", r"\lower"):
            return self._raised(values[0] if name == r"\raise" else f"-{values[0]}".removeprefix("--"), call)
        if name == r"\not":
            return self.write([name, *call.arguments[0]])
        if name == r"\color":
            return rf"\color{{{values[0]}}}" + self.write(call.arguments[0])
        if name == r"\middle" or name.lower().startswith(r"\big"):
            return name + values[0]
        has_option = call.option and not name.endswith("cancel")
        option = f"[{self.write(call.option or [])}]" if has_option else ""
        return name + option + "".join([*(f"{{{value}}}" for value in values), *map(self._braces, call.arguments)])

    def _raised(self, height: str, call: Call) -> str:
        return rf"\raisebox{{{height}}}{{${self.write(call.arguments[0])}$}}"

    def _text(self, parts: list[Node]) -> str:
        return "".join(map(self._text_part, parts))

    def _text_part(self, part: Node) -> str:
        if isinstance(part, str):
            return part.translate(_IN_TEXT)
        if isinstance(part, list):
            return f"${self.write(part) or '{}'}$"
        return self._text(part.arguments[0]) if isinstance(part, Call) and part.name == r"\text" else self._node(part)

    def _table(self, table: Table) -> str:
        name, rows = table.name, [self._row(table, row) for row in table.rows]
        if name == "gathered" and len(rows) == 1 and table.width == 1:
            return f"{{{rows[0]}}}"
        if name == "gathered" and table.width > 1:
            name = "matrix"
        argument = ""
        if name == "array":
            missing = table.width - sum(map(str.isalpha, table.columns))
            argument = f"{{{table.columns}{LAYOUTS[name].columns * missing}}}"
        elif name == "alignedat":
            argument = f"{{{table.width // 2 + 2}}}"
        elif name == "subarray":
            argument = "{l}" if table.columns == "l" else "{c}"
        ends = [rf" \\[{row.gap}] " if row.gap else r" \\ " for row in table.rows[:-1]]
        body = "".join(row + end for row, end in zip(rows, [*ends, ""], strict=True))
        return rf"\begin{{{name}}}{argument} {body} \end{{{name}}}"

    def _row(self, table: Table, row: Row) -> str:
        cells = [self.write(cell) for cell in row.cells]
        if cells[0].startswith("["):  # it would pass for an option of what stands before it
            cells[0] = "{}" + cells[0]
        if row.tag:
            if table.name != "gathered":
                cells += [""] * (table.width + 1 - len(cells))
            cells[-1] += r"\qquad" + self._call(row.tag)
        return " ".join([*row.rules, " & ".join(cells)])


class GitHubWriter(TexWriter):
    """Writes TeX for GitHub, whose MathJax refuses the commands that can hide text or define others."""

    def _call(self, call: Call) -> str:
        name = call.name
        if name.startswith(r"\operatorname"):
            return rf"\mathop{{\mathrm{self._braces(call.arguments[0])}}}" + ("" if "*" in name else r"\nolimits")
        if name.endswith("phantom"):
            return "{}" if name == r"\vphantom" else r"{\enspace}"
        if name.endswith("colorbox"):
            return rf"\boxed{{\text{{{self._text(call.arguments[0])}}}}}"
        return super()._call(call)

    def _raised(self, height: str, call: Call) -> str:
        return rf"\raise{{{height}}}{self._braces(call.arguments[0])}"
