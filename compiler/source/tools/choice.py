"""Chooses a wiki's dialect: the one that wikic.toml names, or else that of the tool whose settings file is there."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from compiler.dialects import DEFAULT_DIALECT, DialectChoice, Guess
from compiler.source.patterns import NotUnderstood
from compiler.source.tools.sites import Site, not_understood
from compiler.source.vault import vault_root


def choose_dialect(named: str | None, content: Path, sites: Sequence[Site]) -> DialectChoice:
    """Return the dialect of the notes in a folder, with what its tool's settings say about their Markdown."""
    name = named or guess_dialect(content, sites)
    guess: Guess = "" if named or name == DEFAULT_DIALECT else "in a vault" if vault_root(content) else "by settings"
    site = next((site for site in sites if site.tool.dialect == name), None)
    if site is None:
        return DialectChoice(name, guess)
    try:
        options = site.tool.reader.markdown(site.settings)
    except NotUnderstood as error:
        raise not_understood(site.tool, site.label, error) from None
    return DialectChoice(name, guess, msgspec.json.encode(options).decode())


def guess_dialect(content: Path, sites: Sequence[Site]) -> str:
    """Return the dialect of the tool that reads the whole content folder, or the default if there is none."""
    for site in sites:
        if site.tool.dialect and not site.inner:
            return site.tool.dialect
    return "github-wiki" if _is_github_wiki(content) else DEFAULT_DIALECT


def _is_github_wiki(content: Path) -> bool:
    if not os.access(content / "Home.md", os.F_OK) or vault_root(content):
        return False
    # The spelling matters, also on a file system that ignores it: `_sidebar.md` is Docsify's.
    return not {"_Sidebar.md", "_Footer.md"}.isdisjoint(os.listdir(content))
