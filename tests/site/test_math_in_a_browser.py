"""Formulas in Chromium, on a phone."""

from tests.site.browsing import hosted

LONG = " + ".join(f"x_{{{number}}}" for number in range(40))
NOTE = rf"""Inline ${LONG}$, and $${LONG}$$ too.

$${LONG} \tag{{1}}$$

$$\begin{{pmatrix}} a \\ b \\ c \end{{pmatrix}} \begin{{aligned}} x &= 1 \\ long &= 1000 \end{{aligned}}
\xrightarrow{{a long label}}$$
"""
FONTS = "document.fonts.ready.then((fonts) => [...fonts].filter((font) => font.status === 'loaded').length)"


def test_formulas_bring_their_font_line_up_and_scroll_by_themselves(vault, visit):
    vault.write({"plain.md": "No math.", "math.md": NOTE}).build()
    with hosted(vault.site) as url:
        reader = visit(url, viewport={"width": 390, "height": 800})
        assert reader.open("plain/").evaluate(FONTS) == 0
        page = reader.open("math/")
        assert page.evaluate(FONTS) == 1
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        bracket, matrix, arrow, label = (
            page.locator(selector).bounding_box()
            for selector in ("mo:text-is('(')", ".pmatrix", ".shape", ".stretch > :last-child")
        )
        assert bracket["height"] > 0.9 * matrix["height"] and arrow["width"] >= label["width"]
        first, second = (sign.bounding_box()["x"] for sign in page.locator(".aligned mo").all())
        assert abs(first - second) < 1
