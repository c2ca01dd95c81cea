// The person's slash commands. They change nothing, because the gate refuses any process that an agent started.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { installation } from "./installation.ts";
import { run, show } from "./link.ts";

const COMMANDS = {
  status: "Show Longhaul's sessions, their taint, and what waits for you",
  rules: "List the rules that Longhaul keeps for this session",
  goal: "Show this session's goal and its plan",
  state: "Show this session's state, as the agent gets it after a compaction",
};

export function registerCommands(pi: ExtensionAPI): void {
  for (const [name, description] of Object.entries(COMMANDS)) {
    pi.registerCommand(`longhaul-${name}`, {
      description,
      handler: async (_, ctx) => {
        const session = name === "status" ? [] : ["--session", ctx.sessionManager.getSessionId()];
        await run(installation.ctl, [name, ...session], "").then(
          (output) => show(ctx, output.trimEnd(), "info"),
          (error: Error) => show(ctx, error.message),
        );
      },
    });
  }
}
