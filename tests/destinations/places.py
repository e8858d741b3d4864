"""Each kind of destination, set up for a test and looked at from outside.

    with open_place(kind, tmp_path, monkeypatch) as place:
        vault.configure(place.table)

The environment is set through `monkeypatch`, so a command line that the test starts has it too.
"""

import os
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection
from itertools import count

import pytest

from tests.destinations.bare import Bare
from tests.destinations.github_server import TOKEN, GitHubServer, error
from tests.destinations.s3_server import S3Server
from tests.notion.conftest import Clock
from tests.notion.server import TOKEN as NOTION_TOKEN
from tests.notion.server import NotionServer
from tests.support.loopback import LoopbackServer, Response
from tests.support.vault import WEBSITE, write_marks

KINDS = ("folder", "git", "github", "s3")
RECORD = ".wikic/generation.json"

_BODIES = {}  # by ETag, since most files are the same in every test
S3_VARIABLES = {
    "AWS_ACCESS_KEY_ID": "test-key",
    "AWS_SECRET_ACCESS_KEY": "test-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_MAX_ATTEMPTS": "1",
}


class Place:
    name: str  # in the settings
    table: str
    is_atomic = False

    def everything(self):
        """Bytes by path."""

    def write(self, files):
        """As a person would. None deletes."""

    def version(self):
        """Differs after any write."""

    def failing(self, number, *, after):
        """A context in which writes fail from this one on, counted from 0. With `after`, this one takes effect."""

    def files(self):
        return {path: data for path, data in self.everything().items() if not path.startswith((".wikic/", ".nojekyll"))}


class FolderPlace(Place):
    name, table = "website", WEBSITE

    def __init__(self, folder):
        self.folder = folder

    def everything(self):
        return {f.relative_to(self.folder).as_posix(): f.read_bytes() for f in self.folder.rglob("*") if f.is_file()}

    def write(self, files):
        for path, data in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).unlink() if data is None else (self.folder / path).write_bytes(data)

    def version(self):
        return write_marks(self.folder)

    @contextmanager
    def failing(self, number, *, after):
        writes = count()

        def faulty(real):
            def method(path, *arguments, **options):
                if str(self.folder) not in str(path) or (position := next(writes)) < number:
                    return real(path, *arguments, **options)
                if after and position == number:
                    real(path, *arguments, **options)
                raise OSError(28, "No space left on device")

            return method

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", faulty(os.replace))
            patch.setattr(os, "unlink", faulty(os.unlink))
            yield


class GitPlace(Place):
    name, branch, is_atomic = "mirror", "pages", True

    def __init__(self, bare):
        self.bare = bare
        self.table = (
            f'[destinations.mirror]\ntype = "git"\nurl = "{bare.folder.as_posix()}"\nbranch = "{self.branch}"\n'
        )

    def everything(self):
        return self.bare.files(self.branch)

    def write(self, files):
        self.bare.write(self.branch, files)

    def version(self):
        return self.bare.head(self.branch)

    def commits(self):
        return self.bare.history(self.bare.head(self.branch))

    @contextmanager
    def failing(self, number, *, after):
        """The push is the only write. The hook that ends its own `git receive-pack` loses the reply."""
        hook, script = (
            ("reference-transaction", '[ "$1" != committed ] || kill $PPID') if after else ("update", "false")
        )
        self.bare.hook(hook, script if number == 0 else None)
        yield
        self.bare.hook(hook, None)


class ServedPlace(Place):
    """One whose `server` has an `intercept`."""

    @contextmanager
    def failing(self, number, *, after):
        writes, usual = count(), self.server.intercept

        def intercept(request, serve):
            if request.method == "GET" or (position := next(writes)) < number:
                return serve()
            if after and position == number:
                serve()
                return None
            return error(500, "Server Error")

        self.server.intercept = intercept
        yield
        self.server.intercept = usual


class GitHubPlace(ServedPlace, GitPlace):
    name, branch = "github", "gh-pages"

    def __init__(self, server):
        self.server, self.bare, self.table = server, server.bare, server.table()


class Relay(LoopbackServer):
    """Stands before the S3 server, to see and to spoil requests."""

    def __init__(self, endpoint):
        self.writes = []
        self.intercept = lambda request, serve: serve()
        self._endpoint = endpoint.removeprefix("http://")

    def answer(self, request):
        return self.intercept(request, lambda: self._forward(request))

    def _forward(self, request):
        if request.method != "GET":
            self.writes.append(request)
        with closing(HTTPConnection(self._endpoint)) as connection:
            connection.request(request.method, request.path, request.body or None, dict(request.headers))
            reply = connection.getresponse()
            kept = {name: reply.headers[name] for name in ("etag", "content-type") if name in reply.headers}
            return Response(reply.status, reply.read(), kept)


class S3Place(ServedPlace):
    name, bucket = "website", "wikic-tests"

    def __init__(self, relay, client):
        self.server, self.client, self.prefix = relay, client, f"{os.urandom(6).hex()}/"
        self.table = f'[destinations.website]\nurl = "s3://{self.bucket}/{self.prefix}"\nendpoint_url = "{relay.url}"\n'
        with suppress(client.exceptions.BucketAlreadyOwnedByYou, client.exceptions.BucketAlreadyExists):
            client.create_bucket(Bucket=self.bucket)

    def get(self, path):
        reply = self.client.get_object(Bucket=self.bucket, Key=self.prefix + path)
        return reply | {"Body": reply["Body"].read()}

    def everything(self):
        listed = self.client.list_objects_v2(Bucket=self.bucket, Prefix=self.prefix).get("Contents", ())
        tags = {item["Key"].removeprefix(self.prefix): item["ETag"] for item in listed}
        _BODIES.update((tag, self.get(path)["Body"]) for path, tag in tags.items() if tag not in _BODIES)
        return {path: _BODIES[tag] for path, tag in tags.items()}

    def write(self, files):
        for path, data in files.items():
            where = {"Bucket": self.bucket, "Key": self.prefix + path}
            self.client.delete_object(**where) if data is None else self.client.put_object(**where, Body=data)

    def version(self):
        return len(self.server.writes)


class MockS3Place(ServedPlace):
    """A bucket that needs no outside tool."""

    name = "website"

    def __init__(self, server):
        self.server = server
        self.table = f'[destinations.website]\nurl = "s3://wiki"\nendpoint_url = "{server.url}"\n'

    def everything(self):
        return dict(self.server.objects)

    def write(self, files):
        self.server.objects = {path: data for path, data in (self.server.objects | files).items() if data is not None}

    def version(self):
        return len(self.server.writes)


class NotionPlace:
    name = "notion"

    def __init__(self, server, layout):
        self.server, self.table = server, server.settings(layout)

    def everything(self):
        return {"workspace": repr(self.server.snapshot())}

    def version(self):
        return self.server.writes


@contextmanager
def open_place(kind, tmp_path, monkeypatch):
    if kind == "folder":
        yield FolderPlace(tmp_path / "public")
    elif kind == "git":
        yield GitPlace(Bare(tmp_path / "mirror.git"))
    elif kind == "github":
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setattr("compiler.remote._FIRST_PAUSE", 0)
        monkeypatch.setattr("publishers.files.github_client._SECONDS_BETWEEN_WRITES", 0)
        with GitHubServer(Bare(tmp_path / "github.git")) as server:
            server.bare.write("main", {"README.md": b"Sources\n"})
            yield GitHubPlace(server)
    elif kind.startswith("notion-"):
        monkeypatch.setenv("NOTION_TOKEN", NOTION_TOKEN)
        monkeypatch.setattr("ssl.SSLContext.load_verify_locations", lambda *_: None)
        monkeypatch.setattr("publishers.notion.connection.time", Clock())
        with NotionServer() as server:
            yield NotionPlace(server, kind.removeprefix("notion-"))
    elif kind == "mock-s3":
        with S3Server() as server:
            for name, value in (S3_VARIABLES | {"AWS_ENDPOINT_URL": server.url}).items():
                monkeypatch.setenv(name, value)
            _reuse_clients(monkeypatch)
            yield MockS3Place(server)
    else:
        assert kind == "s3", kind  # or a misspelt kind would skip its test
        endpoint = os.environ.get("WIKIC_S3_ENDPOINT") or pytest.skip("WIKIC_S3_ENDPOINT names no S3 server")
        with Relay(endpoint) as relay:
            for name, value in (S3_VARIABLES | {"AWS_ENDPOINT_URL": relay.url}).items():
                monkeypatch.setenv(name, value)
            client = _s3_client(endpoint)
            _reuse_clients(monkeypatch)
            yield S3Place(relay, client)


def _reuse_clients(monkeypatch):
    """Making one costs more than a small publish does."""
    import boto3

    make, made = boto3.client, {}

    def client(service, endpoint_url, region_name, config):
        if (key := (endpoint_url, region_name)) not in made:
            made[key] = make(service, endpoint_url=endpoint_url, region_name=region_name, config=config)
        return made[key]

    monkeypatch.setattr(boto3, "client", client)


@cache
def _s3_client(endpoint):
    import boto3

    return boto3.Session().client("s3", endpoint_url=endpoint)
