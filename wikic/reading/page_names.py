"""Finding the page that a user means."""

import posixpath
import unicodedata
from collections.abc import Collection
from pathlib import Path

from compiler.errors import SettingsError
from compiler.settings import Settings
from compiler.source.files import fold
from wikic.spelling import did_you_mean


def find_page(typed: str, paths: Collection[str], settings: Settings, *, among: str = "") -> str:
    """By its path in the content folder or in the project, or by its name alone, with or without `.md`."""
    name = unicodedata.normalize("NFC", Path(typed).as_posix())
    in_project = (settings.root / name).resolve()
    spellings = [name]
    if in_project.is_relative_to(settings.content_folder):
        spellings.append(in_project.relative_to(settings.content_folder).as_posix())
    for spelling in spellings:
        if exact := next((path for path in (spelling, f"{spelling}.md") if path in paths), None):
            return exact
    endings = (f"/{fold(name)}", f"/{fold(name)}.md")
    found = sorted(path for path in paths if f"/{fold(path)}".endswith(endings))
    if len(found) > 1:
        raise SettingsError(f"`{typed}` could mean {' or '.join(found[:5])}; give its path")
    if not found:
        names = {posixpath.splitext(posixpath.basename(path))[0] for path in paths}
        raise SettingsError(f"there is no page `{typed}`{among}{did_you_mean(posixpath.basename(name), names)}")
    return found[0]
