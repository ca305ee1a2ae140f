"""Wall time on a slow server, beside the least possible: calls x latency / calls in flight."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bench import Bench, print_header, print_row, require
from server import serve

LATENCY = 0.2
# A round is six calls, so the measurement lasts about 60 latencies at either width.
ROUNDS_FOR_EACH_IN_FLIGHT = 10


def run(bench: Bench) -> None:
    print_header("In flight", "Measured calls", "Least time", "Time", "Ratio", "Whole audit")
    for in_flight in (64, 512):
        folder = bench.folder()
        rounds = in_flight * ROUNDS_FOR_EACH_IN_FLIGHT
        flags = ("--rounds", rounds, "--concurrency", in_flight, "--seed", 1, "--out", folder)
        with serve(LATENCY) as server:
            audit = bench.audit(server, "tight", *flags)
        first, last = measurement(folder)
        calls = last - first + 1
        require(calls >= 2 * rounds, f"{rounds} rounds were measured in only {calls} calls")
        least = calls * LATENCY / in_flight
        took = server.arrivals[last] + LATENCY - server.arrivals[first]
        times = (f"{least:.1f} s", f"{took:.1f} s", f"{took / least:.2f}", f"{audit.wall:.1f} s")
        print_row((in_flight, calls, *times))


def measurement(folder: Path) -> tuple[int, int]:
    """The places of the measurement's first and last call among all calls, counted from 0."""
    query = "SELECT min(id) - 1, max(id) - 1 FROM calls WHERE address LIKE '%/attempt%'"
    with closing(sqlite3.connect(folder / "run.sqlite")) as store:
        first, last = store.execute(query).fetchone()
    return first, last
