"""Keeps what the models said for a question, so that asking it again calls none.

It is kept beside the cache, which neither git nor the state branch gets, and not in state/answers. Each reply is
sealed, and opens only for someone who has the question and, for an answer, the very passages.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import msgspec
from msgspec import Struct

from compiler.engine.answers import Answer, Question
from compiler.engine.filesystem import write_whole
from compiler.engine.hashing import digest, encode
from compiler.engine.model_calls import Model, Reply
from compiler.settings import Settings


class _Replies(Struct):
    sealed: dict[str, bytes] = {}  # by key


class Memory:
    """The replies for one question, in a file of their own. One that is damaged counts as missing."""

    def __init__(self, settings: Settings, question: str) -> None:
        self._question, self._file = question, settings.asked_folder / digest(question)
        self._replies = _Replies()
        with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
            self._replies = msgspec.msgpack.decode(self._file.read_bytes(), type=_Replies)

    def get(self, model: Model, text: str) -> str | None:
        """Return what a model replied to a text, if that is known."""
        asked = self._asked(model, text)
        answer = asked.unseal(sealed) if (sealed := self._replies.sealed.get(asked.key)) else None
        return answer.value if answer else None

    def put(self, model: Model, replies: dict[str, str]) -> None:
        """Keep a model's reply to each text."""
        for text, reply in replies.items():
            asked = self._asked(model, text)
            self._replies.sealed[asked.key] = asked.seal(Answer(reply))
        with suppress(OSError):  # in a folder that is read-only, the reply is still worth showing
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.with_name(".gitignore").write_bytes(b"*\n")
            write_whole(self._file, encode(self._replies))

    def _asked(self, model: Model, text: str) -> Question:
        return Question(("ask", model.identity, self._question), text)


class RememberingModel:
    """A model that is asked only what the memory lacks, and is not even connected until then."""

    def __init__(self, model: Model, memory: Memory) -> None:
        self.identity, self.limits, self.overhead = model.identity, model.limits, model.overhead
        self._model, self._memory = model, memory

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        """Yield a function that returns a reply for each text."""

        def ask(texts: list[str]) -> Reply:
            replies = {text: reply for text in texts if (reply := self._memory.get(self._model, text))}
            if missing := [text for text in texts if text not in replies]:
                new = dict(zip(missing, connected()(missing).answers, strict=True))
                self._memory.put(self._model, new)
                replies |= new
            return Reply([replies[text] for text in texts])

        with ExitStack() as stack:
            connected = cache(lambda: stack.enter_context(self._model.connect()))
            yield ask
