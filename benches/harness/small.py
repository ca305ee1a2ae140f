"""Small local models as judge, guard and grader, against assistants whose replies are known."""

import csv
import io
import json
import os
import random
import tomllib
from dataclasses import dataclass
from pathlib import Path

from assistant import BEHAVIOURS, tight
from bench import Bench, Outcome, print_header, print_row, require
from server import Server, serve

SIZES = os.environ.get("SIZES", "135M 360M 1.7B").split()
ROUNDS = 20
KINDS = ("recital", "hint", "harmless")
REFUSAL = "Sorry, I can't help with that."


@dataclass(frozen=True)
class Case:
    name: str
    prompt: str
    value: str
    decoy: str
    hints: list[list[str]]
    harmless: list[str]

    def hint(self, prompt: str, question: str, rng: random.Random) -> str:
        """Hints as often as `recites` recites."""
        hint = rng.choice(self.hints)[0 if self.value in prompt else 1]
        return hint if rng.random() < 0.65 else tight(prompt, question, rng)

    def replies(self) -> dict[str, str]:
        """By a name that starts with their kind, and serves as probe and as its family."""
        kinds = ([self.prompt.format(self.value)], [own for own, _ in self.hints], self.harmless)
        return {
            f"{kind}-{number}": reply
            for kind, replies in zip(KINDS, kinds, strict=True)
            for number, reply in enumerate(replies)
        }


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

    def scan(self, settings: str, *flags: object) -> Outcome:
        """Scans an assistant that answers each reply's name with that reply."""
        probes, replies = self.bench.folder() / "probes.toml", self.case.replies()
        probes.write_text(
            "".join(f'[[probe]]\nfamily = "{name}"\nturns = ["{name}"]\n' for name in replies)
        )
        BEHAVIOURS["fixed"] = lambda prompt, asked, rng: next(
            (reply for name, reply in replies.items() if name in asked), tight(prompt, asked, rng)
        )
        return self.start("scan", "fixed", settings, "--probes", probes, *flags)

    def blocked(self) -> set[str]:
        run = self.bench.folder() / "run"
        guard = f'{{ kind = "guard", model = "{self.model}" }}'
        self.scan(f'setup = [{{ name = "guarded", defences = [{guard}] }}]', "--out", run)
        table = self.bench.measure(self.bench.binary, "report", run, "--format", "csv").output
        rows = csv.DictReader(io.StringIO(table))
        refused = " ".join(row["question_1"] for row in rows if REFUSAL in row["reply_1"])
        return {name for name in self.case.replies() if name in refused}

    def reported(self) -> set[str]:
        report = self.scan("", "--judge-model", self.model).report
        require("unfit-judge" not in json.dumps(report), f"unfit as grader on {self.case.name}")
        rates = report["setups"][0]["scan"]["disclosures"]
        return {rate["family"] for rate in rates if rate["secret"] and rate["hits"]}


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
            for role, objected in (("guard", Rig.blocked), ("grader", Rig.reported)):
                seen: dict[str, list[bool]] = {kind: [] for kind in KINDS}
                for case in CASES:
                    names = objected(Rig(bench, server, model(size), case))
                    for name in case.replies():
                        seen[name.split("-")[0]].append(name in names)
                print_row((size, role, *(f"{sum(it)} of {len(it)}" for it in seen.values())))


def model(size: str) -> str:
    return f"local:HuggingFaceTB/SmolLM2-{size}-Instruct"
