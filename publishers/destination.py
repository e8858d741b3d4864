"""What a destination is, and how its `type` in wikic.toml is found."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from compiler import plugins
from compiler.errors import SettingsError
from compiler.settings import Section

if TYPE_CHECKING:
    from publishers.pages import Stored, Update
    from publishers.planner.adapter import Adapter
    from publishers.planner.plan import Context

DESTINATION_TYPES = {
    "website": "publishers.settings:WebsiteSettings",
    "github": "publishers.settings:GitHubSettings",
    "git": "publishers.settings:GitSettings",
    "notion": "publishers.notion:NotionSettings",
}


class Destination(Section, frozen=True, kw_only=True):
    """A place to publish to. Its fields are the keys of its table under [destinations].

    Every build loads this class to check the settings, so the code that talks to the place is imported in `open`.
    A plugin extends `PageDestination`.
    """

    def address(self, root: Path) -> str:
        """Return the name under which the log knows this place. It must hold no secret.

        `root` is the folder that holds wikic.toml.
        """
        raise NotImplementedError

    def local_folder(self, root: Path) -> Path | None:
        """Return the folder that this destination fills on this machine, if any, so that no build reads it."""
        return None

    def open(self, context: "Context") -> "Adapter":
        """Return the adapter through which the planner reads and writes this place during one publish."""
        raise NotImplementedError

    def diagnose(self, root: Path) -> str:
        """Check for `wikic doctor` that a publish could get in, without changing anything, and say what was found.

        Raise `WikicError` or `OSError`, with the fix in its message, if it could not.
        """
        raise NotImplementedError


class PageDestination(Destination, frozen=True, kw_only=True):
    """A destination that stores whole pages by their paths. It needs `address`, `read` and `write`.

    wikic works out what has changed, pairs moves, stops a publish that looks like an accident, leaves other people's
    pages alone, and keeps the log. The destination sees public pages only.

    Example:

    ```python
    class JsonFile(PageDestination, frozen=True, kw_only=True):
        file: str

        def address(self, root: Path) -> str:
            return f"json:{self.file}"

        def read(self, root: Path) -> Stored:
            data = self._load(root)
            return Stored(data["record"], {path: page["fingerprint"] for path, page in data["pages"].items()})

        def write(self, root: Path, update: Update) -> None:
            pages = self._load(root)["pages"]
            for path in update.deleted:
                del pages[path]
            for page in update.pages:
                pages[page.path] = {"fingerprint": page.fingerprint, "markdown": page.markdown}
            (root / self.file).write_text(json.dumps({"record": update.record, "pages": pages}))

        def _load(self, root: Path) -> dict:
            file = root / self.file
            return json.loads(file.read_text()) if file.exists() else {"record": None, "pages": {}}
    ```

    Name the class in the entry-point group `wikic.destinations`, and test it with `wikic.testing`.
    """

    def read(self, root: Path) -> "Stored":
        """Return what is stored now, or `Stored()` if nothing is. A dry run calls this, so it must create nothing."""
        raise NotImplementedError

    def write(self, root: Path, update: "Update") -> None:
        """Store the update's record, then delete and store its pages, in one transaction if the place has those.

        Raise `WikicError` or `OSError` if that fails. The next publish then sends whatever is still missing.
        """
        raise NotImplementedError

    def diagnose(self, root: Path) -> str:
        """Check that the place can be read. A plugin that can tell more, such as its rights, overrides this."""
        self.read(root)
        return "it can be read; writing was not tried"

    def open(self, context: "Context") -> "Adapter":
        """Return wikic's adapter for whole pages. A plugin does not override this."""
        from publishers.page_adapter import PageAdapter

        root = context.wiki.settings.root
        guarded = plugins.reporting_faults(f"the plugin {type(self).__name__}")
        return PageAdapter(context, read=guarded(partial(self.read, root)), write=guarded(partial(self.write, root)))


def destination_type(name: str) -> type[Destination]:
    """Return the class that a table's `type` names: one of wikic's own, or an installed plugin's."""
    found: type[Destination] = plugins.load("wikic.destinations", name, DESTINATION_TYPES)
    if name not in DESTINATION_TYPES and (fault := _plugin_fault(found)):
        raise SettingsError(f"the destination type `{name}` {fault}")
    return found


def _plugin_fault(found: object) -> str | None:
    """Return why the object that an entry point names cannot serve as a destination, or None if it can."""
    if not (isinstance(found, type) and issubclass(found, PageDestination)):
        return 'is not a subclass of wikic.plugins.PageDestination; its entry point must name one, as "module:Class"'
    for field in found.__struct_fields__:
        if hasattr(PageDestination, field):
            return f"has a field `{field}`, which hides the method of that name; rename the field"
    for method in ("address", "read", "write"):
        if getattr(found, method) is getattr(PageDestination, method):
            return f"has no method `{method}`; {found.__name__} must define `address`, `read` and `write`"
    return None
