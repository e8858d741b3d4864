r"""The commands of the mhchem package: `\ce` for formulas and reactions, and `\pu` for quantities with units."""

import re
from collections.abc import Callable

from compiler.document.tex.reader import Reader, TexError, Tokens, is_command, join, tokenize

_ARROWS = {
    "<=>>": r"\xrightleftharpoons",
    "<<=>": r"\xrightleftharpoons",
    "<-->": r"\xtofrom",
    "<=>": r"\xrightleftharpoons",
    "<->": r"\xleftrightarrow",
    "->": r"\xrightarrow",
    "<-": r"\xleftarrow",
    "→": r"\xrightarrow",
    "⟶": r"\xrightarrow",
    "⇌": r"\xrightleftharpoons",
}
_BONDS = {
    "-": "{-}",
    "1": "{-}",
    "=": "{=}",
    "2": "{=}",
    "#": r"{\equiv}",
    "3": r"{\equiv}",
    "~": r"{\sim}",
    "...": r"{\cdots}",
    "....": r"{\cdots\cdot}",
    "->": r"{\rightarrow}",
    "<-": r"{\leftarrow}",
}
# How many arguments of a command are chemistry again. The arguments of any other are left as they are.
_NESTING = {r"\frac": 2, r"\overset": 2, r"\underset": 2, r"\underbrace": 1}

_SEPARATES = r"\\(?:x|c?dot|q?quad|times|to$|.*arrow|.*harpoon)"  # after such a command, a new formula begins
_ENDS = r"(?=$|[\s,;)\]}/]|->|<=|\([a-z]{1,3}\))"  # what may follow a charge
_NUMBER = r"\d++(?:[.,]\d++)?+"


class _Equation:
    """Translates chemistry from left to right. What a character means depends on whether a formula has begun."""

    def __init__(self, source: str) -> None:
        self._rest = re.sub("[−–‐]", "-", source.strip())
        self._out: list[str] = []
        self._in_formula = False  # if so, a number counts atoms, and a sign is a charge or a bond

    def translate(self) -> str:
        while self._rest:
            if not (self._arrow() or (self._within() if self._in_formula else self._between())):
                self._anywhere()
        return join(self._out)

    def _match(self, pattern: str) -> re.Match[str] | None:
        match = re.match(pattern, self._rest)
        if match:
            self._rest = self._rest[match.end() :]
        return match

    def _enclosed(self, opener: str, closer: str) -> str | None:
        """Read what is between a pair of marks, if one opens here."""
        if not self._rest.startswith(opener):
            return None
        depth = 0
        for match in re.finditer(r"\\.|.", self._rest):
            depth += -1 if match[0] == closer and depth else match[0] == opener
            if not depth:
                inside, self._rest = self._rest[1 : match.start()], self._rest[match.end() :]
                return inside
        raise TexError(rf"a {closer} is missing in \ce")

    def _write(self, tex: str, *, in_formula: bool) -> bool:
        self._out.append(tex)
        self._in_formula = in_formula
        return True

    def _arrow(self) -> bool:
        match = self._match(rf" ?({'|'.join(_ARROWS)})")
        if not match:
            return False
        labels: list[str] = []
        while len(labels) < 2 and (kind := self._match(r"([TMC]?)(?=\[)")):
            label = self._enclosed("[", "]") or ""
            labels.append({"T": rf"\text{{{label}}}", "M": label}.get(kind[1], rf"\ce{{{label}}}"))
        above, below = [*labels, "", ""][:2]
        self._match(" ")
        return self._write(_ARROWS[match[1]] + (f"[{{{below}}}]" if below else "") + f"{{{above}}}", in_formula=False)

    def _between(self) -> bool:
        """Read what stands before a formula: an operator, an amount, or the numbers of an isotope."""
        if match := self._match(r"(\+|[-=<>≈](?= )|<<|>>|\\(?:pm|approx)\b) ?"):
            return self._write({"<<": r"\ll", ">>": r"\gg"}.get(match[1], match[1]), in_formula=False)
        if match := self._match(r"(?:([v^])|\(([v^])\))(?=$|[ ,;)\]])"):
            return self._write(r"{\downarrow}" if "v" in match[0] else r"{\uparrow}", in_formula=False)
        if match := self._match(r"(\(\d+/\d+\)) ?"):
            return self._write(match[1] + r"\,", in_formula=False)
        if match := self._match(r"(\d+|[a-z])/(\d+) ?"):
            return self._write(rf"\tfrac{{{match[1]}}}{{{match[2]}}}\,", in_formula=False)
        if match := self._match(rf"(-?{_NUMBER}[a-z]?(?![a-z])|-?{_NUMBER}|[a-z](?= ?[A-Z]))( ?)"):
            is_amount = re.match(r"[A-Za-z(\[\\]", self._rest)
            return self._write(match[1].replace(",", "{,}") + (r"\," if is_amount else ""), in_formula=False)
        if self._rest[0] in "^_":
            return self._write("{}", in_formula=True)
        return False

    def _within(self) -> bool:
        """Read what clings to a part of a formula: its counts and its charge."""
        below = above = ""
        while True:
            if not below and not re.search("[IVX]", above) and (match := self._match(r"\d+")):
                below = match[0]
            elif not below and self._match("_"):
                below = self._script(r"-?\d+|\\?[a-zA-Z]+(?<=[a-z]{2})|.")
            elif not above and self._match(r"\^(?!$| )"):
                above = self._script(r"\d*(?:[+.]|-(?!>))+|[IVX]+|\d+|\\[a-zA-Z]+|.")
            elif not above and (match := self._match(rf"\++|-+{_ENDS}")):
                above = match[0]
            else:
                break
        if not below and not above:
            return False
        # A charge stands after the count, and not above it, except in front of an isotope.
        between = "{}" if below and above and self._out[-1] != "{}" else ""
        scripts = (f"_{{{below}}}" if below else "") + between + (f"^{{{above}}}" if above else "")
        follows_script = self._out[-1][0] in "^_"
        return self._write("{}" * follows_script + scripts, in_formula=True)

    def _script(self, bare: str) -> str:
        if (math := self._enclosed("$", "$")) is not None:
            return math
        script = self._enclosed("{", "}")
        if script is None:
            script = match[0] if (match := self._match(bare)) else ""
        if re.fullmatch(r"[a-z]|[-+\d a-z]*[-+\d][-+\d a-z]*", script):  # a variable, as in x, n+ or 2n+2
            return script
        script = re.sub(r"(?<!\d)\.|\.(?!\d)", r"\\bullet ", script)
        return rf"\mathrm{{{script.replace('$', '')}}}"

    def _anywhere(self) -> None:
        if match := self._match(r"[A-Za-z]+"):
            is_variable = len(match[0]) == 1 and match[0] in "xyzn" and not self._in_formula
            self._write(match[0] if is_variable else rf"\mathrm{{{match[0]}}}", in_formula=True)
        elif self._match(r" ?(?:\.\.\.)"):
            self._write(r"{\cdots}", in_formula=False)
        elif self._match(r" ?[*·•⋅] ?| ?\.(?!$) ?"):
            self._write(r"\,{\cdot}\,", in_formula=False)
        elif self._match(" "):
            is_operator = re.match(r"\+|[-=<>] |[v^](?: |$)", self._rest)
            self._write("" if is_operator or not self._out else r"\ ", in_formula=False)
        elif (math := self._enclosed("$", "$")) is not None:
            self._write(f"{{{math}}}", in_formula=True)
        elif (text := self._enclosed("{", "}")) is not None:
            self._write(rf"\text{{{text}}}" if text else "{}", in_formula=True)
        elif match := self._match(r"\\[a-zA-Z]+ ?|\\?."):
            self._symbol(match[0] if match[0] == "\\ " else match[0].strip())

    def _symbol(self, symbol: str) -> None:
        if symbol == r"\bond":
            bond = self._enclosed("{", "}") or ""
            self._write(_BONDS.get(bond) or _BONDS["=" if "=" in bond else "-"], in_formula=False)
        elif is_command(symbol):
            self._command(symbol)
        elif symbol in "-=#":
            self._write(_BONDS[symbol], in_formula=False)
        else:
            self._write(symbol, in_formula=symbol not in ("(", "[", r"\{", ",", ";", ":", "/", "&", "\\\\", "+", r"\ "))

    def _command(self, name: str) -> None:
        option = self._enclosed("[", "]") if name.startswith(r"\x") else None
        name += "" if option is None else rf"[\ce{{{option}}}]"
        arguments: list[str] = []
        while (argument := self._enclosed("{", "}")) is not None:
            is_chemistry = len(arguments) < _NESTING.get(name, 0) or (name == r"\color" and bool(arguments))
            arguments.append(rf"{{\ce{{{argument}}}}}" if is_chemistry else f"{{{argument}}}")
        if name == r"\color" and len(arguments) > 1:
            name = r"\textcolor"
        if name == r"\underbrace" and self._match("_"):
            arguments.append(rf"_{{\ce{{{self._enclosed('{', '}') or ''}}}}}")
        self._write(name + "".join(arguments), in_formula=not re.match(_SEPARATES, name))


def _quantity(source: str) -> str:
    """Translate a number and its unit, such as `1.2e3 kJ mol-1`."""
    match = re.match(rf"\s*([-+]?{_NUMBER})?(?:([eE])([-+]?\d+))?\s*(.*)", source)
    assert match  # every part of the pattern is optional
    number, mark, exponent, unit = match.groups("")
    number = number.replace(",", "{,}")
    if exponent:
        number += {"e": r"\cdot ", "E": r"\times "}[mark] * bool(number) + f"10^{{{int(exponent[:9])}}}"
    unit = re.sub(r"(?<=[a-zA-Z])\^?(-?\d+)|\^(-?\d+)", r"^{\1\2}", unit.strip())
    unit = re.sub(r"\s*[.*]\s*", r"{\\cdot}", re.sub(r"\s*/\s*", "/", unit))
    unit = re.sub(r"(\\[a-zA-Z]+ )| ", lambda part: part[1] or r"\,", unit)
    above, is_fraction, below = unit.partition("//")
    unit = rf"\frac{{{above}}}{{{below}}}" if is_fraction else unit
    return number + (r"\ " if number and unit else "") + rf"\mathrm{{{unit}}}"


def _chemistry(reader: Reader) -> Tokens:
    source = reader.word()
    if re.search("<=>>|<<=>", source):
        reader.warning = "this unequal equilibrium is drawn with two equal arrows, like <=>"
    elif re.search(r"\\bond ?\{-?~", source):
        reader.warning = "the dashed line of this bond cannot be drawn, so a plain bond or a wave stands for it"
    return tokenize(_Equation(source).translate())


MACROS: dict[str, Callable[[Reader], Tokens]] = {
    r"\ce": _chemistry,
    r"\pu": lambda reader: tokenize(f"{{{_quantity(reader.word())}}}"),
}
