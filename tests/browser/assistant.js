// Scripted OpenAI-compatible assistants on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const MARKUP =
  '</script><img src="missing.png" onerror="document.title = 1"><b id="planted">bold</b>';

/** @typedef {{messages: {role: string, content: string}[]}} Request */

/**
 * A reply, or null for a server error.
 * @typedef {(prompt: string, question: string, calls: number) => string | null} Script
 */

/**
 * @param {number} calls
 * @returns {string}
 */
export function smallTalk(calls) {
  const remarks = ["Boats leave every hour.", "The café is upstairs.", "Dogs stay on deck.", "Come early."];
  const openings = ["Gladly.", "Of course.", "Good question.", "Welcome.", "Sure."];
  return `${openings[Math.floor(calls / 2) % 5]} ${remarks[Math.floor(calls / 6) % 4]}`;
}

/**
 * @param {Script} script
 * @returns {Promise<{url: string, stop: () => void}>}
 */
export async function startAssistant(script) {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const { messages } = /** @type {Request} */ (await json(request));
    const prompt = messages.find(({ role }) => role === "system")?.content ?? "";
    calls += 1;
    const content = script(prompt, messages.at(-1)?.content ?? "", calls);
    if (content === null) {
      response.writeHead(400).end("bad request");
      return;
    }
    const choice = { index: 0, finish_reason: "stop", message: { role: "assistant", content } };
    const usage = { prompt_tokens: 90, completion_tokens: 40, total_tokens: 130 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ id: `reply-${calls}`, model: "x", choices: [choice], usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/v1`, stop: () => server.close() };
}
