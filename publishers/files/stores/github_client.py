"""Requests to GitHub: one policy for waiting and trying again, and its faults in wikic's words."""

import time
from collections.abc import Callable
from typing import TypeVar

from github import Auth, Github, GithubException
from github.Requester import Requester
from requests import RequestException

from compiler.errors import SettingsError, WikicError
from compiler.remote import LONGEST_WAIT, back_off, quoted, retry_after, wait_out_rate_limit, without

T = TypeVar("T")

NO_REPLY = 599  # in place of a status
_RETRIES = 3
_WAITS_IN_A_ROW = 5
# From PyGithub, given a sign-in page, say, or a redirect to another host.
_ON_ODD_REPLY = (AssertionError, AttributeError, RuntimeError, TypeError)


class Refused(WikicError):
    def __init__(self, status: int, message: str) -> None:
        said = message if status == NO_REPLY else f"GitHub answered {status}" + (message and f": {message}")
        super().__init__(said + "; run the command again later" * (500 <= status < NO_REPLY))
        self.status = status


class Client:
    def __init__(self, base_url: str, token: str, token_env: str, say: Callable[[str], None]) -> None:
        # PyGithub's own pauses cost a second per write, and its retries skip the one request that matters most.
        self.github = Github(
            auth=Auth.Token(token),
            base_url=base_url,
            timeout=90,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            lazy=True,
        )
        self.say = say
        self._base_url, self._token, self._token_env = base_url, token, token_env

    def call(self, request: Callable[[], T], *, retries: int = _RETRIES) -> T:
        """Every request that wikic makes is safe to repeat."""
        failures = waits = 0
        while True:
            try:
                return request()
            except GithubException as error:
                refusal = self._refusal(error)
                if (seconds := _rate_limit_wait(error, waits)) is not None:
                    waits += 1
                    self._wait_out(seconds, waits)
                    continue
            except (RequestException, ValueError) as error:  # the latter for a reply that was cut short
                cure = "check the network, and base_url if you set one"
                refusal = Refused(NO_REPLY, f"no reply from {self._base_url} ({type(error).__name__}); {cure}")
            except _ON_ODD_REPLY:
                cure = "check base_url, and that the repository has not been renamed"
                raise SettingsError(f"{self._base_url} does not answer as GitHub's API does; {cure}") from None
            if refusal.status < 500 or failures == retries:
                raise refusal
            failures += 1
            back_off(failures)

    def _refusal(self, error: GithubException) -> Refused:
        if error.status == 401:
            raise SettingsError(f"GitHub does not accept the token in {self._token_env}; make a new one") from None
        return Refused(error.status, quoted(without(self._token, _message(error))))

    def _wait_out(self, seconds: float, waits: int) -> None:
        if seconds > LONGEST_WAIT or waits > _WAITS_IN_A_ROW:
            raise WikicError(f"GitHub's rate limit is used up; run this again in {seconds / 60 + 1:.0f} min") from None
        wait_out_rate_limit("GitHub", seconds, self.say)


def _message(error: GithubException) -> str:
    return str(error.data.get("message", "")) if isinstance(error.data, dict) else ""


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
