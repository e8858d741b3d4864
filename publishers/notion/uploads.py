"""Uploads each file's content once."""

import posixpath

from compiler.link.addresses import file_address
from publishers.notion.connection import ATTEMPTS, Connection, Refused, Unanswered, back_off
from publishers.notion.inspection import upload_key
from publishers.notion.media import content_type
from publishers.notion.register import Register

_PART_BYTES = 20 << 20
_NAME_CHARACTERS = 200  # well inside the 900 bytes that a name may have


class Uploads:
    def __init__(self, notion: Connection, register: Register) -> None:
        self.refused: dict[str, Refused] = {}  # by source path
        self._notion, self._register = notion, register
        self._ids = dict(register.uploads)
        self._used: set[str] = set()

    def id_for(self, path: str) -> str:
        key = upload_key(self._register, path)
        if key not in self._ids:
            self._ids[key] = self._upload(path)
        self._used.add(key)
        return self._ids[key]

    def attached(self) -> dict[str, str]:
        """After a page's writes: the uploads that are now worth logging. One that no block shows expires in an hour."""
        new = {key: self._ids[key] for key in sorted(self._used) if self._register.uploads.get(key) != self._ids[key]}
        self._register.uploads |= new
        self._used.clear()
        return new

    def forget_lapsed(self) -> bool:
        """After a refusal: whether an upload that was used has lapsed, and will be made again."""
        used, self._used = self._used, set()
        lapsed = [key for key in used if key in self._register.uploads and not self._is_usable(self._ids[key])]
        for key in lapsed:
            del self._ids[key], self._register.uploads[key]
        return bool(lapsed)

    def _is_usable(self, upload_id: str) -> bool:
        return (self._notion.get(f"file_uploads/{upload_id}") or {}).get("status") == "uploaded"

    def _upload(self, path: str) -> str:
        """Nobody sees an upload that is left half made, so after a failure it simply starts anew."""
        output = self._register.context.wiki.output
        data = output.read(file_address(path), self._register.outline.file_digest(path))
        failures = 0
        while True:
            try:
                return self._send(posixpath.basename(path)[-_NAME_CHARACTERS:], data)
            except Refused as refusal:
                self.refused[path] = refusal
                raise
            except Unanswered as silence:
                failures += 1
                silence.is_final |= failures == ATTEMPTS
                if silence.is_final:
                    raise
                back_off(failures)

    def _send(self, name: str, data: bytes) -> str:
        kind, starts = content_type(name), range(0, len(data) or 1, _PART_BYTES)
        is_split = len(starts) > 1
        mode = {"mode": "multi_part", "number_of_parts": len(starts)} if is_split else {}
        upload_id = self._notion.write("POST", "file_uploads", {"filename": name, "content_type": kind} | mode)["id"]
        for number, start in enumerate(starts, 1):
            form = {"file": (name, data[start : start + _PART_BYTES], kind)}
            part = {"part_number": number} if is_split else {}
            self._notion.write("POST", f"file_uploads/{upload_id}/send", form=form | part)
        if is_split:
            self._notion.write("POST", f"file_uploads/{upload_id}/complete", {})
        return str(upload_id)
