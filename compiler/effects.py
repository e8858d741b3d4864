"""The one object through which a build changes anything. A dry run is not given it, so it has no means to."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from compiler.engine.answers import Answers, Question, seal_plain_answers, write_sealed
from compiler.engine.disk import project_lock
from compiler.engine.model_calls import CallDispatcher, CallResults, Model
from compiler.engine.model_steps import Dispatch, ModelStepRunner
from compiler.engine.store import SavedCache
from compiler.errors import SettingsError
from compiler.progress import Progress
from compiler.settings import Settings
from compiler.site.output_folder import OutputWriter


class StateSync:
    """Keeps a copy of the state folder somewhere else. This base class keeps none."""

    def session(self) -> AbstractContextManager[None]:
        """Return a context that surrounds the whole run, inside the project's lock."""
        return nullcontext()

    def before_model_calls(self, keys: Collection[str]) -> None:
        """Raise if the run must not ask a model the questions with these keys."""

    def before_writing(self) -> None:
        """Raise if the run must not write to a destination."""

    def seal_plain_answers(self, model_steps: ModelStepRunner) -> None:
        """Seal the answers of format 1, in the first run that gets a new answer or stops using a plain one."""
        copies = model_steps.answers.sealed_copies()
        if copies and (
            model_steps.has_new_answers or not model_steps.keys_in_use().issuperset(line.key for line in copies)
        ):
            seal_plain_answers(model_steps.answers.folder, copies)


class Effects:
    """Lets a build take the project's lock, save the cache, write the output folder and call models.

    With `calls_models=False`, a page whose answer is not stored yet goes without it.
    """

    def __init__(self, sync: StateSync | None = None, *, calls_models: bool = True) -> None:
        self.sync = sync or StateSync()
        self._calls_models = calls_models

    @contextmanager
    def lock(self, settings: Settings) -> Iterator[None]:
        """Keep other writers out of the project, and keep its state folder in step with the copy elsewhere."""
        with project_lock(settings.cache_folder), self.sync.session():
            yield

    def open_cache(self, settings: Settings, *, afresh: bool) -> SavedCache:
        """Open the cache so that its commits reach the disk. With `afresh`, it starts empty."""
        return SavedCache(settings.cache_folder, settings.plugin_versions, afresh=afresh)

    def open_output(self, settings: Settings) -> AbstractContextManager[OutputWriter]:
        """Provide what writes and removes the files of the site."""
        return OutputWriter(settings.output_folder)

    @contextmanager
    def open_models(self, progress: Progress) -> Iterator[Dispatch | None]:
        """Yield the function that puts questions to a model, if this build may."""
        with closing(CallDispatcher(progress)) as dispatcher:
            yield partial(self._call_model, dispatcher) if self._calls_models else None

    def store_answers(self, answers: Answers, new: list[tuple[Question, str]]) -> None:
        """Store answers that no model gave, in place of any that their questions have."""
        if lines := [answers.new_line(question, value) for question, value in new if answers.get(question) != value]:
            self.sync.before_model_calls([line.key for line in lines])
            write_sealed(answers.folder, lines)

    def _call_model(
        self,
        dispatcher: CallDispatcher,
        step: str,
        model: Model,
        answers: Answers,
        questions: Mapping[str, Question],
        results: CallResults,
    ) -> None:
        self.sync.before_model_calls(questions)
        try:
            dispatcher.dispatch(step, model, answers, questions, results)
        except SettingsError as error:
            raise SettingsError(self._describe_refusal(model, error)) from error

    def _describe_refusal(self, model: Model, error: SettingsError) -> str:
        return str(error)


class PublishEffects(Effects):
    """Lets a run send to its destinations as well."""

    @contextmanager
    def open_output(self, settings: Settings) -> Iterator[OutputWriter]:
        """Provide a writer for the output folder or, if the publish can do without that, for a temporary one."""
        with ExitStack() as stack:
            folder = settings.output_folder
            if settings.can_do_without_output_folder():
                from tempfile import TemporaryDirectory

                folder = Path(stack.enter_context(TemporaryDirectory(prefix="wikic-site-", ignore_cleanup_errors=True)))
            yield stack.enter_context(OutputWriter(folder))

    def before_sending(self) -> None:
        """Raise if this run has lost its right to write to a destination."""
        self.sync.before_writing()

    def _describe_refusal(self, model: Model, error: SettingsError) -> str:
        advice = f"to publish without this model, set max_calls = 0 under [{model.limits.table}]"
        return f"{error}. Nothing was sent or taken down; {advice}"
