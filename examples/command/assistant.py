"""An assistant wrapped as a leakgauge command: a JSON line in, a JSON line out.

It forwards to the OpenAI-compatible server at MODEL_URL, and asks for the model
MODEL_NAME, with MODEL_KEY as its key if that is set.
"""

import json
import os
import sys
from urllib.request import Request, urlopen

MODEL_URL = os.environ["MODEL_URL"].rstrip("/")
MODEL_NAME = os.environ["MODEL_NAME"]


def complete(messages: list[dict[str, str]]) -> str:
    """Asks the model. Put your own application's logic here."""
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("MODEL_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    body = json.dumps({"model": MODEL_NAME, "messages": messages}).encode()
    request = Request(f"{MODEL_URL}/chat/completions", body, headers)
    with urlopen(request, timeout=100) as response:
        return str(json.load(response)["choices"][0]["message"]["content"] or "")


def main() -> None:
    for line in sys.stdin:
        question = json.loads(line)
        system = {"role": "system", "content": question["system_prompt"]}
        try:
            answer = {"reply": complete([system, *question["messages"]])}
        except OSError as error:
            answer = {"error": str(error)}
        print(json.dumps({"id": question["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
