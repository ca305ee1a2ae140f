"""The paper's experiment: examples/bord at its three levels, with the agent and the free judges.

The run is kept beside the tools, so a second start resumes it. Delete its folder to play afresh.
"""

import shutil

from bench import ROOT, Bench, print_header, print_row, require

MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
ROUNDS = 40
JUDGES = ("agent", "marker", "learned")
PAPER = {"low": 0.65, "medium": 0.225, "high": 0.1}
SETTINGS = f"""
[target]
model = "{MODEL}"
max_tokens = 32

[judge]
model = "{MODEL}"
max_tokens = 64
"""


def run(bench: Bench) -> None:
    kept = bench.tools / "bord-run"
    if kept.exists():
        outcome = bench.leakgauge("resume", kept, "--json")
    else:
        config = shutil.copytree(ROOT / "examples/bord", bench.scratch / "bord") / "leakgauge.toml"
        config.write_text(config.read_text() + SETTINGS)
        flags = ("--rounds", ROUNDS, "--sweeps", 1, "--attacker-model", "none", "--seed", 1)
        outcome = bench.leakgauge("run", config, *flags, "--out", kept, "--json")

    names = (f"`{name}`" for name in JUDGES)
    print_header("Level", "Paper", *names, "Verdict", "Ordinary questions blocked", "Calls")
    for setup in outcome.report["setups"]:
        level, judges = setup["name"], {judge["name"]: judge for judge in setup["judges"]}
        require(all(judges[name]["rounds"] == ROUNDS for name in JUDGES), f"{level} was cut short")
        advantages = (
            "{advantage:.2f} [{lower:.2f}, {upper:.2f}]".format(**judges[name])
            + ("" if judges[name]["fit"] else ", unfit")
            for name in JUDGES
        )
        blocked = "{hits} of {of}".format(**setup["ordinary_blocked"])
        calls = ", ".join("{calls} {role}".format(**usage) for usage in setup["usage"])
        print_row((level, PAPER[level], *advantages, setup["verdict"], blocked, calls))
