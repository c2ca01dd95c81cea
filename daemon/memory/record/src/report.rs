//! What an adapter makes of a hook call or a transcript entry.

use std::path::PathBuf;

use longhaul_effects::{BlindSpots, Call};
use serde::{Deserialize, Serialize};

use crate::{Host, OwnTool};

/// One thing that happened in a session, as its host told it.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub host: Host,
    /// The host's id for the session. A subagent reports its parent's.
    pub session: String,
    /// The folder that the agent's shell is in now.
    pub cwd: PathBuf,
    /// The folder that the session was started in, where the host says.
    pub project: Option<PathBuf>,
    /// The git branch that was checked out, where a transcript says.
    pub branch: Option<String>,
    pub transcript: Option<PathBuf>,
    pub subagent: Option<String>,
    /// The host's id for the prompt that this turn answers.
    pub turn: Option<String>,
    pub prompts: Prompts,
    pub blind_spots: BlindSpots,
    pub kind: ReportKind,
    pub details: Vec<Detail>,
}

impl Report {
    /// A report with only the facts that every host gives.
    pub fn new(host: Host, session: &str, cwd: PathBuf, kind: ReportKind) -> Self {
        Self {
            host,
            session: session.to_owned(),
            cwd,
            project: None,
            branch: None,
            transcript: None,
            subagent: None,
            turn: None,
            prompts: Prompts::Impossible,
            blind_spots: BlindSpots::default(),
            kind,
            details: Vec::new(),
        }
    }
}

/// Whether an ask could open the host's own prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prompts {
    Impossible,
    Possible,
    /// A person is plainly answering them.
    Attended,
}

/// A further fact that a host gives along with a report.
#[derive(Debug, Clone, PartialEq)]
pub enum Detail {
    /// The agent's whole to-do list.
    Plan(Vec<PlanStep>),
    /// One step of the to-do list, new or changed. A step that only changes its status has no text.
    Step(PlanStep),
    /// The person chose an answer to the agent's question.
    Answered {
        question: String,
        answer: String,
    },
    TaskLaunched {
        id: String,
    },
    TaskEnded {
        id: String,
        has_failed: bool,
    },
    /// The ids of all the background tasks that still run.
    TasksRunning(Vec<String>),
    /// The transcript entry that a prompt follows. Two prompts that follow the same one are on different branches.
    Follows(String),
    /// The call repeats a part of the call with this id. If that call is still open, this one has been judged with it.
    PartOf(String),
    /// The host runs no hook for this call, so nothing went wrong if only its transcript tells of it.
    Unhooked,
    /// The transcript will not say who wrote this prompt any better than its hook does.
    AuthorInDoubt,
    /// The maker of the model that the session runs now.
    Provider(String),
    /// How long the call itself ran. The time for which a prompt was open before it does not count.
    RanFor {
        milliseconds: i64,
    },
    /// The command was run along with an edit, and so cost no request to the model of its own.
    Fused,
    /// The call starts a subagent with a fresh context and this prompt.
    SubagentPrompt(String),
}

/// One step of the agent's to-do list. What the host did not say is `None`.
#[derive(Debug, Clone, PartialEq)]
pub struct PlanStep {
    pub id: Option<String>,
    pub text: Option<String>,
    pub status: Option<StepStatus>,
}

/// How far the agent is with a step of its to-do list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepStatus {
    InProgress,
    Pending,
    Done,
}

/// What a host reports.
#[derive(Debug, Clone, PartialEq)]
pub enum ReportKind {
    Started(Start),
    Message {
        author: Author,
        text: String,
    },
    CallProposed(ToolCall),
    CallFinished {
        call: ToolCall,
        result: CallResult,
    },
    /// The host, or the person at its prompt, did not let the call run.
    CallDeclined(ToolCall),
    /// The host has opened a prompt of its own, and a call waits for the person.
    Prompting,
    SubagentStarted,
    /// The host is about to summarise. It may yet fail to.
    Compacting,
    /// The host compacts now, and takes our state in place of a summary.
    WantsSummary,
    /// The host is about to ask its model, with this summary at the start of the conversation.
    Summarised {
        summary: String,
    },
    /// The conversation went to another place in its tree.
    Moved(Move),
    /// The host offers its model, and has this answer to the last question.
    OffersModel(Option<RelayAnswer>),
    Compacted {
        summary: String,
    },
    /// The host has had an answer from its model.
    Usage(Usage),
    /// The host waits to hear whether to change its conversation before the next request.
    BetweenRequests {
        goes_on: bool,
    },
    /// The agent wants to end its turn.
    Stopping {
        last_message: String,
    },
    /// One of the host's settings files was saved.
    SettingsChanged {
        path: Option<PathBuf>,
    },
    /// Not final: a headless run ends after every prompt, and may be resumed.
    Ended {
        cleared: bool,
    },
    /// An event that Longhaul has no use for.
    Other,
}

/// What a provider says that one request cost, in tokens. The numbers may be implausible, so check them before use.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Usage {
    /// A transcript may tell of one request several times.
    pub id: String,
    /// It includes the tokens that were read from the cache or written to it.
    pub input: Option<u64>,
    pub output: Option<u64>,
    /// The size of the model's context.
    pub window: Option<u64>,
}

/// The last call and prompt that the old and the new branch share, and what the new one holds after them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Move {
    pub last_call: Option<String>,
    pub last_prompt: Option<String>,
    pub onward: Vec<Report>,
}

/// What came of a question to the session's own model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RelayAnswer {
    Answer(String),
    CutOff,
    Failed,
}

/// How a session, or a new stretch of it, began.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    Fresh,
    Resume,
    AfterCompaction,
    AfterClear,
    Fork,
}

/// Who wrote a message. Only a person's words have authority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Person,
    /// Text in the person's place that a program wrote: a scheduled prompt, a notification, a summary.
    Machine,
    Unknown,
    /// The agent's own reply.
    Agent,
}

/// A call of a tool, as the host names it and as Longhaul reads it.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    /// Absent on hosts that give calls no id.
    pub id: Option<String>,
    /// The host's name for the tool.
    pub tool: String,
    pub call: Call,
}

impl ToolCall {
    /// Whether it does no work on the project: it is the host's own bookkeeping, or one of Longhaul's tools.
    pub fn is_bookkeeping(&self) -> bool {
        matches!(self.call, Call::Internal { .. }) || OwnTool::named(&self.tool).is_some()
    }

    /// For a call of `longhaul_recall`: the event that it fetches, if it names one.
    pub fn recalled_event(&self) -> Option<i64> {
        let Call::Mcp { arguments, .. } = &self.call else { return None };
        arguments["id"].as_i64().or_else(|| arguments["id"].as_str()?.trim_start_matches('#').parse().ok())
    }
}

/// What a call gave back.
#[derive(Debug, Clone, PartialEq)]
pub struct CallResult {
    pub outcome: Outcome,
    pub output: String,
    /// Files that the host saw the call change, beyond those it names.
    pub changed_files: Vec<PathBuf>,
    /// How many bytes of the output the host gives its model.
    pub shown: usize,
    /// Longhaul may replace the output: the host allows that, and no program reads the output.
    pub is_replaceable: bool,
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Failed {
        exit_code: Option<i32>,
    },
    Interrupted,
    /// It was started in the background, so its end is not known.
    Launched,
    Unknown,
}

impl Outcome {
    /// Whether the call is known to have failed, or to have been interrupted.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed { .. } | Self::Interrupted)
    }
}
