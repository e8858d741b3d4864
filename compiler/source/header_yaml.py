"""Front matter in YAML. It stands apart so that a note with none does not wait for PyYAML to be imported."""

from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from compiler.problems import OverLimit
from compiler.source.header_syntax import MAX_HEADER_DEPTH, BadHeader, Pairs, Scalar, too_deep

MAX_HEADER_VALUES = 50_000  # with every alias expanded

_SHORT_HEADER = 2_000  # too short to nest deeply by indenting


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


def load_yaml(text: str) -> Any:
    """Raises `BadHeader` or `OverLimit`."""
    try:
        if _may_be_large(text):
            _check_size(text)
        return YAMLHandler().load(text, Loader=_AsTyped)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first
            raise too_deep() from None
        raise BadHeader(str(error.problem), error.problem_mark.line if error.problem_mark else 0) from None
    except yaml.YAMLError as error:
        raise BadHeader(str(error).splitlines()[0]) from None


def _may_be_large(text: str) -> bool:
    return "*" in text or len(text) > _SHORT_HEADER or sum(map(text.count, ("[", "{", "- ", "? "))) > MAX_HEADER_DEPTH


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
            raise too_deep()
        if total > MAX_HEADER_VALUES:
            raise OverLimit(f"the front matter holds more than {MAX_HEADER_VALUES:,} values, its aliases expanded")
