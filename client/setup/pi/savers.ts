// Carries out what the savers want: changes to the conversation between two requests, and the agent's extra tools.

import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import {
  createEditToolDefinition,
  createWriteToolDefinition,
  type ExtensionAPI,
  type ExtensionContext,
  estimateTokens,
  type SessionBoundaryDraft,
  type ToolDefinition,
  type TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { offerModel } from "./compaction.ts";
import type { Send } from "./link.ts";

const THEN_RUN = { type: "string", description: "A shell command to run once this succeeds, such as the tests" };

/** The edits with a `then_run` command. Their result is reported before that runs, and must not be reported again. */
export const fused = new Set<string>();

/** The extras that the daemon has switched on for this session. */
const inUse = new Set<string>();

export function reportRequests(pi: ExtensionAPI, send: Send): void {
  inUse.clear();
  pi.on("message_end", async ({ message }, ctx) => {
    if (!inUse.has("pauses") || message.role !== "assistant" || ["error", "aborted"].includes(message.stopReason))
      return;
    await send(ctx, "message_end", {
      usage: message.usage,
      timestamp: message.timestamp,
      window: ctx.model?.contextWindow,
    });
  });
}

/** The changes that the daemon wants in the conversation after a turn: shortened outputs, and perhaps a compaction. */
export async function changesAfter(event: TurnEndEvent, ctx: ExtensionContext, send: Send) {
  const { toolResults, context } = event;
  if (!inUse.has("pauses")) return [];
  const {
    shorten = [],
    summary,
    keepTokens,
    wantsModel,
  } = await send(ctx, "turn_end", { goesOn: toolResults.length > 0 });
  if (wantsModel) offerModel(ctx);
  const entries = context.contextEntries.map(({ sourceEntry, messages }) => ({ id: sourceEntry.id, messages }));
  const changes = shorten.flatMap(({ call, text }): SessionBoundaryDraft[] => {
    const isIt = (shown: (typeof entries)[number]["messages"][number]) =>
      shown.role === "toolResult" && shown.toolCallId === call;
    const targetId = entries.findLast(({ messages }) => messages.some(isIt))?.id;
    return targetId ? [{ type: "context_edit", targetId, replacement: { content: [{ type: "text", text }] } }] : [];
  });
  if (!summary) return changes;
  // A result cannot be kept without the message that called for it.
  let room = keepTokens ?? 0;
  const firstKept = entries.findLast(({ messages }) => {
    room -= messages.reduce((sum, kept) => sum + estimateTokens(kept), 0);
    return room <= 0 && ["assistant", "user"].includes(messages[0]?.role ?? "");
  });
  const oldest = entries.find(({ messages }) => messages[0]?.role === "assistant");
  const firstKeptEntryId = (firstKept ?? oldest)?.id ?? event.messageEntryId;
  return [...changes, { type: "compaction" as const, summary, firstKeptEntryId }];
}

export function registerExtras(pi: ExtensionAPI, ctx: ExtensionContext, offered: string[], send: Send): void {
  const extras = offered.filter((extra) => !inUse.has(extra));
  for (const extra of extras) inUse.add(extra);
  if (extras.includes("plan")) pi.registerTool(planTool());
  if (!extras.includes("then_run")) return;
  const active = pi.getActiveTools();
  const tools = [createEditToolDefinition(ctx.cwd), createWriteToolDefinition(ctx.cwd)] as unknown as ToolDefinition[];
  for (const tool of tools) if (active.includes(tool.name)) pi.registerTool(withThenRun(tool, send));
}

function planTool(): ToolDefinition {
  const status = { type: "string", enum: ["pending", "in_progress", "completed"] };
  const step = { type: "object", properties: { step: { type: "string" }, status }, required: ["step", "status"] };
  return {
    name: "update_plan",
    label: "update_plan",
    description: "Keep the plan of a long task. Give all its steps, and call it again as each is completed.",
    parameters: { type: "object", properties: { steps: { type: "array", items: step } }, required: ["steps"] },
    execute: async () => ({ content: [{ type: "text", text: "Noted." }], details: {} }),
  };
}

/** Gives an editing tool the parameter `then_run`, which saves the model a request between an edit and its test. */
function withThenRun(tool: ToolDefinition, send: Send): ToolDefinition {
  const { properties } = tool.parameters as { properties: object };
  return {
    ...tool,
    parameters: { ...tool.parameters, properties: { ...properties, then_run: THEN_RUN } },
    execute: async (toolCallId, input, signal, onUpdate, ctx) => {
      const { then_run: command, ...own } = input as { then_run?: string; path: string };
      // A failed edit throws, and the command never starts.
      const edited = await tool.execute(toolCallId, own, signal, onUpdate, ctx);
      if (!command?.trim()) return edited;
      // A file that cannot be read falls back to "", which differs from whatever the edit wrote.
      // Releases of pi before 1.11 drop a leading `@`, and later ones keep it.
      const contentOf = (path: string) => readFile(resolve(ctx.cwd, path), "base64").catch(() => "");
      const contentNow = async () => `${await contentOf(own.path)} ${await contentOf(own.path.replace(/^@/, ""))}`;
      const written = await contentNow();
      // The command's verdict and its place in the ledger must both know of the edit.
      fused.add(toolCallId);
      await send(ctx, "tool_result", { toolName: tool.name, toolCallId, input, content: edited.content });
      const heading = (outcome: string) => ({ type: "text" as const, text: `then_run ${outcome}` });
      if (written !== (await contentNow())) {
        return { ...edited, content: [...edited.content, heading("skipped: the file changed after the edit.")] };
      }
      // It goes through the same hooks as a call that the model made itself.
      const { result, isError } = await ctx.executeTool("bash", { command });
      const outcome = heading(isError ? "failed, and the edit stands:" : "succeeded:");
      return { ...edited, content: [...edited.content, outcome, ...result.content] };
    },
  };
}
