"""Writing a change to a folder: claimed first, and completed last."""

from collections.abc import Callable
from pathlib import Path

from compiler.engine.disk import remove_and_prune
from compiler.engine.lock import exclusive
from compiler.errors import WikicError
from compiler.source.scan import OWN_FOLDER
from publishers.files.record import RECORD_FILE
from publishers.files.store import OVERTAKEN, Change


def apply_change(folder: Path, change: Change, read_record: Callable[[], bytes | None]) -> None:
    staged = folder / OWN_FOLDER / "staged"

    def write(path: str, data: bytes) -> None:
        staged.write_bytes(data)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(folder / path)

    with exclusive(folder / OWN_FOLDER / "lock", lambda: "another run is publishing there; wait for it to end"):
        if read_record() != change.record_before:
            raise WikicError(OVERTAKEN)
        write(RECORD_FILE, change.claim)
        for path in change.writes:
            write(path, change.read(path))
            change.advance(1)
        for path in change.deletions:
            remove_and_prune(folder, path)
            change.advance(1)
        write(RECORD_FILE, change.record)
