"""Chooses a wiki's dialect: the one that wikic.toml names, or else that of the tool whose settings file is there."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from compiler.dialects import DEFAULT_DIALECT, DialectChoice, Guess, load_dialect
from compiler.settings import Settings
from compiler.source.patterns import NotUnderstood
from compiler.source.scan import Scan
from compiler.source.tools.sites import Site, not_understood
from compiler.source.vault import vault_root


def choose_dialect(settings: Settings, scan: Scan, sites: Sequence[Site]) -> DialectChoice:
    """Return the dialect of the notes in a folder, with what its tool's settings say about their Markdown."""
    named, revision = settings.content.dialect, settings.revision
    name = named or guess_dialect(scan.folder, sites)
    # An older revision may have been written before the dialect was named, when its comments were still hidden.
    is_settled = named and (revision is None or revision.dialect == named)
    guess: Guess = ""
    if not (is_settled or load_dialect(name).percent_comments):
        guess = "in a vault" if not named and (vault_root(scan.folder) or scan.has_inner_vault) else "by settings"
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
