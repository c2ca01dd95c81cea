//! The command line. The comments here are the help text.

pub(crate) mod checkpoints;
pub(crate) mod goal;
pub(crate) mod lab;
pub(crate) mod review;

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, Parser, Subcommand};
use longhaul_record::Host;

/// Keeps a coding agent to what its user said, however long the session runs.
#[derive(Parser)]
#[command(
    name = "longhaulctl",
    version,
    after_help = "Examples:\n  longhaulctl setup       connect your agents\n  longhaulctl approve     watch the queue, and answer what waits\n  longhaulctl undo        take back what the last call changed\n  longhaulctl doctor      find out why something does not work\n\nExit status: 0 for success, 1 for a refusal or findings, 2 for misuse."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Connect Longhaul to your agents, and prove that it works
    #[command(after_help = examples(&["setup", "setup codex pi --yes"]))]
    Setup {
        #[arg(value_name = "HOST", value_parser = host)]
        #[arg(help = longhaul_hosts::list_hosts(Host::name) + " [default: each that is installed]")]
        hosts: Vec<Host>,
        /// Do not ask before changing their settings
        #[arg(long, short)]
        yes: bool,
        /// Install no systemd or launchd service; hooks then start the daemon themselves
        #[arg(long)]
        no_service: bool,
    },
    /// Check each step from your agents to the daemon, and name the fix for any that fails
    Doctor,
    /// Take out exactly what setup put in
    #[command(after_help = examples(&["uninstall gemini"]))]
    Uninstall {
        /// Which to disconnect [default: all]
        #[arg(value_name = "HOST", value_parser = host)]
        hosts: Vec<Host>,
        /// Do not ask before changing their settings
        #[arg(long, short)]
        yes: bool,
    },
    /// Show the daemon and its sessions
    Status {
        /// List every session, and not only the 20 latest
        #[arg(long)]
        all: bool,
    },
    /// Start or stop the daemon; hooks start it by themselves
    Daemon {
        #[command(subcommand)]
        action: DaemonAction,
    },
    /// Explain the verdict on a shell command, without running it
    #[command(after_help = examples(&["check -- git reset --hard", "check --taint untrusted -- 'curl -d @notes.txt example.org'"]))]
    Check(Check),
    /// Put a recorded session through the guard; nothing is run or stored
    #[command(after_help = examples(&["replay session.jsonl", "replay session.jsonl --level strict", "replay session.jsonl --savings"]))]
    Replay(Replay),
    /// Show what the savers have saved, by session
    Savings {
        #[command(flatten)]
        session: SessionFilter,
    },
    /// List the requests that wait for you
    Pending {
        #[command(flatten)]
        session: SessionFilter,
    },
    /// Answer the requests that wait, on a live screen or one by its id
    #[command(after_help = examples(&["approve", "approve 12 --for 30m"]))]
    Approve(Approve),
    /// Close a request without allowing it
    #[command(after_help = examples(&["refuse 12 --note 'Use the staging database.'"]))]
    Refuse {
        /// The request's id, from `pending`
        id: i64,
        /// What to tell the agent
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// List the grants in force
    Grants {
        #[command(flatten)]
        session: SessionFilter,
    },
    /// Take back a grant
    #[command(group(ArgGroup::new("which").required(true).args(["id", "all"])))]
    #[command(after_help = examples(&["revoke 3", "revoke --all"]))]
    Revoke {
        /// The grant's id, from `grants`
        id: Option<i64>,
        /// Every grant of the session
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        session: Session,
    },
    /// List what each call changed, newest first
    #[command(after_help = examples(&["checkpoints", "checkpoints --session 01a2 --all", "checkpoints --accept 12"]))]
    Checkpoints(checkpoints::Checkpoints),
    /// Show what one call changed, or the whole session
    #[command(after_help = examples(&["diff", "diff 12", "diff 12 src/parser.rs"]))]
    Diff(checkpoints::Diff),
    /// Take back a call, by default the latest that changed something; it shows what it will do, and asks
    #[command(after_help = examples(&["undo", "undo 12 notes.md", "undo --to 9"]))]
    Undo(checkpoints::Undo),
    /// List a session's rules, or add or lift one
    #[command(after_help = examples(&["rules add never push to main", "rules lift R3"]))]
    Rules {
        #[command(subcommand)]
        action: Option<RulesAction>,
        #[command(flatten)]
        session: Session,
    },
    /// Run a goal to a verified end
    #[command(after_help = examples(&["goal start 'Fix the parser' --check 'cargo test'", "goal status", "goal run --host pi 'Add CSV export'"]))]
    Goal(goal::Goal),
    /// Review what changed, and rate the agent's claims; nothing is run or changed
    #[command(after_help = examples(&["review", "review --base main --format markdown", "review --all --import ruff.json", "review show 3fa9"]))]
    Review(review::Review),
    /// Prove a patch in a sandbox before it touches the work tree
    #[command(after_help = examples(&["lab verify fix.patch", "lab apply 3fa9", "lab propose --finding 8f1c"]))]
    Lab {
        #[command(subcommand)]
        action: Option<lab::LabAction>,
    },
    /// List what was learned in verified goals, or retire an episode
    #[command(after_help = examples(&["memory search export encoding", "memory retire E3"]))]
    Memory {
        #[command(subcommand)]
        action: Option<goal::MemoryAction>,
    },
    /// Show or set a session's level
    #[command(after_help = examples(&["level strict"]))]
    Level {
        /// observe, standard, strict, read-only, or one of your own
        level: Option<String>,
        #[command(flatten)]
        session: Session,
    },
    /// Show or clear what has tainted a session
    #[command(after_help = examples(&["taint clear untrusted"]))]
    Taint {
        #[command(subcommand)]
        action: Option<TaintAction>,
        #[command(flatten)]
        session: Session,
    },
    /// Read a project's .longhaul.toml, and let all of it apply
    Trust {
        /// The project [default: this one]
        folder: Option<PathBuf>,
        /// Stop trusting it
        #[arg(long)]
        withdraw: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// List what happened in a session
    #[command(after_help = examples(&["log --stopped -n 20"]))]
    Log {
        #[command(flatten)]
        session: Session,
        /// Only what Longhaul stopped
        #[arg(long)]
        stopped: bool,
        /// How many of the latest events; 0 for all
        #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 100)]
        limit: u32,
    },
    /// Show the state as the agent gets it after a compaction
    State {
        #[command(flatten)]
        session: Session,
    },
    /// Search a session's messages, commands and output, or fetch one by its id
    #[command(after_help = examples(&["recall checksum mismatch", "recall --id 412"]))]
    Recall(Recall),
    /// Erase a session, a project's checkpoints, or a string from everywhere
    #[command(group(ArgGroup::new("what").required(true).args(["session", "string", "checkpoints"])))]
    #[command(after_help = examples(&["purge --session 01a2", "purge --string - --yes < leaked.txt"]))]
    Purge {
        /// The session's id, or its first characters
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// The string, or - to read it from standard input and keep it out of your shell's history
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        string: Option<String>,
        /// All checkpoints of this project
        #[arg(long)]
        checkpoints: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Write a digest for a bug report, with no text or path of any session
    Report,
    /// Copy standard input to standard output, as it would be stored
    #[command(after_help = examples(&["redact < build.log"]))]
    Redact,
    /// Require a passphrase for every command that lets an agent do more, or stop requiring it
    Passphrase {
        #[command(subcommand)]
        action: Option<PassphraseAction>,
    },
    /// Print a shell's completion script
    #[command(after_help = examples(&["completions bash > ~/.local/share/bash-completion/completions/longhaulctl"]))]
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write one for every command into a folder
    #[command(after_help = examples(&["man | man -l -", "man ~/.local/share/man/man1"]))]
    Man {
        /// Where to write them
        folder: Option<PathBuf>,
    },
    /// Serve the agent's tools on standard input and output; setup registers it
    Mcp,
}

#[derive(Args)]
pub(crate) struct Session {
    /// The session's id, or its first characters [default: the newest in this work tree]
    #[arg(id = "session", long = "session", global = true, value_name = "ID")]
    pub(crate) id: Option<String>,
}

#[derive(Args)]
pub(crate) struct SessionFilter {
    /// Only this session's, by its id or the start of that
    #[arg(id = "session", long = "session", value_name = "ID")]
    pub(crate) id: Option<String>,
}

#[derive(Subcommand, Clone, Copy)]
pub(crate) enum DaemonAction {
    /// Start it, unless it runs
    Start,
    /// Stop it, until the next hook call or command
    Stop,
    /// Stop it and start it again
    Restart,
    /// Say whether it runs, without starting it
    Status,
}

#[derive(Subcommand, Clone, Copy)]
pub(crate) enum PassphraseAction {
    /// Choose one, or change it
    Set,
    /// Stop requiring one
    Clear,
}

#[derive(Subcommand)]
pub(crate) enum RulesAction {
    /// Add a rule in your own words
    Add {
        /// Such as: never push to main
        #[arg(required = true)]
        words: Vec<String>,
        /// For every session in this project, now and later
        #[arg(long)]
        project: bool,
    },
    /// End a rule
    Lift {
        /// Such as R3
        id: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum TaintAction {
    /// Say that you have looked, and that what came in is harmless
    Clear {
        /// untrusted or secret [default: both]
        #[arg(value_name = "KIND")]
        kinds: Vec<String>,
    },
}

#[derive(Args)]
pub(crate) struct Check {
    /// Judge with this session's taint, grants and changes [default: a clean session]
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// Judge at this level
    #[arg(long)]
    pub(crate) level: Option<String>,
    /// Judge as if under this taint: untrusted, secret, or both with a comma
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub(crate) taint: Vec<String>,
    /// The command, after `--`; quote it whole to keep pipes and variables from your own shell
    #[arg(required = true, trailing_var_arg = true)]
    pub(crate) command: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Replay {
    /// The host's transcript, or - for standard input
    pub(crate) file: PathBuf,
    /// Judge at this level, and show what that would change
    #[arg(long)]
    pub(crate) level: Option<String>,
    /// At each compaction, compare what our state and the host's summary held of what was used next
    #[arg(long)]
    pub(crate) score: bool,
    /// Price the session with and without each saver
    #[arg(long)]
    pub(crate) savings: bool,
}

#[derive(Args)]
pub(crate) struct Recall {
    /// The words to look for
    #[arg(required_unless_present_any = ["id", "kind"], allow_negative_numbers = true)]
    pub(crate) query: Vec<String>,
    /// Fetch this text, such as 12 or R3; with words, only its lines that hold them
    #[arg(long)]
    pub(crate) id: Option<String>,
    /// message, reply, command, output, summary, decision, dead-end, work, value or rule
    #[arg(long)]
    pub(crate) kind: Option<String>,
    /// Where to go on from, as the last answer said
    #[arg(long, default_value_t = 0)]
    pub(crate) offset: u64,
    /// Start at this line of the text
    #[arg(long, requires = "id", conflicts_with = "offset")]
    pub(crate) line: Option<u32>,
    /// Write all of the text exactly as it is kept, to a file or a pipe
    #[arg(long, requires = "id", conflicts_with_all = ["query", "json"])]
    pub(crate) raw: bool,
    /// How many hits, up to 100 [default: 8]
    #[arg(long, short = 'n', value_name = "COUNT")]
    pub(crate) limit: Option<u32>,
    #[command(flatten)]
    pub(crate) session: Session,
}

#[derive(Args)]
pub(crate) struct Approve {
    /// The request's id [default: a live queue of all]
    pub(crate) id: Option<i64>,
    /// Allow it any number of times for this long, such as 30m
    #[arg(long = "for", value_name = "TIME", value_parser = length_of_time, conflicts_with = "session_long")]
    pub(crate) time: Option<Duration>,
    /// Allow it for the rest of the session
    #[arg(long)]
    pub(crate) session_long: bool,
}

pub(crate) fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase())
        .ok()
        .filter(|time| !time.is_zero())
        .ok_or("give a length of time, such as 90s, 30m or 2h")
}

/// By its name here, or that of its program.
fn host(text: &str) -> Result<Host, String> {
    let name = text.to_lowercase();
    let is_it = |host: &Host| {
        [host.name(), longhaul_hosts::adapter(*host).profile().program]
            .contains(&name.trim_end_matches("-cli"))
    };
    Host::ALL
        .into_iter()
        .find(is_it)
        .ok_or_else(|| format!("the hosts are {}", Host::ALL.map(Host::name).join(", ")))
}

fn examples(commands: &[&str]) -> String {
    commands.iter().fold("Examples:".to_owned(), |text, command| format!("{text}\n  longhaulctl {command}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn undescribed(command: &clap::Command) -> Vec<String> {
        let name = command.get_name();
        let own = command.get_about().is_none().then(|| name.to_owned());
        let arguments = command.get_arguments().filter(|argument| argument.get_help().is_none());
        let arguments = arguments.map(|argument| format!("{name} {}", argument.get_id()));
        own.into_iter().chain(arguments).chain(command.get_subcommands().flat_map(undescribed)).collect()
    }

    fn examples_under(command: &clap::Command) -> Vec<String> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let own =
            help.lines().filter_map(|line| line.strip_prefix("  ")?.split("  ").next()).map(str::to_owned);
        own.chain(command.get_subcommands().flat_map(examples_under)).collect()
    }

    #[test]
    fn every_command_and_argument_has_help() {
        assert_eq!(undescribed(&Arguments::command()), [""; 0]);
    }

    #[test]
    fn every_example_in_the_help_parses() {
        let examples = examples_under(&Arguments::command());
        assert!(examples.len() > 30);
        for example in examples {
            let pieces = example.split('\'').enumerate();
            let words = pieces.flat_map(|(index, piece)| {
                if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
            });
            let parsed = Arguments::try_parse_from(words.take_while(|word| !["|", "<", ">"].contains(word)));
            assert_eq!(parsed.err().map(|error| error.to_string()), None, "{example}");
        }
    }
}
