"""Talks HTTP to a model server: sends the key, retries, and turns the server's errors into wikic's."""

import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Self, TypeVar

import httpx
import msgspec
from msgspec import Struct

from compiler.engine.model_calls import CallFailed, CallRejected
from compiler.errors import SettingsError
from compiler.remote import LONGEST_WAIT, BackOff, Tries, Wait, quoted, retry, retry_after, secret_in, without
from compiler.settings import ServerSettings

T = TypeVar("T")
Stream = Callable[[Iterator[bytes]], bytes]  # reads a reply that comes as events, and returns it as a whole one

_OWN_HOSTS = {"openai": ("api.openai.com", "OPENAI_API_KEY"), "anthropic": ("api.anthropic.com", "ANTHROPIC_API_KEY")}
# Services disagree about the status for each of these faults, so their words count too.
_BAD_KEY = re.compile(r"(?i)api[ _]key[ _](not valid|invalid|expired)|(invalid|incorrect)[ _]api[ _]key")
_NO_CREDIT = re.compile(r"(?i)insufficient[ _](quota|credit|balance|funds)|balance is too low|API usage limits")
_FLAGGED = re.compile(r"(?i)moderation|flagged|guardrail|content[ _](policy|filter)")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_NO_SUCH_MODEL = re.compile(r"(?i)model.*(not[ _]found|not exist)|(unknown|invalid|not a valid|no such)[ _]model")


@cache
def _trust(scheme: str) -> ssl.SSLContext:
    # Loading the certificates takes a tenth of a small build, so plain HTTP gets a context that trusts none.
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _within_limits(response: httpx.Response, deadline: float, most_bytes: int) -> Iterator[bytes]:
    """Yield a reply as it arrives. httpx's own time-out starts again with each piece."""
    size = 0
    for piece in response.iter_bytes():
        size += len(piece)
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the reply is still arriving")
        if size > most_bytes:
            raise CallFailed(f"the server's reply is longer than {most_bytes:,} bytes")
        yield piece


class _Failure(Struct):
    """Some servers report an error in a reply with the status 200, whose headers they had already sent."""

    error: dict[str, object] | str | None = None

    @property
    def status(self) -> int:
        code = self.error.get("code") if isinstance(self.error, dict) else None
        return code if isinstance(code, int) and 400 <= code < 600 else 400


class _Model(Struct):
    id: str


class _Models(Struct):
    data: list[_Model] | None = None


class Server:
    """A connection to the server that one table of wikic.toml, [summary] or [embedding], names."""

    def __init__(self, table: str, provider: str, model: str, settings: ServerSettings) -> None:
        own_host, usual_variable = _OWN_HOSTS[provider]
        try:
            url = httpx.URL(settings.base_url or f"https://{own_host}")
        except httpx.InvalidURL as error:
            raise SettingsError(f"wikic.toml: {table}.base_url: {error}") from None
        if url.path == "/" or (provider == "anthropic" and not url.path.rstrip("/").endswith("/v1")):
            url = url.copy_with(path=f"{url.path.rstrip('/')}/v1")
        self.is_own_host = url.host == own_host and url.scheme == "https"
        self._table, self._model, self._settings = table, model, settings
        # The provider's usual key is never sent to anyone else unasked.
        self._variable = settings.api_key_env or (usual_variable if self.is_own_host else None)
        self._key = secret_in(self._variable) if self._variable else ""
        if self._variable and not self._key:
            raise SettingsError(f"{table} calls are due, but {self._variable} holds no key; set it to your API key")
        headers = {"anthropic-version": "2023-06-01"} if provider == "anthropic" else {}
        if self._key:
            headers |= {"x-api-key": self._key} if provider == "anthropic" else {"authorization": f"Bearer {self._key}"}
        if self._key and "api-version" in url.params:  # Azure's own protocol
            headers["api-key"] = self._key
        self._client = httpx.Client(
            base_url=url.copy_with(query=None),
            params=url.params,
            headers=headers,
            timeout=settings.timeout,
            verify=_trust(url.scheme),
        )
        self._quiet_until = 0.0  # a server that asks for a pause means all calls, not one

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def post(
        self, route: str, body: dict[str, object], reply: type[T], most_bytes: int, stream: Stream | None = None
    ) -> T:
        """Send a request, again after passing failures, and return the decoded reply, which may have `most_bytes`."""
        body = {"model": self._model} | body | ({"stream": True} if stream else {})
        content = retry(lambda: self._send(route, body, most_bytes, stream), httpx.HTTPError, self._classify)
        try:
            return msgspec.json.decode(content, type=reply)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise CallFailed(f"the server's reply is malformed ({error}); check {self._table}.base_url") from None

    def models(self) -> list[str]:
        """Return the names of the server's models, or none if it does not say."""
        return retry(self._list_models, httpx.HTTPError, self._classify)

    def leaves_key_unchecked(self) -> bool:
        """Tell whether a server that has answered `models` has no free way to check the key. Raise for a bad key."""
        return retry(self._leaves_key_unchecked, httpx.HTTPError, self._classify)

    def _leaves_key_unchecked(self) -> bool:
        if self._key:
            without_key = self._client.build_request("GET", "models")
            for name in ("authorization", "x-api-key", "api-key"):
                without_key.headers.pop(name, None)
            if self._client.send(without_key).status_code in (400, 401, 403):
                return False  # so the key was checked for the list
        # OpenRouter lists its models to anyone, and describes the caller's key here.
        response = self._client.get("key")
        if response.status_code == 401:
            response.raise_for_status()
        return bool(self._key) and not response.is_success

    def _list_models(self) -> list[str]:
        response = self._client.get("models", params={"limit": 1000} if "x-api-key" in self._client.headers else None)
        # A key may be allowed to call models and not to list them.
        if response.status_code in (404, 405, 501) or "api.model.read" in response.text:
            return []
        try:
            listed = msgspec.json.decode(response.raise_for_status().content, type=_Models | list[_Model])
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise SettingsError(f"{self._table}: no model server answers there; check {self._table}.base_url") from None
        is_azure = "api-key" in self._client.headers  # which lists models, and is called by the names of deployments
        return [] if is_azure else [model.id for model in (listed if isinstance(listed, list) else listed.data or ())]

    def _send(self, route: str, body: dict[str, object], most_bytes: int, stream: Stream | None) -> bytes:
        self._keep_quiet()
        deadline = time.monotonic() + self._settings.timeout
        with self._client.stream("POST", route, json=body) as response:
            pieces = _within_limits(response, deadline, most_bytes)
            # A server that cannot stream sends the whole reply as usual.
            is_stream = response.is_success and "text/event-stream" in response.headers.get("content-type", "")
            content = stream(pieces) if stream and is_stream else b"".join(pieces)
        status = response.status_code
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            if response.is_success and (failure := msgspec.json.decode(content, type=_Failure)).error:
                status = failure.status
        headers = {name: response.headers[name] for name in ("location", "retry-after") if name in response.headers}
        whole = httpx.Response(status, headers=headers, content=content, request=response.request)
        return whole.raise_for_status().content

    def _classify(self, error: httpx.HTTPError, tries: Tries) -> BackOff | Wait:
        host, seconds = self._client.base_url.netloc.decode(), None
        if isinstance(error, httpx.HTTPStatusError):
            reason = self._passing_fault(error.response)
            delay = _RETRY_DELAY.search(error.response.text)
            seconds = float(delay[1]) if delay else retry_after(error.response.headers)
        elif isinstance(error, httpx.TimeoutException):
            reason = f"no reply from {host} within {self._table}.timeout, {self._settings.timeout:g} s"
        else:
            advice = f"check that the server is running, and {self._table}.base_url"
            reason = f"no reply from {host} ({type(error).__name__}); {advice}"
        if seconds is not None:
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)
        if tries.count == self._settings.retries:
            raise CallFailed(reason) from None
        return BackOff(slowness=2) if seconds is None else Wait(0)  # each call waits in `_keep_quiet`

    def _keep_quiet(self) -> None:
        while (wait := self._quiet_until - time.monotonic()) > 0:
            if wait > LONGEST_WAIT:
                raise CallFailed(f"the server wants no call for {wait:.0f} s")
            time.sleep(wait)

    def _passing_fault(self, response: httpx.Response) -> str:
        """Describe a fault that may pass by itself, and raise for any other."""
        status, table = response.status_code, self._table
        text = f"go to {response.headers['location']}" if response.has_redirect_location else response.text
        text = without(self._key, text)
        said = f"the server answered {status}: {quoted(text)}"
        if status == 403 and _FLAGGED.search(text):
            raise CallRejected(said)
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(text[:1000])):
            advice = f"check the key in {self._variable}" if self._variable else f"set {table}.api_key_env"
            raise SettingsError(f"{table}: {advice}; {said}")
        names_model = status in (400, 422) and _NO_SUCH_MODEL.search(text[:1000])
        if status == 404 or names_model or response.is_redirect:
            raise SettingsError(f"{table}: check {table}.model ({self._model}) and {table}.base_url; {said}")
        if status == 402 or (status < 500 and _NO_CREDIT.search(text[:1000])):
            raise SettingsError(f"{table}: the account has no credit left; {said}")
        if status < 500 and status not in (408, 409, 429):
            raise CallRejected(said)
        return said
