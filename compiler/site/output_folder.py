"""The writes behind `Output`."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import msgspec

from compiler.engine.disk import remove_and_prune
from compiler.engine.hashing import digest_stream, stamp
from compiler.engine.runner import Engine
from compiler.site.output import Output
from compiler.site.ownership import OWNED_FILE
from compiler.source.scan import OWN_FOLDER


class OutputFolder(Output):
    def __init__(self, engine: Engine, folder: Path) -> None:
        (folder / OWN_FOLDER).mkdir(parents=True, exist_ok=True)
        super().__init__(engine, folder)
        self._staged = folder / OWN_FOLDER / "staged"
        self._claims: BinaryIO | None = None

    def close(self) -> None:
        super().close()
        self._staged.unlink(missing_ok=True)
        self._close_claims()

    def _close_claims(self) -> None:
        if self._claims is not None:
            self._claims.close()
            self._claims = None

    def _claim(self, path: str, subject: str) -> None:
        self._claims = self._claims or (self.folder / OWNED_FILE).open("ab", buffering=0)
        self._claims.write(b"\n" + msgspec.json.encode({path: subject}))

    def _stage(self, source: BinaryIO) -> tuple[str, Path]:
        with self._staged.open("wb") as copy:
            return digest_stream(source, copy), self._staged

    def _write(self, path: str, content: bytes | Path) -> int:
        target = self._prefix + path
        try:
            self._put(target, content)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            self._put(target, content)
        # The clock is finer than the file system's tick, so even a write within that tick changes the stamp.
        os.utime(target, ns=(time.time_ns(),) * 2)
        return stamp(os.lstat(target))

    def _put(self, target: str, content: bytes | Path) -> None:
        """A file that a server may be reading is replaced in one move."""
        if isinstance(content, bytes):
            try:
                with open(target, "xb") as file:
                    file.write(content)
                return
            except FileExistsError:
                self._staged.write_bytes(content)
        os.replace(self._staged, target)

    def _remove(self, path: str) -> None:
        remove_and_prune(self.folder, path)

    def _save_owned(self, owned: Mapping[str, str]) -> None:
        self._close_claims()
        listed, file = msgspec.json.encode(owned), self.folder / OWNED_FILE
        if not file.exists() or file.read_bytes() != listed:
            self._write(OWNED_FILE, listed)
