"""Lets the steps under way take turns in the main process, so that it has work while the workers have theirs."""

import time
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, TypeAlias

from compiler.engine.database import Database
from compiler.engine.forks import Forks, ready_pipes
from compiler.engine.step import StepStats
from compiler.progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Future

Awaited: TypeAlias = "Future[Any] | Forks"
# A turn ends with the number of subjects that it finished, or with the workers' batch that must be in before the next.
Turns: TypeAlias = "Generator[int | Awaited]"

_SECONDS_BETWEEN_LOOKS = 0.005  # at the forks, while waiting for other workers too


class RunningStep:
    """A step that is under way, and how far it has come."""

    def __init__(self, turns: Turns, subjects: int, stats: StepStats) -> None:
        self.subjects, self.done, self.stats = subjects, 0, stats
        self.awaited: Awaited | None = None
        self._turns = turns

    def take_turn(self) -> bool:
        """Work for one turn, and return whether there is more to do."""
        started = time.perf_counter()
        end = next(self._turns, None)
        self.stats.seconds += time.perf_counter() - started
        if isinstance(end, int):
            self.done += end
            self.awaited = None
        else:
            self.awaited = end
        return end is not None

    def abandon(self) -> None:
        """Stop the step. The subjects that it has not finished stay dirty."""
        self._turns.close()


class Scheduler:
    """Holds the steps under way, by name, and the tasks to do when all of them wait for workers."""

    def __init__(self, progress: Progress, database: Database) -> None:
        self._progress, self._database = progress, database
        self.under_way: dict[str, RunningStep] = {}
        self.idle_tasks: list[Callable[[], object]] = []

    def finish(self, step: str) -> None:
        """Run all steps until this one is done. Time in which none can go on counts as this step's."""
        if running := self.under_way.get(step):
            # What is looked up to store and count the results is no read of the phases.
            with self._database.untracked(), self._progress.track(step, running.subjects) as advance:
                shown = 0
                while step in self.under_way:
                    if not self._give_each_a_turn():
                        running.stats.seconds += self._wait()
                    advance(running.done - shown)
                    shown = running.done

    def finish_all(self) -> None:
        """Run all steps until they are done."""
        for step in list(self.under_way):
            self.finish(step)

    def abandon_all(self) -> None:
        """Stop all steps."""
        while self.under_way:
            self.under_way.popitem()[1].abandon()

    def _give_each_a_turn(self) -> bool:
        ready = [(step, each) for step, each in self.under_way.items() if not each.awaited or each.awaited.done()]
        for step, running in ready:
            if not running.take_turn():
                del self.under_way[step]
        return bool(ready)

    def _wait(self) -> float:
        started, awaited = time.perf_counter(), [each.awaited for each in self.under_way.values() if each.awaited]
        forks = [each for each in awaited if isinstance(each, Forks)]
        if self.idle_tasks:
            self.idle_tasks.pop(0)()
        elif futures := [each for each in awaited if not isinstance(each, Forks)]:
            from concurrent.futures import FIRST_COMPLETED, wait

            wait(futures, _SECONDS_BETWEEN_LOOKS if forks else None, FIRST_COMPLETED)
        else:
            ready_pipes(forks, seconds=None)
        return time.perf_counter() - started
