"""Find a destination, source format, dialect or step by the name that wikic.toml gives it.

wikic's own parts are looked up first, in a table of `"module:attribute"` strings that each seam keeps. Any other
name must be an entry point of an installed package. So installing a plugin changes nothing until a wiki names it.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from compiler.errors import PluginFailed, SettingsError, WikicError, describe, did_you_mean

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Group = Literal["wikic.destinations", "wikic.formats", "wikic.dialects", "wikic.steps"]

_NOUNS: dict[Group, str] = {
    "wikic.destinations": "destination type",
    "wikic.formats": "source format",
    "wikic.dialects": "dialect",
    "wikic.steps": "step plugin",
}
_loaded_releases: dict[ModuleType, str] = {}


def load(group: Group, name: str, built_in: Mapping[str, str]) -> Any:
    """Import and return the object that has this name, or raise a `SettingsError` that lists the choices."""
    if name in built_in:
        return resolve_name(built_in[name])
    entry_point = _find(group, name, built_in)
    try:
        loaded = entry_point.load()
    except Exception as error:
        raise SettingsError(
            f"the {_NOUNS[group]} `{name}` of {_release(entry_point)} cannot be loaded: {describe(error)}"
        ) from error
    _loaded_releases.setdefault(sys.modules[entry_point.module], _installed_release(entry_point))
    return loaded


@contextmanager
def reporting_faults(plugin: str) -> Iterator[None]:
    """Turn an unforeseen exception of a plugin's code into one line that says where it was raised."""
    try:
        yield
    except (WikicError, OSError):
        raise
    except (Exception, SystemExit) as error:
        from traceback import extract_tb

        frame = extract_tb(error.__traceback__)[-1]
        raise PluginFailed(f"{plugin} failed with {error!r} at {frame.filename}:{frame.lineno}") from error


def versions(group: Group, names: Iterable[str], built_in: Mapping[str, str]) -> dict[str, str]:
    """Return the package and version behind each name that is not wikic's own, without importing the plugin."""
    return {f"{group}:{name}": _release(_find(group, name, built_in)) for name in names if name not in built_in}


def choices(group: Group, built_in: Mapping[str, str]) -> list[str]:
    """Return wikic's own names, followed by those of the installed plugins."""
    from importlib.metadata import entry_points

    return [*built_in, *sorted(entry_points(group=group).names - built_in.keys())]


def _find(group: Group, name: str, built_in: Mapping[str, str]) -> "EntryPoint":
    from importlib.metadata import entry_points  # slow to import, and most wikis name no plugin

    found = list(entry_points(group=group, name=name))
    if len(found) == 1:
        return found[0]
    if found:
        packages = " and ".join(sorted(map(_release, found)))
        raise SettingsError(f"wikic.toml: the {_NOUNS[group]} `{name}` is defined by {packages}; uninstall one")
    known = sorted(choices(group, built_in))
    listed = f"the choices are {', '.join(known)}" if known else "none is installed"
    advice = did_you_mean(name, known) or "; install the package that defines it"
    raise SettingsError(f"wikic.toml: there is no {_NOUNS[group]} `{name}` ({listed}){advice}")


def _release(entry_point: "EntryPoint") -> str:
    """Return the release whose code this process runs, which an upgrade does not replace once it is imported."""
    module = sys.modules.get(entry_point.module)
    if module is not None and module in _loaded_releases:
        return _loaded_releases[module]
    return _installed_release(entry_point)


def _installed_release(entry_point: "EntryPoint") -> str:
    assert entry_point.dist, "entry_points() reads each entry point from a distribution"
    return f"{entry_point.dist.name} {entry_point.dist.version}"
