"""Find the TeX macros that every note's formulas can use."""

from pathlib import Path

from compiler.settings import Settings
from compiler.source.files import MAX_NOTE_BYTES, Files
from compiler.source.vault import vault_root

PREAMBLE = "preamble.sty"  # where Obsidian's plugins for MathJax look


def read_preamble(settings: Settings, files: Files) -> str:
    """Return the preamble at the top of the content folder or of its vault, followed by `content.math_macros`."""
    file = _locate(settings.as_built(settings.content_folder), files)
    text = file.read_bytes()[:MAX_NOTE_BYTES].decode("utf-8-sig", "replace") if file else ""
    return "\n".join([*text.splitlines(), settings.content.math_macros]).strip()


def _locate(content: Path, files: Files) -> Path | None:
    if known := files.table.get(PREAMBLE):  # an excluded one is private, like any other file
        return files.scan.location(PREAMBLE) if known.kind == "attachment" else None
    vault = vault_root(content)
    if vault is None or vault == content:
        return None
    file = vault / PREAMBLE
    return file if file.is_file() and not file.is_symlink() else None
