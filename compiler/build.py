"""A real build: under the project's lock, it buys what is due and writes the output folder and the cache."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import TYPE_CHECKING, TypeVar

from compiler.attempts import check_request, until_undisturbed
from compiler.engine.answers import Answers
from compiler.engine.buying import Buyer
from compiler.engine.lock import project_lock
from compiler.engine.model import Model
from compiler.engine.paid import Desk, Purchase
from compiler.engine.runner import Engine
from compiler.engine.saved_cache import SavedCache
from compiler.engine.step import REHASH
from compiler.errors import WikicError
from compiler.progress import Progress
from compiler.settings import Options, Settings
from compiler.site.stamps import Stamps

if TYPE_CHECKING:
    from compiler.models.summaries import LiveSummary
    from compiler.pipeline import Wiki

T = TypeVar("T")


class StateKeeper:
    """Keeps a copy of the state folder elsewhere. This one keeps none."""

    def keeping(self) -> AbstractContextManager[None]:
        """Surrounds the whole run, inside the lock."""
        return nullcontext()

    def before_buying(self, keys: Collection[str]) -> None:
        """Raises if the run must not go on."""


def build(
    settings: Settings,
    options: Options,
    progress: Progress,
    live: "LiveSummary",
    use: Callable[["Wiki"], T],
    *,
    keeper: StateKeeper | None = None,
    prepare: Callable[[], object] = lambda: None,
) -> T:
    """Calls `prepare` before building, and `use` with the built wiki, both while the lock is held."""
    check_request(settings, options)
    cache_folder, keeper = settings.state_folder / "cache", keeper or StateKeeper()

    def attempt(use_cache: bool) -> T:
        def buy(step: str, model: Model, answers: Answers, questions: Mapping[str, str], purchase: Purchase) -> None:
            keeper.before_buying(questions)
            buyer.buy(step, model, answers, questions, purchase)

        prepare()
        with (
            closing(SavedCache(cache_folder, afresh=not use_cache)) as cache,
            closing(Stamps(cache, settings.output_folder, trusted=not options.forces(REHASH))) as stamps,
            closing(Engine(cache, progress, options.forces)) as engine,
            closing(Buyer(progress)) as buyer,
        ):
            # Only now, so that the time that they take is spent while another core looks at the stamps.
            from compiler.pipeline import Wiki
            from compiler.site.output_folder import OutputFolder

            try:
                answers = Answers(settings.state_folder / "answers", engine.ledger)
                desk = Desk(engine, answers, buy if options.buy else None)
                with closing(OutputFolder(engine, stamps)) as output:
                    wiki = Wiki(settings, options, desk, output, live)
                engine.ledger.commit()
                result = use(wiki)
            except BaseException:
                with suppress(WikicError):  # keep what was done, without hiding why the run ended
                    engine.ledger.commit()
                raise
            engine.ledger.commit()
            return result

    with project_lock(cache_folder), keeper.keeping():
        return until_undisturbed(attempt)
