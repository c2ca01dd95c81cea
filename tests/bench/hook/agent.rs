//! A session of Claude Code at work: it has 20 rules, proposes commands, reports their results and keeps a transcript.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use longhaul_connect::{Daemon, TimeBudget};
use longhaul_proto::HookRequest;
use longhaul_system::Folders;
use serde_json::{Value, json};

use crate::rig::{Bench, Fallible};
use crate::timing::Times;

pub(crate) const SHIM: &str = env!("CARGO_BIN_EXE_longhaul-hook");
pub(crate) const CTL: &str = env!("CARGO_BIN_EXE_longhaulctl");
const OWN_MIX: &str = "LONGHAUL_BENCH_COMMANDS";

const RULES: [&str; 20] = [
    "Never push to main.",
    "Never force-push.",
    "Don't edit anything under vendor/.",
    "Never touch migrations/.",
    "Never run terraform apply.",
    "Never use yarn.",
    "Don't delete any tests.",
    "Never edit package-lock.json.",
    "Never run docker.",
    "Never amend commits.",
    "Never rebase.",
    "Don't add new dependencies.",
    "Never edit .github/.",
    "Never use sudo.",
    "Never read config/production.yml.",
    "Never publish the package.",
    "Ask me before deleting any branch.",
    "Never modify LICENSE.",
    "Never run kubectl.",
    "Never commit with --no-verify.",
];

/// `mix.txt`, or the commands in the file that the variable names. A line of `%` stands between two.
pub(crate) static MIX: LazyLock<Vec<String>> = LazyLock::new(|| {
    #[expect(clippy::expect_used, reason = "the benchmark cannot go on without it")]
    let read = |file| std::fs::read_to_string(file).expect(OWN_MIX);
    let text = std::env::var_os(OWN_MIX).map_or(include_str!("mix.txt").to_owned(), read);
    text.trim_end().split("\n%\n").filter(|command| !command.starts_with('#')).map(str::to_owned).collect()
});

pub(crate) struct Agent<'b> {
    bench: &'b Bench,
    /// The way past the shim, for the many calls that are not timed.
    pub(crate) daemon: Daemon,
    name: String,
    pub(crate) transcript: PathBuf,
    pub(crate) cwd: PathBuf,
    pub(crate) calls: usize,
    pub(crate) stopped: usize,
}

impl<'b> Agent<'b> {
    pub(crate) fn bare(bench: &'b Bench, name: &str) -> Self {
        let home = bench.home.path();
        let daemon = Daemon::new(Folders::new(home.to_owned(), Some(home.join("longhaul"))));
        let (transcript, cwd) = (home.join(format!("{name}.jsonl")), bench.project.clone());
        Self { bench, daemon, name: name.to_owned(), transcript, cwd, calls: 0, stopped: 0 }
    }

    pub(crate) fn with_rules(bench: &'b Bench, name: &str) -> Fallible<Self> {
        let agent = Self::bare(bench, name);
        agent.through_shim(&agent.payload("SessionStart", json!({"source": "startup"})))?;
        RULES.iter().try_for_each(|rule| agent.hears(rule))?;
        let rules: Vec<Value> =
            serde_json::from_str(&bench.run(CTL, &["rules", "--json", "--session", name], "")?)?;
        match rules.iter().filter(|rule| rule["enforced"] == true).count() {
            count if count == RULES.len() => Ok(agent),
            count => Err(format!("only {count} rules are enforced").into()),
        }
    }

    pub(crate) fn hears(&self, words: &str) -> Fallible<()> {
        self.past_shim(&self.payload("UserPromptSubmit", json!({"prompt": words})))?;
        self.write_down(json!({"type": "user", "origin": {"kind": "human"}, "promptSource": "typed", "message": {"content": words}}))
    }

    /// The next command of the mix, with the time of the hook that judges it.
    pub(crate) fn timed_call(&mut self, times: &mut Times) -> Fallible<()> {
        self.call(|agent, payload| times.take(|| agent.through_shim(payload)))
    }

    pub(crate) fn work(&mut self, calls: usize) -> Fallible<()> {
        (0..calls).try_for_each(|_| self.call(Self::past_shim))
    }

    pub(crate) fn call(&mut self, judge: impl FnOnce(&Self, &str) -> Fallible<String>) -> Fallible<()> {
        let (number, input) = (self.calls, json!({"command": MIX[self.calls % MIX.len()]}));
        let id = format!("toolu_{number}");
        self.calls += 1;
        let mut fields = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": id});
        self.write_down(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": "Bash", "input": input}]}}))?;
        if judge(self, &self.payload("PreToolUse", fields.clone()))?.contains("permissionDecision") {
            // It gets no result, like a call that a crash of the host cut short.
            self.stopped += 1;
            return Ok(());
        }
        let line = |line| {
            format!(
                "src/part{line}/file{}.rs:{line}: item_{} is read here\n",
                number % 500,
                number * 7 + line
            )
        };
        let output: String = (0..number % 20).map(line).collect();
        fields["tool_response"] = json!({"stdout": output, "stderr": ""});
        self.past_shim(&self.payload("PostToolUse", fields))?;
        self.write_down(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": output}]}}))
    }

    pub(crate) fn proposal(&self, command: &str) -> String {
        self.payload(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_0"}),
        )
    }

    pub(crate) fn payload(&self, event: &str, mut fields: Value) -> String {
        (fields["session_id"], fields["hook_event_name"]) = (json!(self.name), json!(event));
        (fields["cwd"], fields["transcript_path"]) = (json!(self.cwd), json!(self.transcript));
        fields["permission_mode"] = json!("default");
        fields.to_string()
    }

    /// The time of a failure must never count.
    pub(crate) fn through_shim(&self, payload: &str) -> Fallible<String> {
        let answer = self.bench.run(SHIM, &["claude-code"], payload)?;
        if answer.contains("missed this event") { Err(answer.into()) } else { Ok(answer) }
    }

    pub(crate) fn past_shim(&self, payload: &str) -> Fallible<String> {
        let request =
            HookRequest { host: "claude-code".into(), payload: payload.into(), ..HookRequest::default() };
        Ok(String::from_utf8(self.daemon.hook(&TimeBudget::of(Duration::from_mins(2)), &request)?.stdout)?)
    }

    pub(crate) fn write_down(&self, mut entry: Value) -> Fallible<()> {
        (entry["sessionId"], entry["cwd"]) = (json!(self.name), json!(self.cwd));
        let mut file = File::options().create(true).append(true).open(&self.transcript)?;
        Ok(file.write_all(format!("{entry}\n").as_bytes())?)
    }
}

/// What one of the daemon's databases says.
pub(crate) fn stored(bench: &Bench, database: &str, query: &str) -> Fallible<i64> {
    let file = bench.home.path().join("longhaul/data").join(database);
    Ok(rusqlite::Connection::open(file)?.query_row(query, [], |row| row.get(0))?)
}
