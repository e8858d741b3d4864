"""Runs steps that ask a model. A question is put to it only if no stored answer has the question's key."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from msgspec import Struct

from compiler.engine.answers import Answers, Question
from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.model_calls import CallResults, Model, estimated_tokens
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import SettingsError
from compiler.problems import Problem

R = TypeVar("R")


class _Failures(Struct):
    failed: dict[str, str] = {}  # the reason, by key
    halt: Problem | None = None  # why other questions were not asked


# Puts questions, by key, to a model for the named step, and stores each answer as it arrives.
Dispatch = Callable[[str, Model, Answers, Mapping[str, Question], CallResults], None]


class CostEstimate(Struct, frozen=True):
    """What a build would ask of a model for one step."""

    questions: int  # an embedding call holds several
    calls: int
    tokens: int  # an estimate, of questions and replies together


class Answered(Struct, Generic[R], gc=False):
    """A model step's result for one subject."""

    value: R
    keys: list[str]  # of the answers that the value rests on, or waits for


QUESTION_COUNTS: IndexSpec[Answered[Any], int] = IndexSpec(
    "questions", int, lambda _, result: {EVERYTHING: len(result.keys)}
)


class ModelStep(Step[Answered[R]]):
    """A step that asks a model. Its version is explicit, so that upgrading wikic asks nothing again."""

    def __init__(self, name: str, result: type[Answered[R]], *more: IndexSpec[Answered[R], Any], version: str) -> None:
        super().__init__(name, result, QUESTION_COUNTS, *more, version=version)

    def question(self, model: Model, text: str) -> Question:
        """Return the question that this step puts to the model with this text."""
        return Question((self.name, self.version, model.identity), text)


class ModelRequests:
    """Collects the questions of one model step in one run."""

    def __init__(self, step: ModelStep[Any], model: Model, model_steps: "ModelStepRunner", *, forced: bool) -> None:
        self.call_results = CallResults()
        self.open_questions: dict[str, Question] = {}  # by key
        self.waiting: dict[str, list[str]] = {}  # by subject, the keys that it lacks
        self.subject = ""  # the one that the step is working on
        self.keys: list[str] = []  # of its questions so far
        self._expected: set[str] = set()
        self._forced = forced
        self._step, self._model_steps = step, model_steps
        self._model = model_steps.engine.input(f"model of {step.name}", model, fingerprint=model.identity)

    def ask(self, text: str, *, afresh: bool = False) -> str | None:
        """Return the model's answer, or None if there is none yet.

        In that case the step runs again for this subject, once the answer is in or else in the next build. With
        `afresh`, an answer from an earlier run does not count.
        """
        question = self._step.question(self._model.get(), text)
        key = question.key
        self.keys.append(key)
        answer = self._model_steps.answers.get(question)
        if answer is not None and (key in self.call_results.answered or not (afresh or self._forced)):
            return answer
        self._model_steps.engine.report_untracked_read()
        self.waiting.setdefault(self.subject, []).append(key)
        if self.call_results.gave_up(key):
            return answer
        self.open_questions[key] = question
        return answer if self._model_steps.dispatch is None else None

    def expect(self, text: str) -> None:
        """Add a question like this one to the estimate. The real one must wait for answers that are still open."""
        self._expected.add(text)

    @property
    def will_run_again(self) -> bool:
        """Return whether the model is about to be called for this subject, so that its present result is moot."""
        return self._model_steps.dispatch is not None and any(
            key in self.open_questions for key in self.waiting.get(self.subject, ())
        )

    def estimate(self) -> CostEstimate:
        """Estimate what it would cost to have the open questions answered."""
        model = self._model.get()
        texts = [question.text for question in self.open_questions.values()]
        questions = [*texts, *self._expected] if texts else []
        tokens = sum(estimated_tokens(question) + model.overhead for question in questions)
        return CostEstimate(len(questions), math.ceil(len(questions) / model.limits.batch_size), tokens)


class ModelStepRunner:
    """Runs model steps. Without `dispatch` it calls no model, and only finds out which answers are missing."""

    def __init__(self, engine: Engine, answers: Answers, dispatch: Dispatch | None) -> None:
        self.engine, self.answers, self.dispatch = engine, answers, dispatch
        self.requests_by_step: dict[str, ModelRequests] = {}
        self.tables: dict[str, Table[Answered[Any]]] = {}

    def derive(
        self,
        step: ModelStep[R],
        subjects: list[str],
        compute: Callable[[str, ModelRequests], R],
        model: Model,
        *,
        stored_size: Callable[[], int] = lambda: 0,
    ) -> Table[Answered[R]]:
        """Run the step, call the model for what it asked, and run it again, until it has no new question.

        Its stats count questions. If the answers are vectors, `stored_size` gives the length of the stored ones.
        """
        table = self.derive_counting_subjects(step, subjects, compute, model, stored_size=stored_size)
        requests, stats = self.requests_by_step[step.name], self.engine.stats[step.name]
        stats.ran = len(requests.call_results.answered) + requests.estimate().questions
        stats.failed = len(requests.call_results.failed) + len(requests.call_results.unasked)
        stats.skipped = max(0, sum(table.index(QUESTION_COUNTS)[EVERYTHING].values()) - stats.ran - stats.failed)
        return table

    def derive_counting_subjects(
        self,
        step: ModelStep[R],
        subjects: list[str],
        compute: Callable[[str, ModelRequests], R],
        model: Model,
        *,
        forced: bool = False,
        stored_size: Callable[[], int] = lambda: 0,
    ) -> Table[Answered[R]]:
        """Run the step as `derive` does, but leave its stats counting subjects. `forced` asks everything again."""
        forced = forced or self.engine.forces(step.name)
        requests = self.requests_by_step[step.name] = ModelRequests(step, model, self, forced=forced)

        def answered(subject: str) -> Answered[R]:
            requests.subject, requests.keys = subject, []
            requests.waiting.pop(subject, None)
            result = Answered(compute(subject, requests), requests.keys)
            # Until its answers come, a subject keeps its old result, so that its readers rerun only if that changes.
            old = self.engine.cache.load(step.name, subject, step.result) if requests.will_run_again else None
            return result if old is None else old

        redo = subjects if forced else []
        while True:
            requests.open_questions = {}
            table = self.engine.derive(step, subjects, answered, redo=redo)
            if not requests.open_questions or self.dispatch is None:
                break
            requests.call_results.size = 0 if forced else stored_size()
            self._call_model(self.dispatch, step.name, model, requests)
            redo = []

        stats = self.engine.stats[step.name]
        stats.failed = sum(any(map(requests.call_results.gave_up, keys)) for keys in requests.waiting.values())
        stats.ran -= stats.failed
        self.tables[step.name] = table
        return table

    def derive_from_stored(
        self, step: ModelStep[R], subjects: list[str], compute: Callable[[str, Callable[[Question], str | None]], R]
    ) -> Table[Answered[R]]:
        """Run a step that looks up stored answers, such as a person's, and asks no model for those that are missing."""

        def answered(subject: str) -> Answered[R]:
            keys: list[str] = []

            def lookup(question: Question) -> str | None:
                keys.append(question.key)
                return self.answers.get(question)

            return Answered(compute(subject, lookup), keys)

        table = self.tables[step.name] = self.engine.derive(step, subjects, answered)
        return table

    def keys_in_use(self) -> set[str]:
        """Return the keys of the answers that the present results rest on."""
        return {key for table in self.tables.values() for subject in table.keys() for key in table[subject].keys}

    @property
    def has_new_answers(self) -> bool:
        """Return whether a model has answered a question in this run."""
        return any(requests.call_results.answered for requests in self.requests_by_step.values())

    def estimates(self) -> dict[str, CostEstimate]:
        """Estimate each step's model calls that were not made."""
        return {step: requests.estimate() for step, requests in self.requests_by_step.items()}

    def problems(self) -> list[Problem]:
        """Return why this run went without some answers."""
        return [problem for step in self.requests_by_step for problem in self._report(step, self._failures(step))]

    def past_failures(self) -> list[Problem]:
        """Return why the last build went without the answers that this dry run still lacks."""
        return [problem for step in self.requests_by_step for problem in self._report(step, self._saved_failures(step))]

    def forget_past_failures(self) -> None:
        """Keep only this run's reasons for missing answers, since a server's complaint may quote the question."""
        cache = self.engine.cache
        for step in cache.namespace("failures").keys():
            cache.store("failures", step, self._failures(step) if step in self.requests_by_step else _Failures())

    def _call_model(self, dispatch: Dispatch, step: str, model: Model, requests: ModelRequests) -> None:
        before, call_results = self._saved_failures(step).failed, requests.call_results
        # What failed before goes last, or a few hopeless questions would end every run before the others' turn.
        questions = dict(sorted(requests.open_questions.items(), key=lambda item: item[0] in before))
        started = time.perf_counter()
        try:
            dispatch(step, model, self.answers, questions, call_results)
        except SettingsError as error:
            call_results.halt = Problem("model-failed", str(error))
            raise
        finally:
            self.engine.stats[step].seconds += time.perf_counter() - started
            still = {
                key: reason for key, reason in before.items() if key in questions and key not in call_results.answered
            }
            self.engine.cache.store("failures", step, _Failures(still | call_results.failed, call_results.halt))

    def _failures(self, step: str) -> _Failures:
        call_results = self.requests_by_step[step].call_results
        return _Failures(call_results.failed, call_results.halt)

    def _saved_failures(self, step: str) -> _Failures:
        return self.engine.cache.load("failures", step, _Failures) or _Failures()

    def _report(self, step: str, failures: _Failures) -> Iterator[Problem]:
        waiting, failed = self.requests_by_step[step].waiting, failures.failed
        for subject, keys in waiting.items():
            if reason := next((failed[key] for key in keys if key in failed), None):
                yield Problem("model-failed", f"{step}: {reason}; the next run asks again", 1, subject, "error")
        if (halt := failures.halt) and (left := {key for keys in waiting.values() for key in keys} - failed.keys()):
            yield Problem(halt.code, f"{step}: {len(left):,} left for the next run: {halt.message}", 1, ".", "error")
