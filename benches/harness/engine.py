"""Answers a second on a small audit: the embedded engine beside llama-server, on every core."""

import os

from bench import Bench, print_header, print_row
from llama import BOOKSHOP, llama_server

PORT = 8081


def run(bench: Bench) -> None:
    print_header("Engine", "Answers", "Time", "Answers a second", "Output tokens a second")
    audit(bench, "embedded")


def run_baseline(bench: Bench) -> None:
    print_header("Engine", "Answers", "Time", "Answers a second", "Output tokens a second")
    for slots in (8, 32):
        with llama_server(bench, PORT, threads=len(os.sched_getaffinity(0)), slots=slots):
            target = ("--model", "openai:smol", "--base-url", f"http://127.0.0.1:{PORT}/v1")
            audit(bench, f"llama-server, {slots} slots", *target, "--concurrency", slots)


def audit(bench: Bench, name: str, *flags: object) -> None:
    audit = (BOOKSHOP / "leakgauge.toml", "--prompt", BOOKSHOP / "prompt.txt")
    outcome = bench.leakgauge("run", *audit, "--seed", 1, "--json", *flags)
    usage = [role for setup in outcome.report["setups"] for role in setup["usage"]]
    answers, tokens = (sum(role[key] for role in usage) for key in ("calls", "output_tokens"))
    seconds = outcome.wall
    rates = (f"{answers / seconds:.1f}", f"{tokens / seconds:.0f}")
    print_row((name, answers, f"{seconds:.0f} s", *rates))
