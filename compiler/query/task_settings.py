"""Reads the settings of the Tasks plugin that change which tasks a `tasks` fence shows."""

from msgspec import Struct

from compiler.source.vault import TASKS_SETTINGS, Vault, read_settings_file


class Status(Struct, frozen=True):
    """What a character in a task's box means."""

    symbol: str
    name: str
    type: str


class _Statuses(Struct, frozen=True, rename="camel"):
    core_statuses: tuple[Status, ...] = (Status(" ", "Todo", "TODO"), Status("x", "Done", "DONE"))
    custom_statuses: tuple[Status, ...] = (
        Status("/", "In Progress", "IN_PROGRESS"),
        Status("-", "Cancelled", "CANCELLED"),
    )


class TaskSettings(Struct, frozen=True, rename="camel"):
    """The plugin's settings. The defaults are its own."""

    global_filter: str = ""  # a list item is a task only if it has this text
    remove_global_filter: bool = False
    global_query: str = ""  # instructions that come before those of each fence
    presets: dict[str, str] = {}  # instructions, by a name that stands for them
    status_settings: _Statuses = _Statuses()

    def status(self, symbol: str) -> Status:
        """Return what the character in a task's box means."""
        known = (
            *self.status_settings.core_statuses,
            *self.status_settings.custom_statuses,
            Status("X", "Done", "DONE"),
        )
        return next((each for each in known if each.symbol == symbol), Status(symbol, "Unknown", "TODO"))


def read_task_settings(vault: Vault) -> TaskSettings:
    """Return the plugin's settings in a vault."""
    return read_settings_file(vault.root / ".obsidian" / TASKS_SETTINGS, TaskSettings) if vault.root else TaskSettings()
