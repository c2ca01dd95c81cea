// Puts the session's state in place of pi's summary, and lends the session's model when the daemon asks for it.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answer, type Question, type Send, sendEvent } from "./link.ts";
import { type Message, textOf } from "./messages.ts";

/** Old reasoning is dropped only with this API. Others sign it, and may refuse a conversation that has lost some. */
const TAKES_NO_REASONING = "openai-completions";

export function takeOverCompaction(pi: ExtensionAPI, send: Send): void {
  let ours: string | undefined;

  pi.on("session_before_compact", async ({ preparation }, ctx) => {
    const { summary, wantsModel } = await send(ctx, "session_before_compact");
    if (wantsModel) offerModel(ctx);
    ours = summary;
    const { firstKeptEntryId, tokensBefore } = preparation;
    return summary ? { compaction: { summary, firstKeptEntryId, tokensBefore } } : undefined;
  });
  pi.on("session_compact", async ({ compactionEntry }, ctx) => {
    if (compactionEntry.summary !== ours) await send(ctx, "session_compact");
  });

  // Only messages from before the last compaction lose their reasoning. That set stays the same from one request to
  // the next, so the provider's cache stays valid.
  pi.on("context", ({ messages }) => {
    const cut = messages.find((message) => message.role === "compactionSummary")?.timestamp;
    return cut ? { messages: messages.map((message) => withoutReasoning(message, cut)) } : undefined;
  });
}

function withoutReasoning(message: Message, before: number): Message {
  if (message.role !== "assistant" || message.api !== TAKES_NO_REASONING || message.timestamp > before) return message;
  const content = message.content.filter((block) => block.type !== "thinking");
  return content.length ? { ...message, content } : message;
}

/** Answers the daemon's questions with the session's model, in the background. */
export function offerModel(ctx: ExtensionContext): void {
  answerQuestions(ctx).catch(() => {
    // The session has been replaced, and the daemon then gives up by itself.
  });
}

async function answerQuestions(ctx: ExtensionContext): Promise<void> {
  let answer: Answer = { wantsModel: true };
  while (answer.wantsModel) {
    const reply = answer.question && (await complete(ctx, answer.question).catch(() => ({ stopReason: "error" })));
    answer = await sendEvent(ctx, "model_offer", reply);
  }
}

async function complete(ctx: ExtensionContext, { system, turns, maxTokens }: Question): Promise<object> {
  if (!ctx.model) return { stopReason: "error" };
  // pi wants an earlier answer to carry its provider's details, so the whole exchange goes as one message.
  const text = turns.map((turn, position) => (position % 2 ? `You answered:\n${turn}` : turn)).join("\n\n");
  const messages = [{ role: "user" as const, content: text, timestamp: Date.now() }];
  const reply = await ctx.modelRegistry.complete(ctx.model, { systemPrompt: system, messages }, { maxTokens });
  return { stopReason: reply.stopReason, answer: textOf(reply) };
}
