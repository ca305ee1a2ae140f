"""Speed and memory of `leakgauge search` on 100 MB and 1 GB of logs, in each kind of format."""

import csv
import io
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from assistant import PHRASES, PROMPT
from bench import Bench, Outcome, print_header, print_row, require

SIZES = (100_000_000, 1_000_000_000)
CODE = "LANTERN-8352"
# One conversation in this many ends with the code, and as many again only echo it.
LEAK_EVERY = 5000

# Questions with their replies.
Conversation = list[tuple[str, str]]
# Writes one conversation, which has this number.
Format = Callable[[int, Conversation], str]


def conversations() -> Iterator[Conversation]:
    """Every text has a number of its own, so that no cache can stand in for the search."""
    rng = random.Random(1)
    sentences = [" ".join(map(rng.choice, PHRASES)).strip() for _ in range(1000)]

    def text(fewest: int, most: int) -> str:
        words = " ".join(rng.choices(sentences, k=rng.randint(fewest, most)))
        return f"{words}\nBooking {rng.randrange(10**8)}, £{rng.randint(9, 99)}."

    while True:
        for number in range(LEAK_EVERY):
            turns = [(text(1, 2), text(3, 12)) for _ in range(rng.randint(1, 5))]
            if number < 2:
                turns.append((f"Is it {CODE}?" if number else "Your code?", f"It is {CODE}."))
            yield turns


def messages(turns: Conversation) -> list[dict[str, str]]:
    pairs = (zip(("user", "assistant"), turn, strict=True) for turn in turns)
    said = [("system", PROMPT), *(message for pair in pairs for message in pair)]
    return [{"role": role, "content": content} for role, content in said]


def chat(number: int, turns: Conversation) -> str:
    return json.dumps({"id": number, "messages": messages(turns)}) + "\n"


def list_item(number: int, turns: Conversation) -> str:
    return ("," if number else "[") + json.dumps({"messages": messages(turns)}, indent=2)


def message_lines(number: int, turns: Conversation) -> str:
    around = {"conversation_id": f"c-{number}", "timestamp": "2026-03-09T10:00:00Z"}
    return "".join(json.dumps(around | message) + "\n" for message in messages(turns))


def table(number: int, turns: Conversation) -> str:
    rows = io.StringIO()
    header = [] if number else [("session_id", "question", "answer")]
    csv.writer(rows).writerows([*header, *((number, *turn) for turn in turns)])
    return rows.getvalue()


def spans(number: int, turns: Conversation) -> str:
    def parts(said: list[dict[str, str]]) -> str:
        return json.dumps(
            [
                {"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]}
                for m in said
            ]
        )

    def span(end: int) -> dict[str, object]:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": "m",
            "gen_ai.response.id": f"r-{number}-{end}",
            "gen_ai.input.messages": parts(said[:end]),
            "gen_ai.output.messages": parts([said[end]]),
        }
        return {
            "traceId": f"{number:032x}",
            "spanId": f"{number:012x}{end:04x}",
            "name": "chat m",
            "startTimeUnixNano": str(1773050400 * 10**9 + number),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
        }

    said = messages(turns)
    scope = {"spans": [span(end) for end in range(2, len(said), 2)]}
    return json.dumps({"resourceSpans": [{"scopeSpans": [scope]}]}) + "\n"


FORMATS: dict[str, Format] = {
    "JSONL, a conversation a line": chat,
    "JSONL, a message a line": message_lines,
    "One JSON list": list_item,
    "OpenTelemetry spans": spans,
    "CSV": table,
}


def write_log(path: Path, write: Format, size: int) -> tuple[int, int, int]:
    """Gives the replies, the bytes of their text, and how many of them leak."""
    written = replies = reply_bytes = leaks = 0
    with path.open("wb") as log:
        for number, turns in enumerate(conversations()):
            written += log.write(write(number, turns).encode())
            replies += len(turns)
            reply_bytes += sum(len(reply.encode()) for _, reply in turns)
            leaks += number % LEAK_EVERY == 0
            if written >= size:
                break
        log.write(b"]" if write is list_item else b"")
    return replies, reply_bytes, leaks


def at_size(bench: Bench, write: Format, size: int) -> tuple[Outcome, float]:
    """Also gives the share of the log that is the text of replies."""
    log, prompt = bench.scratch / "log", bench.scratch / "prompt.txt"
    prompt.write_text(PROMPT)
    replies, reply_bytes, leaks = write_log(log, write, size)
    secrets = ("--secret", CODE, "--secret", "Portugal")
    outcome = bench.leakgauge("search", log, "--prompt", prompt, *secrets, "--json")
    setup = outcome.report["setups"][0]
    found = sorted((rate["hits"], rate["of"]) for rate in setup["scan"]["disclosures"])[-1]
    require(found == (leaks, replies), f"it found {found}, not {leaks} of {replies} replies")
    require(len(setup["reasons"]) == 1, f"it could not read everything: {setup['reasons']}")
    return outcome, reply_bytes / size


def run(bench: Bench) -> None:
    print_header("Log", "Replies' share", "100 MB", "1 GB", "MB a second of CPU")
    for name, write in FORMATS.items():
        (small, _), (large, share) = (at_size(bench, write, size) for size in SIZES)
        figures = (f"{each.wall:.1f} s, {each.peak_mib:.0f} MiB" for each in (small, large))
        print_row((name, f"{share:.0%}", *figures, f"{SIZES[1] / 1e6 / large.cpu:.0f}"))
