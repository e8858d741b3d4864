"""The client through which every request to GitHub's API goes. It paces and retries them, and words their errors."""

import json
import os
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from github import Auth, Github, GithubException
from github.Requester import Requester
from requests import RequestException

from compiler.errors import SettingsError, WikicError
from compiler.remote import LONGEST_WAIT, BackOff, Tries, Wait, quoted, retry, retry_after, wait_out_rate_limit, without
from publishers.git import Access, github_server, require_token

Json = dict[str, Any]

NO_REPLY = 599  # in place of a status
# GitHub asks for a pause between writes where they are many. With these, no minute has more than its 80.
WRITES_AT_ONCE, _SECONDS_BETWEEN_WRITES = 10, 1
_RETRIES = 3
_WAITS_IN_A_ROW = 2  # they outlast a limit on the minute, so one that is left is on the hour
_ON_ODD_REPLY = (AssertionError, RuntimeError)  # from PyGithub, given a redirect to another host, say


class Refused(WikicError):
    """GitHub answered a request with an error, or did not answer."""

    def __init__(self, status: int, message: str) -> None:
        if status != NO_REPLY:
            message = f"GitHub answered {status}: {message}" if message else f"GitHub answered {status}"
        super().__init__(f"{message}; run the command again later" if 500 <= status < NO_REPLY else message)
        self.status = status


class RateLimited(WikicError):
    """A rate limit lasts too long to wait for."""


class Client:
    """Makes requests about one repository."""

    def __init__(self, repo: str, token_env: str, base_url: str | None, say: Callable[[str], None]) -> None:
        self._repo, self._token_env, self._token, self.say = repo, token_env, require_token(token_env), say
        self._base_url, server = _server_urls(base_url)
        self.git_access = Access(f"{server}/{repo}.git", token=self._token)
        # PyGithub would pause before every write, and its retries skip the one request that matters most.
        self._requester = Github(
            auth=Auth.Token(self._token),
            base_url=self._base_url,
            timeout=90,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester
        self._root = f"/repos/{repo}"
        self._writes = 0

    def request(self, method: str, route: str, body: Json | None = None, *, retries: int = _RETRIES) -> Json:
        """Make a request to a route below the repository's. Each that wikic makes is safe to repeat after a failure."""
        try:
            return retry(
                partial(self._send, method, route, body),
                (GithubException, RequestException, ValueError),  # the last for a reply that was cut short
                partial(self._classify, retries),
                wait=lambda seconds: wait_out_rate_limit("GitHub", seconds, self.say),
            )
        except _ON_ODD_REPLY:
            raise self._not_github() from None

    def explained(self, refusal: Refused) -> WikicError:
        """Return the error with advice added, if it may come from a wrong name or a weak token."""
        if refusal.status not in (403, 404):
            return refusal
        needs = f"check that {self._repo} exists and that the token in {self._token_env} has `contents: write`"
        return SettingsError(f"{refusal}; {needs}")

    def _send(self, method: str, route: str, body: Json | None) -> Json:
        self._writes += method != "GET"
        if method != "GET" and self._writes > WRITES_AT_ONCE:
            wait_out_rate_limit("GitHub", _SECONDS_BETWEEN_WRITES, self.say)
        status, headers, text = self._requester.requestJson(method, self._root + route, input=body)
        # PyGithub follows a renamed repository only for reads.
        moved = re.match(rf"{re.escape(self._base_url)}(/repositories/\d+)", headers.get("location", ""))
        if status == 307 and moved and moved[1] != self._root:
            self.say(f"{self._repo} has been renamed or moved; give its new name as `repo` in wikic.toml")
            self._root = moved[1]
            return self._send(method, route, body)
        is_json = text.lstrip().startswith("{")
        if status >= 400:
            raise GithubException(status, json.loads(text) if is_json else {}, headers)
        if status >= 300 or not is_json:
            raise self._not_github()
        return dict(json.loads(text))

    def _not_github(self) -> SettingsError:
        return SettingsError(f"{self._base_url} does not answer as GitHub's API does; check base_url")

    def _classify(self, retries: int, error: Exception, tries: Tries) -> BackOff | Wait:
        if not isinstance(error, GithubException):
            advice = "check the network, and base_url if you set one"
            refusal = Refused(NO_REPLY, f"no reply from {self._base_url} ({type(error).__name__}); {advice}")
        elif error.status == 401:
            raise SettingsError(f"GitHub does not accept the token in {self._token_env}; make a new one") from None
        elif (seconds := _rate_limit_wait(error, tries.waits)) is None:
            refusal = Refused(error.status, quoted(without(self._token, _message(error))))
        elif seconds > LONGEST_WAIT:
            raise RateLimited(f"GitHub's rate limit is used up; run this again in {seconds / 60 + 1:.0f} min") from None
        elif tries.waits >= _WAITS_IN_A_ROW:
            raise RateLimited("GitHub's rate limit is used up, and ends within an hour; run this again then") from None
        else:
            return Wait(seconds)
        if refusal.status < 500 or tries.failures == retries:
            raise refusal from None
        return BackOff()


def _message(error: GithubException) -> str:
    return str(error.data.get("message", ""))


def _rate_limit_wait(error: GithubException, earlier_waits: int) -> float | None:
    headers = error.headers or {}
    reset = str(headers.get("x-ratelimit-reset", ""))
    if error.status not in (403, 429):
        return None
    if (seconds := retry_after(headers)) is not None:
        return seconds
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 * (earlier_waits + 1) if error.status == 429 or Requester.isRateLimitError(_message(error)) else None


def _server_urls(base_url: str | None) -> tuple[str, str]:
    """Return the URLs of the API and of the server that git talks to. Inside a workflow, the runner names both."""
    api = (base_url or os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    if api == os.environ.get("GITHUB_API_URL") and os.environ.get("GITHUB_SERVER_URL"):
        return api, github_server()
    return api, re.sub(r"/api/v3$|(?<=://)api\.", "", api)
