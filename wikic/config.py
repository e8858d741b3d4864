"""Read wikic.toml into typed tables, with messages that name the key at fault and its fix."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import msgspec
from msgspec import Struct, inspect
from msgspec.structs import replace

from compiler import plugins
from compiler.dialects import DIALECTS
from compiler.errors import SettingsError, did_you_mean
from compiler.settings import (
    SETTINGS_FILE,
    CheckSettings,
    ContentSettings,
    ModelSettings,
    NoteSelection,
    Options,
    Settings,
    SiteSettings,
    overlapped_folder,
)
from compiler.source.formats import BUILT_IN_FORMATS
from compiler.source.layouts.choice import site_with_tools_identity, sites_in_project
from publishers.destination import DESTINATION_TYPES, Destination, destination_type
from publishers.settings import BranchSettings, StateSettings, WebsiteSettings

if TYPE_CHECKING:
    from publishers.log import History

T = TypeVar("T")
Folder = str | os.PathLike[str]

_TABLES = ("site", "content", "check", "destinations", "state", *ModelSettings.__struct_fields__)
_KEYS = {"site": SiteSettings.__struct_fields__, "content": ContentSettings.__struct_fields__}
_MISNAMED = ("wikic.toml", "wikic.toml.txt", ".wikic.toml", "wikic.yaml", "wikic.yml")  # in any letter case
_EXAMPLE_DESTINATIONS = {
    "website": '[destinations.website] with url = "../public"',
    "github": '[destinations.github] with repo = "owner/name"',
    "git": '[destinations.git] with url = "git@example.org:team/wiki.git" and branch = "pages"',
    "notion": '[destinations.notion] with parent = "a page\'s link"',
}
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

# Each row has a pattern for the parser's message, one for the faulty line, and the fix. The first that fits is shown.
_FIXES = (
    ("hex value|Unescaped", "", "write a Windows path with / or in 'single quotes'"),
    ("twice|overwrite", "", "a table or a key may stand only once, so merge the two"),
    ("", "^```", "remove the lines of ```"),
    ("", "[\xa0\u2000-\u200b\u202f\u3000]", "that line has an invisible or no-break space; retype it"),
    ("Invalid value", "[“”‘’„]", 'use straight quotes, as in "text"'),
    ("Invalid value", r"=\s*(True|False|yes|no)\s*$", "write true or false"),
    ("Invalid value", "", 'text goes in "quotes"'),
    ("Unclosed array", "", 'a list looks like ["one", "two"]'),
    ("", "", 'each line is a [table], a key = "value", or a # comment'),
)
_REMARKS = {"provider": ' ("openai" is for any compatible server, such as Ollama, with a base_url)'}


class Config(Struct, frozen=True):
    """Everything that wikic.toml says: how to build, where to publish, and where to keep the state."""

    settings: Settings
    destinations: dict[str, Destination]
    state: StateSettings

    def chosen(self, names: Sequence[str]) -> dict[str, Destination]:
        """Return the named destinations, or all if no name is given. Raise if that leaves none."""
        for name in names:
            if name not in self.destinations and name in _EXAMPLE_DESTINATIONS:
                raise SettingsError(f"wikic.toml: no destination is named `{name}`; add {_EXAMPLE_DESTINATIONS[name]}")
            if name not in self.destinations and self.destinations:
                _refuse_unknown(f"no destination is named `{name}`", name, self.destinations)
        if not self.destinations:
            raise SettingsError(f"wikic.toml names no destination; add one, such as {_EXAMPLE_DESTINATIONS['website']}")
        return {name: self.destinations[name] for name in names} or self.destinations

    def address(self, destination: str) -> str:
        """Return the address by which the log knows the destination of this name."""
        return self.destinations[destination].address(self.settings.root)

    def extras(self) -> list[str]:
        """Return the optional parts of wikic that a publish with these settings needs."""
        embedding, destinations = self.settings.models.embedding, self.destinations.values()
        is_needed = {
            "local": embedding is not None and embedding.provider == "local",
            "s3": any(isinstance(each, WebsiteSettings) and each.is_bucket for each in destinations),
        }
        return [extra for extra in is_needed if is_needed[extra]]

    def at(self, revision: str | None, options: Options) -> AbstractContextManager[Settings]:
        """Provide the settings for building a git revision or, given None, the work tree."""
        if revision is None:
            return nullcontext(self.settings)
        from compiler.revision import at_revision  # spares a plain build tempfile and subprocess

        return at_revision(self.settings, options, revision)

    def read_log(self) -> "History":
        """Open the log of publishes, which is read on first use."""
        from publishers.log import History  # a plain build imports no publishing code

        return History(self.settings.state_folder / "log")


def project_root(directory: Folder) -> Path:
    """Return the project's folder as an absolute path, or raise if it is no folder."""
    root = Path(directory).resolve()
    if not root.is_dir():
        raise SettingsError(f"{root} is not a folder; name the one that holds wikic.toml")
    return root


def read_config(directory: Folder, *, content: Folder | None = None, out: Folder | None = None) -> Config:
    """Read and check a project's wikic.toml. `content` and `out` replace `content.path` and `site.output`."""
    root = project_root(directory)
    if not (root / SETTINGS_FILE).exists():
        _refuse_overlooked_file(root, has_notes=(root / (content or ContentSettings().path)).is_dir())
    tables = read_toml(root / SETTINGS_FILE)
    _check_layout(tables)

    written = {name: set(table) for name, table in tables.items() if isinstance(table, dict)}
    site = _convert(tables.pop("site", {}), SiteSettings, "site")
    sources = _convert(tables.pop("content", {}), ContentSettings, "content")
    check = _convert(tables.pop("check", {}), CheckSettings, "check")
    if content is None and "path" not in written.get("content", ()) and not (root / sources.path).exists():
        content = next((site.inner.removesuffix("/") for site in sites_in_project(root)), None)
    state = _convert(tables.pop("state", {}), StateSettings, "state")
    named = tables.pop("destinations", {})
    types = {name: str(table.pop("type", name)) for name, table in named.items()}
    destinations = {name: _destination(name, types[name], table, root) for name, table in named.items()}
    if not destinations:  # the output folder is then the only place for the site, so `status` must miss it
        site = replace(site, output_on_publish=True)
    models = _convert(tables, ModelSettings, "")
    settings = Settings(
        root=root,
        site=site if out is None else replace(site, output=os.fspath(out)),
        content=sources if content is None else replace(sources, path=os.fspath(content)),
        models=models,
        check=check,
        destination_folders=tuple(folder for each in destinations.values() if (folder := each.local_folder(root))),
        plugin_versions=_plugin_versions(sources, models, types.values()),
    )
    settings = replace(settings, site=site_with_tools_identity(settings, written.get("site", set())))
    config = Config(settings, destinations, state)
    _check_destinations(config)
    with_log = replace(
        settings, live_pages=partial(_live_pages, config), formerly_excluded=partial(_formerly_excluded, config)
    )
    return Config(with_log, destinations, state)


def read_toml(file: Path) -> dict[str, Any]:
    """Return the tables of a TOML file, or none if it is missing."""
    try:
        text = file.read_text("utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise SettingsError(f"{file.name} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file.name}: {error}; {_syntax_fix(str(error), text)}") from None


def _syntax_fix(error: str, text: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    return next(fix for in_error, in_line, fix in _FIXES if re.search(in_error, error) and re.search(in_line, line))


def _refuse_overlooked_file(root: Path, *, has_notes: bool) -> None:
    """Raise if the settings are misnamed or in a folder above, since the defaults would publish what they exclude."""
    if misnamed := [name for name in os.listdir(root) if name.lower() in _MISNAMED]:
        raise SettingsError(f"{root / misnamed[0]} is not read; settings are TOML, in a file named {SETTINGS_FILE}")
    if not has_notes and (above := [folder for folder in root.parents if os.path.isfile(folder / SETTINGS_FILE)]):
        raise SettingsError(f"{SETTINGS_FILE} is in {above[0]}, not in {root}; go there, or name that folder with -C")


def _check_layout(tables: dict[str, Any]) -> None:
    for table in _KEYS:
        if isinstance(tables.get(table), dict):
            _refuse_stray_keys(tables[table].keys() - _KEYS[table])
    if unknown := tables.keys() - _TABLES:
        _refuse_stray_keys(unknown)
        _refuse_unknown(f"unknown key `{min(unknown)}`", min(unknown), _TABLES)
    named = tables.get("destinations", {})
    if not (isinstance(named, dict) and all(isinstance(table, dict) for table in named.values())):
        example = _EXAMPLE_DESTINATIONS["website"]
        raise SettingsError(f"wikic.toml: each destination is a table with a name, such as {example}")


def _refuse_stray_keys(unknown: set[str]) -> None:
    """Raise for a key of another table, which is where a line lands when the heading above it is forgotten."""
    for table, keys in _KEYS.items():
        if stray := unknown.intersection(keys):
            raise SettingsError(f"wikic.toml: `{min(stray)}` belongs under [{table}]")


def _convert(table: object, kind: type[T], where: str) -> T:
    """Return the table as a `kind`. `where` is its dotted name, or empty for the top level."""
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        _check_names(table, inspect.type_info(kind), where)
        message, _, place = str(error).partition(" - at `$")
        message = message.replace(" | null", "")
        for word, plain in _TOML_WORDS.items():
            message = message.replace(word, plain)
        raise SettingsError(f"wikic.toml: {(where + place.rstrip('`')).strip('.')}: {message}") from None


def _refuse_unknown(what: str, typed: str, real: Iterable[str], *, after_list: str = "") -> NoReturn:
    """Raise with the closest real name, or else with the list of them all, followed by `after_list`."""
    names = list(real)
    within = set(typed.split("_")).intersection(names)  # as `url` is in `base_url`, another tool's name for it
    hint = (
        did_you_mean(typed, names, cutoff=0.8)
        or did_you_mean(typed, sorted(within), cutoff=0)
        or did_you_mean(typed, names)
        or f"; use one of: {', '.join(names)}{after_list}"
    )
    raise SettingsError(f"wikic.toml: {what}{hint}")


def _check_names(value: object, kind: inspect.Type, where: str) -> None:
    """Raise for the first key or choice that does not exist, or choice that was not made."""
    if isinstance(kind, inspect.UnionType):
        for option in kind.types:
            _check_names(value, option, where)
    elif isinstance(kind, inspect.LiteralType) and value not in kind.values:
        fault = "is missing" if value is None else f"cannot be {msgspec.json.encode(value).decode()}"
        choices = " or ".join(f'"{choice}"' for choice in kind.values)
        raise SettingsError(f"wikic.toml: {where} {fault}; use {choices}{_REMARKS.get(where.rpartition('.')[2], '')}")
    elif isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.encode_name: field.type for field in kind.fields}
        for key, item in value.items():
            name = f"{where}.{key}".lstrip(".")
            if key not in fields:
                _refuse_unknown(f"unknown key `{name}`", key, fields)
            _check_names(item, fields[key], name)
        for field in kind.fields:
            if field.required and field.encode_name not in value:
                _check_names(None, field.type, f"{where}.{field.encode_name}")


def _plugin_versions(content: ContentSettings, models: ModelSettings, types: Iterable[str]) -> dict[str, str]:
    """Return the release of each plugin that the settings name, and raise for one that is not installed."""
    return (
        plugins.versions("wikic.destinations", types, DESTINATION_TYPES)
        | plugins.versions("wikic.formats", content.formats, BUILT_IN_FORMATS)
        | plugins.versions("wikic.dialects", [content.dialect] if content.dialect else [], DIALECTS)
        | plugins.versions("wikic.steps", models.steps.plugins, {})
    )


def _destination(name: str, kind: str, table: dict[str, Any], root: Path) -> Destination:
    where = f"destinations.{name}"
    if kind in DESTINATION_TYPES:
        return _convert(table, destination_type(kind), where)
    choices = plugins.choices("wikic.destinations", DESTINATION_TYPES)
    if kind not in choices:
        otherwise = "; or install a plugin that has it in the entry-point group wikic.destinations"
        _refuse_unknown(f"{where} needs a `type` that exists, not `{kind}`", kind, choices, after_list=otherwise)
    with plugins.reporting_faults(f"the plugin of {where}"):
        destination = _convert(table, destination_type(kind), where)
        # Every command calls these two, so a fault in them is reported here, once.
        destination.address(root)
        destination.local_folder(root)
    return destination


def _check_destinations(config: Config) -> None:
    """Raise if a destination shares its place with another, with the state, or with one of the project's folders."""
    settings, state_branch = config.settings, config.state.branch
    names_by_address: dict[str, str] = {}
    for name, destination in config.destinations.items():
        if (other := names_by_address.setdefault(config.address(name), name)) != name:
            raise SettingsError(f"wikic.toml: destinations.{name} is the same place as destinations.{other}")
        if state_branch and isinstance(destination, BranchSettings) and destination.actual_branch == state_branch:
            raise SettingsError(f"wikic.toml: destinations.{name} is on the state branch; give each its own")
        folder = destination.local_folder(settings.root)
        if folder and (overlapped_folder(folder, settings) or folder.is_relative_to(settings.output_folder)):
            fix = "choose one apart from the content, output, state and templates folders"
            raise SettingsError(f"wikic.toml: destinations.{name} cannot be the folder {folder}; {fix}")


def _live_pages(config: Config) -> set[str]:
    from publishers.planner.fingerprints import PAGE, PageFingerprint

    log = config.read_log()
    logged = (log.live(config.address(name)) for name in config.destinations)
    return {path for live in logged for path in live.possible(PAGE, PageFingerprint)}


def _formerly_excluded(config: Config, sources: NoteSelection) -> list[str]:
    from publishers.planner.private_notes import formerly_excluded

    log = config.read_log()
    return formerly_excluded(config.settings, [log.live(config.address(name)) for name in config.destinations], sources)
