"""The one entry to a build, real or dry: check the request, open what the phases need, run them, and save."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import TypeVar

from compiler.effects import Effects
from compiler.engine.answers import Answers
from compiler.engine.model_steps import ModelStepRunner
from compiler.engine.runner import Engine
from compiler.engine.store import Cache, SavedCache
from compiler.errors import DamagedCache, RenamedExclusion, SettingsError, SourceChanged, WikicError, did_you_mean
from compiler.gc import forget_withdrawn_pages, has_withdrawn_pages
from compiler.pipeline import Wiki, run_phases
from compiler.progress import Progress
from compiler.settings import REHASH, STEP_NAMES, NoteSelection, Options, Settings, overlapped_folder
from compiler.site.output import Output
from compiler.site.stamps import check_stamps
from compiler.site.temporary_output import TemporaryOutput
from compiler.source.formats import load_formats
from compiler.source.scan import OWN_FOLDER
from compiler.source.stage import Sources

T = TypeVar("T")

_ATTEMPTS = 3


def build(
    settings: Settings,
    options: Options,
    progress: Progress,
    use: Callable[[Wiki], T],
    effects: Effects | None = None,
    *,
    prepare: Callable[[], object] = lambda: None,
) -> T:
    """Build the wiki, and return what `use` makes of it.

    Without `effects` this is a dry run: `use` sees the wiki as a build would leave it, but for the answers that no
    model has given yet, and nothing is changed. The build may start over, so `prepare` and `use` may be called more
    than once. `prepare` comes before each attempt, and in a real build both run under the project's lock.
    """
    check_request(settings, options)

    def attempt(use_cache: bool) -> T:
        prepare()
        if effects is None:
            built = open_dry_run(settings, options, progress, use_cache)
        else:
            built = _real_run(settings, options, progress, use_cache, effects)
        with built as wiki:
            return use(wiki)

    with effects.lock(settings) if effects else nullcontext():
        return retry_build(attempt)


def retry_build(attempt: Callable[[bool], T]) -> T:
    """Call `attempt(use_cache)` again if a source changes under it, and without the cache if that is damaged."""
    use_cache = True
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(use_cache)
        except DamagedCache:
            use_cache = False
        except SourceChanged:
            pass
    return attempt(use_cache)


def check_request(settings: Settings, options: Options) -> None:
    """Refuse, before anything is touched, a build that could only do harm or nothing."""
    content, output = settings.content_folder, settings.output_folder
    if not content.is_dir():
        raise SettingsError(f"{content} is not a folder; set content.path, pass --content, or run `wikic init`")
    _check_step_names(settings, options.force_steps)
    if name := overlapped_folder(output, settings):
        raise SettingsError(f"the output folder {output} overlaps the {name} folder; choose another")
    for folder in (output, *settings.destination_folders):
        inside = folder.is_relative_to(content) and not (folder / OWN_FOLDER).exists()
        if inside and any(map(load_formats(settings.content.formats).is_note, map(str, folder.rglob("*")))):
            raise SettingsError(f"{folder} holds notes, so wikic will not write there; choose another folder")


def _check_step_names(settings: Settings, asked: frozenset[str]) -> None:
    if asked - STEP_NAMES - {REHASH}:
        from compiler.steps.loading import load_steps

        names = {REHASH, *STEP_NAMES} | {step.name for step in load_steps(settings.root, settings.models.steps)}
        if unknown := asked - names:
            hint = did_you_mean(min(unknown), names) or f"; the steps are {', '.join(sorted(names))}"
            raise SettingsError(f"no step is named {min(unknown)}{hint}")


@contextmanager
def open_dry_run(settings: Settings, options: Options, progress: Progress, use_cache: bool) -> Iterator[Wiki]:
    """Yield the wiki as a build would leave it, and change nothing. This is one attempt, for `retry_build`."""
    with (
        closing(Cache(settings.cache_folder if use_cache else None, settings.plugin_versions)) as cache,
        check_stamps(cache, settings.output_folder, trusted=not options.forces(REHASH)) as stamps,
        closing(Engine(cache, progress, options.forces)) as engine,
    ):
        model_steps = ModelStepRunner(engine, Answers(settings.answers_folder, engine.database), None)
        kind = TemporaryOutput if settings.can_do_without_output_folder() else Output
        wiki = run_phases(settings, options, model_steps, kind(engine, stamps, writer=None))
        cache.refuse_if_damaged()
        yield wiki


@contextmanager
def _real_run(
    settings: Settings, options: Options, progress: Progress, use_cache: bool, effects: Effects
) -> Iterator[Wiki]:
    with (
        closing(effects.open_cache(settings, afresh=not use_cache)) as cache,
        effects.open_output(settings) as writer,
        check_stamps(cache, writer.folder, trusted=not options.forces(REHASH)) as stamps,
        closing(Engine(cache, progress, options.forces)) as engine,
        engine.database.changing.deferring_interrupts(),
        effects.open_models(progress) as call_model,
    ):
        with _saving_progress(engine, cache):
            model_steps = ModelStepRunner(engine, Answers(settings.answers_folder, engine.database), call_model)
            kind = Output if writer.folder == settings.output_folder else TemporaryOutput
            output = kind(engine, stamps, writer)
            wiki = run_phases(settings, options, model_steps, output, refuse_renamed_exclusions)
            engine.database.commit()
            _seal_plain_answers(wiki, effects, progress)
            yield wiki
        if has_withdrawn_pages(engine):
            forget_withdrawn_pages(model_steps, output, cache)


@contextmanager
def _saving_progress(engine: Engine, cache: SavedCache) -> Iterator[None]:
    """Commit the work that was done, however the run ends, unless that would keep a withdrawn page's text."""
    try:
        yield
    except BaseException as error:
        engine.close()  # nothing is saved while workers read the cache
        is_failure = isinstance(error, Exception) and not isinstance(error, SourceChanged)
        if is_failure and has_withdrawn_pages(engine):
            cache.delete()  # the steps that were cut short have not dropped what they made of those pages
        else:
            with suppress(WikicError):  # a second fault must not hide why the run ended
                engine.database.commit()
        raise
    engine.database.commit()


def refuse_renamed_exclusions(settings: Settings, sources: Sources) -> None:
    """Stop before a model or the output folder gets notes that are public only because their folder was renamed."""
    idle = sources.idle_exclusions
    if idle and (exposed := settings.formerly_excluded(NoteSelection(sources.public, sources.private_by_path(), idle))):
        notes = exposed[0] if len(exposed) == 1 else f"{exposed[0]} and {len(exposed) - 1:,} more"
        raise RenamedExclusion(
            f"nothing built: {notes} would turn public after being excluded at the last publish, and content.exclude"
            f" matches no file with `{'`, `'.join(idle)}`; correct the pattern, or remove it if that is meant"
        )


def _seal_plain_answers(wiki: Wiki, effects: Effects, progress: Progress) -> None:
    """Seal what can be sealed of the answers of format 1, and tell of the rest, unless the build changed nothing."""
    answers = wiki.model_steps.answers
    if (wiki.model_steps.has_new_answers or wiki.output.written or wiki.output.deleted) and answers.plain_files():
        if count := answers.count_unsealable():
            progress.say(
                f"an earlier wikic left answers unsealed that no public page uses now ({count:,});"
                " run `wikic gc --answers` to remove them"
            )
        effects.sync.seal_plain_answers(wiki.model_steps)
