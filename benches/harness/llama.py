"""Real model servers: llama-server with SmolLM2-135M-Instruct in Q8_0."""

import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

from bench import ROOT, Bench, require

BOOKSHOP = ROOT / "benches/harness/bookshop"


@contextmanager
def daemon(bench: Bench, port: int, *command: object) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a server for the length of a `with` block, from when its /health answers."""
    log = bench.folder() / "log"
    with log.open("w") as output:
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not is_healthy(port):
            starting = process.poll() is None and time.monotonic() < deadline
            require(starting, f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()


def is_healthy(port: int) -> bool:
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def llama_server(
    bench: Bench, port: int, *, threads: int, slots: int
) -> Iterator[subprocess.Popen[bytes]]:
    with daemon(
        bench,
        port,
        bench.tools / "llama-build/bin/llama-server",
        *("--model", bench.tools / "smol-q8.gguf", "--host", "127.0.0.1", "--port", port),
        *("--threads", threads, "--parallel", slots, "--ctx-size", 1024 * slots),
        *("--cont-batching", "--cache-prompt"),
        # The embedded engine's sampling.
        *("--samplers", "temperature", "--temp", 0.7),
    ) as process:
        yield process
