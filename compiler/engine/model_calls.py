"""What the engine knows of a model, and how it calls one: a few batches at a time, saving each answer at once."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol

from msgspec import Struct

from compiler.engine.answers import ANSWER_FILE_BYTES, SEALED_FORMAT, Answers, Question
from compiler.engine.hashing import stamp
from compiler.engine.jsonl import LineWriter, Versioned, new_name
from compiler.errors import WikicError
from compiler.problems import Problem
from compiler.progress import Progress

FAILURES_IN_A_ROW = 5  # after which no more calls are made

_BYTES_PER_TOKEN = 4


class Reply(Struct):
    """What one call returns: an answer for each question, and the tokens that it used."""

    answers: list[str]
    input_tokens: int = 0
    output_tokens: int = 0
    size: int = 0  # the number of components in each answer, if the answers are vectors


class CallFailed(Exception):
    """One call gave no usable answer. A fault that every call would meet is a `SettingsError` instead."""

    def __init__(self, reason: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(reason)
        self.input_tokens, self.output_tokens = input_tokens, output_tokens


class CallRejected(CallFailed):
    """The model refused something in the call's content, so a smaller batch may pass."""


class Limits(Struct, frozen=True):
    """The limits on calls, which hold for all steps together that use one table of the settings."""

    table: str
    batch_size: int
    concurrency: int
    max_calls: int | None  # in one run


class Model(Protocol):
    """All that the engine needs of a model."""

    @property
    def identity(self) -> object:
        """Return all that shapes an answer besides the question, and so no URL, key or time-out."""

    @property
    def limits(self) -> Limits:
        """Return the limits on its calls."""

    @property
    def overhead(self) -> int:
        """Return about how many tokens a question costs beyond its own."""

    def connect(self) -> AbstractContextManager[Callable[[list[str]], Reply]]:
        """Yield a function that makes one call. Until a question must be asked, no key or download is needed."""


def estimated_tokens(text: str) -> int:
    """Return about how many tokens the text has."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


Batch = tuple[str, ...]  # keys
Outcome = tuple[Batch, Reply | CallFailed]


class SizeCheck:
    """Refuses a reply whose vectors differ in length from the model's others, before it is stored.

    `size` is that of the stored answers. With none stored, replies are held back until two of them agree.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: dict[Batch, Reply] = {}
        self._seen: Counter[int] = Counter()

    def admit(self, batch: Batch, reply: Reply) -> list[Outcome]:
        """Return the outcomes that this reply settles."""
        if not reply.size:
            return [(batch, reply)]
        self._held[batch] = reply
        self._seen[reply.size] += 1
        if not self._size and self._seen[reply.size] > 1:
            self._size = reply.size
        return self.release() if self._size else []

    def tie_breaker(self) -> list[Batch]:
        """Return a batch to ask for again if the only two replies disagree, or else nothing."""
        is_tie = len(self._held) == self._seen.total() == 2
        return [min(self._held, key=len)] if is_tie else []

    def release(self) -> list[Outcome]:
        """Return the outcomes of the replies that are held back. A reply that none contradicts is accepted."""
        held, self._held = self._held, {}
        if not self._size and len(self._seen) == 1:
            [self._size] = self._seen
        return [(batch, reply if reply.size == self._size else self._refusal(reply)) for batch, reply in held.items()]

    def _refusal(self, reply: Reply) -> CallFailed:
        return CallFailed(
            f"the reply's vectors have {reply.size} components, unlike the model's others (if the server now has"
            " another model under that name, run `wikic build --force-step embedding`)",
            reply.input_tokens,
            reply.output_tokens,
        )


class CallResults(Struct):
    """What became of one step's questions in this run, by key."""

    answered: set[str] = set()
    failed: dict[str, str] = {}  # with the reason
    unasked: set[str] = set()
    halt: Problem | None = None  # why those were not asked
    input_tokens: int = 0
    output_tokens: int = 0
    size: int = 0  # the length that new vectors must have, where stored ones tell

    def gave_up(self, key: str) -> bool:
        """Return whether this run will not get an answer for the key."""
        return key in self.failed or key in self.unasked


class _CallBudget:
    """How the calls under one table of the settings have gone in this run."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.calls = self.under_way = self.failures_in_a_row = 0

    def halt(self) -> Problem | None:
        """Return why no more calls may be made, if that is so."""
        if self.failures_in_a_row >= FAILURES_IN_A_ROW:
            return Problem("model-failed", f"{FAILURES_IN_A_ROW} calls in a row failed")
        if self.calls == self.limits.max_calls:
            return Problem("max-calls", f"{self.limits.table}.max_calls, {self.calls}, was reached")
        return None

    def has_room(self) -> bool:
        """Return whether another call may start now."""
        at_once = self.limits.concurrency
        if self.calls == self.under_way:  # none has come back yet, and a wrong key or model should cost one request
            at_once = 1
        elif self.failures_in_a_row:
            at_once = min(at_once, FAILURES_IN_A_ROW - self.failures_in_a_row)
        return self.under_way < at_once and not self.halt()


class CallDispatcher:
    """Makes the model calls of one run, and appends the answers to a new file."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._file: LineWriter | None = None
        self._budgets: dict[str, _CallBudget] = {}

    def dispatch(
        self, step: str, model: Model, answers: Answers, questions: Mapping[str, Question], call_results: CallResults
    ) -> None:
        """Put the questions to the model, and record in `call_results` what became of each."""
        budget = self._budgets.setdefault(model.limits.table, _CallBudget(model.limits))
        keys, size = tuple(questions), model.limits.batch_size
        batches = deque(keys[start : start + size] for start in range(0, len(keys), size))
        sizes = SizeCheck(call_results.size)

        def record(batch: Batch, outcome: Reply | CallFailed) -> None:
            if isinstance(outcome, Reply):
                self._save(answers, [questions[key] for key in batch], outcome)
                call_results.answered.update(batch)
            else:
                call_results.failed.update(dict.fromkeys(batch, str(outcome)))
            call_results.input_tokens += outcome.input_tokens
            call_results.output_tokens += outcome.output_tokens

        if not budget.halt():
            _require_writable(answers.folder)
            with model.connect() as call, self._progress.track(step, len(keys)) as advance:
                try:
                    for batch, outcome in _outcomes(call, questions, batches, budget, sizes):
                        record(batch, outcome)
                        advance(len(batch))
                finally:
                    for batch, outcome in sizes.release():
                        record(batch, outcome)
        if batches:
            call_results.unasked.update(key for batch in batches for key in batch)
            call_results.halt = budget.halt()

    def _save(self, answers: Answers, questions: list[Question], reply: Reply) -> None:
        new = [answers.new_line(question, value) for question, value in zip(questions, reply.answers, strict=True)]
        if self._file is None or self._file.size > ANSWER_FILE_BYTES:
            self.close()
            self._file = LineWriter(answers.folder, new_name(), Versioned(SEALED_FORMAT))
        self._file.append(*new)
        for line in new:
            answers.index(line)
        answers.mark_indexed(self._file.path.name, stamp(self._file.path.stat()))

    def close(self) -> None:
        """Close the answers file, so that it outlives a power cut."""
        if self._file is not None:
            self._file.close()
            self._file = None


def _require_writable(folder: Path) -> None:
    """Raise now, rather than after a call has been paid for, if no answer can be saved in the folder."""
    import tempfile

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"\n")
    except OSError as error:
        raise WikicError(f"{folder}: no answer can be saved there ({error.strerror}), so no model is asked") from None


def _outcomes(
    call: Callable[[list[str]], Reply],
    questions: Mapping[str, Question],
    batches: deque[Batch],
    budget: _CallBudget,
    sizes: SizeCheck,
) -> Iterator[Outcome]:
    """Call the model for as many of the batches as the budget allows, and leave the rest in the queue."""
    arrived: SimpleQueue[tuple[Batch, Reply | BaseException]] = SimpleQueue()
    fatal: BaseException | None = None

    def attempt(batch: Batch) -> None:
        try:
            arrived.put((batch, call([questions[key].text for key in batch])))
        except BaseException as error:
            arrived.put((batch, error))

    while True:
        while batches and budget.has_room() and not fatal:
            # A daemon, unlike an executor's thread, does not make Ctrl-C wait for a slow model.
            threading.Thread(target=attempt, args=(batches.popleft(),), daemon=True).start()
            budget.calls += 1
            budget.under_way += 1
        if not budget.under_way:
            break
        batch, outcome = _next_of(arrived)
        budget.under_way -= 1
        if isinstance(outcome, CallRejected) and len(batch) > 1:
            batches.extendleft((batch[len(batch) // 2 :], batch[: len(batch) // 2]))
        elif isinstance(outcome, CallFailed):
            budget.failures_in_a_row += 1
            yield batch, outcome
        elif isinstance(outcome, Reply):
            settled = sizes.admit(batch, outcome)
            is_refused = any(each == batch and isinstance(result, CallFailed) for each, result in settled)
            budget.failures_in_a_row = budget.failures_in_a_row + 1 if is_refused else 0
            yield from settled
            if not (batches or budget.under_way or budget.halt()):
                batches.extend(sizes.tie_breaker())
        else:
            fatal = fatal or outcome  # the calls under way are paid for, so their answers are still saved
    if fatal:
        raise fatal


def _next_of(arrived: SimpleQueue[tuple[Batch, Reply | BaseException]]) -> tuple[Batch, Reply | BaseException]:
    """Wait for a call to end. The waits are short, since on Windows Ctrl-C takes effect only between them."""
    while True:
        with suppress(Empty):
            return arrived.get(timeout=0.2)
