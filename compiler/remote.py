"""What the clients of all remote services do alike: keep a secret, and wait before asking again.

Which failures are worth another try differs by service, so each client decides that itself.
"""

import os
import time
from collections.abc import Callable, Mapping

LONGEST_WAIT = 300  # seconds; told to wait longer, a run had better end and say so

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30
_WAIT_WORTH_TELLING = 5
_CHARACTERS_QUOTED = 300


def secret_in(variable: str) -> str:
    """Empty unless the environment variable holds something that a header can carry."""
    secret = os.environ.get(variable, "").strip()
    return secret if secret.isascii() and secret.isprintable() else ""


def without(secret: str, text: str) -> str:
    return text.replace(secret, "…") if secret else text


def quoted(text: str, *, keep_end: bool = False) -> str:
    """A service's words, as one short line that advice can follow."""
    line = " ".join(text.split())
    return (line[-_CHARACTERS_QUOTED:] if keep_end else line[:_CHARACTERS_QUOTED]).rstrip(".")


def retry_after(headers: Mapping[str, object]) -> float | None:
    """The seconds that a reply asks to wait, if it does."""
    from email.utils import parsedate_to_datetime

    value = str(headers.get("retry-after", ""))
    try:
        return float(value) if value[:1].isdigit() else max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    except ValueError:
        return None


def back_off(failures: int, *, slowness: int = 1) -> None:
    """Pauses twice as long after each failure in a row."""
    time.sleep(min(slowness * _FIRST_PAUSE * 2 ** (failures - 1), _LONGEST_PAUSE))


def wait_out_rate_limit(service: str, seconds: float, say: Callable[[str], None]) -> None:
    if seconds >= _WAIT_WORTH_TELLING:
        say(f"waiting {seconds:.0f} s for {service}'s rate limit")
    if seconds > 0:
        time.sleep(seconds)
