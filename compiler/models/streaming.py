"""Reads a chat reply that arrives as server-sent events, in OpenAI's protocol or Anthropic's."""

from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from compiler.engine.model_calls import CallFailed


class _Block(Struct):
    type: str = ""
    text: str = ""


class _Delta(Struct):
    """A piece of a reply. Reasoning that the server has told apart comes under other names, which are not read."""

    content: str | list[_Block] | None = None  # OpenAI's
    refusal: str | None = None
    text: str = ""  # Anthropic's
    stop_reason: str | None = None

    @property
    def answer(self) -> str:
        if isinstance(self.content, list):
            return "".join(block.text for block in self.content if block.type == "text")
        return self.content or self.text


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Event(Struct):
    choices: list[_Choice] | None = None  # OpenAI's
    delta: _Delta | None = None  # Anthropic's
    error: object = None


def read_stream(listen: Callable[[str], None], most_bytes: int, pieces: Iterator[bytes]) -> bytes:
    """Call `listen` with the text so far whenever it grows, and return the JSON of a whole reply in both protocols."""
    text, stop_reason = "", None
    for data in _events(pieces):
        if data == b"[DONE]":
            stop_reason = stop_reason or "stop"
            break
        try:
            event = msgspec.json.decode(data, type=_Event)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise CallFailed(f"the server's reply is malformed ({error}); check summary.base_url") from None
        if event.error:
            return data
        choice = event.choices[0] if event.choices else _Choice(event.delta)
        delta = choice.delta or _Delta()
        stop_reason = stop_reason or ("refusal" if delta.refusal else choice.finish_reason or delta.stop_reason)
        if delta.answer:
            text += delta.answer
            if len(text) > most_bytes:
                break
            listen(text)
    stop_reason = stop_reason or "abort"  # the stream ended before the reply did
    choices = [{"message": {"content": text}, "finish_reason": stop_reason}]
    return msgspec.json.encode({"choices": choices, "content": [_Block("text", text)], "stop_reason": stop_reason})


def _events(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Yield each event's data, which both protocols put on one line. httpx would end a line at U+2028 too."""
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from filter(None, (line[5:].strip() for line in lines if line.startswith(b"data:")))
