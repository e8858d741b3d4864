"""The client through which every request to Notion goes. It paces and retries them, and raises wikic's own errors."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec

from compiler.errors import SettingsError, WikicError
from compiler.progress import Progress
from compiler.remote import (
    BackOff,
    Tries,
    Wait,
    quoted,
    retry,
    retry_after,
    secret_in,
    wait_out_rate_limit,
    without,
)
from publishers.notion.wire import Json, bare_id, dashed_ids, is_synced_copy

API_VERSION = "2026-03-11"
ATTEMPTS = 5  # in a row, for failures that come with no time to wait
PAGES_BEFORE_GIVING_UP = 3  # in a row, for which Notion gives no answer

_TIMEOUT_MS = 70_000  # Notion gives up on a write after about 55 seconds, so none can land after this
_LONGEST_TOTAL_WAIT = 3600  # seconds of being told to wait, for one request
_MOST_TRIES = 50  # for one action, however much goes through between them
_WINDOW = 60  # seconds over which Notion counts requests
_FREE_UPLOAD_LIMIT = 5 << 20
_CONTAINERS = ("column_list", "column", "toggle", "callout", "synced_block", *(f"heading_{n}" for n in range(1, 5)))


class Failed(WikicError):
    """One request failed, and others may still succeed."""

    is_read = False


class Refused(Failed):
    """Notion rejected the request, and saved nothing."""

    def __init__(self, status: int, reply: Json) -> None:
        self.status = status
        self.is_full = "block_limit" in _additional_data(reply)
        reason = quoted(str(reply.get("message", "")))
        # What the request says may be the cause. Only the firewall answers 403 without a word of JSON.
        self.may_be_content = status in (400, 413) or (status == 403 and not reply)
        self.reason = reason or ("its firewall took it for an attack" if status == 403 else f"it answered {status}")
        if self.is_full:
            advice = "upgrade its plan, or publish to another workspace; edits and deletions still go through"
            super().__init__(f"the workspace has used up its free blocks; {advice}")
        elif reply.get("code") == "restricted_resource":
            advice = "give the integration the capabilities to read, update and insert content"
            super().__init__(f"Notion forbids this ({reason}); {advice}")
        elif reason:
            super().__init__(f"Notion refused it with {status}: {reason}; if that points into a note, change it there")
        else:
            super().__init__(f"Notion refused it with {status}, and gave no reason; check for a firewall or a proxy")


class Unanswered(Failed):
    """Notion failed, or did not answer. If the request was a write, it may have been saved all the same."""

    def __init__(self, status: int, reply: Json, *, is_final: bool) -> None:
        self.is_final = is_final  # it has been tried often enough
        cause = f"it answered {status}" if status else "it gave no answer"
        self.saved_id = bare_id(_additional_data(reply).get("committed_resource_id") or "")
        super().__init__(f"Notion keeps failing ({cause}); run the command again later")


if TYPE_CHECKING:
    from notion_client import Client


@dataclass
class _BadReply(Exception):
    """One try at a request did not succeed."""

    status: int = 0  # 0 if no reply came
    body: Json = field(default_factory=dict)
    pause: float | None = None  # the seconds that the reply asks to wait
    unreachable: str = ""  # why the request could not even be sent


class Connection:
    """A client of Notion's API. It imports no HTTP library, and needs no token, until the first request.

    `rate` is the most requests to make in a minute.
    """

    def __init__(self, server: str, token_env: str, rate: int | None, progress: Progress) -> None:
        self.writes = 0  # that Notion confirmed
        self.before_first_write: Callable[[], None] | None = None
        self.token_env = token_env
        self._server, self._progress = server, progress
        self._recent: deque[float] = deque(maxlen=rate or 0)  # when the last requests ended

    def get(self, path: str) -> Json | None:
        """Return the object at an API path, or None if it does not exist or is not shared with the integration."""
        try:
            return self._request("GET", path, is_read=True)
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    def live(self, path: str) -> Json | None:
        """Return the object at an API path, or None if it is out of reach or in the trash."""
        found = self.get(path)
        return None if found is None or found.get("in_trash") else found

    def children(self, block_id: str) -> Iterator[Json]:
        """Yield the blocks that lie directly in a page or a block."""
        return (block for block in self.listing(f"blocks/{block_id}/children") if not block["in_trash"])

    def arranged_children(self, page_id: str) -> list[Json]:
        """Return a page's blocks, with those that people have put into columns, toggles and the like."""
        return list(self._with_nested(self.children(page_id)))

    def parent_page(self, page_id: str) -> Json:
        """Return the page that the settings name, or raise an error that says how to bring it within reach."""
        page = self.get(f"pages/{page_id}")
        if page is None:
            advice = "open it in Notion, choose ••• and then Connections, and add the integration"
            raise SettingsError(f"the parent page does not exist, or is not shared with the integration; {advice}")
        if page["in_trash"]:
            raise SettingsError("the parent page is in Notion's trash; restore it, or name another parent")
        return page

    def listing(self, path: str, **query: str) -> Iterator[Json]:
        """Yield each result of a paginated API path."""
        cursor: Json = {}
        while True:
            reply = self._request("GET", path, is_read=True, query=query | cursor)
            yield from reply["results"]
            if not reply["has_more"]:
                return
            cursor = {"start_cursor": reply["next_cursor"]}

    def rows(self, source_id: str, query: Json) -> tuple[list[Json], bool]:
        """Return the rows that match a query, and whether those are all of them: Notion stops at 10,000."""
        rows: list[Json] = []
        while True:
            reply = self._request("POST", f"data_sources/{source_id}/query", is_read=True, body=query)
            rows += reply["results"]
            if not reply["has_more"]:
                return rows, (reply.get("request_status") or {}).get("type") != "incomplete"
            query = query | {"start_cursor": reply["next_cursor"]}

    def write(self, method: str, path: str, body: Json | None = None, form: Json | None = None) -> Json:
        """Send a request that changes something, and return the reply.

        It is repeated only if Notion is known not to have saved it. After `Unanswered`, the caller must read back.
        """
        self.begin_writing()
        reply = self._request(method, path, is_read=False, body=body, form_data=form)
        self.writes += 1
        return reply

    def begin_writing(self) -> None:
        """Call `before_first_write`, unless that has been done."""
        prepare, self.before_first_write = self.before_first_write, None
        if prepare:
            prepare()

    def is_answering(self) -> bool:
        """Tell whether Notion is up, after some reads have failed."""
        try:
            self._request("GET", "users/me", is_read=True)
        except Failed:
            return False
        return True

    @property
    def has_token(self) -> bool:
        """Tell whether the token's environment variable is set."""
        return bool(secret_in(self.token_env))

    def require_token(self) -> str:
        """Return the token, or raise an error that says how to set it."""
        if not self.has_token:
            raise SettingsError(f"set {self.token_env} to the token of an integration, as Notion shows it")
        return secret_in(self.token_env)

    def require_integration(self) -> None:
        """Raise unless Notion accepts the token, and it is an integration's."""
        _ = self._me

    def is_me(self, user: Json) -> bool:
        """Tell whether a user object names the integration that wikic acts as."""
        return bare_id(user["id"]) == bare_id(self._me["id"])

    @property
    def upload_limit(self) -> int:
        """Return the size in bytes of the largest file that the workspace takes."""
        limits = (self._me.get("bot") or {}).get("workspace_limits") or {}
        return int(limits.get("max_file_upload_size_in_bytes") or _FREE_UPLOAD_LIMIT)

    def close(self) -> None:
        """Close the sockets. A later request opens new ones."""
        if client := vars(self).pop("_client", None):
            client.close()

    def _with_nested(self, blocks: Iterable[Json]) -> Iterator[Json]:
        for block in blocks:
            yield block
            kind = block["type"]
            holds_blocks = kind in _CONTAINERS and block["has_children"] and not is_synced_copy(kind, block[kind])
            if holds_blocks and not self.is_me(block["created_by"]):
                with suppress(Refused):  # what the integration may not read is not wikic's
                    yield from self._with_nested(self.children(block["id"]))

    @cached_property
    def _me(self) -> Json:
        me = self._request("GET", "users/me", is_read=True)
        if me.get("type") == "person":
            advice = "with it, wikic could not tell that person's edits from its own, so use an integration's token"
            raise SettingsError(f"{self.token_env} holds a person's own token; {advice}")
        return me

    @cached_property
    def _client(self) -> "Client":
        from notion_client import Client

        return Client(
            auth=self.require_token(),
            base_url=self._server,
            notion_version=API_VERSION,
            timeout_ms=_TIMEOUT_MS,
            retry=False,
            logger=logging.Logger(__name__),
            log_level=logging.CRITICAL,
        )

    def _request(self, method: str, path: str, *, is_read: bool, **content: Any) -> Json:
        try_once = partial(self._try_once, method, path, content)
        try:
            return retry(try_once, _BadReply, partial(self._classify, is_read=is_read), self._wait)
        except Failed as failure:
            failure.is_read = is_read
            raise

    def _try_once(self, method: str, path: str, content: Json) -> Json:
        import httpx
        from notion_client.errors import HTTPResponseError, RequestTimeoutError

        self._pace()
        try:
            reply: Json = self._client.request(dashed_ids(path), method, **content)
            return reply
        except HTTPResponseError as error:
            body: Json = {}
            with suppress(msgspec.DecodeError):  # a proxy answers in HTML
                body = msgspec.json.decode(without(self.require_token(), error.body), type=Json)
            raise _BadReply(error.status, body, retry_after(error.headers)) from None
        except (httpx.ConnectError, httpx.ProxyError, httpx.InvalidURL) as error:
            raise _BadReply(unreachable=str(error) or type(error).__name__) from None
        except (httpx.HTTPError, RequestTimeoutError, ValueError) as error:  # the last for a reply that is no JSON
            if getattr(error, "doc", "").lstrip().startswith("<"):
                raise self._not_notion() from None
            raise _BadReply from None
        finally:
            self._recent.append(time.monotonic())

    def _classify(self, reply: _BadReply, tries: Tries, *, is_read: bool) -> BackOff | Wait:
        """Say how to pause before the next try, or raise if there must be none."""
        self._raise_if_final(reply)
        is_throttled = reply.status in (429, 529)
        if is_throttled and reply.pause is not None:
            # Each wait counts as a second at least, so that endless short ones end too.
            if max(tries.waited, tries.waits) + max(reply.pause, 1) > _LONGEST_TOTAL_WAIT:
                raise WikicError("Notion's rate limit asks for a wait of over an hour; run this again later")
            return Wait(reply.pause or min(tries.count / 4, 1))
        is_last = tries.failures + 1 == ATTEMPTS
        if is_last and reply.unreachable:
            advice = "check the network, and base_url if you set one"
            raise WikicError(f"cannot reach {self._server} ({reply.unreachable}); {advice}")
        self._wait(min(reply.pause or 0, _WINDOW))
        is_safe_to_repeat = is_read or is_throttled or reply.unreachable or reply.status == 409
        if is_last or not is_safe_to_repeat:
            raise Unanswered(reply.status, reply.body, is_final=is_last)
        return BackOff()

    def _raise_if_final(self, reply: _BadReply) -> None:
        status, body = reply.status, reply.body
        if status == 401:
            advice = "copy it again from the integration's settings in Notion"
            raise SettingsError(f"Notion does not accept the token in {self.token_env}; {advice}")
        if not body and (300 <= status < 400 or status == 404):  # which must not be taken to mean that a page is gone
            raise self._not_notion()
        if _additional_data(body).get("rate_limit_reason") == "public_api_request_blocked":
            raise WikicError("Notion has blocked this integration, and waiting will not help; ask its support")
        if (0 < status < 500 and status not in (408, 409, 429)) or body.get("code") == "row_limit_exceeded":
            raise Refused(status, body)

    def _not_notion(self) -> SettingsError:
        return SettingsError(f"{self._server} does not answer as Notion's API does; check base_url and any proxy")

    def _pace(self) -> None:
        """Wait if this minute's requests are used up. They may all be made at once."""
        if self._recent and len(self._recent) == self._recent.maxlen:
            self._wait(self._recent[0] + _WINDOW - time.monotonic())

    def _wait(self, seconds: float) -> None:
        wait_out_rate_limit("Notion", seconds, self._progress.say)


def retry_unconfirmed(notion: Connection, action: Callable[[], object]) -> None:
    """Call `action` until Notion has confirmed all its writes. It must read back before it writes again."""
    writes_before = notion.writes

    def classify(failure: Unanswered, tries: Tries) -> BackOff:
        nonlocal writes_before
        if notion.writes > writes_before:
            writes_before, tries.failures = notion.writes, 0
        if failure.is_final or tries.failures + 1 == ATTEMPTS or tries.count + 1 == _MOST_TRIES:
            raise failure
        return BackOff()

    retry(action, Unanswered, classify)


def _additional_data(reply: Json) -> Json:
    return reply.get("additional_data") or {}
