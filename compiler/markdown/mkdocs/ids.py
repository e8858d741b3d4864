"""Make the ids of headings and tabs as Python-Markdown's `toc` and PyMdown's `tabbed` do."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

from markdown_it.rules_core import StateCore

from compiler.dialects import Dialect
from compiler.markdown.heading_ids import HeadingIds
from compiler.markdown.mkdocs.extensions import setting

_NOT_KEPT = re.compile(r"[^\w\s-]")


def heading_ids(dialect: Dialect) -> HeadingIds:
    """Return the ways that the extensions' `slugify` settings name."""
    tabs = "blocks.tab" if setting(dialect.options, "blocks.tab", "slugify") else "tabbed"
    return HeadingIds(_slug(dialect, "toc"), "_", _slug(dialect, tabs))


def _slug(dialect: Dialect, extension: str) -> Callable[[str], str]:
    """Return the like of an extension's function, which is known by its name and never run."""
    separator = str(setting(dialect.options, extension, "separator", "-"))
    named = setting(dialect.options, extension, "slugify", "")
    function = str(named.get("tag", named.get("object")) if isinstance(named, dict) else named)
    if "pymdownx.slugs" in function:
        return partial(_pymdown_slug, separator=separator, case=_case(function, named))
    return partial(_toc_slug, separator=separator, is_ascii="unicode" not in function)


def _case(function: str, named: Any) -> str:
    if not function.endswith(".slugify"):  # the older functions, such as `uslugify` and `uslugify_cased`
        return "none" if "cased" in function else "lower"
    arguments = named.get("value", named) if isinstance(named, dict) else None
    keywords = arguments.get("kwds", arguments.get("kwargs")) if isinstance(arguments, dict) else None
    return str(keywords.get("case")) if isinstance(keywords, dict) else "none"


def _toc_slug(text: str, *, separator: str, is_ascii: bool) -> str:
    if is_ascii:
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return separator.join(re.split(rf"[\s{re.escape(separator)}]+", _NOT_KEPT.sub("", text).strip().lower()))


def _pymdown_slug(text: str, *, separator: str, case: str) -> str:
    cased = {"lower": text.lower(), "lower-ascii": text.lower(), "fold": text.casefold()}.get(case, text)
    return _NOT_KEPT.sub("", cased).replace(" ", separator)


def name_tabs(state: StateCore) -> None:
    """Give each tab the id that links to it use: one from its title if `slugify` is set, and else its number."""
    tabbed = [partial(setting, state.md.options["dialect"].options, name) for name in ("tabbed", "blocks.tab")]
    by_title = any(each("slugify") for each in tabbed)
    source = "heading and title" if any(each("combine_header_slug") for each in tabbed) else "title"
    groups: list[list[int]] = []  # for each that is open, its number and how many tabs it has had
    count = 0
    for token in state.tokens:
        if token.type == "tabs_open":
            count += 1
            groups.append([count, 0])
        elif token.type == "tabs_close":
            groups.pop()
        elif token.type == "tab_open":
            groups[-1][1] += 1
            token.meta |= {"id_from": source} if by_title else {"id": "__tabbed_{}_{}".format(*groups[-1])}
