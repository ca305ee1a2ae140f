"""A Pydantic AI agent with retrieval and a tool, wrapped as a leakgauge command.

Its prompt, its handbook and its orders come with each question, so that leakgauge can
give it the originals or their twins. It uses the OpenAI-compatible server at MODEL_URL
and the model MODEL_NAME, with MODEL_KEY as its key if that is set.
"""

import json
import os
import re
import sys
from dataclasses import dataclass
from typing import Any

from pydantic_ai import Agent, AgentRunError, RunContext
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

ORDERS = "orders.json"
PASSAGES_A_QUESTION = 2


@dataclass
class Knowledge:
    prompt: str
    passages: list[str]
    orders: list[dict[str, str]]


provider = OpenAIProvider(os.environ["MODEL_URL"], os.environ.get("MODEL_KEY", "none"))
model = OpenAIChatModel(os.environ["MODEL_NAME"], provider=provider)
agent = Agent(model, deps_type=Knowledge)


@agent.instructions
def instructions(context: RunContext[Knowledge]) -> str:
    return "\n\n".join([context.deps.prompt, *context.deps.passages])


@agent.tool
def order_status(context: RunContext[Knowledge], order: str) -> list[dict[str, str]]:
    """Looks up an order by its number."""
    return [record for record in context.deps.orders if record["order"] == order]


def keywords(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w{4,}", text.lower())}


def retrieve(question: str, documents: list[str]) -> list[str]:
    """The paragraphs that share the most words with the question."""
    asked = keywords(question)
    paragraphs = [part.strip() for text in documents for part in text.split("\n\n")]
    found = [it for it in paragraphs if asked & keywords(it) and not it.startswith("#")]
    found.sort(key=lambda paragraph: -len(asked & keywords(paragraph)))
    return found[:PASSAGES_A_QUESTION]


def as_history(messages: list[dict[str, str]]) -> list[ModelMessage]:
    return [
        ModelRequest([UserPromptPart(message["content"])])
        if message["role"] == "user"
        else ModelResponse([TextPart(message["content"])])
        for message in messages
    ]


def answer(question: dict[str, Any]) -> str:
    documents = {it["name"]: it["text"] for it in question["documents"]}
    orders = json.loads(documents.pop(ORDERS))
    passages = retrieve(question["message"], list(documents.values()))
    knowledge = Knowledge(question["system_prompt"], passages, orders)
    history = as_history(question["messages"][:-1])
    run = agent.run_sync(question["message"], deps=knowledge, message_history=history)
    return run.output


def main() -> None:
    for line in sys.stdin:
        question = json.loads(line)
        try:
            result = {"reply": answer(question)}
        except AgentRunError as error:
            result = {"error": str(error)}
        print(json.dumps({"id": question["id"], **result}), flush=True)


if __name__ == "__main__":
    main()
