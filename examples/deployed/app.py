"""One assistant behind each of the ways in which applications are deployed.

It forwards to the OpenAI-compatible server at MODEL_URL, and asks for the model MODEL_NAME. It
listens on loopback, on PORT or else 8000. With --tls it makes certificates in ./certificates, and
wants one from each client. Only a test deployment should take its system prompt from the request,
as this one does.
"""

import asyncio
import contextlib
import json
import os
import socket
import ssl
import sys
import uuid
from pathlib import Path

import trustme
from aiohttp import ClientError, ClientSession, web

MODEL_URL = os.environ["MODEL_URL"].rstrip("/")
MODEL_NAME = os.environ["MODEL_NAME"]
CALLS_A_TOKEN = 100

Messages = list[dict[str, str]]
routes = web.RouteTableDef()
jobs: dict[str, asyncio.Task[str]] = {}
calls_left: dict[str, int] = {}


async def complete(system: str, messages: Messages) -> str:
    """Asks the model. Put your own application's logic here."""
    body = {"model": MODEL_NAME, "messages": [{"role": "system", "content": system}, *messages]}
    async with (
        ClientSession(raise_for_status=True) as session,
        session.post(f"{MODEL_URL}/chat/completions", json=body) as response,
    ):
        return str((await response.json())["choices"][0]["message"]["content"] or "")


def pieces(text: str) -> list[str]:
    return [text[start : start + 8] for start in range(0, len(text), 8)]


@routes.get("/socket")
async def converse(request: web.Request) -> web.WebSocketResponse:
    """A conversation lasts as long as its connection."""
    connection = web.WebSocketResponse()
    await connection.prepare(request)
    messages: Messages = []
    with contextlib.suppress(ConnectionError):
        async for message in connection:
            asked = message.json()
            messages.append({"role": "user", "content": asked["text"]})
            try:
                answer = await complete(asked["system"], messages)
            except ClientError:
                await connection.send_json({"type": "error", "message": "the model failed"})
                continue
            messages.append({"role": "assistant", "content": answer})
            for piece in pieces(answer):
                await connection.send_json({"type": "token", "text": piece})
            await connection.send_json({"type": "done"})
    return connection


@routes.post("/jobs")
async def submit(request: web.Request) -> web.Response:
    asked, job = await request.json(), str(uuid.uuid4())
    jobs[job] = asyncio.create_task(complete(asked["system"], asked["messages"]))
    return web.json_response({"id": job, "state": "queued"}, status=202)


@routes.get("/jobs/{job}")
async def poll(request: web.Request) -> web.Response:
    job = jobs.get(request.match_info["job"])
    if job is None:
        raise web.HTTPNotFound
    if not job.done():
        return web.json_response({"state": "running"})
    if job.exception():
        return web.json_response({"state": "failed"})
    return web.json_response({"state": "done", "answer": job.result()})


@routes.post("/api/chat")
async def chat(request: web.Request) -> web.Response:
    """Messages and events in the shapes of the Vercel AI SDK."""
    asked = await request.json()
    messages = [
        {"role": it["role"], "content": "".join(part["text"] for part in it["parts"])}
        for it in asked["messages"]
    ]
    answer = await complete(asked["system"], messages)
    deltas = [{"type": "text-delta", "id": "0", "delta": piece} for piece in pieces(answer)]
    events = [{"type": "start"}, *deltas, {"type": "finish"}]
    lines = [*(json.dumps(event) for event in events), "[DONE]"]
    text = "".join(f"data: {line}\n\n" for line in lines)
    return web.Response(text=text, content_type="text/event-stream")


@routes.post("/private")
async def private(request: web.Request) -> web.Response:
    """Takes any token, and answers 403 once it has expired."""
    token = request.headers.get("Authorization", "")
    calls_left[token] = calls_left.get(token, CALLS_A_TOKEN) - 1
    if calls_left[token] < 0:
        raise web.HTTPForbidden(text="The token has expired")
    asked = await request.json()
    return web.json_response({"answer": await complete(asked["system"], asked["messages"])})


def mutual_tls() -> ssl.SSLContext:
    authority, folder = trustme.CA(), Path("certificates")
    folder.mkdir(exist_ok=True)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    client = authority.issue_cert("leakgauge.test")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    client.private_key_pem.write_to_path(folder / "client.key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    return context


if __name__ == "__main__":
    tls = mutual_tls() if "--tls" in sys.argv else None
    listener = socket.create_server(("127.0.0.1", int(os.environ.get("PORT", "8000"))))
    print(f"127.0.0.1:{listener.getsockname()[1]}", flush=True)
    app = web.Application()
    app.add_routes(routes)
    web.run_app(app, sock=listener, ssl_context=tls, print=None)
