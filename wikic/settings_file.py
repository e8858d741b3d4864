"""Reads wikic.toml into typed tables, with messages that name the key and the cure."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec
from msgspec import inspect

from compiler.errors import SettingsError

T = TypeVar("T")

_TOML_WORDS = {
    "`str`": "text in quotes",
    "`array`": "a list in brackets",
    "`object`": "a table",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`date`": "a date",
    "Object missing required field": "missing key",
}


def read_toml(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text("utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise SettingsError(f"{file.name} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file.name}: {error}{_syntax_hint(str(error), text)}") from None


def _syntax_hint(error: str, text: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    if "hex value" in error or "Unescaped" in error:
        return "; write a Windows path with / or in 'single quotes'"
    if "Invalid value" in error:
        return '; use straight quotes, as in "text"' if re.search("[“”‘’„]", line) else '; text goes in "quotes"'
    return ""


def convert(table: object, kind: type[T], where: str) -> T:
    """`where` is the table's dotted name, or empty for the top level."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        _check_names(table, inspect.type_info(kind), where)
        message, _, place = str(error).partition(" - at `$")
        message = message.replace(" | null", "")
        for word, plain in _TOML_WORDS.items():
            message = message.replace(word, plain)
        raise SettingsError(f"wikic.toml: {(where + place.rstrip('`')).strip('.')}: {message}") from None


def refuse_unknown(what: str, typed: str, real: Iterable[str]) -> NoReturn:
    from wikic.spelling import did_you_mean

    names = list(real)
    raise SettingsError(f"wikic.toml: {what}{did_you_mean(typed, names, cutoff=0.4) or f'; use one of {names}'}")


def _check_names(value: object, kind: inspect.Type, where: str) -> None:
    """Raises for the first key or choice that does not exist."""
    if isinstance(kind, inspect.UnionType):
        for option in kind.types:
            _check_names(value, option, where)
    elif isinstance(kind, inspect.LiteralType) and value not in kind.values:
        choices = " or ".join(f'"{choice}"' for choice in kind.values)
        raise SettingsError(f"wikic.toml: {where} cannot be {msgspec.json.encode(value).decode()}; use {choices}")
    elif isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.encode_name: field.type for field in kind.fields}
        for key, item in value.items():
            name = f"{where}.{key}".lstrip(".")
            if key not in fields:
                refuse_unknown(f"unknown key `{name}`", key, fields)
            _check_names(item, fields[key], name)
