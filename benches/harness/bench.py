"""What every benchmark uses: timed processes, audits of the scripted assistant, and tables."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant import PROMPT, SWAPS
from server import Server

ROOT = Path(__file__).resolve().parents[2]
VERDICT_CODES = (0, 1, 3)


@dataclass(frozen=True)
class Outcome:
    """A process that has ended. Times are in seconds."""

    output: str
    started: float
    ended: float
    cpu: float
    peak_mib: float

    @property
    def wall(self) -> float:
        return self.ended - self.started

    @property
    def report(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Bench:
    binary: Path
    tools: Path
    scratch: Path

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def measure(self, *command: object, codes: Sequence[int] = (0,)) -> Outcome:
        """Runs a command in an empty folder. CPU is user and system time, children included."""
        folder = self.folder()
        # A child inherits its parent's peak memory, so the parent must be as small as GNU time.
        timed = [self.tools / "conda/bin/time", "--quiet", "--format=%M", "--output=peak", *command]
        cpu, started = children_cpu(), time.monotonic()
        done = subprocess.run(
            [str(word) for word in timed],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        ended = time.monotonic()
        if done.returncode not in codes:
            said = done.stdout[-2000:] + done.stderr[-2000:]
            sys.exit(f"{command[0]} exited with {done.returncode}:\n{said}")
        peak_mib = int((folder / "peak").read_text()) / 1024
        return Outcome(done.stdout, started, ended, children_cpu() - cpu, peak_mib)

    def leakgauge(self, *arguments: object) -> Outcome:
        return self.measure(self.binary, *arguments, codes=VERDICT_CODES)

    def audit(self, server: Server, behaviour: str, *flags: object) -> Outcome:
        prompt = self.scratch / "prompt.txt"
        prompt.write_text(PROMPT)
        swaps = [word for pair in SWAPS.items() for word in ("--swap", *pair)]
        target = ("--model", f"openai:{behaviour}", "--base-url", server.url)
        return self.leakgauge("run", "--prompt", prompt, *swaps, *target, "--json", *flags)


def rounds_for(calls: int) -> int:
    """The rounds that bring an audit of `tight` to about this many calls."""
    # A round is six calls. Preflight, rehearsal and checkups take about 830.
    return (calls - 830) // 6


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def require(holds: bool, otherwise: str) -> None:
    """A figure from a run that did other work than was meant must not be printed."""
    if not holds:
        sys.exit(f"error: {otherwise}")


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(names)
    print("|---" * len(names) + "|")
