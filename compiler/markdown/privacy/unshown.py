"""Tell whether a page hides some of its source by comparing the two, which needs no list of the rules that hide."""

import re
from collections import Counter
from urllib.parse import unquote

from compiler.document.page import Compiled
from compiler.markdown.privacy.redaction import may_have_private_parts

# A list's number, a callout's kind, an entity and a fence's options. Any that this lacks makes wikic more careful.
_MERE_MARKUP = r"(?m)^[ \t>]*+\d++[.)] |\[![\w-]++\]|&#?\w++;|^[ \t>]*+(?:`{3,}+|~{3,}+)[^`\n]*+$"


def may_hide_some_of(source: str, page: Compiled) -> bool:
    """Tell whether the page may leave out some of the Markdown that it was compiled from."""
    return may_have_private_parts(source) or bool(unshown_words(source, page))


def unshown_words(source: str, page: Compiled) -> Counter[str]:
    """Count the words that the source has more often than its page. Some may be markup, such as a class."""
    links = (f"{each.name} {each.anchor} {each.label} {each.size}" for each in page.references)
    return _words(re.sub(_MERE_MARKUP, " ", source)) - _words(" ".join([page.body.markdown, *links]))


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unquote(text).casefold()))
