"""Steps that ask a model. A question is put to it only if no stored answer has the question's key."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct

from compiler.engine.answers import Answers
from compiler.engine.hashing import digest
from compiler.engine.ledger import EVERYTHING, Grouping, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.problems import Problem

R = TypeVar("R")


class Reply(Struct):
    answers: list[str]
    input_tokens: int = 0
    output_tokens: int = 0


class CallFailed(Exception):
    """One call gave no usable answer. A fault that every call would meet is a `SettingsError` instead."""


class CallRejected(CallFailed):
    """The model refused something in the call's content, so a smaller batch may pass."""


class Model(Protocol):
    @property
    def identity(self) -> object:
        """All that shapes an answer besides the question: no address, key or time-out."""

    @property
    def batch_size(self) -> int: ...

    @property
    def concurrency(self) -> int: ...

    def connect(self) -> AbstractContextManager[Callable[[list[str]], Reply]]:
        """Called only once a question is due, so until then no key and no download is needed."""


class Purchase(Struct):
    """What became of a round of questions, by key."""

    bought: set[str] = set()
    failed: dict[str, str] = {}
    input_tokens: int = 0
    output_tokens: int = 0


# Puts questions, by key, to a model for the named step, and stores each answer as it arrives.
Buy = Callable[[str, Model, Answers, Mapping[str, str], Purchase], None]


class Answered(Struct, Generic[R], gc=False):
    value: R
    keys: list[str]  # of the answers that the value rests on


QUESTION_COUNTS: Grouping[Answered[Any], int] = Grouping(
    "questions", int, lambda _, result: {EVERYTHING: len(result.keys)}
)


class PaidStep(Step[Answered[R]]):
    """Its version is explicit, so that upgrading wikic buys nothing again."""

    def __init__(self, name: str, result: type[Answered[R]], *more: Grouping[Answered[R], Any], version: str) -> None:
        super().__init__(name, result, QUESTION_COUNTS, *more, version=version)


class Interview:
    """One paid step's questions in one run."""

    def __init__(self, step: PaidStep[Any], model: Model, desk: "Desk") -> None:
        self.purchase = Purchase()
        self.open_questions: dict[str, str] = {}  # by key
        self.waiting: dict[str, list[str]] = {}  # by subject, the keys that it lacks
        self.keys: list[str] = []
        self.subject = ""
        self._identity = (step.name, step.version, model.identity)
        self._forced = desk.engine.forces(step.name)
        self._desk = desk

    def ask(self, question: str) -> str | None:
        """None means no answer yet. The step then runs again on this subject, once there is one or next time."""
        key = digest(*self._identity, question)
        self.keys.append(key)
        answer = self._desk.answers.get(key)
        if answer is not None and (not self._forced or key in self.purchase.bought):
            return answer
        self._desk.engine.recheck()
        self.waiting.setdefault(self.subject, []).append(key)
        if key in self.purchase.failed:
            return answer
        self.open_questions[key] = question
        return answer if self._desk.buy is None else None


class Desk:
    """Runs paid steps. With no way to buy, it only finds out what is due."""

    def __init__(self, engine: Engine, answers: Answers, buy: Buy | None) -> None:
        self.engine, self.answers, self.buy = engine, answers, buy
        self.interviews: dict[str, Interview] = {}
        self.tables: dict[str, Table[Answered[Any]]] = {}

    def derive(
        self,
        step: PaidStep[R],
        subjects: list[str],
        compute: Callable[[str, Interview], R],
        model: Model,
        *,
        settings: object = None,
    ) -> Table[Answered[R]]:
        """Runs the step, buys what it asked for, and runs it again, until it has no new question."""
        interview = self.interviews[step.name] = Interview(step, model, self)

        def answered(subject: str) -> Answered[R]:
            interview.subject, interview.keys = subject, []
            interview.waiting.pop(subject, None)
            return Answered(compute(subject, interview), interview.keys)

        while True:
            interview.open_questions = {}
            table = self.engine.derive(step, subjects, answered, settings=(model.identity, settings))
            if not interview.open_questions or self.buy is None:
                break
            self.buy(step.name, model, self.answers, interview.open_questions, interview.purchase)

        tally = self.engine.tallies[step.name]
        tally.ran = len(interview.purchase.bought) + len(interview.open_questions)
        tally.failed = len(interview.purchase.failed)
        tally.skipped = max(0, sum(table.groups(QUESTION_COUNTS)[EVERYTHING].values()) - tally.ran - tally.failed)
        self.tables[step.name] = table
        return table

    def problems(self) -> list[Problem]:
        return [
            Problem("model-failed", f"{step}: {reasons[0]}; the next run asks again", path=subject, severity="error")
            for step, interview in self.interviews.items()
            for subject, keys in interview.waiting.items()
            if (reasons := [interview.purchase.failed[key] for key in keys if key in interview.purchase.failed])
        ]
