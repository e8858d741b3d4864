"""Asks a chat model, over OpenAI's protocol or Anthropic's, and checks that its reply is a whole answer."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from compiler.engine.model_calls import CallFailed, CallRejected, Limits, Reply, estimated_tokens
from compiler.settings import SummarySettings

if TYPE_CHECKING:
    from compiler.models.server import Server

T = TypeVar("T")

_USUAL_REPLY_TOKENS = 80
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_REFUSED = ("refusal", "content_filter")
_UNFINISHED = ("error", "abort", "tool_calls", "tool_use", "function_call", "pause_turn")
_BYTES_PER_TOKEN = 32  # far more than any text has, so only a server that ignores the limit on tokens passes it
_BYTES_BESIDE_TEXT = 1_000_000  # of a reply's JSON
_BYTES_PER_EVENT = 1000  # of a stream, which has about one for each token
# OpenAI's reasoning models refuse the first name for that limit, and some compatible servers know only the first.
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_REASONING_MODEL = r"(?:^|/)(?:gpt-[5-9]|o\d)"

# Servers that do not parse a reasoning model's output leave it in the reply, between marks such as these.
_THINK = r"(?:seed:)?(?:think|thinking|thought|thoughts|reasoning|reflection|analysis|scratchpad)"
_OPENS = rf"(?i:<{_THINK}>|\[{_THINK}\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought))"
_CLOSES = rf"(?i:</{_THINK}>|\[/{_THINK}\]|◁/think▷|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final<\|message\|>)"
_MENTION = rf"""[ `"'“(]{_CLOSES}[ `"'”),.;:]"""  # a mark that is a word of a sentence
_PART_OF_MARK = r"(?:[<◁][^\s<◁]{0,30}|\[/?\w{0,20})\Z"
# How reasoning usually starts, which is all that tells it from an answer if its opening mark was in the prompt.
_MUSING = (
    r"(?i)(ok(ay)?|alright|hmm+|so|first|let me|let['’]s|(I|we) (need|have|must|should|are)|the (user|question)"
    r"|thinking)\b|嗯|好的|首先"
)
# Most models decline in words, with the usual stop reason.
_DECLINING = (
    r"(?i)((I['’]m|I am) sorry|Sorry|I apologi[sz]e|As an AI[\w ]*)?[,.]? ?(but )?"
    r"I( cannot| can['’]t| won['’]t|(['’]m| am) (unable|not able) to) (help|assist|comply|fulfil|provide|summari|do )"
)
_CONTROLS = "[\0-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]"


class Usage(Struct):
    """The tokens that one call used, as either protocol reports them."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def tokens(self) -> tuple[int, int]:
        """Return the tokens that went in and came out, whichever protocol named them."""
        return self.prompt_tokens or self.input_tokens or 0, self.completion_tokens or self.output_tokens or 0


class _Block(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Block] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _OpenAiReply(Struct):
    choices: list[_Choice]
    usage: Usage | None = None


class _AnthropicReply(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage | None = None


class ChatModel:
    """The model under [summary], with the instructions of one step.

    With `listen`, replies are streamed, and it is called again and again with all of the answer that has come so far.
    """

    def __init__(
        self, settings: SummarySettings, instructions: str, listen: Callable[[str], None] | None = None
    ) -> None:
        self.identity = (settings.model, instructions)
        self.limits = Limits("summary", 1, settings.concurrency, settings.max_calls)
        self.overhead = estimated_tokens(instructions) + _USUAL_REPLY_TOKENS
        self._settings, self._instructions, self._listen = settings, instructions, listen
        self._most_bytes = _BYTES_PER_TOKEN * settings.max_tokens
        self._limit_name = _NEW_LIMIT if re.search(_REASONING_MODEL, settings.model) else ""

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        """Open a connection, and yield a function that asks one question."""
        from compiler.models.server import Server

        settings = self._settings
        ask = self._ask_anthropic if settings.provider == "anthropic" else self._ask_openai
        with Server("summary", settings.provider, settings.model, settings) as server:
            yield lambda questions: ask(server, questions[0])

    def _ask_openai(self, server: "Server", question: str) -> Reply:
        messages = [{"role": "system", "content": self._instructions}, {"role": "user", "content": question}]

        def post(limit_name: str) -> _OpenAiReply:
            body = {"messages": messages, limit_name: self._settings.max_tokens}
            return self._post(server, "chat/completions", body, _OpenAiReply)

        limit_name = self._limit_name or (_NEW_LIMIT if server.is_own_host else _OLD_LIMIT)
        try:
            reply = post(limit_name)
        except CallRejected as error:
            if _NEW_LIMIT not in str(error):
                raise
            other_name = _OLD_LIMIT if limit_name == _NEW_LIMIT else _NEW_LIMIT
            reply, self._limit_name = post(other_name), other_name
        if not reply.choices:
            raise CallFailed("the server's reply has no answer in it")
        choice = reply.choices[0]
        stop_reason = "refusal" if choice.message.refusal else choice.finish_reason
        return _checked(choice.message.content or "", stop_reason, reply.usage, self._most_bytes)

    def _ask_anthropic(self, server: "Server", question: str) -> Reply:
        messages = [{"role": "user", "content": question}]
        body = {"system": self._instructions, "messages": messages, "max_tokens": self._settings.max_tokens}
        reply = self._post(server, "messages", body, _AnthropicReply)
        return _checked(reply.content, reply.stop_reason, reply.usage, self._most_bytes)

    def _post(self, server: "Server", route: str, body: dict[str, object], reply: type[T]) -> T:
        if not (listen := self._listen):
            return server.post(route, body, reply, self._most_bytes + _BYTES_BESIDE_TEXT)
        from compiler.models.streaming import read_stream

        stream = partial(read_stream, lambda text: listen(_answer_so_far(text)), self._most_bytes)
        return server.post(
            route, body, reply, _BYTES_PER_EVENT * self._settings.max_tokens + _BYTES_BESIDE_TEXT, stream
        )


def _answer_so_far(start: str) -> str:
    """Return what the start of a reply has of the answer, without anything that may yet turn out to be reasoning."""
    start = re.sub(_CONTROLS, "", start).strip()
    text = without_reasoning(start)
    if text == start and re.match(_MUSING, text):
        return ""
    return re.sub(_PART_OF_MARK, "", re.split(_OPENS, text, maxsplit=1)[0]).rstrip()


def without_reasoning(text: str) -> str:
    """Return a reply without the reasoning before it, whose opening mark is missing if the server's prompt had it."""
    while closing := re.search(_CLOSES, text):
        if not re.match(rf"\s*{_OPENS}", text) and re.match(_MENTION, text[closing.start() - 1 : closing.end() + 1]):
            break
        text = text[closing.end() :]
    return text.strip()


def _checked(content: str | list[_Block], stop_reason: str | None, usage: Usage | None, most_bytes: int) -> Reply:
    """Return the reply without reasoning and control characters, or raise if it is no whole answer."""
    tokens = usage.tokens if usage else (0, 0)
    text = content if isinstance(content, str) else "".join(block.text for block in content if block.type == "text")
    if len(text.encode()) > most_bytes:
        raise CallFailed("the reply is far longer than summary.max_tokens allows", *tokens)
    text = without_reasoning(re.sub(_CONTROLS, "", text))
    if stop_reason in _CUT_OFF:
        raise CallFailed("the reply was cut off; raise summary.max_tokens", *tokens)
    if stop_reason in _REFUSED or re.match(_DECLINING, text):
        raise CallFailed("the model refused", *tokens)
    if stop_reason in _UNFINISHED or _breaks_off(text):
        raise CallFailed("the model did not finish its reply", *tokens)
    if not text:
        raise CallFailed("the reply was empty", *tokens)
    return Reply([text], *tokens)


def _breaks_off(text: str) -> bool:
    """Tell whether a reply looks unfinished. Some servers give the usual stop reason whatever ended it."""
    is_in_fence = text.startswith("```") and text.count("```") == 1
    return is_in_fence or text.endswith(":") or bool(re.match(_OPENS, text))
