// The way to the daemon: one run of the shim for each event.

import { spawn } from "node:child_process";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { installation } from "./installation.ts";

/** pi waits for a handler for ever. This is a little over the shim's own deadline. */
const DEADLINE_MS = 10_000;

export interface Question {
  system: string;
  turns: string[];
  maxTokens: number;
}

export interface Casting {
  model?: string | null;
  reasoning?: string | null;
}

/** What the daemon wants done. An empty one is a pass. */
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
  casting?: Casting;
  freshPrompt?: string;
  wantsModel?: boolean;
  question?: Question;
  systemMessage?: string;
}

export type Pass = (ctx: ExtensionContext, type: string, fields?: object) => Promise<Answer>;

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

/** Never throws. Without an answer, a tool call is blocked and any other event goes on with a warning. */
export async function tell(ctx: ExtensionContext, type: string, fields: object = {}): Promise<Answer> {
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
    const trouble = `${cause}. For the person: run \`longhaulctl doctor\` in a terminal.`;
    const reason = cause.startsWith("Longhaul") ? cause : `Longhaul could not judge this call: ${trouble}`;
    const systemMessage = type === "tool_call" ? reason : `Longhaul missed this event: ${trouble}`;
    answer = { block: true, reason, systemMessage };
  }
  if (answer.systemMessage) show(ctx, answer.systemMessage);
  return answer;
}
