"""Front matter as keys and values, with every scalar left as it was typed."""

import tomllib
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from compiler.problems import OverLimit
from compiler.source.text import UNCLOSED, RawHeader

MAX_HEADER_CHARACTERS = 250_000
MAX_HEADER_DEPTH = 30
MAX_HEADER_VALUES = 50_000  # with every alias expanded

_SHORT_HEADER = 2_000  # too short to nest deeply by indenting


class Pairs(list[tuple[str, Any]]):
    """A mapping that keeps repeated keys."""


class Scalar(str):
    line = 0  # within the header


class BadHeader(Exception):
    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line


class _AsTyped(yaml.CBaseLoader):
    """PyYAML's own types would turn the titles 1.10, 010 and No into 1.1, 8 and False."""

    def construct_scalar(self, node: Any) -> Any:
        scalar = Scalar("" if not node.style and node.value in ("~", "null", "Null", "NULL") else node.value)
        scalar.line = node.start_mark.line
        return scalar

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        pairs = Pairs()
        for key, value in self.construct_pairs(node, deep):
            if not isinstance(key, str):
                raise BadHeader("a value starts with {{ and is not in quotes", node.start_mark.line)
            merged = [value] if isinstance(value, Pairs) else value
            if key == "<<" and isinstance(merged, list) and all(isinstance(part, Pairs) for part in merged):
                pairs += [pair for part in merged for pair in part]
            else:
                pairs.append((key, value))
        return pairs


def read_pairs(header: RawHeader) -> Pairs:
    """Raises `BadHeader` or `OverLimit`."""
    if header.fault:
        raise BadHeader(header.fault, -1 if header.fault == UNCLOSED else 0)
    if len(header.text) > MAX_HEADER_CHARACTERS:
        raise OverLimit(f"the front matter is longer than {MAX_HEADER_CHARACTERS:,} characters")
    try:
        if header.toml:
            value = _from_toml(tomllib.loads(header.text))
        else:
            if _may_be_large(header.text):
                _check_size(header.text)
            value = YAMLHandler().load(header.text, Loader=_AsTyped)
    except RecursionError:
        raise _too_deep() from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first
            raise _too_deep() from None
        raise BadHeader(str(error.problem), error.problem_mark.line if error.problem_mark else 0) from None
    except (yaml.YAMLError, tomllib.TOMLDecodeError) as error:
        raise BadHeader(str(error).splitlines()[0]) from None
    if value and not isinstance(value, Pairs):
        raise BadHeader("it is not a list of `key: value` lines")
    return value or Pairs()


def _too_deep() -> OverLimit:
    return OverLimit(f"the front matter nests deeper than {MAX_HEADER_DEPTH} levels")


def _may_be_large(text: str) -> bool:
    return "*" in text or len(text) > _SHORT_HEADER or sum(map(text.count, ("[", "{", "- ", "? "))) > MAX_HEADER_DEPTH


def _from_toml(value: object, depth: int = 0) -> Any:
    if depth > MAX_HEADER_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        return Pairs((key, _from_toml(item, depth + 1)) for key, item in value.items())
    if isinstance(value, list):
        return [_from_toml(item, depth + 1) for item in value]
    return str(value).lower() if isinstance(value, bool) else str(value)


def _check_size(text: str) -> None:
    """Measures the document from its events, before anything is built from it."""
    total = 0
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 20
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if len(opened) > MAX_HEADER_DEPTH:
            raise _too_deep()
        if total > MAX_HEADER_VALUES:
            raise OverLimit(f"the front matter holds more than {MAX_HEADER_VALUES:,} values, its aliases expanded")
