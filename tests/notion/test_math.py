"""Notion gets formulas that its KaTeX can draw by itself."""


def test_macros_chemistry_and_labels_are_written_out(publish, notion):
    note = r"""$\def\half{\frac12}$

$$\begin{align} \C &= \half \label{a} \end{align}$$

$$\ce{H2O} \tag{3}$$

$$\nosuch$$

So $\half$."""
    publish({"a.md": note, "preamble.sty": r"\newcommand{\C}{\mathbb C}"})
    *blocks, paragraph = notion.page("a").blocks
    assert [(block.type, block.text) for block in blocks] == [
        ("equation", r"\begin{aligned} \mathbb{C} & =\frac{1}{2} \end{aligned}"),
        ("equation", r"\mathrm{H}_{2}\mathrm{O}\tag*{(3)}"),
        ("code", r"\nosuch"),
    ]
    assert paragraph.runs[1]["equation"] == {"expression": r"\frac{1}{2}"}


def test_a_formula_in_a_query_result_has_the_preamble_and_the_font(publish, notion, vault):
    publish({"a.md": r'`= this.file.name + " $\C$"`', "preamble.sty": r"\newcommand{\C}{\mathbb C}"})
    assert notion.page("a").blocks[0].runs[1]["equation"] == {"expression": r"\mathbb{C}"}
    assert "ℂ" in vault.article("a") and (vault.site / "-/assets/STIXTwoMath-Regular.ttf").exists()
