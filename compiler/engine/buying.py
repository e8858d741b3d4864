"""Putting questions to a model, a few at a time, and saving each answer as it arrives."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from queue import SimpleQueue

from compiler.engine.answers import Answer, Answers
from compiler.engine.hashing import stamp
from compiler.engine.jsonl import FORMAT, Versioned
from compiler.engine.jsonl_writer import LineWriter, new_name
from compiler.engine.paid import CallFailed, CallRejected, Model, Purchase, Reply
from compiler.progress import Progress

FAILURES_IN_A_ROW = 5
_FILE_BYTES = 8 << 20  # far below what git hosts refuse

Batch = list[str]  # keys


class Buyer:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._file: LineWriter | None = None
        self._failures: dict[str, int] = {}  # in a row, by step

    def buy(self, step: str, model: Model, answers: Answers, questions: Mapping[str, str], purchase: Purchase) -> None:
        keys = list(questions)
        batches = deque(keys[start : start + model.batch_size] for start in range(0, len(keys), model.batch_size))
        outcomes: SimpleQueue[tuple[Batch, Reply | BaseException]] = SimpleQueue()
        under_way = 0
        at_once = 1  # until one call has come back, so that a wrong key or model costs one request
        self._failures.setdefault(step, 0)
        with model.connect() as call, self._progress.track(step, len(keys)) as advance:
            while True:
                allowed = min(at_once, FAILURES_IN_A_ROW - self._failures[step]) if self._failures[step] else at_once
                while batches and under_way < allowed:
                    _call_in_thread(call, batches.popleft(), questions, outcomes)
                    under_way += 1
                if not under_way:
                    break
                batch, outcome = outcomes.get()
                under_way -= 1
                if isinstance(outcome, Reply):
                    self._save(answers, batch, outcome, purchase)
                    self._failures[step] = 0
                elif isinstance(outcome, CallRejected) and len(batch) > 1:
                    batches.extendleft((batch[len(batch) // 2 :], batch[: len(batch) // 2]))
                    continue
                elif isinstance(outcome, CallFailed):
                    purchase.failed.update(dict.fromkeys(batch, str(outcome)))
                    self._failures[step] += 1
                else:
                    raise outcome
                at_once = model.concurrency
                advance(len(batch))
        unasked = f"not asked, after {FAILURES_IN_A_ROW} calls in a row failed"
        purchase.failed.update((key, unasked) for batch in batches for key in batch)

    def _save(self, answers: Answers, batch: Batch, reply: Reply, purchase: Purchase) -> None:
        new = [
            Answer(key, value, tuple(old.id for old in answers.versions(key)))
            for key, value in zip(batch, reply.answers, strict=True)
        ]
        if self._file is None or self._file.size > _FILE_BYTES:
            self.close()
            self._file = LineWriter(answers.folder, new_name(), Versioned(FORMAT))
        self._file.append(*new)
        for answer in new:
            answers.index(answer)
        answers.mark_indexed(self._file.path.name, stamp(self._file.path.stat()))
        purchase.bought.update(batch)
        purchase.input_tokens += reply.input_tokens
        purchase.output_tokens += reply.output_tokens

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None


def _call_in_thread(
    call: Callable[[list[str]], Reply],
    batch: Batch,
    questions: Mapping[str, str],
    outcomes: SimpleQueue[tuple[Batch, Reply | BaseException]],
) -> None:
    def attempt() -> None:
        try:
            outcomes.put((batch, call([questions[key] for key in batch])))
        except BaseException as error:
            outcomes.put((batch, error))

    # A daemon, unlike an executor's thread, does not make Ctrl-C wait for a slow model.
    threading.Thread(target=attempt, daemon=True).start()
