"""The CPU time that reading headers and compiling take, for the notes of a folder.

python -m benchmarks.compiling FOLDER [EVERY-NTH]
"""

import gc
import sys
import time
from collections.abc import Callable
from pathlib import Path

from compiler.markdown.page import Note, Syntax
from compiler.source.text import Parts, normalize, split


def _read_header(parts: Parts) -> None:
    from compiler.source.header_fields import read_header

    read_header((), parts.header)


def _compile(parts: Parts) -> None:
    from compiler.markdown.compile import compile_note

    compile_note(Syntax(), Note(parts.body))


def _milliseconds_each(work: Callable[[Parts], None], notes: list[Parts]) -> float:
    started = time.process_time()
    for parts in notes:
        work(parts)
    return 1000 * (time.process_time() - started) / len(notes)


def main(folder: str, every: str = "1") -> None:
    files = sorted(Path(folder).rglob("*.md"))[:: int(every)]
    notes = [split(normalize(file.read_bytes())) for file in files]
    gc.disable()  # as in a build's workers
    for name, work in (("header", _read_header), ("compile", _compile)):
        first, each = _milliseconds_each(work, notes[:1]), _milliseconds_each(work, notes)
        print(f"{name}: {first:.1f} ms for the first note with its imports, then {each:.3f} ms each for {len(notes):,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
