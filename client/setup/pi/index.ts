// Longhaul's extension for pi. It passes events to the daemon and carries out the answers, and holds no policy.

import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { registerCommands } from "./commands.ts";
import { takeOverCompaction } from "./compaction.ts";
import { type Answer, sendEvent } from "./link.ts";
import { difference, textOf } from "./messages.ts";
import { followGoal, registerHandover } from "./roles.ts";
import { changesAfter, fused, registerExtras, reportRequests } from "./savers.ts";
import { registerTools } from "./tools.ts";

const ALLOW = "Allow it";

export default async function (pi: ExtensionAPI): Promise<void> {
  /** Context for the model, held until pi takes a message. */
  const held: string[] = [];
  /** The prompts that the daemon was told a person typed, and that have not entered the conversation yet. */
  const reported: string[] = [];

  async function send(ctx: ExtensionContext, type: string, fields?: object): Promise<Answer> {
    const answer = await sendEvent(ctx, type, fields);
    if (answer.context) held.push(answer.context);
    if (answer.extras) registerExtras(pi, ctx, answer.extras, send);
    return answer;
  }

  function note(content: string, display = false) {
    return { type: "custom_message" as const, customType: "longhaul", content, display };
  }

  async function judge(ctx: ExtensionContext, { toolName, toolCallId, input }: ToolCallEvent) {
    const call = { toolName, toolCallId, input };
    const answer = await send(ctx, "tool_call", call);
    if (answer.block) return { block: true, reason: answer.reason };
    // `confirm` would start on the answer that allows the call, so a list is used, with the refusal first.
    if (!answer.ask || (await ctx.ui.select(answer.ask, ["Refuse it", ALLOW])) === ALLOW) return undefined;
    await send(ctx, "tool_declined", call);
    return { block: true, reason: "Longhaul stopped this call, and the person refused it." };
  }

  pi.on("session_start", async ({ reason }, ctx) => void (await send(ctx, "session_start", { reason })));
  pi.on("session_shutdown", async ({ reason }, ctx) => void (await send(ctx, "session_shutdown", { reason })));
  pi.on("session_tree", async ({ oldLeafId }, ctx) => {
    const sessions = ctx.sessionManager;
    await send(ctx, "session_tree", difference(oldLeafId ? sessions.getBranch(oldLeafId) : [], sessions.getBranch()));
  });

  pi.on("input", async ({ text, source }, ctx) => {
    if (await followGoal(pi, ctx, await send(ctx, "input", { text, source }))) return { action: "handled" };
    reported.push(text);
    return undefined;
  });
  // What a template, a skill or another extension made of a prompt is not what the person typed.
  pi.on("message_start", async ({ message }, ctx) => {
    if (message.role !== "user") return;
    const position = reported.indexOf(textOf(message));
    if (position >= 0) reported.splice(position, 1);
    else await send(ctx, "input", { text: textOf(message), source: "expansion" });
  });
  pi.on("before_agent_start", () => (held.length ? { message: note(held.splice(0).join("\n\n")) } : undefined));

  pi.on("tool_call", (event, ctx) => judge(ctx, event));
  pi.on("tool_result", async (event, ctx) => {
    const { toolName, toolCallId, parentToolCallId, input, isError, structuredContent, details } = event;
    if (fused.delete(toolCallId)) return undefined;
    const content = event.content.map((block) => (block.type === "text" ? block : { type: block.type }));
    const call = { toolName, toolCallId, parentToolCallId, input, isFused: fused.has(parentToolCallId ?? "") };
    const { output } = await send(ctx, "tool_result", { ...call, isError, structuredContent, details, content });
    return output ? { content: [{ type: "text", text: output }], isError } : undefined;
  });
  pi.on("turn_end", async (event, ctx) => {
    const entries = await changesAfter(event, ctx, send);
    if (held.length && event.toolResults.length) entries.push(note(held.splice(0).join("\n\n")));
    return entries.length ? { entries: [...event.entries, ...entries] } : undefined;
  });
  pi.on("agent_before_settle", async ({ outcome, entries, context }, ctx) => {
    if (outcome !== "completed") return undefined;
    const last_message = textOf(context.contextMessages.findLast((message) => message.role === "assistant"));
    const answer = await send(ctx, "agent_before_settle", { last_message });
    if (answer.keepGoing) return { continue: true, entries: [...entries, note(answer.keepGoing, true)] };
    await followGoal(pi, ctx, answer);
    return undefined;
  });

  reportRequests(pi, send);
  takeOverCompaction(pi, send);
  registerCommands(pi);
  registerHandover(pi);
  await registerTools(pi);
}
