"""The errors that wikic raises. Each message is one line, and says what to do next."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class WikicError(Exception):
    """The run cannot go on."""

    exit_status = 1


class SettingsError(WikicError):
    """The command line, wikic.toml or the environment must change first."""

    exit_status = 2


class RenamedExclusion(WikicError):
    """Notes would turn public because a pattern of `content.exclude` has ceased to match them."""


class SourceChanged(WikicError):
    """A file changed between being listed and being read, so the run starts over."""


class DamagedCache(WikicError):
    """The cache cannot be read, so the run starts over without it."""


class PluginFailed(WikicError):
    """A plugin's code raised an exception that is no `WikicError` or `OSError`."""


class Withheld(Exception):
    """The file holds something private that wikic cannot remove. The message says what, and how to fix it."""


class Incomplete(Exception):
    """The file only stands in for content that has not arrived. The message says why, and how to fix it."""


def describe(error: Exception) -> str:
    """Return an error as one line. An unforeseen one keeps its type, since its message alone may say little."""
    if isinstance(error, OSError) and error.strerror:
        file = error.filename2 or error.filename
        advice = "; free some, and the same command will finish the job" if error.errno == errno.ENOSPC else ""
        return (f"{file}: {error.strerror}" if file else error.strerror) + advice
    return str(error) if isinstance(error, WikicError | OSError) else repr(error)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn the lack of a library that one of wikic's extras brings into a message that says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'install wikic with its `{extra}` extra: pip install ".[{extra}]" in its folder'
        raise SettingsError(f"this needs {error.name}; {advice}") from None


def did_you_mean(typed: str, real: Iterable[str], *, cutoff: float = 0.6) -> str:
    """Return the end of a message that suggests the nearest real name, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in real}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=cutoff)
    return f"; did you mean `{by_folded[nearest[0]]}`?" if nearest else ""
