"""Time and memory from 10,000 to 100,000 calls, and of reading such a run back."""

from bench import Bench, Outcome, print_header, print_row, require, rounds_for
from server import serve


def run(bench: Bench) -> None:
    small, large = (at_size(bench, calls) for calls in (10_000, 100_000))
    print_header("", "10,000 calls", "100,000 calls", "Growth")
    for name in small:
        few, many = small[name], large[name]
        growth = f"{many.wall / few.wall:.1f}x, {many.peak_mib / few.peak_mib:.1f}x"
        print_row((name, *(f"{x.wall:.2f} s, {x.peak_mib:.0f} MiB" for x in (few, many)), growth))


def at_size(bench: Bench, calls: int) -> dict[str, Outcome]:
    whole, capped = bench.folder(), bench.folder()
    flags = ("--rounds", rounds_for(calls), "--concurrency", 64, "--seed", 1)
    with serve() as server:
        outcomes = {"run": bench.audit(server, "tight", *flags, "--out", whole)}
        made = server.calls
        require(abs(made - calls) < calls / 20, f"the audit made {made} calls, not about {calls}")
        # A run that has its verdict has nothing to replay, so this one stops just short of it.
        bench.audit(server, "tight", *flags, "--out", capped, "--max-calls", made - 1000)
        before = server.calls
        outcomes["resume"] = bench.leakgauge("resume", capped, "--max-calls", 2 * calls)
        require(0 < server.calls - before < 2000, f"resume made {server.calls - before} calls")
    for kind in ("json", "html", "csv"):
        arguments = ("report", whole, "--format", kind, "--output", "report")
        outcomes[f"report --format {kind}"] = bench.leakgauge(*arguments)
    return outcomes
