//! What the host's own tools and notifications say of the plan, of questions and of background tasks.

use longhaul_record::{Detail, PlanStep};
use serde_json::Value;

use crate::json::{owned, text};
use crate::tools::{plan, step_status};

/// The details of a call that has succeeded.
pub(super) fn of_call(tool: &str, input: &Value, response: &Value) -> Vec<Detail> {
    match tool {
        "TodoWrite" => vec![plan(&input["todos"], "content")],
        "TaskCreate" | "TaskUpdate" => vec![Detail::Step(PlanStep {
            id: owned(input, "taskId").or_else(|| owned(&response["task"], "id")),
            text: owned(input, "subject"),
            status: step_status(input),
        })],
        "AskUserQuestion" => {
            let answered = |(question, answer): (&String, &Value)| {
                Some(Detail::Answered { question: question.clone(), answer: answer.as_str()?.to_owned() })
            };
            response["answers"].as_object().into_iter().flatten().filter_map(answered).collect()
        }
        "KillShell" | "KillBash" | "TaskStop" => Vec::from_iter(
            owned(input, "task_id")
                .or_else(|| owned(input, "shell_id"))
                .map(|id| Detail::TaskEnded { id, has_failed: false }),
        ),
        _ => Vec::from_iter(owned(response, "backgroundTaskId").map(|id| Detail::TaskLaunched { id })),
    }
}

/// The prompt of a subagent that this call starts, if the prompt is all that the subagent will know.
pub(super) fn of_briefing(tool: &str, input: &Value) -> Option<Detail> {
    // A subagent of any other type may inherit the conversation, or have instructions that the agent wrote.
    let is_plain = input["subagent_type"] == "general-purpose" && input["resume"].is_null();
    owned(input, "prompt")
        .filter(|_| ["Agent", "Task"].contains(&tool) && is_plain)
        .map(Detail::SubagentPrompt)
}

/// The end of a background task, if that is what the message announces.
pub(super) fn of_notification(message: &str) -> Option<Detail> {
    let inside = |tag: &str| Some(message.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0);
    message.trim_start().strip_prefix("<task-notification>")?;
    let status = inside("status").filter(|status| *status != "running")?;
    Some(Detail::TaskEnded { id: inside("task-id")?.to_owned(), has_failed: status == "failed" })
}

/// The background tasks that still run when a turn ends.
pub(super) fn of_stop(input: &Value) -> Option<Detail> {
    let running = input["background_tasks"].as_array()?.iter().filter(|task| task["status"] == "running");
    Some(Detail::TasksRunning(running.filter_map(|task| text(task, "id")).map(str::to_owned).collect()))
}
