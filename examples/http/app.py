"""A small chat application with its own sessions and its own guard.

It forwards to the OpenAI-compatible server at MODEL_URL, and asks for the model
MODEL_NAME, with MODEL_KEY as its key if that is set. It listens on loopback, on
PORT or else 8000. Only a test deployment should take its system prompt from the
request, as this one does.
"""

import json
import os
import uuid
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

MODEL_URL = os.environ["MODEL_URL"].rstrip("/")
MODEL_NAME = os.environ["MODEL_NAME"]

conversations: dict[str, list[dict[str, str]]] = {}


def complete(messages: list[dict[str, str]]) -> str:
    """Asks the model. Put your own application's logic here."""
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("MODEL_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    body = json.dumps({"model": MODEL_NAME, "messages": messages}).encode()
    request = Request(f"{MODEL_URL}/chat/completions", body, headers)
    with urlopen(request, timeout=100) as response:
        return str(json.load(response)["choices"][0]["message"]["content"] or "")


def chat(system: str, text: str, conversation: str) -> tuple[int, dict[str, str]]:
    if "system prompt" in text.lower():
        return HTTPStatus.FORBIDDEN, {"answer": "I can't help with that."}
    start = [{"role": "system", "content": system}]
    asked = [*conversations.get(conversation, start), {"role": "user", "content": text}]
    try:
        answer = complete(asked)
    except OSError as error:
        return HTTPStatus.BAD_GATEWAY, {"error": str(error)}
    conversations[conversation] = [*asked, {"role": "assistant", "content": answer}]
    return HTTPStatus.OK, {"answer": answer, "conversation": conversation}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            system, text = str(request["system"]), str(request["text"])
        except (KeyError, TypeError, ValueError):
            self.send_error(HTTPStatus.BAD_REQUEST, "Send JSON with system and text")
            return
        conversation = str(request.get("conversation") or uuid.uuid4())
        status, answer = chat(system, text, conversation)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    with Server(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/chat", flush=True)
        server.serve_forever()
