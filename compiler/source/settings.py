"""The [content] table."""

from typing import Literal

from compiler.section import Section

Dialect = Literal["obsidian", "github-wiki", "commonmark"]


class ContentSettings(Section, frozen=True):
    path: str = "content"
    exclude: tuple[str, ...] = ()
    publish: Literal["all", "marked"] | None = None  # unset works as "all", but is questioned if notes are marked
    properties: tuple[str, ...] = ()
    dialect: Dialect = "obsidian"
    strict_line_breaks: bool | None = None  # unset follows the vault's own setting
