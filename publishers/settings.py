"""What every table under [destinations] has in common."""

from pathlib import Path
from typing import ClassVar

from compiler.section import Section


class DestinationSettings(Section, frozen=True, kw_only=True):
    # The package that serves this type. Its module `plan` has `plan(settings, context)`, which only reads,
    # and its module `send` has `send(plan, journal)`. Neither is imported until it is needed.
    package: ClassVar[str]

    def address(self, root: Path) -> str:
        """The destination's real address, which its log belongs to. It holds no secret."""
        raise NotImplementedError

    def folder(self, root: Path) -> Path | None:
        """Where it is on this machine, if it is."""
        return None
