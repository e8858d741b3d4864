"""The order of a publish, which is the same for every destination: read, pair moves, guard, compare, send, log."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial

from compiler import __version__
from compiler.effects import PublishEffects
from compiler.engine.hashing import digest
from compiler.engine.jsonl import new_name
from compiler.errors import DamagedCache, SettingsError, SourceChanged, WikicError, describe
from compiler.git import Checkout
from compiler.pipeline import Wiki
from compiler.problems import BAD_SETTINGS, Problem
from compiler.settings import Settings
from publishers.destination import Destination
from publishers.log import LOG_FORMAT, History, Journal, Run, RunFile
from publishers.planner.adapter import Adapter, Approval, ConflictPolicy, PageLog
from publishers.planner.fingerprints import PAGE, page_fingerprints
from publishers.planner.guards import FORMERLY_PRIVATE, naming_private_pages, next_provenance, reasons_to_stop
from publishers.planner.moves import find_moves
from publishers.planner.plan import Context, Delta, Plan, Proposal, PublishOptions, stop
from publishers.planner.private_notes import GUARD, Memory, PrivateNotes

Destinations = Mapping[str, Destination]  # by name


def plan_each(
    wiki: Wiki, destinations: Destinations, history: History, options: PublishOptions
) -> Iterator[tuple[str, Plan]]:
    """Yield what a publish would do at each destination, without writing anything."""
    for name, planner in _planners(wiki, destinations, history, options):
        if not planner.plan.stops:
            _expect_summaries(wiki, planner.plan.delta)
        yield name, planner.plan


def publish_each(
    wiki: Wiki, destinations: Destinations, history: History, options: PublishOptions, effects: PublishEffects
) -> Iterator[tuple[str, Plan]]:
    """Publish to each destination in turn, and yield what was done there. One that fails holds up no other."""
    with closing(RunFile(history, describe_run(wiki, history), effects.before_sending)) as file:
        for name, planner in _planners(wiki, destinations, history, options):
            if not planner.plan.stops:
                planner.send(Journal(file, destinations[name].address(wiki.settings.root)))
            yield name, planner.plan


class _Planner:
    """Takes one destination through a publish. Nothing else calls an adapter, so none can get round the guards."""

    def __init__(self, context: Context) -> None:
        self.plan = Plan()
        self._context = context

    def make_plan(self, adapter: Adapter) -> None:
        """Read the destination, pair the moves, run the guards, and only then ask what must change."""
        context, self._adapter = self._context, adapter
        snapshot = adapter.read()
        self._moves = find_moves(context.wiki, snapshot.pages, context.fingerprints)
        snapshot = adapter.follow_moves(self._moves) or snapshot
        proposal = Proposal(context, snapshot.pages, self._moves, snapshot.provenance)
        if snapshot.project not in (None, context.project) and not context.options.adopt:
            stops = [stop("other-project", "another wikic project publishes there; pass --adopt to take it over")]
        else:
            stops = reasons_to_stop(proposal)
        if not stops:
            policy = ConflictPolicy(context.options, frozenset(proposal.turned_private))
            approval = Approval(self._moves, proposal.deleted, policy, partial(next_provenance, proposal))
            self._difference = adapter.compare(approval)
            stops = self._difference.stops
        self.plan = Plan(stops=naming_private_pages(stops, proposal)) if stops else self._summarise()

    def send(self, journal: Journal) -> None:
        """Carry out the plan, log it, and replace the plan with what was done."""
        failures: list[Problem] = []
        stops: list[Problem] = []
        log = PageLog(journal, self._context.fingerprints)
        with _reporting_failure(failures):
            stops = self._prepare(log)
            if not stops:
                self._adapter.send(self._difference, log)
                log.conclude(self._difference, self._delta().moved)
                self._remember(journal)
        self.plan = plan = self._summarise()
        if stops:
            plan.stops, plan.delta = stops, Delta()
        if failures:
            plan.problems += failures
            plan.delta.fail_pending()
            plan.notes.clear()
            if journal.has_entries:
                journal.failed("publish", {"": failures[0].message})
        journal.conclude(plan.delta.counts())

    def _prepare(self, log: PageLog) -> list[Problem]:
        """Let the adapter get ready, and return the reasons to stop if it finds pages that the guards have not seen."""
        snapshot = self._adapter.prepare(self._difference, log)
        if snapshot is None:
            return []
        proposal = Proposal(self._context, snapshot.pages, self._moves, snapshot.provenance)
        return naming_private_pages(reasons_to_stop(proposal), proposal)

    def _remember(self, journal: Journal) -> None:
        """Log what the guards will need at the next publish."""
        context, provenance = self._context, self._difference.provenance
        if provenance:
            memory = Memory(context.wiki.settings, context.live)
            entries = memory.updated(provenance, context.private, context.wiki.sources.idle_exclusions)
            journal.done(GUARD, journal.differences(GUARD, entries))

    def _summarise(self) -> Plan:
        difference = self._difference
        return Plan(
            delta=self._delta(),
            problems=difference.problems,
            notes=difference.notes,
            altered=difference.altered,
            writes=difference.writes,
            unfinished=difference.unfinished,
        )

    def _delta(self) -> Delta:
        difference, origins = self._difference, {new: old for old, new in self._moves.items()}
        delta = Delta(deleted=sorted(difference.deleted - difference.failed), failed=sorted(difference.failed))
        for path in self._context.fingerprints:
            if path in difference.failed:
                continue
            if path in difference.created:
                delta.created.append(path)
            elif path in origins or path in difference.relocated:
                delta.moved[origins.get(path, path)] = path
            elif path in difference.changed:
                delta.updated.append(path)
            else:
                delta.unchanged += 1
        return delta


def _planners(
    wiki: Wiki, destinations: Destinations, history: History, options: PublishOptions
) -> Iterator[tuple[str, _Planner]]:
    """Yield a planner with its plan made for each destination. Its adapter stays open until the next is asked for."""
    project, fingerprints, private = project_id(wiki.settings, history), page_fingerprints(wiki), PrivateNotes(wiki)
    logs = {name: history.live(each.address(wiki.settings.root)) for name, each in destinations.items()}
    exposures: list[Problem] = []
    # A new destination cannot tell what was private before, so it comes last and stops if another has noticed.
    for name in sorted(destinations, key=lambda name: not logs[name].names(PAGE)):
        context = Context(wiki, project, fingerprints, logs[name], options, private)
        planner = _Planner(context)
        with ExitStack() as opened:
            with _reporting_failure(planner.plan.stops):
                planner.make_plan(opened.enter_context(closing(destinations[name].open(context))))
            exposures += [problem for problem in planner.plan.stops if problem.code == FORMERLY_PRIVATE]
            if exposures and not planner.plan.stops and not logs[name].names(PAGE):
                planner.plan = Plan(stops=exposures[:1])
            yield name, planner


@contextmanager
def _reporting_failure(problems: list[Problem]) -> Iterator[None]:
    """Turn one destination's failure into a problem, so that it does not end the run for the others."""
    try:
        yield
    except (DamagedCache, SourceChanged):
        raise
    except (WikicError, OSError) as error:
        problems.append(stop(BAD_SETTINGS if isinstance(error, SettingsError) else "publish-failed", describe(error)))


def _expect_summaries(wiki: Wiki, delta: Delta) -> None:
    """Count as updated each page whose summary a dry run lacks, since a real publish would get one."""
    requests = wiki.model_steps.requests_by_step.get("summary")
    waiting = requests.waiting.keys() if requests else set()
    more = sorted(waiting - {*delta.created, *delta.updated, *delta.moved.values(), *delta.failed})
    delta.updated += more
    delta.unchanged -= len(more)


def project_id(settings: Settings, history: History) -> str:
    """Return what tells this project's pages from another's. It is the same in a fresh clone that has no log."""
    if settings.site.project:
        return digest(settings.site.project)[:12]
    if history.project:
        return history.project
    checkout = Checkout(settings.root)
    top = checkout.root or settings.root
    repository = re.split(r"[/:\\]", (checkout.ask("remote", "get-url", "origin") or top.name).rstrip("/"))[-1]
    return digest(repository.removesuffix(".git").lower(), settings.root.relative_to(top).as_posix())[:12]


def describe_run(wiki: Wiki, history: History) -> Run:
    """Return the first line of a new run's file in the log."""
    settings = wiki.settings
    return Run(
        format=LOG_FORMAT,
        run=new_name(),
        follows=history.latest,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        wikic=__version__,
        project=project_id(settings, history),
        commit=wiki.sources.checkout.head,
        settings=settings.table_digests(),
    )
