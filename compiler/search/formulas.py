"""Shows the formulas in a search hit as they are drawn. A page's passages have them as typed, which suits models."""

import re

from compiler.markdown.stage import Pages

_TEX = re.compile(r"[\\^_{]")


def with_drawn_formulas(text: str, pages: Pages, path: str) -> str:
    """Return a part of a page's text with each formula as plain text, such as `x²`."""
    if "math" not in pages.compiled[path].body.features or not _TEX.search(text):
        return text
    from compiler.document.tree import one_line
    from compiler.document.typesetting import is_formula, readable_text
    from compiler.markdown.parser import parse

    blocks, text = parse(pages.syntax.get(), pages.note(path)).tokens, one_line(text)
    tokens = (token for block in blocks for token in block.children or [block])
    formulas = {one_line(token.content): token for token in tokens if is_formula(token)}
    found = sorted((tex for tex in formulas if _TEX.search(tex) and tex in text), key=len, reverse=True)
    # Not within a word, or the formula `x_i` would change `max_index`.
    typed = rf"(?a)(?<![\w\\])(?:{'|'.join(map(re.escape, found))})(?:(?<!\w)|(?!\w))"
    return re.sub(typed, lambda tex: readable_text(formulas[tex[0]]), text) if found else text
