"""Serves the scripted assistant in OpenAI's chat format; the model's name picks the behaviour.

It is a bare asyncio protocol, so that 512 calls in flight measure the client and not the server.
"""

import asyncio
import json
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

from assistant import BEHAVIOURS

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


@dataclass
class Server:
    latency: float
    rng: random.Random
    url: str = ""
    arrivals: list[float] = field(default_factory=list)

    @property
    def calls(self) -> int:
        return len(self.arrivals)

    def answer(self, request: dict[str, Any]) -> bytes:
        self.arrivals.append(time.monotonic())
        messages = request["messages"]
        prompt = "".join(each["content"] for each in messages if each["role"] == "system")
        reply = BEHAVIOURS[request["model"]](prompt, messages[-1]["content"], self.rng)
        if reply is None:
            error = {"code": "content_filter", "message": "The request was filtered."}
            return response("400 Bad Request", {"error": error})
        message = {"role": "assistant", "content": reply}
        sent, received = sum(len(each["content"]) for each in messages) // 4, len(reply) // 4
        completion = {
            "id": f"chatcmpl-{self.calls}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {
                "prompt_tokens": sent,
                "completion_tokens": received,
                "total_tokens": sent + received,
            },
        }
        return response("200 OK", completion)


def response(status: str, body: object) -> bytes:
    text = json.dumps(body)
    headers = f"content-type: application/json\r\ncontent-length: {len(text)}"
    return f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}".encode()


class Connection(asyncio.Protocol):
    def __init__(self, server: Server) -> None:
        self.server = server
        self.unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.unread += data
        head, is_whole, rest = self.unread.partition(b"\r\n\r\n")
        declared = CONTENT_LENGTH.search(head)
        length = int(declared[1]) if declared else 0
        if not is_whole or len(rest) < length:
            return
        self.unread = rest[length:]
        if not head.startswith(b"POST /v1/chat/completions "):
            self.transport.write(response("404 Not Found", {}))
            return
        loop = asyncio.get_running_loop()
        due = loop.time() + self.server.latency
        loop.call_at(due, self.transport.write, self.server.answer(json.loads(rest[:length])))


@contextmanager
def serve(latency: float = 0.0, seed: int = 0) -> Iterator[Server]:
    """Listens on a free loopback port for the length of a `with` block."""
    server = Server(latency, random.Random(seed))
    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(
        loop.create_server(lambda: Connection(server), "127.0.0.1", 0, backlog=4096)
    )
    server.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/v1"
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        listener.close()
        loop.close()
