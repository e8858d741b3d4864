"""Tell which Markdown extensions and plugins mkdocs.yml switches on."""

from collections.abc import Mapping
from typing import Any


def extension(options: Mapping[str, Any], name: str) -> Mapping[str, Any] | None:
    """Return an extension's settings, or None if it is off. With no mkdocs.yml, all of them are on."""
    listed = options.get("markdown_extensions")
    return {} if listed is None else listed.get(name)


def is_on(options: Mapping[str, Any], *names: str) -> bool:
    """Tell whether any of these extensions is on."""
    return any(extension(options, name) is not None for name in names)


def setting(options: Mapping[str, Any], name: str, key: str, default: Any = None) -> Any:
    """Return one setting of an extension."""
    value = (extension(options, name) or {}).get(key)
    return default if value is None else value
