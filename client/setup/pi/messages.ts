// Reads pi's messages and entries.

import type { ContextEvent, SessionEntry } from "@earendil-works/pi-coding-agent";

export type Message = ContextEvent["messages"][number];

export function textOf(message: Message | undefined): string {
  const content = message && "content" in message ? message.content : "";
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n");
}

/** What two branches share last, and what the new one holds after that. */
export function difference(old: SessionEntry[], now: SessionEntry[]): object {
  const parting = now.findIndex((entry, position) => entry.id !== old[position]?.id);
  const shared = parting < 0 ? now : now.slice(0, parting);
  const messages = shared.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  return {
    last_call: messages.findLast((message) => message.role === "toolResult")?.toolCallId,
    last_prompt: textOf(messages.findLast((message) => message.role === "user")),
    onward: now.slice(shared.length),
  };
}
