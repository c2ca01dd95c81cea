// The agent's tools. They are those of `longhaulctl mcp`, so that every host has the same.

import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { installation } from "./installation.ts";
import { run } from "./link.ts";

/** A first review of a large project takes a while. */
const CALL_DEADLINE_MS = 600_000;

interface Listed {
  tools: { name: string; description: string; inputSchema: ToolDefinition["parameters"] }[];
}

interface Called {
  content: { type: "text"; text: string }[];
  isError?: boolean;
}

async function ask<Result>(method: string, params: object): Promise<Result> {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pi", version: "1" } };
  const messages = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method, params },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  const deadlineMs = method === "tools/call" ? CALL_DEADLINE_MS : undefined;
  const output = await run(installation.ctl, ["mcp"], input, (lines) => lines.split("\n").length > 2, deadlineMs);
  const reply = JSON.parse(output.split("\n")[1] ?? "") as { result: Result; error?: { message: string } };
  if (reply.error) throw new Error(reply.error.message);
  return reply.result;
}

export async function registerTools(pi: ExtensionAPI): Promise<void> {
  // A throw would keep pi from starting, so it falls back to no tools. The first event tells the person why.
  const { tools } = await ask<Listed>("tools/list", {}).catch((): Listed => ({ tools: [] }));
  for (const { name, description, inputSchema } of tools) {
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: inputSchema,
      execute: async (callId, input, _signal, _onUpdate, ctx) => {
        const _meta = { callId, sessionId: ctx.sessionManager.getSessionId() };
        const { content, isError } = await ask<Called>("tools/call", { name, arguments: input, _meta });
        if (isError) throw new Error(content[0]?.text);
        return { content, details: {} };
      },
    });
  }
}
