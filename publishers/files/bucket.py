"""A prefix in an S3 bucket, or in a store that speaks the same protocol."""

import posixpath
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from mimetypes import MimeTypes
from typing import Any, TypeVar

from msgspec.structs import replace

from compiler.engine.hashing import digest_stream
from compiler.errors import SettingsError, WikicError
from compiler.link.addresses import RESERVED
from compiler.remote import quoted
from publishers.content import Content, opened
from publishers.files.record import RECORD_FILE, ExpectedRecord, Record
from publishers.files.store import Change, Contents, Store
from publishers.lease import Holder, Lease, refuse_if_held, renewing
from publishers.planner.adapter import ConcurrentPublish

T = TypeVar("T")

_AT_ONCE = 16
_MAKING_A_CLIENT = threading.Lock()  # boto3's session is not safe for two threads
_WORTH_A_LISTING = 50  # paths
_BAD_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "AccessDenied", "AllAccessDisabled")
_CONDITION_REFUSED = (304, 400, 404, 405, 412, 501)  # how stores answer a condition that they do not support
_PASSING_ERRORS = ("RequestTimeout", "IncompleteBody", "BadDigest")  # these have status 400 too
_RIVAL_IS_WRITING = "ConditionalRequestConflict"

# What Python's own table lacks in some version that wikic runs on, or has under an outdated name.
_TYPES = {
    ".avif": "image/avif",
    ".flac": "audio/flac",
    ".gz": "application/gzip",
    ".js": "text/javascript",
    ".m4a": "audio/mp4",
    ".md": "text/markdown",
    ".mjs": "text/javascript",
    ".mkv": "video/x-matroska",
    ".ogg": "audio/ogg",
    ".ogv": "video/ogg",
    ".ttf": "font/ttf",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".xml": "application/xml",
}


@cache
def content_type(suffix: str) -> str:
    """Return the Content-Type for a file with this suffix, which is the same on every machine."""
    kind = _TYPES.get(suffix) or MimeTypes().types_map[True].get(suffix, "application/octet-stream")
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def cache_control(path: str) -> str:
    """Return a file's Cache-Control. Only attachments, which are large and rarely change, may be stale."""
    return "public, max-age=3600" if path.startswith(f"{RESERVED}files/") else "public, max-age=0, must-revalidate"


class BucketRefused(WikicError):
    """The store answered a request with an error."""

    def __init__(self, message: str, code: str, status: int) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class Bucket(Store):
    """A prefix in a bucket. A change is written under a lease: assets, then pages, deletions, and the record last."""

    largest_file = 5 << 30  # in one request

    def __init__(self, url: str, endpoint_url: str | None, region: str | None) -> None:
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise SettingsError("s3:// needs boto3; install wikic with its `s3` extra") from None

        self.url = url
        self.name, _, folder = url.removeprefix("s3://").partition("/")
        self.prefix = f"{folder.strip('/')}/".lstrip("/")
        self.record_tag: str | None = None  # the record's ETag when it was last read or written
        config = Config(
            max_pool_connections=_AT_ONCE + 1,
            retries={"mode": "standard"},
            # Several compatible stores refuse the checksums that newer clients add by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with _MAKING_A_CLIENT, self.translating_errors():
            self.client = boto3.client("s3", endpoint_url=endpoint_url, region_name=region, config=config)

    def read_record(self, expected: Callable[[], ExpectedRecord | None]) -> bytes | None:
        return self.download_record()

    def download_record(self) -> bytes | None:
        """Return the record's bytes, if there are any, and note its ETag."""
        with self._opened(RECORD_FILE) as reply:
            if reply is None:
                self.record_tag = None
                return None
            if "ETag" not in reply:
                raise self._not_s3()
            self.record_tag = reply["ETag"]
            return bytes(reply["Body"].read())

    def digests(self, paths: Collection[str], record: Record, wanted: Contents) -> dict[str, str]:
        """Download each file to get its digest, since an ETag is none where a store encrypts."""
        if sum(path not in record.files for path in paths) > _WORTH_A_LISTING:
            paths = self.paths().intersection(paths)
        return {path: digest for path, digest in zip(paths, _in_parallel(self._digest, paths), strict=True) if digest}

    def paths(self) -> set[str]:
        with self.translating_errors():
            pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=self.prefix)
            return {item["Key"].removeprefix(self.prefix) for page in pages for item in page.get("Contents", ())}

    def write(self, change: Change) -> tuple[Record, bytes]:
        refuse_if_held(change.lease, self.url)
        holder = Holder()
        with holder.alive():
            writer = _Writer(self, change, holder)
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
                    writer.swap_record(change.interim)
                raise

    def history(self) -> str | None:
        return f"the old versions under {self.url}, if the bucket keeps versions, and in any cache in front of it"

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn boto3's errors into wikic's own."""
        from botocore import exceptions

        try:
            yield
        except exceptions.ClientError as error:
            code = error.response.get("Error", {}).get("Code", "")
            if code == "NoSuchBucket":
                raise SettingsError(f"there is no bucket named {self.name}; create it, or correct url") from None
            if code in _BAD_KEYS:
                advice = "check that the credentials may list, read, write and delete there"
                raise SettingsError(f"{self.url} answered {code}; {advice}") from None
            if not code:
                raise self._not_s3() from None
            message = f"{self.url}: {error}; if that lasts, check endpoint_url and region"
            raise BucketRefused(message, code, error.response["ResponseMetadata"]["HTTPStatusCode"]) from None
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError, exceptions.ProfileNotFound):
            raise SettingsError("no S3 credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY") from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise WikicError(f"{self.url}: {quoted(str(error))}; check the network, endpoint_url and region") from None

    def _not_s3(self) -> SettingsError:
        return SettingsError(f"{self.client.meta.endpoint_url} does not answer as S3 does; check endpoint_url")

    @contextmanager
    def _opened(self, path: str) -> Iterator[Any]:
        """Yield the reply with a file's body, or None if there is no such file."""
        with self.translating_errors():
            try:
                reply = self.client.get_object(Bucket=self.name, Key=self.prefix + path)
            except self.client.exceptions.NoSuchKey:
                yield None
            else:
                with closing(reply["Body"]):
                    yield reply

    def _digest(self, path: str) -> str | None:
        with self._opened(path) as reply:
            return digest_stream(reply["Body"]) if reply else None


def _in_parallel(work: Callable[[T], Any], items: Iterable[T]) -> Iterator[Any]:
    """Yield the results in order, from several threads. After a failure, nothing more is begun."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        under_way: deque[Future[Any]] = deque()
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) == _AT_ONCE:
                yield under_way.popleft().result()
        for future in under_way:
            yield future.result()


class _Writer:
    def __init__(self, bucket: Bucket, change: Change, holder: Holder) -> None:
        self._bucket, self._change, self._holder = bucket, change, holder
        self._own_records = [change.stored_record]  # what may be there if no other run has written
        self._lease: Lease | None = None
        self._refused_forms: set[str] = set()  # of a condition

    def renew(self) -> None:
        lease = self._holder.lease()
        self.swap_record(replace(self._change.interim, lease=lease))
        self._lease = lease

    def swap_record(self, record: Record) -> bytes:
        """Replace the record unless another run has written it, and return the new bytes."""
        data = record.encode()
        # The comparison comes first because some compatible stores ignore the condition, and some refuse it.
        self._refuse_if_overtaken(self._bucket.download_record())
        self._own_records.append(data)
        written = False
        while not written:
            written = self._put_record(data)
        if record.lease is None:
            self._holder.released()
        return data

    def _put_record(self, data: bytes) -> bool:
        """Write under the strictest condition that the store has not refused. Return False if it refuses this one."""
        conditions = _conditions(self._bucket.record_tag)
        form = next((form for form in conditions if form not in self._refused_forms), None)
        try:
            self._put(RECORD_FILE, data, conditions[form] if form else {})
        except BucketRefused as refusal:
            stored = self._bucket.download_record()
            if stored == data:  # an attempt whose reply was lost went through
                return True
            self._refuse_if_overtaken(stored)
            if refusal.code == _RIVAL_IS_WRITING:
                raise ConcurrentPublish from None
            if form is None or refusal.status not in _CONDITION_REFUSED or refusal.code in _PASSING_ERRORS:
                raise
            # The record is unchanged, so there was no race: the store does not take the condition in this form.
            self._refused_forms.add(form)
            return False
        return True

    def _refuse_if_overtaken(self, stored: bytes | None) -> None:
        if stored not in self._own_records:
            self._holder.released()
            raise ConcurrentPublish

    def send(self, paths: Iterable[str]) -> None:
        wanted = self._change.wanted
        # Read here, since a layout may use the cache, which belongs to this thread.
        edits = ((path, wanted.read(path) if path in wanted.files else None) for path in paths)
        for _ in _in_parallel(self._edit, edits):
            self._change.advance(1)

    def _edit(self, edit: tuple[str, Content | None]) -> None:
        path, data = edit
        if self._lease is None or self._lease.seconds_left <= 0:
            raise WikicError("this run's claim ran out, so it stopped; run it again")
        if data is not None:
            self._put(path, data, {})
            return
        with self._bucket.translating_errors():
            self._bucket.client.delete_object(Bucket=self._bucket.name, Key=self._bucket.prefix + path)

    def _put(self, path: str, content: Content, condition: dict[str, str]) -> None:
        with opened(content) as body, self._bucket.translating_errors():
            self._bucket.client.put_object(
                Bucket=self._bucket.name,
                Key=self._bucket.prefix + path,
                Body=body,
                ContentType=content_type(posixpath.splitext(path)[1].lower()),
                CacheControl=cache_control(path),
                **condition,
            )


def _conditions(tag: str | None) -> dict[str, dict[str, str]]:
    """Return, by name, the ways to say that the record must still have this ETag, the standard one first."""
    if tag is None:
        return {"absent": {"IfNoneMatch": "*"}}
    bare = tag.removeprefix("W/").strip('"')  # a proxy that compresses replies marks their tags as weak
    return {"quoted": {"IfMatch": f'"{bare}"'}, "bare": {"IfMatch": bare}}
