"""Parse a formula into a tree. It is as lenient as MathJax, which is how Obsidian draws math."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from compiler.document.tex.colors import read_color
from compiler.document.tex.macros import Macro, Macros
from compiler.document.tex.nodes import FONTS, LAYOUTS, SIZES, TEXT_STYLES, Call, Node, Row, Scripts, Table
from compiler.document.tex.reader import ORIGINAL, Reader, TexError, in_ems, is_command, join, tokenize
from compiler.document.tex.vocabulary import (
    DELIMITERS,
    ENVIRONMENTS,
    FONT_SWITCHES,
    SIGNATURES,
    TEXT_ACCENTS,
    TEXT_SYMBOLS,
)

MAX_DEPTH = 60
MAX_CELLS = 2_500

_ENDS_CELL = {"", "}", "&", "\\\\", r"\end", r"\right", "$", r"\)"}
_STRAY = {"": "it ends too early; a }, \\right or \\end is missing", "&": "a & stands outside any environment"}
_TAKES_TAGS = ("aligned", "alignedat", "gathered")


def _escape_prices(tex: str) -> str:
    """Escape each dollar sign, if all stand before numbers. Otherwise they open and close math within text."""
    if "$" not in tex or re.search(r"\$(?!\d)", tex):
        return tex
    return re.sub(r"(\\.)|\$", lambda match: match[1] or r"\$", tex)


class Parser:
    """Parses one formula, and collects what the note needs to know of it."""

    def __init__(self, tex: str, macros: Macros) -> None:
        self.rows: list[Row] = []  # those that can have a tag
        self.references: list[Call] = []  # each \ref and \eqref, whose text is not known yet
        self._reader, self._macros = Reader(tokenize(_escape_prices(tex))), macros
        self._row = Row()  # the one that a tag belongs to
        self._depth = self._fences = 0

    @property
    def warning(self) -> str:
        """Return what is drawn only roughly, or an empty string."""
        return self._reader.warning

    def parse(self) -> list[Node]:
        """Return the whole formula."""
        self._macros.start_formula()
        return self._group("", takes_tags=True)

    def _peek(self) -> str:
        """Expand macros until the next token is none, and return that token without reading it."""
        while (token := self._reader.take())[:1] == "\\" and self._expand(token):
            pass
        self._reader.push([token] if token else [])
        return token.removeprefix(ORIGINAL)

    def _expand(self, token: str) -> bool:
        if token not in (r"\begin", r"\end"):
            return self._macros.expand(token, self._reader)
        name = self._reader.word()
        if any(self._macros.expand(f"{token[1:]} {each}", self._reader) for each in (name, name.rstrip("*"))):
            return True
        self._reader.push(["{", *name, "}"])
        return False

    def _take(self) -> str:
        self._peek()
        return self._reader.take().removeprefix(ORIGINAL)

    def _expect(self, closer: str) -> None:
        if (token := self._take()) != closer:
            raise TexError(_STRAY.get(token, f"a {token} closes nothing, or not what was opened last"))

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TexError(f"it nests deeper than {MAX_DEPTH} levels")
        yield
        self._depth -= 1

    def _group(self, closer: str, *, takes_tags: bool = False) -> list[Node]:
        """Read up to the closer. Several lines become a table, as they would in LaTeX's `gather`."""
        rows = self._rows(has_columns=False, takes_tags=takes_tags)
        self._expect(closer)
        is_plain = len(rows) == 1 and not rows[0].tag and not rows[0].labels
        return rows[0].cells[0] if is_plain else [Table("gathered", rows)]

    def _rows(self, *, has_columns: bool, takes_tags: bool) -> list[Row]:
        rows, outer = [], self._row
        while True:
            rows.append(row := Row())
            if takes_tags:
                self._row = row
                self.rows.append(row)
            while self._peek() in (r"\hline", r"\hdashline"):
                row.rules.append(self._take())
            row.cells.append(self._cell())
            while has_columns and self._reader.take("&"):
                row.cells.append(self._cell())
            if not self._reader.take("\\\\"):
                break
            row.gap = self._reader.gap()
        self._row = outer
        is_last_empty = len(rows) > 1 and row.cells == [[]] and not (row.rules or row.tag or row.labels)
        return rows[:-1] if is_last_empty else rows

    def _cell(self) -> list[Node]:
        nodes: list[Node] = []
        with self._deeper():
            while (token := self._peek()) not in _ENDS_CELL:
                if token in ("^", "_", r"\limits", r"\nolimits"):
                    nodes.append(self._script(nodes.pop() if nodes else []))
                elif token in (r"\tag", r"\label"):
                    self._tag_or_label()
                else:
                    nodes.append(self._atom())
        return nodes

    def _script(self, base: Node) -> Scripts:
        scripts = base if isinstance(base, Scripts) else Scripts(base)
        match self._take():
            case "^" if scripts.above is None:
                scripts.above = self._argument()
            case "_" if scripts.below is None:
                scripts.below = self._argument()
            case "^" | "_" as mark:
                raise TexError(f"a second {mark} needs braces, to say what it belongs to")
            case limits:
                if isinstance(scripts.base, list) or (isinstance(scripts.base, str) and scripts.base[0] != "\\"):
                    scripts.base = Call(r"\mathop", [[scripts.base]])
                scripts.limits = limits
        return scripts

    def _tag_or_label(self) -> None:
        if self._take() == r"\label":
            self._row.labels.append(self._reader.word())
        elif self._reader.take("*"):
            self._row.tag = Call(r"\text", [self._text_argument()])
        else:
            self._row.tag = Call(r"\text", [["(", *self._text_argument(), ")"]])

    def _argument(self) -> list[Node]:
        if self._peek() in _ENDS_CELL or self._peek() in ("^", "_"):
            raise TexError("a command lacks its argument")
        with self._deeper():
            node = self._atom()
        return node if isinstance(node, list) else [node]

    def _operand(self) -> list[Node]:
        """Read a command's argument. A macro without parameters is a whole argument there, unlike after `^`."""
        macro = self._macros.known.get(self._reader.peek())
        if isinstance(macro, Macro) and not macro.closers and not (len(macro.body) == 1 and is_command(macro.body[0])):
            self._reader.push(["{", self._reader.take(), "}"])
        return self._argument()

    def _atom(self) -> Node:
        token = self._take()
        if token == "{":
            return self._group("}")
        if token == r"\middle" and not self._fences:
            raise TexError(r"a \middle has no \left")
        if token in SIGNATURES:
            return self._call(token)
        if token in FONT_SWITCHES or token in SIZES:
            return Call(FONT_SWITCHES.get(token, token), [self._cell()])
        if special := _SPECIAL.get(token):
            return special(self)
        if token.startswith(r"\text") and token in TEXT_SYMBOLS:
            return Call(r"\text", [[TEXT_SYMBOLS[token]]])
        if token in ("#", "\\", r"\hline"):
            raise TexError(f"a {token} is out of place")
        return r"\%" if token == "%" else token  # comments have been cut already

    def _call(self, name: str) -> Call:
        if name in (r"\operatorname", r"\hspace") and self._reader.take("*") and name == r"\operatorname":
            name += "*"
        call = Call(name)
        for kind in SIGNATURES[name]:
            if kind == "o":
                call.option = self._option()
            elif kind in "mtg":
                call.arguments.append({"m": self._operand, "t": self._text_argument, "g": self._cell}[kind]())
            else:
                call.values.append(self._value(kind))
        return call

    def _option(self) -> list[Node] | None:
        tokens = self._reader.option()
        if tokens is None:
            return None
        self._reader.push([*tokens, "}"])
        return self._group("}")

    def _value(self, kind: str) -> str:
        if kind == "c":
            return read_color(self._reader, self._macros)
        return self._reader.dimension() if kind == "l" else self._delimiter()

    def _delimiter(self) -> str:
        token = self._take()
        if token == "{":
            token = join(self._reader.until("}")).strip() or "."
        if token not in DELIMITERS:
            raise TexError(f"{token or 'the end'} is no bracket that can grow")
        return DELIMITERS[token]

    def _left(self) -> Call:
        self._fences += 1
        left, body = self._delimiter(), self._group(r"\right")
        self._fences -= 1
        return Call(r"\left", [body], [left, self._delimiter()])

    def _general_fraction(self) -> Node:
        left, right = self._delimiter(), self._delimiter()
        has_rule, style = in_ems(self._reader.word()) != "0em", self._reader.word()
        above, below = self._operand(), self._operand()
        fraction: list[Node] = [Call(r"\frac", [above, below])] if has_rule else [above, r"\atop", below]
        return [*[r"\displaystyle"] * (style == "0"), Call(r"\left", [[fraction]], [left, right])]

    def _verbatim(self) -> Call:
        mark, text = self._reader.take(), ""
        while (token := self._reader.pop()) not in (mark, ""):
            text += token
        return Call(r"\texttt", [[text]])

    def _link(self) -> list[Node]:
        self._reader.argument()
        self._reader.warning = r"a formula cannot hold a link, so only the text of this \href is shown"
        return self._operand()

    def _reference(self, brackets: str = "") -> Call:
        self.references.append(Call(r"\text", values=[self._reader.word(), brackets]))
        return self.references[-1]

    def _environment(self) -> Node:
        typed = self._reader.word()
        name = ENVIRONMENTS.get(typed.rstrip("*"), typed.rstrip("*"))
        if name not in LAYOUTS:
            raise TexError(f"the environment {typed} is not known")
        columns = self._columns(name, typed)
        rows = self._rows(has_columns=True, takes_tags=name in _TAKES_TAGS)
        self._expect(r"\end")
        if (closed := self._reader.word()) != typed:
            raise TexError(rf"\begin{{{typed}}} ends with \end{{{closed}}}")
        table = Table(name, rows, columns[:MAX_CELLS])
        if table.width * len(rows) > MAX_CELLS:
            raise TexError(f"a table in it has more than {MAX_CELLS:,} cells")
        return table

    def _columns(self, name: str, typed: str) -> str:
        """Read what follows an environment's name, and return the columns if it gives any."""
        option = self._reader.option() if typed in ("array", "aligned", "gathered") or "matrix*" in typed else None
        if option is not None and join(option) not in ("t", "b", "c", "l", "r", ""):
            self._reader.push(["[", *option, "]"])
        if name not in ("array", "subarray", "alignedat"):
            return join(option or []) if "matrix*" in typed and option in (["l"], ["r"]) else ""
        columns = re.sub(r"\*\{(\d\d?)\}\{([^{}]*)\}", lambda match: match[2] * int(match[1]), self._reader.word())
        return re.sub(r"\{[^{}]*\}|[^lcr|:]", "", columns)

    def _text_argument(self) -> list[Node]:
        self._reader.push([*self._reader.argument(), "}"])
        return self._text()

    def _text(self) -> list[Node]:
        """Read text up to its closing brace."""
        parts: list[Node] = []
        with self._deeper():
            while (token := self._reader.pop()) != "}":
                if is_command(token):
                    self._reader.peek()  # the space after a command only ends its name
                if token in (r"\ce", r"\pu"):
                    self._reader.push(["$", token, "{", *self._reader.argument(), "}", "$"])
                elif token[:1] != "\\" or not self._macros.expand(token, self._reader):
                    for part in self._text_part(token.removeprefix(ORIGINAL)):
                        if isinstance(part, str) and parts and isinstance(parts[-1], str):
                            part = f"{parts.pop()}{part}".replace("``", "“").replace("''", "”")
                        parts.append(part)
        return parts

    def _text_part(self, token: str) -> list[Node]:
        if not token:
            raise TexError(_STRAY[""])
        if token == "{":
            return self._text()
        if token in ("$", r"\("):
            return [self._group("$" if token == "$" else r"\)")]
        if token in TEXT_ACCENTS:
            return [unicodedata.normalize("NFC", self._reader.word() + TEXT_ACCENTS[token])]
        if token in TEXT_SYMBOLS or token[0] != "\\":
            return [TEXT_SYMBOLS.get(token, token)]
        if token in TEXT_STYLES:
            return [Call(token, [self._text_argument()])]
        if token in FONT_SWITCHES or token in SIZES or token == r"\color" or token in _ON_TEXT:
            return self._styled_text(token)
        self._reader.push([ORIGINAL + token])  # a command of math, which LaTeX would refuse here
        return [[self._atom()]]

    def _styled_text(self, token: str) -> list[Node]:
        """Read a command that is meant for math, and apply it to text."""
        values = [self._value("c")] if "color" in token else []
        if token in _ON_TEXT:
            text = self._text_argument()
        else:
            text = self._text()
            self._reader.push(["}"])
        name = FONT_SWITCHES.get(token, token)
        if name in FONTS:
            style = name.replace("math", "text")
            return [Call(style if style in TEXT_STYLES else r"\text", [text])]
        return [[Call(name, [[Call(r"\text", [text])]], values)]]


_ON_TEXT = (r"\textcolor", r"\underline")
_SPECIAL: dict[str, Callable[[Parser], Node]] = {
    r"\left": Parser._left,
    r"\begin": Parser._environment,
    r"\genfrac": Parser._general_fraction,
    r"\verb": Parser._verbatim,
    r"\href": Parser._link,
    r"\ref": Parser._reference,
    r"\eqref": lambda parser: parser._reference("()"),
}
