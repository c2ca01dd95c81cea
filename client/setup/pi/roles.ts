// Gives a goal's role its model, and a fresh session when the daemon asks for one.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answer, type Casting, show } from "./link.ts";

type Level = ReturnType<ExtensionAPI["getThinkingLevel"]>;

const COMMAND = "longhaul-next";

/** What the person had chosen, while a role has something else. It outlives the session. */
let chosen: { model: ExtensionContext["model"]; level: Level } | undefined;

export function registerHandover(pi: ExtensionAPI): void {
  // Only a command may replace the session.
  pi.registerCommand(COMMAND, {
    description: "Go on with Longhaul's goal in a fresh session",
    handler: async (prompt, ctx) => {
      await ctx.waitForIdle();
      await ctx.newSession({ withSession: (fresh) => fresh.sendUserMessage(prompt || "Go on.") });
    },
  });
}

/** Returns whether a fresh session takes over. */
export async function follow(pi: ExtensionAPI, ctx: ExtensionContext, answer: Answer): Promise<boolean> {
  if (answer.freshPrompt) {
    pi.sendUserMessage(`/${COMMAND} ${answer.freshPrompt}`, { deliverAs: "followUp", expandPromptTemplates: true });
    return true;
  }
  await cast(pi, ctx, answer.casting ?? {});
  return false;
}

async function cast(pi: ExtensionAPI, ctx: ExtensionContext, { model, reasoning }: Casting): Promise<void> {
  const own = chosen ?? { model: ctx.model, level: pi.getThinkingLevel() };
  if (!chosen && !model && !reasoning) return;
  chosen = model || reasoning ? own : undefined;
  const named = ctx.modelRegistry
    .getAvailable()
    .find(({ provider, id }) => model === id || model === `${provider}/${id}`);
  if (model && !named) show(ctx, `Longhaul: ${model} is not available, so the session's model takes its place.`);
  const wanted = named ?? own.model;
  if (wanted) await pi.setModel(wanted);
  pi.setThinkingLevel((reasoning as Level | null) ?? own.level);
}
