"""A build that buys nothing and writes nothing, for the commands that only look."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from compiler.engine.answers import Answers
from compiler.engine.cache import Cache
from compiler.engine.paid import Desk
from compiler.engine.runner import Engine
from compiler.errors import DamagedCache, SourceChanged
from compiler.models.summaries import LiveSummary
from compiler.pipeline import Wiki, check_request
from compiler.progress import Progress
from compiler.settings import Options, Settings
from compiler.site.output import Output

T = TypeVar("T")

_ATTEMPTS = 3


def until_undisturbed(attempt: Callable[[bool], T]) -> T:
    """Starts over if a source changes under the run, and without the cache if that proves damaged."""
    use_cache = True
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(use_cache)
        except DamagedCache:
            use_cache = False
        except SourceChanged:
            pass
    return attempt(use_cache)


def rehearse(
    settings: Settings, options: Options, progress: Progress, live: LiveSummary, use: Callable[[Wiki], T]
) -> T:
    """Calls `use` with the wiki as a build would leave it, but for the answers that are still to be bought."""
    check_request(settings, options)

    def attempt(use_cache: bool) -> T:
        with (
            closing(Cache(settings.state_folder / "cache" if use_cache else None)) as cache,
            closing(Engine(cache, progress, options.forces)) as engine,
            closing(Output(engine, settings.output_folder)) as output,
        ):
            desk = Desk(engine, Answers(settings.state_folder / "answers", engine.ledger), buy=None)
            return use(Wiki(settings, options, desk, output, live))

    return until_undisturbed(attempt)
