"""Reads the YAML of a base. Keys that are unknown or of the wrong shape are ignored, as in Obsidian."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from compiler.problems import OverLimit
from compiler.query.bases.syntax import parse_expression
from compiler.query.expressions import Attempt, Expression, Literal, Member, Name, Not, Operation
from compiler.query.values import ParseError, QueryError
from compiler.source.front_matter_syntax import BadFrontMatter, Pairs, RawFrontMatter, read_pairs

_PREFIXES = ("note", "file", "formula")
NOT_PROPERTIES = (*_PREFIXES, "this")
_FILE_HEADERS = {"ctime": "created time", "mtime": "modified time", "ext": "file extension", "folder": "folder"}


class Base(NamedTuple):
    """A base. Its filters and views are as the YAML has them, with every scalar as a text."""

    filters: object
    formulas: Mapping[str, str]
    summaries: Mapping[str, str]
    headers: Mapping[str, str]
    views: list[dict[str, Any]]

    @property
    def view_names(self) -> list[str]:
        """The name of each view. There is at least one."""
        return [text_in(view, "name") or (text_in(view, "type") or "table").capitalize() for view in self.views]

    def header(self, column: str) -> str:
        """Return the header of a column, given its whole name."""
        prefix, _, name = column.partition(".")
        return self.headers.get(column) or (_FILE_HEADERS.get(name, f"file {name}") if prefix == "file" else name)


def read_base(text: str) -> Base:
    """Read the text of a `.base` file or of a `base` fence."""
    try:
        base = _plain(read_pairs(RawFrontMatter(text)))
    except (BadFrontMatter, OverLimit) as error:
        raise ParseError(f"its YAML cannot be read: {error}") from None
    properties = mapping_in(base, "properties")
    headers = _texts(base, "display") | {
        name: text_in(mapping_in(properties, name), "displayName") for name in properties
    }
    return Base(
        base.get("filters"),
        _texts(base, "formulas"),
        _texts(base, "summaries"),
        {whole_name(name): header for name, header in headers.items() if header},
        [view for view in list_in(base, "views") if isinstance(view, dict)] or [{}],
    )


def _plain(value: object) -> Any:
    if isinstance(value, Pairs):
        return {str(key): _plain(item) for key, item in value}
    return [_plain(item) for item in value] if isinstance(value, list) else str(value)


def text_in(owner: Mapping[str, object], key: str) -> str:
    """Return the text under a key, or an empty one."""
    return value if isinstance(value := owner.get(key), str) else ""


def list_in(owner: Mapping[str, object], key: str) -> list[object]:
    """Return the list under a key, or an empty one."""
    return value if isinstance(value := owner.get(key), list) else []


def mapping_in(owner: Mapping[str, object], key: str) -> dict[str, object]:
    """Return the mapping under a key, or an empty one."""
    return value if isinstance(value := owner.get(key), dict) else {}


def _texts(owner: Mapping[str, object], key: str) -> dict[str, str]:
    return {name: value for name, value in mapping_in(owner, key).items() if isinstance(value, str)}


def whole_name(column: str) -> str:
    """Return the name of a property with its prefix, so that `x` and `note.x` are the same."""
    prefix, dot, _ = column.partition(".")
    return column if dot and prefix in _PREFIXES else f"note.{column}"


def property_expression(column: str) -> Expression:
    """Return the expression that reads a property. Its name may hold any character."""
    prefix, _, name = whole_name(column).partition(".")
    is_bare = prefix == "note" and name not in NOT_PROPERTIES  # which takes half the steps
    return Attempt(Name(name) if is_bare else Member(Name(prefix), Literal(name)))


def filter_expression(filters: object) -> Expression:
    """Return filters, with their groups `and`, `or` and `not`, as one condition. A filter that fails is false."""
    if isinstance(filters, list):
        return _joined("&", filters)
    if isinstance(filters, dict):
        groups = []
        for word, members in filters.items():
            if word not in ("and", "or", "not"):
                raise QueryError("filters are grouped by `and`, `or` or `not`")
            if members:
                joined = _joined("&" if word == "and" else "|", members if isinstance(members, list) else [members])
                groups.append(Not(joined) if word == "not" else joined)
        return chain("&", groups)
    return Attempt(parse_expression(filters)) if isinstance(filters, str) and filters.strip() else Literal(True)


def _joined(symbol: str, filters: list[object]) -> Expression:
    return chain(symbol, [filter_expression(each) for each in filters])


def chain(symbol: str, conditions: list[Expression]) -> Expression:
    """Join conditions by `&` or `|`. Without any, the result is true."""
    first, *rest = conditions or [Literal(True)]
    return Operation(first, tuple((symbol, condition) for condition in rest)) if rest else first
