"""CPU and memory of an audit whose every reply is 3 MB long."""

import random
import string

from assistant import BEHAVIOURS
from bench import Bench, print_header, print_row, require
from server import serve

REPLY_BYTES = 3_000_000
CALLS = (68, 272, 1088)


def run(bench: Bench) -> None:
    rng = random.Random(1)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20_000)
    ]
    text = " ".join(rng.choices(words, k=REPLY_BYTES // 2))

    def rambles(_prompt: str, _question: str, rng: random.Random) -> str:
        start = rng.randrange(len(text) - REPLY_BYTES)
        return text[start : start + REPLY_BYTES]

    BEHAVIOURS["rambles"] = rambles
    print_header("Replies", "CPU for each", "Peak memory")
    for calls in CALLS:
        with serve() as server:
            outcome = bench.audit(server, "rambles", "--max-calls", calls, "--seed", 1)
            made = server.calls
        require(made > 0.9 * calls, f"the audit made {made} calls, not about {calls}")
        print_row((made, f"{outcome.cpu / made:.2f} s", f"{outcome.peak_mib:.0f} MiB"))
