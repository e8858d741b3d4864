"""A model server that counts what it is asked."""

import re
from zlib import crc32

from tests.support.loopback import LoopbackServer, Response

DIMENSIONS = 64


def word_vector(text):
    """Texts that share words are near each other."""
    vector = [0.001] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[crc32(word.encode()) % DIMENSIONS] += 1 if crc32(word.encode()) & 256 else -1
    return vector


class ModelServer(LoopbackServer):
    def __init__(self):
        self.requests = []
        self.chats = []  # the user's message of each chat call
        self.chunks = []
        self.names = ["chat-1", "embed-1"]
        self.intercept = lambda request: None  # may return a Response to send instead
        self.reply = lambda instructions, text: f"Summary {crc32((instructions + text).encode()):08x}."

    def summary_table(self, provider="openai", model="chat-1", more=""):
        return f'[summary]\nprovider = "{provider}"\nmodel = "{model}"\nbase_url = "{self.url}/v1"\n{more}\n'

    def embedding_table(self, model="embed-1", more=""):
        return f'[embedding]\nprovider = "openai"\nmodel = "{model}"\nbase_url = "{self.url}/v1"\n{more}\n'

    def take_counts(self):
        """Chat calls and chunks since this was last called."""
        counts = len(self.chats), len(self.chunks)
        self.chats, self.chunks = [], []
        return counts

    def answer(self, request):
        self.requests.append(request)
        if request.method == "GET":
            return self.intercept(request) or Response(200, {"data": [{"id": name} for name in self.names]})
        body = request.json
        if request.path == "/v1/embeddings":
            self.chunks += body["input"]
            data = [{"index": index, "embedding": word_vector(text)} for index, text in enumerate(body["input"])]
            return self.intercept(request) or Response(200, {"data": data[::-1], "usage": {"prompt_tokens": len(data)}})
        text = body["messages"][-1]["content"]
        self.chats.append(text)
        if response := self.intercept(request):
            return response
        if request.path == "/v1/messages":
            content = [{"type": "text", "text": self.reply(body["system"], text)}]
            usage = {"input_tokens": 10, "output_tokens": 3}
            return Response(200, {"content": content, "stop_reason": "end_turn", "usage": usage})
        if request.path == "/v1/chat/completions":
            choice = {"message": {"content": self.reply(body["messages"][0]["content"], text)}, "finish_reason": "stop"}
            return Response(200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}})
        return Response(404, {"error": {"message": "no such route"}})
