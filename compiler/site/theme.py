"""The theme's files: wikic's own, each replaced by one of the same name in the project's templates folder."""

from pathlib import Path

from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import SettingsError

_IN_WHEEL = Path(__file__).parent / "templates"
DEFAULT_THEME = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "templates"

ENTRY_POINTS = ["listing.html", "page.html", "redirect.html"]

Templates = tuple[tuple[str, str], ...]  # names and sources; an entry point first, then all that it uses

TEMPLATES: Step[Templates] = Step("templates", Templates)


class Theme:
    def __init__(self, engine: Engine, overrides: Path) -> None:
        found = {
            file.relative_to(folder).as_posix(): file
            for folder in (DEFAULT_THEME, overrides)
            for pattern in ("*.html", "assets/**/[!.]*")
            for file in folder.glob(pattern)
            if file.is_file()
        }
        self.files = engine.ledger.table("theme", bytes)
        for name in {*self.files.keys(), *found}:
            self.files.put(name, found[name].read_bytes() if name in found else None)
        self.assets = sorted(name for name in found if name.startswith("assets/"))
        self.templates = engine.derive(TEMPLATES, ENTRY_POINTS, self._with_all_it_uses)

    def _with_all_it_uses(self, entry_point: str) -> Templates:
        from compiler.site.rendering import names_used

        sources: dict[str, str] = {}
        waiting = [entry_point]
        for name in waiting:
            if name not in sources and (data := self.files.get(name)) is not None:
                try:
                    sources[name] = data.decode("utf-8-sig")
                except UnicodeDecodeError:
                    raise SettingsError(f"templates/{name} is not UTF-8; save it as UTF-8") from None
                for used in names_used(name, sources[name]):
                    waiting += [used] if used else [other for other in self.files.keys() if other.endswith(".html")]
        return tuple(sources.items())
