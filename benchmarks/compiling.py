"""The CPU time that compiling takes, for the notes of a folder.

python -m benchmarks.compiling FOLDER [EVERY-NTH]
"""

import gc
import sys
import time
from pathlib import Path

from compiler.markdown.compile import compile_note
from compiler.markdown.page import Note, Syntax
from compiler.source.text import normalize, split


def main(folder: str, every: str = "1") -> None:
    files = sorted(Path(folder).rglob("*.md"))[:: int(every)]
    notes = [Note(split(normalize(file.read_bytes())).body) for file in files]
    gc.disable()  # as in a build's workers
    started = time.process_time()
    for note in notes:
        compile_note(Syntax(), note)
    seconds = time.process_time() - started
    print(f"{len(notes):,} notes in {seconds:.2f} CPU-s, {1000 * seconds / len(notes):.2f} ms each")


if __name__ == "__main__":
    main(*sys.argv[1:])
