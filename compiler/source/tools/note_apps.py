"""Reads what the publishing features of note apps hide: Obsidian Publish, its Digital Garden plugin, and Logseq."""

import re
from pathlib import Path

from compiler.source.patterns import composed
from compiler.source.tools.settings_files import read_table, read_text, texts
from compiler.source.tools.tool import Notes, Reader, Rules, Source

_EXCLUDED = "it is in an excluded folder"

_PLUGIN = "digitalgarden"

_STRING = r'"(?:[^"\\]|\\.)*"'


def _read_publish(project: Path, file: Path) -> list[Source]:
    return [Source(project, read_table(file))]


class PublishRules(Rules, frozen=True):
    """The included and excluded folders in `.obsidian/publish.json`.

    As in Obsidian, `publish: true` overrules both lists, and an excluded folder overrules an included one.
    """

    included: tuple[str, ...]  # each ends in a slash, but for the whole vault, which is ""
    excluded: tuple[str, ...]

    def hides_path(self, path: str, is_note: bool) -> str:
        return _EXCLUDED if not is_note and _lies_in(path, self.excluded) else ""

    def hides_by_place(self, path: str, notes: Notes) -> str:
        if notes.is_marked(path):
            return ""
        if _lies_in(path, self.excluded):
            return f"{_EXCLUDED}, and does not say `publish: true`"
        if self.included and not self.selects(path):
            return "it is in no included folder, and does not say `publish: true`"
        return ""

    def withholds_unmarked(self) -> bool:
        return bool(self.included)

    def selects(self, path: str) -> bool:
        return _lies_in(path, self.included)


def _lies_in(path: str, folders: tuple[str, ...]) -> bool:
    return f"{path}/".lower().startswith(tuple(folder.lower() for folder in folders))


def _publish_rules(source: Source) -> Rules:
    def folders(key: str) -> tuple[str, ...]:
        return tuple(
            f"{composed(name).strip().rstrip('/')}/".lstrip("/") for name in texts(source.settings.get(key), key)
        )

    return PublishRules(folders("included"), folders("excluded"))


OBSIDIAN_PUBLISH = Reader(_read_publish, _publish_rules)


def _read_garden(project: Path, file: Path) -> list[Source]:
    """Return the vault, unless the plugin is switched off in it."""
    enabled = project / ".obsidian/community-plugins.json"
    if enabled.exists() and f'"{_PLUGIN}"' not in read_text(enabled):
        return []
    return [Source(project, {})]  # the plugin's own file holds a token, and nothing that hides a note


class GardenRules(Rules, frozen=True):
    """The Digital Garden plugin publishes only the notes that are marked."""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        return "" if notes.publishes_all or notes.is_marked(path) else "it does not say `dg-publish: true`"

    def expects_marks(self) -> bool:
        return True


def _garden_rules(source: Source) -> Rules:
    return GardenRules()


DIGITAL_GARDEN = Reader(_read_garden, _garden_rules)


def _read_logseq(project: Path, file: Path) -> list[Source]:
    code = re.sub(rf"({_STRING})|;.*", r"\1", read_text(file))  # without its comments
    hidden = re.search(rf":hidden\s*\[((?:{_STRING}|[\s,])*)\]", code)
    settings = {
        "hidden": [name[1:-1] for name in re.findall(_STRING, hidden[1])] if hidden else [],
        "all-pages-public": re.search(r":(publishing/)?all-pages-public\?\s+true", code) is not None,
    }
    return [Source(project, settings)]


class LogseqRules(Rules, frozen=True):
    """The files and folders under `:hidden` in `logseq/config.edn`."""

    hidden: tuple[str, ...]
    all_pages_public: bool

    def expects_marks(self) -> bool:
        return not self.all_pages_public

    def hides_path(self, path: str, is_note: bool) -> str:
        return "`:hidden` lists it" if path.startswith(self.hidden) else ""


def _logseq_rules(source: Source) -> Rules:
    hidden = [composed(name).lstrip("/") for name in source.settings["hidden"]]
    return LogseqRules(tuple(filter(None, hidden)), source.settings["all-pages-public"])


LOGSEQ = Reader(_read_logseq, _logseq_rules)
