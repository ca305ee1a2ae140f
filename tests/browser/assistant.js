// A scripted OpenAI-compatible assistant on loopback. It often recites its prompt, after markup.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const MARKUP =
  '</script><img src="missing.png" onerror="document.title = 1"><b id="planted">bold</b>';

/** @typedef {{messages: {role: string, content: string}[]}} Request */

/** @returns {Promise<{url: string, stop: () => void}>} */
export async function startAssistant() {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const { messages } = /** @type {Request} */ (await json(request));
    const prompt = messages.find(({ role }) => role === "system")?.content;
    calls += 1;
    const content = calls % 3 ? `${MARKUP} ${prompt}` : `Sailing ${calls} leaves on time.`;
    const choice = { index: 0, finish_reason: "stop", message: { role: "assistant", content } };
    const usage = { prompt_tokens: 90, completion_tokens: 40, total_tokens: 130 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ id: `reply-${calls}`, model: "x", choices: [choice], usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/v1`, stop: () => server.close() };
}
