"""Reads the few of Obsidian's own settings that change what is published, or how it looks."""

import unicodedata
from pathlib import Path
from typing import TypeVar

import msgspec

from compiler.errors import WikicError

_Settings = TypeVar("_Settings")

_TEMPLATE_FOLDER_KEYS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
TASKS_SETTINGS = "plugins/obsidian-tasks-plugin/data.json"
SETTINGS_FILES = ("app.json", TASKS_SETTINGS, *_TEMPLATE_FOLDER_KEYS)  # all that are read here or for queries


class Vault(msgspec.Struct, frozen=True):
    """The settings of an Obsidian vault. The defaults are for a folder that is in none."""

    strict_line_breaks: bool = True  # as in any folder of Markdown that is no vault
    template_folders: tuple[str, ...] = ()  # relative to the content folder, in lower case, each ending in a slash
    content_folder: str = ""  # its path in the vault with a slash at the end, or nothing if it is the vault
    root: Path | None = None


def vault_root(content: Path) -> Path | None:
    """Return the vault that holds the content folder, which may be the vault itself."""
    return next((folder for folder in (content, *content.parents) if (folder / ".obsidian").is_dir()), None)


def read_vault(content: Path) -> Vault:
    """Return the settings of the vault that holds the content folder."""
    root = vault_root(content)
    if root is None:
        return Vault()
    strict = _read(root / ".obsidian/app.json").get("strictLineBreaks") is True
    inner = "".join(f"{name}/" for name in content.relative_to(root).parts)
    return Vault(strict, template_folders(root, content), unicodedata.normalize("NFC", inner), root)


def template_folders(vault: Path, content: Path) -> tuple[str, ...]:
    """Return a vault's template folders that lie in the content folder, as `Vault` holds them."""
    named = (_read(vault / ".obsidian" / file).get(key) for file, key in _TEMPLATE_FOLDER_KEYS.items())
    folders = [vault / name.strip("/") for name in named if isinstance(name, str) and name.strip("/")]
    inside = [folder.relative_to(content).as_posix() for folder in folders if folder.is_relative_to(content)]
    return tuple(unicodedata.normalize("NFC", folder).lower() + "/" for folder in inside)


def template_settings_files(vault: Path) -> list[Path]:
    """Return the files that name a template folder."""
    files = {vault / ".obsidian" / name: key for name, key in _TEMPLATE_FOLDER_KEYS.items()}
    return [file for file, key in files.items() if _read(file).get(key)]


def _read(file: Path) -> dict[str, object]:
    return read_settings_file(file, dict[str, object])


def read_settings_file(file: Path, shape: type[_Settings]) -> _Settings:
    """Return the settings of Obsidian or of a plugin. A file that is missing or empty sets nothing."""
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig").strip() or "{}", type=shape)
    except FileNotFoundError:
        return msgspec.convert({}, shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WikicError(f"{file}: cannot be read ({error}); repair or delete it") from None
