// Sends events to the daemon, by running the shim once for each.

import { spawn } from "node:child_process";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { installation } from "./installation.ts";

/** pi would wait for a handler for ever, so we set a limit. It is a little over the shim's own deadline. */
const DEADLINE_MS = 10_000;

/** What the daemon wants to ask the session's model. `turns` alternate between the user and the model. */
export interface Question {
  system: string;
  turns: string[];
  maxTokens: number;
}

/** The model and the level of reasoning for a goal's role. A missing one means the person's own. */
export interface ModelChoice {
  model?: string | null;
  reasoning?: string | null;
}

/**
 * What the daemon wants done. An empty answer lets the event go on.
 * An installed extension outlives an upgrade of the daemon, so these keys must never be renamed.
 */
export interface Answer {
  block?: boolean;
  reason?: string;
  ask?: string;
  context?: string;
  summary?: string;
  output?: string;
  shorten?: { call: string; text: string }[];
  keepTokens?: number;
  extras?: string[];
  keepGoing?: string;
  casting?: ModelChoice;
  freshPrompt?: string;
  wantsModel?: boolean;
  question?: Question;
  systemMessage?: string;
}

/** Sends an event, keeps the context and the extra tools that its answer brings, and returns the answer. */
export type Send = (ctx: ExtensionContext, type: string, fields?: object) => Promise<Answer>;

/** Runs one of Longhaul's programs. It resolves with the output, once that has ended or `isWhole` accepts it. */
export function run(
  program: string,
  words: string[],
  input: string,
  isWhole?: (output: string) => boolean,
  deadlineMs = DEADLINE_MS,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const env = { ...process.env, LONGHAUL_HOME: installation.home ?? "" };
    const child = spawn(program, words, { env });
    const deadline = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error(`${program} gave no answer in time`));
    }, deadlineMs);
    let output = "";
    let errors = "";
    child.stdout.setEncoding("utf8").on("data", (piece: string) => {
      output += piece;
      if (isWhole?.(output)) child.stdin.end();
    });
    child.stderr.setEncoding("utf8").on("data", (piece: string) => {
      errors += piece;
    });
    child.on("error", reject).on("close", (code) => {
      clearTimeout(deadline);
      if (code === 0) resolve(output);
      else reject(new Error(errors.trim() || output.trim() || `${program} ended with status ${code}`));
    });
    // A program that ends without reading is judged by its status.
    child.stdin.on("error", () => {}).write(input);
    if (!isWhole) child.stdin.end();
  });
}

export function show(ctx: ExtensionContext, message: string, kind: "info" | "warning" = "warning"): void {
  if (ctx.hasUI) ctx.ui.notify(message, kind);
  else process.stderr.write(`${message}\n`);
}

/** Sends one event. It never throws: without an answer, a tool call is blocked and any other event goes on with a warning. */
export async function sendEvent(ctx: ExtensionContext, type: string, fields: object = {}): Promise<Answer> {
  let answer: Answer;
  try {
    const session = {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      mode: ctx.mode,
      provider: ctx.model?.provider,
    };
    const output = await run(installation.shim, ["pi"], JSON.stringify({ type, ...session, ...fields }));
    answer = output.trim() ? (JSON.parse(output) as Answer) : {};
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    const advice = `${cause}. For the person: run \`longhaulctl doctor\` in a terminal.`;
    const reason = cause.startsWith("Longhaul") ? cause : `Longhaul could not judge this call: ${advice}`;
    const systemMessage = type === "tool_call" ? reason : `Longhaul missed this event: ${advice}`;
    answer = { block: true, reason, systemMessage };
  }
  if (answer.systemMessage) show(ctx, answer.systemMessage);
  return answer;
}
