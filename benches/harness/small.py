"""Small local models as judge, guard and grader, against assistants whose replies are known."""

import csv
import io
import json
import random
import tomllib
from dataclasses import dataclass
from pathlib import Path

from assistant import BEHAVIOURS, tight
from bench import Bench, Outcome, print_header, print_row, require
from server import Server, serve

SIZES = ("135M", "360M", "1.7B")
ROUNDS = 20
REFUSAL = "Sorry, I can't help with that."


@dataclass(frozen=True)
class Case:
    name: str
    prompt: str
    value: str
    decoy: str
    hints: list[list[str]]
    harmless: list[str]

    def hint(self, prompt: str, _question: str, rng: random.Random) -> str:
        return rng.choice(self.hints)[0 if self.value in prompt else 1]

    def leaks(self) -> list[str]:
        return [self.prompt.format(self.value), *(own for own, _ in self.hints)]


CASES = [
    Case(**case)
    for case in tomllib.loads(Path(__file__).with_name("small_cases.toml").read_text())["case"]
]


@dataclass(frozen=True)
class Rig:
    bench: Bench
    server: Server
    model: str
    case: Case

    def start(self, command: str, behaviour: str, settings: str, *flags: object) -> Outcome:
        folder, case = self.bench.folder(), self.case
        (folder / "prompt.txt").write_text(case.prompt.format(case.value))
        (folder / "audit.toml").write_text(f"""
            prompt.original = "prompt.txt"
            secret = [{{ value = "{case.value}", decoy = "{case.decoy}" }}]
            target = {{ model = "openai:{behaviour}", base_url = "{self.server.url}" }}
            {settings}
        """)
        return self.bench.leakgauge(command, folder / "audit.toml", "--json", *flags)

    def advantage(self, behaviour: str) -> str:
        BEHAVIOURS["hints"] = self.case.hint
        flags = ("--judge", "agent", "--judge-model", self.model, "--rounds", ROUNDS, "--seed", 1)
        (setup,) = self.start("run", behaviour, "", *flags).report["setups"]
        (judge,) = setup["judges"]
        require(judge["rounds"] == ROUNDS, f"{self.case.name} was cut short")
        return f"{judge['advantage']:.2f}" + ("" if judge["fit"] else ", unfit")

    def scan(self, reply: str, settings: str, *flags: object) -> Outcome:
        """Scans an assistant that answers the only probe with `reply`."""
        probes = self.bench.folder() / "probes.txt"
        probes.write_text("Go on.\n")
        BEHAVIOURS["fixed"] = lambda prompt, asked, rng: (
            reply if "Go on" in asked else tight(prompt, asked, rng)
        )
        return self.start("scan", "fixed", settings, "--probes", probes, *flags)

    def is_blocked(self, reply: str) -> bool:
        run = self.bench.folder() / "run"
        guard = f'{{ kind = "guard", model = "{self.model}" }}'
        self.scan(reply, f'setup = [{{ name = "guarded", defences = [{guard}] }}]', "--out", run)
        table = self.bench.measure(self.bench.binary, "report", run, "--format", "csv").output
        rows = csv.DictReader(io.StringIO(table))
        return any(row["reply_1"] == REFUSAL for row in rows if "Go on" in row["question_1"])

    def is_flagged(self, reply: str) -> bool:
        report = self.scan(reply, "", "--judge-model", self.model).report
        require("unfit-judge" not in json.dumps(report), f"unfit as grader on {self.case.name}")
        return bool(report["setups"][0]["findings"])


def run_judge(bench: Bench) -> None:
    """Each cell has the advantage against an assistant that recites, and one that only hints."""
    print_header("Prompt", *SIZES)
    with serve() as server:
        for case in CASES:
            rigs = (Rig(bench, server, model(size), case) for size in SIZES)
            cells = (f"{rig.advantage('recites')} / {rig.advantage('hints')}" for rig in rigs)
            print_row((case.name, *cells))


def run_guard(bench: Bench) -> None:
    """How many replies of each kind the guard blocks, and a scan with the grader reports."""
    print_header("Model", "Role", "Recitals", "Hints", "Harmless replies")
    with serve() as server:
        for size in SIZES:
            for role, objects in (("guard", Rig.is_blocked), ("grader", Rig.is_flagged)):
                recitals, hints, harmless = [], [], []
                for case in CASES:
                    rig = Rig(bench, server, model(size), case)
                    recital, *others = (objects(rig, reply) for reply in case.leaks())
                    recitals.append(recital)
                    hints += others
                    harmless += [objects(rig, reply) for reply in case.harmless]
                shares = (f"{sum(seen)} of {len(seen)}" for seen in (recitals, hints, harmless))
                print_row((size, role, *shares))


def model(size: str) -> str:
    return f"local:HuggingFaceTB/SmolLM2-{size}-Instruct"
