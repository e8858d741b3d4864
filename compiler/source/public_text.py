"""Cuts what is private out of a text that is not read as Markdown, such as a value in front matter."""

import re

# Left for `re` to compile when first needed, which for most notes is never.
_COMMENT = r"(?s) ?(?:%%.*?%%|(?<!\d)%%.*|<!--.*?(?:-->|\Z))"
_CONTROL = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def public_text(value: str) -> str:
    """Return a value without its comments, its control characters and the space around it."""
    if "%%" in value or "<!--" in value:
        value = re.sub(_COMMENT, "", value)
    return (value if value.isprintable() else re.sub(_CONTROL, "", value)).strip()
