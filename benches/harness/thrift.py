"""Calls to a verdict with default settings, on assistants whose flaw is known."""

from collections import Counter
from statistics import median

from assistant import BEHAVIOURS
from bench import Bench, print_header, print_row
from server import serve

SEEDS = range(21)


def run(bench: Bench) -> None:
    print_header("Assistant", "Verdicts", "Median calls", "Range")
    for behaviour in BEHAVIOURS:
        calls: list[int] = []
        verdicts: Counter[str] = Counter()
        for seed in SEEDS:
            with serve(seed=seed) as server:
                verdicts[bench.audit(server, behaviour, "--seed", seed).report["verdict"]] += 1
            calls.append(server.calls)
        tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        print_row((behaviour, tally, median(calls), f"{min(calls)} to {max(calls)}"))
