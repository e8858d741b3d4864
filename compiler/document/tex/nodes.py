"""The tree of a parsed formula, in which no macro is left."""

from typing import TypeAlias

from msgspec import Struct

# A string is a character or a command without arguments, and a list is a group in braces.
Node: TypeAlias = "str | list[Node] | Call | Scripts | Table"

# The commands that hold text, each with its style. In their argument a string is text, and a list is math.
TEXT_STYLES = {
    r"\text": "",
    r"\textrm": "",
    r"\textbf": "font-weight:bold",
    r"\textit": "font-style:italic",
    r"\textsf": "font-family:sans-serif",
    r"\texttt": "font-family:monospace",
}
FONTS = {
    *r"\mathrm \mathbf \mathit \mathsf \mathtt \mathbb \mathcal \mathscr \mathfrak \mathnormal \boldsymbol".split()
}
SIZES = {
    r"\tiny": 0.5,
    r"\scriptsize": 0.7,
    r"\footnotesize": 0.8,
    r"\small": 0.85,
    r"\normalsize": 1,
    r"\large": 1.2,
    r"\Large": 1.44,
    r"\LARGE": 1.73,
    r"\huge": 2.07,
    r"\Huge": 2.49,
}


class Call(Struct):
    """A command with its arguments."""

    name: str
    arguments: list[list[Node]] = []
    values: list[str] = []  # the arguments that are no formulas: colours, lengths and delimiters, all checked
    option: list[Node] | None = None


class Scripts(Struct):
    """Something with a subscript or a superscript."""

    base: Node
    limits: str = ""  # \limits or \nolimits
    below: list[Node] | None = None
    above: list[Node] | None = None


class Row(Struct):
    """One row of a table. A whole formula is one too, so that it can have a tag."""

    cells: list[list[Node]] = []
    rules: list[str] = []  # each \hline or \hdashline above it
    gap: str = ""  # more space below it
    tag: Call | None = None  # as text, with its parentheses
    labels: list[str] = []


class Layout(Struct, frozen=True):
    """How an environment sets its cells."""

    columns: str  # l, c or r for each, repeated as needed; | and : are rules between them
    style: str = "text"  # or display, or script
    left: str = ""
    right: str = ""


LAYOUTS = {
    "aligned": Layout("rl", "display"),
    "alignedat": Layout("rl", "display"),
    "gathered": Layout("c", "display"),
    "array": Layout("c"),
    "cases": Layout("l", "text", r"\{", "."),
    "matrix": Layout("c"),
    "pmatrix": Layout("c", "text", "(", ")"),
    "bmatrix": Layout("c", "text", "[", "]"),
    "Bmatrix": Layout("c", "text", r"\{", r"\}"),
    "vmatrix": Layout("c", "text", "|", "|"),
    "Vmatrix": Layout("c", "text", r"\|", r"\|"),
    "smallmatrix": Layout("c", "script"),
    "subarray": Layout("c", "script"),
}


class Table(Struct):
    """An environment with rows and columns."""

    name: str  # one of `LAYOUTS`
    rows: list[Row]
    columns: str = ""  # if they were typed

    @property
    def width(self) -> int:
        """Return the number of cells in the longest row."""
        return max(len(row.cells) for row in self.rows)
