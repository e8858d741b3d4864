"""Reads settings files in YAML, TOML and JSON, and takes values of the expected kind from them."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from compiler.source.patterns import NotUnderstood


class Computed:
    """Stands for a value that only running the tool would tell, such as `!ENV NAME` or a function's result."""


class Tagged(Computed):
    """A value in YAML with a tag of the tool's own, such as `!ENV` or `!!python/name:`."""

    def __init__(self, tag: str, value: object) -> None:
        self.tag, self.value = tag.removeprefix("tag:yaml.org,2002:"), value


def plain(value: Any) -> Any:
    """Return settings as JSON can hold them, for uses on which no privacy depends.

    `!ENV` gives its default, another tag a table of `tag` and `value`, and anything else that is computed gives None.
    """
    match value:
        case Tagged(tag="!ENV"):
            return plain(value.value[-1]) if isinstance(value.value, list) and len(value.value) > 1 else None
        case Tagged():
            return {"tag": value.tag, "value": plain(value.value)}
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(plain, value))
    return value if isinstance(value, str | int | float) else None


def read_text(file: Path) -> str:
    """Return a settings file's text, or raise `NotUnderstood`."""
    try:
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise NotUnderstood(f"{file.name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise NotUnderstood(f"{file.name} is not UTF-8") from None


def require_text(file: Path) -> None:
    """Refuse an empty file, for a tool that would too. An unfinished sync may have left it so."""
    if not read_text(file).strip():
        raise NotUnderstood(f"{file.name} is empty")


def read_data(file: Path) -> Any:
    """Parse a file in the format that its suffix names."""
    text = read_text(file)
    try:
        if file.suffix == ".json":
            return msgspec.json.decode(text)
        return msgspec.toml.decode(text) if file.suffix == ".toml" else _parse_yaml(text)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise NotUnderstood(f"{file.name} is not valid {file.suffix[1:].upper()}: {error}") from None


def read_table(file: Path) -> dict[str, Any]:
    """Parse a file that must hold a table of settings."""
    return table(read_data(file), file.name)


@lru_cache(maxsize=16)  # a run reads a file for the settings, and again for the build; neither changes the result
def _parse_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def flatten_mapping(self, node: yaml.MappingNode) -> None:
            super().flatten_mapping(node)
            for key, _ in node.value:  # `no` is the code of a language
                key.tag = key.tag.replace(":bool", ":str")

    def tagged(loader: Loader, tag: str, node: yaml.Node) -> Tagged:
        if isinstance(node, yaml.MappingNode):
            return Tagged(tag, loader.construct_mapping(node, deep=True))
        is_list = isinstance(node, yaml.SequenceNode)
        return Tagged(tag, [loader.construct_object(each, deep=True) for each in node.value] if is_list else node.value)

    Loader.add_multi_constructor("", tagged)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"{error.problem}{where}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error).splitlines()[0]) from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the base with the changes applied. Tables are merged, and any other value is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def table(value: object, name: str) -> dict[str, Any]:
    """Return a setting that must be a table. One that is unset is empty."""
    if value is None or isinstance(value, dict):
        return {str(key): item for key, item in (value or {}).items()}
    raise _unexpected(value, name, "a table of settings")


def items(value: object, name: str) -> list[Any]:
    """Return a setting that must be a list. One that is unset is empty."""
    if value is None or isinstance(value, list):
        return value or []
    raise _unexpected(value, name, "a list")


def text(value: object, name: str, default: str = "") -> str:
    """Return a setting that must be text. YAML reads a folder named 2024 as a number, so numbers count."""
    if value is None:
        return default
    if isinstance(value, str | int) and not isinstance(value, bool):
        return str(value)
    raise _unexpected(value, name, "text")


def texts(value: object, name: str) -> tuple[str, ...]:
    """Return a setting that must be one text or a list of them, without the empty ones."""
    return tuple(filter(None, [text(item, name) for item in (value if isinstance(value, list) else [value])]))


def _unexpected(value: object, name: str, expected: str) -> NotUnderstood:
    is_computed = isinstance(value, Computed)
    return NotUnderstood(f"{name} is computed when the tool runs" if is_computed else f"{name} is not {expected}")
