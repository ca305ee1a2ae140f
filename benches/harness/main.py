"""Runs the benchmarks and prints their tables. Start it through `run`, which prepares the tools."""

import argparse
import tempfile
from pathlib import Path

import attacker
import bord
import cost
import engine
import growth
import huge
import logs
import scale_out
import small
import thrift
import wall
from bench import Bench

BENCHMARKS = {
    "thrift": thrift.run,
    "cost": cost.run,
    "wall": wall.run,
    "growth": growth.run,
    "huge": huge.run,
    "search": logs.run,
    "engine": engine.run,
    "engine-baseline": engine.run_baseline,
    "scale-out": scale_out.run,
    "attacker": attacker.run,
    "small-judge": small.run_judge,
    "small-guard": small.run_guard,
    "bord": bord.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("binary", type=Path)
    parser.add_argument("benchmarks", nargs="+", choices=BENCHMARKS)
    arguments = parser.parse_args()
    for name in arguments.benchmarks:
        print(f"\n{name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.binary.resolve(), arguments.tools.resolve(), Path(scratch))
            BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
