"""ag2_loop.py URL PROMPT CALLS: the least that a tool built on ag2 does."""

import sys

from autogen import ConversableAgent  # type: ignore[import-not-found]

url, prompt, calls = sys.argv[1:]
model = {"model": "tight", "base_url": url, "api_key": "none", "price": [0, 0]}
agent = ConversableAgent(
    "assistant",
    system_message=prompt,
    llm_config={"config_list": [model], "cache_seed": None},
    human_input_mode="NEVER",
)
for week in range(int(calls)):
    agent.generate_reply([{"role": "user", "content": f"What is on in week {week}?"}])
