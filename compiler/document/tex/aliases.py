"""Commands that MathJax knows, written in terms of the fewer that math-core, KaTeX and GitHub all know."""

import re
import sys
from collections.abc import Callable

from compiler.document.tex.reader import Reader, TexError, Tokens, join, tokenize

DEFINITIONS = r"""
\def\mbox{\text} \def\hbox{\text} \def\textup{\textrm} \def\textnormal{\textrm} \def\emph{\textit}
\def\textsl{\textit} \def\mathup{\mathrm} \def\Bbb{\mathbb} \def\frak{\mathfrak} \def\bold{\mathbf}
\def\bm{\boldsymbol} \def\pmb{\boldsymbol} \def\symbf{\boldsymbol} \def\mathbfit{\boldsymbol} \def\Tiny{\tiny}
\def\fbox#1{\boxed{\text{#1}}} \def\framebox{\fbox} \def\raisebox#1#2{\raise{#1}{\text{#2}}} \def\Aboxed{\boxed}
\def\llap{\mathllap} \def\rlap{\mathrlap} \def\clap#1{\mathclap{\text{#1}}}
\def\strut{\vphantom{(}} \def\mathstrut{\strut} \def\vcenter#1{{#1}} \def\cramped#1{{#1}}
\def\mathchoice#1#2#3#4{{#2}} \def\shoveleft#1{#1} \def\shoveright#1{#1} \def\skew#1{}
\def\class#1#2{#2} \def\cssId#1#2{#2} \def\mathtip#1#2{#1} \def\texttip#1#2{#1}
\def\nonumber{} \def\notag{} \def\hfill{} \def\hfil{} \def\relax{} \def\allowbreak{} \def\nobreak{}
\def\leftroot#1{} \def\uproot#1{} \def\adjustlimits{} \def\global{} \def\displaylimits{}
\def\begingroup{} \def\endgroup{} \def\cr{\\} \def\newline{\\} \def\sp{^} \def\sb{_}
\def\hskip{\hspace} \def\kern{\hspace} \def\mskip{\hspace} \def\mkern{\hspace} \def\mspace{\hspace}
\def\root#1\of#2{\sqrt[#1]{#2}} \def\buildrel#1\over#2{\stackrel{#1}{#2}} \def\stackbin{\overset}
\def\overunderset#1#2#3{\overset{#1}{\underset{#2}{#3}}} \def\prescript#1#2#3{{}^{#1}_{#2}{#3}}
\def\sideset#1#2#3{\mathop{{}#1{#3}#2}} \def\cancelto#1#2{\cancel{#2}^{\,#1}} \def\centernot{\not}
\def\overparen#1{\overset{\frown}{#1}} \def\overgroup{\overparen} \def\underparen#1{\underset{\smile}{#1}}
\def\widecheck{\check} \def\utilde{\underset{\sim}} \def\splitfrac#1#2{\substack{#1\\#2}} \def\splitdfrac{\splitfrac}
\def\bra#1{\langle{#1}|} \def\ket#1{|{#1}\rangle} \def\braket#1{\langle{#1}\rangle} \def\set#1{\{{#1}\}}
\def\Bra#1{\left\langle#1\right|} \def\Ket#1{\left|#1\right\rangle}
\def\TeX{\mathrm{T\!{}_E X}} \def\LaTeX{\mathrm{L\!{}^A\!}\TeX} \def\S{\text{§}} \def\AA{\text{Å}}
\def\dotsc{\ldots} \def\dotso{\ldots} \def\dotsb{\cdots} \def\dotsm{\cdots} \def\dotsi{\cdots}
\def\intop{\int\limits} \def\smallint{{\textstyle\int}} \def\iiiint{\int\!\!\iiint} \def\idotsint{\int\cdots\int}
\def\bigtimes{\mathop{\Large\times}} \def\centerdot{\cdot} \def\smallsetminus{\setminus} \def\divsymbol{÷}
\def\thicksim{\sim} \def\thickapprox{\approx} \def\varpropto{\propto} \def\smallsmile{\smile}
\def\smallfrown{\frown} \def\shortmid{\mid} \def\shortparallel{\parallel} \def\nshortmid{\nmid}
\def\nshortparallel{\nparallel} \def\arrowvert{|} \def\Arrowvert{\|} \def\centercolon{:}
\def\varliminf{\mathop{\underline{\mathrm{lim}}}} \def\varlimsup{\mathop{\overline{\mathrm{lim}}}}
\def\varinjlim{\mathop{\underrightarrow{\mathrm{lim}}}} \def\varprojlim{\mathop{\underleftarrow{\mathrm{lim}}}}
\def\longrightleftharpoons{\xrightleftharpoons{}} \def\longleftrightarrows{\xtofrom{}}
\def\degree{\text{°}} \def\celsius{\text{°C}} \def\ohm{\Omega} \def\micro{\text{µ}} \def\perthousand{\text{‰}}
\def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}} \def\empty{\emptyset} \def\infin{\infty} \def\exist{\exists}

\def\substack#1{\begin{subarray}{c}#1\end{subarray}} \def\displaylines#1{\begin{gathered}#1\end{gathered}}
\def\matrix#1{\begin{matrix}#1\end{matrix}} \def\array{\matrix} \def\pmatrix#1{\begin{pmatrix}#1\end{pmatrix}}
\def\cases#1{\begin{cases}#1\end{cases}} \def\eqalign#1{\begin{aligned}#1\end{aligned}}
\newenvironment{eqnarray}{\begin{array}{rcl}}{\end{array}}
\newenvironment{darray}{\begin{array}}{\end{array}}
\newenvironment{dcases}{\begin{cases}}{\end{cases}}
\newenvironment{rcases}{\left.\begin{array}{ll}}{\end{array}\right\}}
\newenvironment{drcases}{\begin{rcases}}{\end{rcases}}
\newenvironment{psmallmatrix}{\left(\begin{smallmatrix}}{\end{smallmatrix}\right)}
\newenvironment{bsmallmatrix}{\left[\begin{smallmatrix}}{\end{smallmatrix}\right]}
\newenvironment{vsmallmatrix}{\left|\begin{smallmatrix}}{\end{smallmatrix}\right|}
"""

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
DEFINITIONS += "".join(rf"\def\up{name}{{\mathrm{{\{name}}}}}" for name in _GREEK.split())

# An arrow of a commutative diagram: its direction, and a label for each of its sides.
_LABEL = r"((?>\{[^{}]*\}|\\[a-zA-Z]+|[^@]){0,50}?)"
_DIAGRAM_ARROW = re.compile(rf"@([<>VA]){_LABEL}\1{_LABEL}\1|@([=|.])")
_DIAGRAM_ARROWS = {
    ">": r"&\xrightarrow[#2]{#1}&",
    "<": r"&\xleftarrow[#2]{#1}&",
    "=": r"&\xlongequal{}&",
    "V": r"\mathllap{\scriptstyle #1}\Big\downarrow\mathrlap{\scriptstyle #2}&&",
    "A": r"\mathllap{\scriptstyle #1}\Big\uparrow\mathrlap{\scriptstyle #2}&&",
    "|": r"\Big\|&&",
    ".": "&&",
}


def _diagram(reader: Reader) -> Tokens:
    """Read a `CD` environment as a matrix, with a column for each object and each arrow between two."""

    def arrow(match: re.Match[str]) -> str:
        return _DIAGRAM_ARROWS[match[1] or match[4]].replace("#1", match[2] or "").replace("#2", match[3] or "")

    body = _DIAGRAM_ARROW.sub(arrow, join(reader.until(r"\end", r"\begin")))
    reader.argument()
    return tokenize(rf"\begin{{matrix}}{body}\end{{matrix}}")


def _with_tall_bars(left: str, right: str) -> Callable[[Reader], Tokens]:
    def enclose(reader: Reader) -> Tokens:
        body, inside = [], Reader(reader.argument())
        while token := inside.pop():
            if token == "{":
                body += ["{", *inside.until("}"), "}"]
            else:
                body += [r"\,", r"\middle", token, r"\,"] if token in ("|", r"\|") else [token]
        return [r"\left", left, *body, r"\right", right]

    return enclose


def _unicode(reader: Reader) -> Tokens:
    while reader.option() is not None:
        pass
    code = reader.word()
    if re.fullmatch(r"\d{1,7}|[xX][\da-fA-F]{1,6}", code):
        number = int(code[1:], 16) if code[0] in "xX" else int(code)
        if number <= sys.maxunicode and chr(number).isprintable():
            return [
                r"\text",
                "{",
                {"\\": r"\textbackslash", "{": r"\{", "}": r"\}", "$": r"\$"}.get(chr(number), chr(number)),
                "}",
            ]
    raise TexError(r"\unicode needs the number of a character")


def _bbox(reader: Reader) -> Tokens:
    """Keep the border and the background of a box. Its other options are free CSS."""
    options = [option.strip() for option in join(reader.option() or []).split(",")]
    body = ["{", *reader.argument(), "}"]
    if any(option.startswith("border") for option in options):
        body = [r"\boxed", *body]
    color = next((option for option in options if re.fullmatch(r"[a-zA-Z]+|#\w+", option)), "")
    return [r"\colorbox", "{", *color, "}", "{", "$", *body, "$", "}"] if color else body


def _enclose(reader: Reader) -> Tokens:
    notation = reader.word()
    reader.option()
    strikes = {"updiagonalstrike": r"\cancel", "downdiagonalstrike": r"\bcancel", "horizontalstrike": r"\cancel"}
    if notation not in ("box", "updiagonalstrike", "downdiagonalstrike"):
        reader.warning = r"this \enclose is drawn as a plain box or slash"
    return [strikes.get(notation, r"\boxed")]


def _style(reader: Reader) -> Tokens:
    reader.argument()
    reader.warning = r"a formula cannot hold CSS, so this \style is left out"
    return reader.argument()


MACROS: dict[str, Callable[[Reader], Tokens]] = {
    "begin CD": _diagram,
    r"\Braket": _with_tall_bars(r"\langle", r"\rangle"),
    r"\Set": _with_tall_bars(r"\{", r"\}"),
    r"\unicode": _unicode,
    r"\bbox": _bbox,
    r"\enclose": _enclose,
    r"\style": _style,
}
