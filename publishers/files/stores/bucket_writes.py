"""Writing a change to a bucket: the claim, assets, pages, deletions, and the record last."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from compiler.errors import WikicError
from publishers.files.record import RECORD_FILE, Record
from publishers.files.store import Change, Overtaken
from publishers.files.stores.bucket import Bucket, Refused, in_parallel
from publishers.files.stores.headers import cache_control, content_type
from publishers.leasing import Holder, refuse_if_held, renewing

_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


def write_bucket(bucket: Bucket, change: Change) -> tuple[Record, bytes]:
    refuse_if_held(change.lease, bucket.url)
    holder = Holder()
    with holder.alive():
        writer = _Writer(bucket, change, holder)
        writer.renew()
        try:
            with renewing(writer.renew):
                change.confirm()
                writer.send(change.assets)
                writer.send(change.pages)
                writer.send(change.deletions)
            return change.record, writer.swap_record(change.record)
        except BaseException:
            with suppress(WikicError):  # so that no one need wait for the lease to run out
                writer.swap_record(change.claim)
            raise


class _Writer:
    def __init__(self, bucket: Bucket, change: Change, holder: Holder) -> None:
        self._bucket, self._change, self._holder = bucket, change, holder
        self._own_records = [change.stored_record]  # what may be there if no other run has written
        self._claim = change.claim

    def renew(self) -> None:
        claim = replace(self._change.claim, lease=self._holder.lease())
        self.swap_record(claim)
        self._claim = claim

    def swap_record(self, record: Record) -> bytes:
        """Compares before it swaps, as some compatible stores ignore the condition, and some refuse it."""
        bucket, data = self._bucket, record.encode()
        if bucket.read_record() not in self._own_records:
            self._holder.withdrawn()
            raise Overtaken
        self._own_records.append(data)
        try:
            self._put(RECORD_FILE, data, {"IfMatch": bucket.record_tag} if bucket.record_tag else {"IfNoneMatch": "*"})
        except Refused as refusal:
            if refusal.code == "NotImplemented":
                self._put(RECORD_FILE, data, {})
            elif bucket.read_record() != data:  # or else an attempt whose reply was lost went through
                raise Overtaken if refusal.code in _LOST_RACE else refusal from None
        if record.lease is None:
            self._holder.withdrawn()
        return data

    def send(self, paths: Iterable[str]) -> None:
        wanted = self._change.wanted
        # Read here, since a layout may use the cache, which belongs to this thread.
        edits = ((path, wanted.read(path) if path in wanted.files else None) for path in paths)
        for _ in in_parallel(self._edit, edits):
            self._change.advance(1)

    def _edit(self, edit: tuple[str, bytes | None]) -> None:
        path, data = edit
        if self._claim.lease is None or self._claim.lease.seconds_left <= 0:
            raise WikicError("this run's claim ran out, so it stopped; run it again")
        if data is not None:
            self._put(path, data, {})
            return
        with self._bucket.faults():
            self._bucket.client.delete_object(Bucket=self._bucket.name, Key=self._bucket.prefix + path)

    def _put(self, path: str, data: bytes, condition: dict[str, str]) -> None:
        with self._bucket.faults():
            self._bucket.client.put_object(
                Bucket=self._bucket.name,
                Key=self._bucket.prefix + path,
                Body=data,
                ContentType=content_type(posixpath.splitext(path)[1].lower()),
                CacheControl=cache_control(path),
                **condition,
            )
