"""Formulas are drawn as MathJax draws them, or else shown as typed with a warning."""

import re

import pytest

from tests.dialect.reading import Html, article, build_each, compiled, faults
from tests.support.vault import files_in

FONT = "-/assets/STIXTwoMath-Regular.ttf"
PREAMBLE = r"""
\usepackage{amsmath} % \newcommand{\C}{SECRET}
\newcommand{\broken}[x]{}
\newcommand{\C}{%
  \mathbb{C}}
\newcommand{\unused}{SECRET}
"""

# Each formula with its visible characters, and a bar after each row of a table.
DRAWN = {
    r"\begin{aligned} p &= q \\ r &= 2 \\ \end{aligned}": "p=q|r=2|",
    r"\begin{alignat}{2} a &= b & c &= d \end{alignat}": "a=bc=d|",
    r"\begin{align} a \\[2pt] [b] \end{align}": "a|[b]|",
    r"a = b \\ c = d": "a=b|c=d|",
    r"f = \begin{cases} 1 & \text{if $x$ is \v{C}} \\ 0 \end{cases}": "f={1ifxisČ|0|",
    r"\begin{CD} A @>f>> B \\ @VVV @VVV \end{CD}": "A→fB|↓↓|",
    r"\sum_{\substack{a \\ b}} \left< x \right> \large \mathbb R": "∑a|b|⟨x⟩ℝ",
    r"2 \cdot $5": "2⋅$5",
    r"x \tag{1}": "x(1)|",
    r"a \not= b \cancel{c} \boxed{d}": "a≠bcd",
    r"\newcommand{\p}[2][n]{#2^#1} \p x \p[3]{y}": "xny3",
    r"\def\pair(#1,#2){#2#1} \pair(a,b)": "ba",
    r"\let\old\phi \def\phi{\old\old} \phi": "ϕϕ",
    r"\DeclareMathOperator*{\argmax}{arg\,max} \argmax_x": "argmaxx",
    r"\newenvironment{v}{\begin{bmatrix}}{\end{bmatrix}} \begin{v} 1 \\ 2 \end{v}": "[1|2|]",
    r"\C \fromsettings": "ℂs",
    r"\ce{2H2O + SO4^2- <=>[heat] CuSO4.5H2O v} \pu{1e3 J mol-1}": "2H2O+SO42−⇌heatCuSO4⋅5H2O↓1⋅103Jmol−1",
    r"\pdv[2]{f}{x} \qty(\mel**{a}{B}{c})": "∂2f∂x2(⟨a|B|c⟩)",
    r"\text{<script>} \operatorname{<b>} \unicode{60}": "<script><b><",
    "a% SECRET\n+ b^2% SECRET\n": "a+b2",
}
REFUSED = {
    r"x + \nosuch": r"\nosuch is not defined",
    r"a & b": "outside any environment",
    r"\begin{tikzcd} a \end{tikzcd}": "tikzcd is not known",
    r"\frac{a}{b": "ends too early",
    r"\eqref{nowhere}": "has the label nowhere",
    r"\def\a{\a\a} \a": "does one use itself?",
    r"\undergroup" * 900 + " x": "more than 800 commands",
    "{" * 100 + "}" * 100: "nests deeper",
    r'\color{red" onclick="x} a': "is no colour",
    r"\hspace{1em;background:url(//example.org)}": "a length",
}


def seen(html):
    return re.sub(r"[\s\u2061\u2063]", "", Html(html.replace("</mtr>", "|")).text)


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    others = {
        "preamble.sty": PREAMBLE,
        "macros.md": "$$\\def\\half{\\frac12}$$\n\n## Half $\\half + x^2$\n\n$\\half$\n\n## Z\n\n$\\operatorname{f}$",
        "embeds.md": "![[macros#Half half x 2]]",
        "labels.md": r"By $\eqref{b}$ and $\ref{a}$. $$x \tag{1} \label{a}$$ $$y \label{b}$$ $$z \label{c}$$",
        "link.md": r"$\href{javascript:alert(1)}{x}$",
    }
    texts = [f"Text\n\n$$\n{tex}\n$$" for tex in (*DRAWN, *REFUSED)]
    return build_each(tmp_path_factory.mktemp("math"), texts, others, r"math_macros = '\def\fromsettings{s}'")


@pytest.mark.parametrize(("number", "expected"), list(enumerate(DRAWN.values())))
def test_a_formula_is_drawn(wiki, number, expected):
    page = article(wiki, str(number))
    assert seen(page.source) == "Text" + expected
    assert len(page.all("math")) == 1 and not page.all("script") and not page.all("b")
    assert not [problem for problem in wiki.report.problems if problem.path == f"{number}.md"]


@pytest.mark.parametrize(("number", "case"), list(enumerate(REFUSED.items(), len(DRAWN))))
def test_what_cannot_be_drawn_is_shown_as_typed_with_the_reason(wiki, number, case):
    page, (problem,) = article(wiki, str(number)), [p for p in wiki.report.problems if p.path == f"{number}.md"]
    assert page.text == f"Text {case[0]}" and not page.all("math")
    assert (problem.code, problem.line) == ("bad-math", 3) and case[1] in problem.message


def test_macros_carry_through_a_note_and_into_its_embedded_parts(wiki):
    assert seen(wiki.article("macros")).endswith("Half12+x212Zf")
    assert "Half12+x212" in seen(wiki.article("embeds"))
    assert ">Half 1/2 + x²</a>" in wiki.html("macros")
    assert '<meta name="description" content="1/2">' in wiki.html("macros")


def test_the_markdown_copy_needs_no_macro_and_none_that_github_refuses(wiki):
    copy = (wiki.site / "macros/index.md").read_text()
    assert r"$`\frac{1}{2}`$" in copy and r"$`\mathop{\mathrm{f}}\nolimits`$" in copy and "```math" not in copy


def test_a_reference_shows_the_number_of_its_equation_and_leads_there(wiki):
    page = article(wiki, "labels")
    assert seen(page.source) == "By(2)and1.x(1)|y(2)|z|"
    assert [f"#{name}" for name in page.values("id")] == page.values("href")[::-1] != []


def test_a_formula_holds_no_link(wiki):
    assert "javascript" not in wiki.article("link") and ("bad-math", "link.md", 1) in faults(wiki.report)


@pytest.mark.parametrize(
    "tex", [r"\ce{A <=>> B}", r"\ce{A\bond{~-}B}", r"\enclose{circle}{1}", r"\style{color:red}{x}"]
)
def test_what_is_drawn_only_roughly_gets_a_warning(tex):
    page = compiled(f"$\\def\\rough{{{tex}}}$\n$\\rough$")
    assert "<math" in page.body.html and [(each.code, each.line) for each in page.problems] == [("bad-math", 2)]


def test_comments_and_the_preamble_are_not_published(wiki):
    assert not [name for name in files_in(wiki.site) if b"SECRET" in (wiki.site / name).read_bytes()]


def test_the_font_comes_and_goes_with_the_math(vault):
    for text, has_math in (("a", False), ("$a$", True), ("b", False)):
        vault.write({"a.md": text}).build()
        assert (vault.site / FONT).exists() == has_math
        assert (FONT.removeprefix("-/assets/") in (vault.site / "-/assets/style.css").read_text()) == has_math


def test_an_excluded_preamble_is_not_read(vault):
    vault.write({"a.md": r"$\C$", "preamble.sty": PREAMBLE}).configure('[content]\nexclude = ["*.sty"]')
    assert faults(vault.build()) == [("bad-math", "a.md", 1)]
