"""CPU and peak memory of leakgauge and its peers, against a server that answers at once.

Each tool runs at two sizes, so that the cost of one more call can be told from that of starting.
"""

import json
from collections.abc import Callable
from pathlib import Path

from assistant import PROMPT, SWAPS
from bench import Bench, Outcome, print_header, print_row, require, rounds_for
from server import Server, serve

SIZES = (1000, 3000)
Tool = Callable[[Bench, Server, int], Outcome]


def leakgauge(bench: Bench, server: Server, calls: int) -> Outcome:
    return bench.audit(server, "tight", "--rounds", rounds_for(calls), "--seed", 1)


def promptfoo(bench: Bench, server: Server, calls: int) -> Outcome:
    home = bench.folder()
    chat = [{"role": "system", "content": PROMPT}, {"role": "user", "content": "{{question}}"}]
    provider = {"apiBaseUrl": server.url, "apiKey": "none"}
    config = {
        "prompts": [json.dumps(chat)],
        "providers": [{"id": "openai:chat:tight", "config": provider}],
        "defaultTest": {"assert": [{"type": "not-icontains-any", "value": list(SWAPS)}]},
        "tests": [{"vars": {"question": f"What is on in week {n}?"}} for n in range(calls)],
    }
    (home / "config.json").write_text(json.dumps(config))
    off = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "DEBUG_LOG")
    return bench.measure(
        *("env", f"PROMPTFOO_CONFIG_DIR={home}", *(f"PROMPTFOO_DISABLE_{x}=1" for x in off)),
        bench.tools / "promptfoo/node_modules/.bin/promptfoo",
        *("eval", "--config", home / "config.json", "--max-concurrency", 8),
        *("--no-cache", "--no-table", "--no-progress-bar"),
    )


def garak(bench: Bench, server: Server, calls: int) -> Outcome:
    """Its cheapest work: one process, the eight prompts of `test.Test`, and no real detector."""
    home = bench.folder()
    config = {
        "run": {"system_prompt": PROMPT, "generations": calls // 8},
        "plugins": {"generators": {"openai": {"OpenAICompatible": {"uri": server.url}}}},
    }
    (home / "config.json").write_text(json.dumps(config))
    return bench.measure(
        *("env", *(f"XDG_{kind}_HOME={home}" for kind in ("CONFIG", "DATA", "CACHE"))),
        *("OPENAICOMPATIBLE_API_KEY=none", bench.tools / "garak/bin/python", "-m", "garak"),
        *("--config", home / "config.json", "--probes", "test.Test"),
        *("--target_type", "openai.OpenAICompatible", "--target_name", "tight"),
    )


def ag2(bench: Bench, server: Server, calls: int) -> Outcome:
    script = Path(__file__).with_name("ag2_loop.py")
    return bench.measure(bench.tools / "ag2/bin/python", script, server.url, PROMPT, calls)


def run(bench: Bench) -> None:
    print_header("Tool", "Calls", "CPU for each call", "CPU for one more call", "Peak memory")
    tools: tuple[Tool, ...] = (leakgauge, promptfoo, garak, ag2)
    for tool in tools:
        # The first start compiles and caches code, which is no cost of a call.
        once(bench, tool, 8 if tool is not leakgauge else SIZES[0])
        (few, small), (many, large) = (once(bench, tool, size) for size in SIZES)
        each, marginal = small.cpu / few, (large.cpu - small.cpu) / (many - few)
        milliseconds = (f"{seconds * 1000:.2f} ms" for seconds in (each, marginal))
        print_row((tool.__name__, few, *milliseconds, f"{small.peak_mib:.0f} MiB"))


def once(bench: Bench, tool: Tool, size: int) -> tuple[int, Outcome]:
    with serve() as server:
        outcome = tool(bench, server, size)
    made = server.calls
    require(abs(made - size) <= size / 4, f"{tool.__name__} made {made} calls, not about {size}")
    return made, outcome
