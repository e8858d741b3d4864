"""A real build: under the project's lock, it buys what is due and writes the output folder and the cache."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TypeVar

from compiler.engine.answers import Answers
from compiler.engine.buying import Buyer
from compiler.engine.lock import project_lock
from compiler.engine.paid import Desk
from compiler.engine.runner import Engine
from compiler.engine.saved_cache import SavedCache
from compiler.errors import WikicError
from compiler.models.summaries import LiveSummary
from compiler.pipeline import Wiki, check_request
from compiler.progress import Progress
from compiler.rehearsal import until_undisturbed
from compiler.settings import Options, Settings
from compiler.site.output_folder import OutputFolder

T = TypeVar("T")


def build(settings: Settings, options: Options, progress: Progress, live: LiveSummary, use: Callable[[Wiki], T]) -> T:
    """Calls `use` with the built wiki, while the lock is still held."""
    check_request(settings, options)
    cache_folder = settings.state_folder / "cache"

    def attempt(use_cache: bool) -> T:
        with (
            closing(SavedCache(cache_folder, afresh=not use_cache)) as cache,
            closing(Engine(cache, progress, options.forces)) as engine,
            closing(Buyer(progress)) as buyer,
        ):
            try:
                answers = Answers(settings.state_folder / "answers", engine.ledger)
                desk = Desk(engine, answers, buyer.buy if options.buy else None)
                with closing(OutputFolder(engine, settings.output_folder)) as output:
                    wiki = Wiki(settings, options, desk, output, live)
                engine.ledger.commit()
                result = use(wiki)
            except BaseException:
                with suppress(WikicError):  # keep what was done, without hiding why the run ended
                    engine.ledger.commit()
                raise
            engine.ledger.commit()
            return result

    with project_lock(cache_folder):
        return until_undisturbed(attempt)
