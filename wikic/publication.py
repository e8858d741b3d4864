"""Run one publish, which puts together the build, the log, the destinations and the state branch.

Before the build, it finds out whether the publish would stop, so that no model reads text that may be private.
"""

import time
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from compiler.build import build, check_request, retry_build
from compiler.effects import PublishEffects
from compiler.engine.runner import quiet_engine
from compiler.engine.step import StepStats
from compiler.engine.store import Cache
from compiler.errors import RenamedExclusion, SettingsError, WikicError
from compiler.git import Checkout
from compiler.pipeline import Wiki
from compiler.problems import BAD_SETTINGS, Problem
from compiler.progress import Progress
from compiler.settings import SETTINGS_FILE, Options, Settings
from compiler.source.stage import read_sources
from publishers.log import History
from publishers.planner.fingerprints import PAGE, PageFingerprint
from publishers.planner.guards import FORMERLY_PRIVATE, MASS_ADDITION
from publishers.planner.plan import Plan, PublishOptions
from publishers.planner.publishing import Destinations, plan_each, publish_each
from publishers.planner.withdrawals import OUTDATED_COPY
from publishers.state_sync import Sharing
from wikic.config import Config
from wikic.names import find_page
from wikic.report import Report, report_on


class _StoppedBeforeBuilding(Exception):
    def __init__(self, report: Report) -> None:
        self.report = report


class Publication:
    """One publish to the chosen destinations."""

    def __init__(self, config: Config, chosen: Destinations, how: PublishOptions, progress: Progress) -> None:
        self._config, self._chosen, self._how, self._progress = config, chosen, how, progress
        self._unknown_pages: dict[str, str] = {}  # by name as typed after --overwrite, what is wrong with it
        self._started = time.perf_counter()
        self._sharing: Sharing | None = None  # set if the log and the answers are kept on a state branch

    def dry_run(self, settings: Settings, options: Options) -> Report:
        """Report what the publish would do, and change nothing."""

        def plan(wiki: Wiki) -> Report:
            return self._report(wiki, list(plan_each(wiki, self._chosen, self._history, self._options(wiki))))

        self._read_log()
        return build(settings, options, self._progress, plan)

    def run(self, settings: Settings, options: Options) -> Report:
        """Build and send, under the project's lock."""

        def prepare() -> None:
            self._read_log()
            if self._may_be_outdated(settings) or (
                not self._how.allow_additions
                and _may_show_models_new_notes(settings, options, self._history, self._chosen)
            ):
                build(settings, options, Progress(), self._refuse_futile_model_calls)

        if branch := self._config.state.branch:
            self._sharing = Sharing(self._config.settings, branch, self._progress)
        sharing = self._sharing
        effects = PublishEffects(sharing)

        def build_and_send(settings: Settings) -> Report:
            send = partial(self._send, effects=effects)
            return build(settings, options, self._progress, send, effects, prepare=prepare)

        unchecked = replace(settings, formerly_excluded=lambda _: [])
        try:
            try:
                report = build_and_send(unchecked if self._how.allow_additions else settings)
            except RenamedExclusion:
                # The log gives only a hint. The destinations decide, before the output folder gets the notes.
                build(settings, options, Progress(), lambda wiki: self._stop_if_suspect(wiki, self._plans(wiki)))
                report = build_and_send(unchecked)
        except _StoppedBeforeBuilding as stopped:
            report = stopped.report
        return replace(report, problems=report.problems + sharing.problems) if sharing else report

    def _read_log(self) -> None:
        """Read the log before the build, so that a damaged one is refused before any model is called."""
        self._history = self._config.read_log()
        _ = self._history.runs

    def _may_be_outdated(self, settings: Settings) -> bool:
        """Return whether the log names a commit that this checkout lacks. Only the destinations can tell for sure."""
        runs = self._history.runs
        commit = runs[-1][0].commit if runs and not settings.revision else None
        return commit is not None and not Checkout(settings.content_folder).contains(commit)

    def _refuse_futile_model_calls(self, wiki: Wiki) -> None:
        """Raise if this dry build has questions for a model, and the publish would stop anyway."""
        if not any(requests.waiting for requests in wiki.model_steps.requests_by_step.values()):
            return
        plans = self._plans(wiki)
        stops = [{stop.code: stop.message for stop in plan.stops} for _, plan in plans]
        if all("outdated-checkout" in messages for messages in stops):
            raise WikicError(f"no model was called and nothing was sent: {stops[0]['outdated-checkout']}")
        self._stop_if_suspect(wiki, plans)

    def _plans(self, wiki: Wiki) -> list[tuple[str, Plan]]:
        return list(plan_each(wiki, self._chosen, self._history, self._how))

    def _stop_if_suspect(self, wiki: Wiki, plans: list[tuple[str, Plan]]) -> None:
        """End the publish before the real build if the plans show that text may be public by accident."""
        if stopped := _stop_everywhere(plans):
            report = self._report(wiki, stopped)
            idle = {name: StepStats() for name in report.steps}
            raise _StoppedBeforeBuilding(replace(report, written=0, deleted=0, steps=idle))

    def _send(self, wiki: Wiki, effects: PublishEffects) -> Report:
        """Hand the built wiki to the planner, which publishes it to each destination."""
        sharing, how = self._sharing, self._options(wiki)
        if sharing is None:
            return self._report(wiki, list(publish_each(wiki, self._chosen, self._history, how, effects)))
        if sharing.log_has_gaps:
            self._progress.say("an earlier run died before it saved all of its log, so everything is read back")
            how = replace(how, deep=True)
        plans = list(publish_each(wiki, self._chosen, self._history, how, effects))
        sharing.note_answers(wiki)
        if len(plans) == len(self._config.destinations) and all(_went_through(plan) for _, plan in plans):
            sharing.log_has_gaps = False
        return self._report(wiki, plans)

    def _options(self, wiki: Wiki) -> PublishOptions:
        """Return the options with each page named after --overwrite as a source path. A folder ends in a slash."""
        if isinstance(self._how.overwrite, bool):
            return self._how
        logged = (self._history.live(self._config.address(name)) for name in self._chosen)
        known, paths = set(wiki.pages.paths).union(*(live.names(PAGE) for live in logged)), set()
        for typed in sorted(self._how.overwrite):
            try:
                paths.add(typed if typed.endswith("/") else find_page(typed, known, wiki.settings))
            except SettingsError as error:
                paths.add(typed)  # a destination may still know a page that the log has lost
                self._unknown_pages[typed] = str(error)
        return replace(self._how, overwrite=frozenset(paths))

    def _report(self, wiki: Wiki, plans: list[tuple[str, Plan]]) -> Report:
        report = report_on(wiki, plans, self._started)
        for typed, fault in self._unknown_pages.items():
            if not any(typed in plan.delta.deleted for _, plan in plans):
                report.problems.append(Problem("no-such-page", f"--overwrite: {fault}", path=SETTINGS_FILE))
        return report


def _went_through(plan: Plan) -> bool:
    return not plan.stops and not any(problem.code in ("publish-failed", BAD_SETTINGS) for problem in plan.problems)


def _may_show_models_new_notes(settings: Settings, options: Options, history: History, chosen: Destinations) -> bool:
    """Return whether there is a model, and a public note that the log does not have as live everywhere."""
    models = settings.models
    if not (models.summary or models.embedding or models.steps.modules or models.steps.plugins):
        return False
    check_request(settings, options)

    def public_notes(use_cache: bool) -> set[str]:
        with (
            closing(Cache(settings.cache_folder if use_cache else None, settings.plugin_versions)) as cache,
            closing(quiet_engine(cache)) as engine,
        ):
            sources = read_sources(engine, settings, options)
            return {path for path in sources.public if not sources.is_generated(path)}

    public = retry_build(public_notes)
    logged = (history.live(each.address(settings.root)).known(PAGE, PageFingerprint) for each in chosen.values())
    return any(public - pages.keys() for pages in logged)


def _stop_everywhere(plans: list[tuple[str, Plan]]) -> list[tuple[str, Plan]]:
    """Return the plans with every one stopped if they show that the notes hold suspect text, or else nothing."""
    stops = [stop for _, plan in plans for stop in plan.stops]
    suspicions = [stop for stop in stops if stop.code in (FORMERLY_PRIVATE, MASS_ADDITION, OUTDATED_COPY)]
    # Pages that are many at one destination only, which has been left out for a while, are not suspect.
    is_general = any(stop.code == FORMERLY_PRIVATE for stop in stops) or all(plan.stops for _, plan in plans)
    if not (suspicions and is_general):
        return []
    return [(name, Plan(stops=plan.stops or suspicions[:1])) for name, plan in plans]
