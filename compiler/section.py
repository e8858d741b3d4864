"""The base of every table in wikic.toml."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A `ValueError` from `__post_init__` is shown to the user, with the table's name."""
