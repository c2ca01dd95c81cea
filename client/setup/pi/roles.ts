// Gives a goal's role its model, and a fresh session when the daemon asks for one.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answer, type ModelChoice, show } from "./link.ts";

type Level = ReturnType<ExtensionAPI["getThinkingLevel"]>;

const COMMAND = "longhaul-next";

/** The person's own choice, kept while a role runs on another model. It is global, to outlive a change of session. */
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

/** Switches the model or starts a fresh session, as the answer says. Returns whether a fresh session takes over. */
export async function followGoal(pi: ExtensionAPI, ctx: ExtensionContext, answer: Answer): Promise<boolean> {
  if (answer.freshPrompt) {
    pi.sendUserMessage(`/${COMMAND} ${answer.freshPrompt}`, { deliverAs: "followUp", expandPromptTemplates: true });
    return true;
  }
  await switchModel(pi, ctx, answer.casting ?? {});
  return false;
}

async function switchModel(pi: ExtensionAPI, ctx: ExtensionContext, { model, reasoning }: ModelChoice): Promise<void> {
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
