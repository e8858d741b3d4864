"""Measures the memory that publishing one large attachment takes. Exits 1 if any destination takes over 300 MB.

python -m benchmarks.large_attachment [MEGABYTES]

It runs on Linux only. A bucket is included if WIKIC_S3_ENDPOINT names a server, as the scripts in .ci/setup do.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from tests.destinations.places import S3Place, open_place
from tests.support.vault import Vault

_MOST_MEGABYTES = 300


def resident_kilobytes(process: int) -> int:
    """Return the memory of a process and all its descendants, which is 0 once they have ended."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = " ".join(file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children"))
        return pages * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(map(resident_kilobytes, map(int, children.split())))
    return 0


def publish(vault: Vault) -> tuple[int, int]:
    """Publish, and return the exit status and the most megabytes that all the processes held together."""
    process, peak = vault.start("publish", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, resident_kilobytes(process.pid))
        time.sleep(0.01)
    return process.returncode, peak // 1024


def measure(kind: str, megabytes: int) -> Iterator[tuple[str, int, int]]:
    """Yield the exit status and the memory of a first publish, and of one after an edit to the text."""
    with (
        tempfile.TemporaryDirectory() as folder,
        pytest.MonkeyPatch.context() as environment,
        open_place(kind, Path(folder), environment) as place,
    ):
        table = place.table
        if isinstance(place, S3Place):  # the tests' relay would hold the whole file
            table = table.replace(place.server.url, os.environ["WIKIC_S3_ENDPOINT"])
        vault = Vault(Path(folder, "wiki")).configure(table).write({"a.md": "[[data.bin]]"})
        with (vault.content / "data.bin").open("wb") as file:
            file.writelines(os.urandom(1 << 20) for _ in range(megabytes))
        yield "first", *publish(vault)
        yield "edit", *publish(vault.write({"a.md": "See [[data.bin]]."}))


def main() -> int:
    """Publish to each kind of destination in turn, and return the exit status."""
    megabytes, failed = int(sys.argv[1]) if sys.argv[1:] else 1024, False
    for kind in ("folder", "git", "github", *(["s3"] if "WIKIC_S3_ENDPOINT" in os.environ else [])):
        is_refused = kind == "github" and megabytes > 100
        for run, status, peak in measure(kind, megabytes):
            print(f"{kind:7} {run:6} exit {status}  {peak:4} MB", flush=True)
            failed |= status != is_refused or peak > _MOST_MEGABYTES
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
