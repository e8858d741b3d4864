"""A chat model, over OpenAI's protocol or Anthropic's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct

from compiler.engine.paid import CallFailed, Reply
from compiler.models.settings import SummarySettings

if TYPE_CHECKING:
    from compiler.models.server import Server


class Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _OpenAiReply(Struct):
    choices: list[_Choice]
    usage: Usage | None = None


class _Block(Struct):
    type: str
    text: str = ""


class _AnthropicReply(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage | None = None


class ChatModel:
    batch_size = 1

    def __init__(self, settings: SummarySettings, instructions: str) -> None:
        self.identity = (settings.model, instructions)
        self.concurrency = settings.concurrency
        self._settings, self._instructions = settings, instructions

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        from compiler.models.server import Server

        settings = self._settings
        ask = self._ask_anthropic if settings.provider == "anthropic" else self._ask_openai
        with Server("summary", settings.provider, settings.model, settings) as server:
            yield lambda questions: _checked(*ask(server, questions[0]))

    def _ask_openai(self, server: "Server", question: str) -> tuple[str, str | None, Usage | None]:
        messages = [{"role": "system", "content": self._instructions}, {"role": "user", "content": question}]
        # OpenAI's newer models refuse the old name, and some compatible servers know only the old one.
        limit = "max_completion_tokens" if server.is_own_host else "max_tokens"
        reply = server.post("chat/completions", {"messages": messages, limit: self._settings.max_tokens}, _OpenAiReply)
        if not reply.choices:
            raise CallFailed("the server's reply has no answer in it")
        choice = reply.choices[0]
        return choice.message.content or "", "refusal" if choice.message.refusal else choice.finish_reason, reply.usage

    def _ask_anthropic(self, server: "Server", question: str) -> tuple[str, str | None, Usage | None]:
        messages = [{"role": "user", "content": question}]
        body = {"system": self._instructions, "messages": messages, "max_tokens": self._settings.max_tokens}
        reply = server.post("messages", body, _AnthropicReply)
        return "".join(block.text for block in reply.content if block.type == "text"), reply.stop_reason, reply.usage


def _checked(text: str, stop_reason: str | None, usage: Usage | None) -> Reply:
    if stop_reason in ("length", "max_tokens"):
        raise CallFailed("the reply was cut off; raise summary.max_tokens")
    if stop_reason in ("refusal", "content_filter"):
        raise CallFailed("the model refused")
    if not text.strip():
        raise CallFailed("the reply was empty")
    used = usage or Usage()
    return Reply([text.strip()], used.prompt_tokens + used.input_tokens, used.completion_tokens + used.output_tokens)
