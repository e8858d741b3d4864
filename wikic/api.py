"""`wikic.build` and `wikic.publish`, which the command line calls too."""

import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from compiler.build import build as build_and_use
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.rehearsal import rehearse
from compiler.settings import Options
from wikic.project import Folder, Project
from wikic.report import Report, report_on


def build(
    directory: Folder = ".",
    *,
    content: Folder | None = None,
    out: Folder | None = None,
    force: bool = False,
    force_steps: Iterable[str] = (),
    now: datetime | None = None,
    at: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Builds the project in `directory`. A page's problems are in the report; a `WikicError` means the run stopped."""
    started = time.perf_counter()
    project = Project(directory, content=content, out=out)
    options = Options(now=_aware(now), force=force, force_steps=frozenset(force_steps))
    with project.at(at, options) as settings:
        return build_and_use(
            settings, options, progress or Progress(), project.live_summary, lambda wiki: report_on(wiki, (), started)
        )


def publish(
    directory: Folder = ".",
    *,
    destinations: Sequence[str] = (),
    dry_run: bool = False,
    force: bool = False,
    deep: bool = False,
    overwrite: bool | Iterable[str] = False,
    adopt: bool = False,
    allow_deletions: bool = False,
    now: datetime | None = None,
    at: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Builds, then sends the difference to the named destinations, or to all. A dry run buys and writes nothing."""
    from publishers.log.history import History
    from publishers.planner.plan import PublishOptions
    from publishers.planning import plan_each
    from publishers.publishing import publish_each

    started = time.perf_counter()
    project = Project(directory)
    chosen = project.chosen(destinations)
    pages = overwrite if isinstance(overwrite, bool) else frozenset(overwrite)
    how = PublishOptions(force=force, deep=deep, overwrite=pages, adopt=adopt, allow_deletions=allow_deletions)

    def finish(wiki: Wiki) -> Report:
        history = History(project.settings.state_folder / "log")
        return report_on(wiki, list((plan_each if dry_run else publish_each)(wiki, chosen, history, how)), started)

    options = Options(now=_aware(now), publishing=True)
    run = rehearse if dry_run else build_and_use
    with project.at(at, options) as settings:
        return run(settings, options, progress or Progress(), project.live_summary, finish)


def _aware(now: datetime | None) -> datetime:
    return datetime.now(UTC) if now is None else now if now.tzinfo else now.replace(tzinfo=UTC)
