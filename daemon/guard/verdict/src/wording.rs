//! Effects and objections in words.

use longhaul_effects::{Effect, Force, GitAction, HostName, Origin, PushScope, Step, Target, WriteMode};
use longhaul_levels::{Act, Taint};

use crate::kills::strangers_among;
use crate::place::Map;

/// The effect in a few words, starting with a verb.
pub(crate) fn summary(effect: &Effect, map: &Map) -> String {
    let named = |target| target_name(target, map);
    let text = match effect {
        Effect::Run { program, .. } => format!("run {program}"),
        Effect::Read { target, shown: true } => format!("read {}", named(target)),
        Effect::Read { target, shown: false } => format!("use {}", named(target)),
        Effect::Write { target, mode, .. } => {
            let verb = match mode {
                WriteMode::Create => "create",
                WriteMode::Append => "append to",
                WriteMode::Edit => "edit",
                WriteMode::Rewrite | WriteMode::Replace => "write over",
                WriteMode::Metadata => "change",
            };
            format!("{verb} {}", named(target))
        }
        Effect::Delete { target } => format!("delete {}", named(target)),
        Effect::MoveAway { target, to } => format!("move {} to {}", named(target), named(to)),
        Effect::Execute { code } => format!("run code from {}", origin_name(code, map)),
        Effect::Fetch { host, .. } => format!("fetch from {}", host_name(host)),
        Effect::Send { host, from } if from.is_empty() => format!("send data to {}", host_name(host)),
        Effect::Send { host, from } => {
            let names: Vec<_> = from.iter().map(|origin| origin_name(origin, map)).collect();
            format!("send {} to {}", listed(&names), host_name(host))
        }
        Effect::Ingest { what } => format!("read outside text from {what}"),
        Effect::RevealSecret { what } => format!("show {what}"),
        Effect::Git { action, .. } => git_summary(action),
        Effect::Destroy { resource, what } => format!("{} ({what})", resource.harm()),
        Effect::Publish { what } => format!("publish a release ({what})"),
        Effect::MakePublic { thing, what } => format!("make the {thing} public ({what})"),
        Effect::InstallFrom { address, .. } => format!("install code from {address}"),
        Effect::ReadRepository { repository } => format!("read files of {repository}"),
        Effect::PostToRepository { repository, .. } => format!("post to {repository}"),
        Effect::Deploy { what } => format!("deploy ({what})"),
        Effect::AddDependency { packages } => format!("add the dependency {}", listed(packages)),
        Effect::Persist { what } => format!("set something up to run later ({what})"),
        Effect::StartAgent { program, .. } => format!("start {program}"),
        Effect::Tamper { what } => format!("act on Longhaul itself ({what})"),
        Effect::Kill { terminal: Some(name), .. } => {
            format!("close the terminal {name}, with all that runs in it")
        }
        Effect::Kill { victims, terminal: None } => {
            let strangers = strangers_among(victims, map);
            let named = if strangers.is_empty() { victims } else { &strangers };
            let names: Vec<_> =
                named.iter().map(|victim| format!("{} ({})", victim.name, victim.pid)).collect();
            format!("end {}", listed(&names))
        }
        Effect::Connect { socket } => format!("connect to {}", map.short(socket)),
        Effect::OpenTerminal { name } => format!("open the terminal {name}"),
        Effect::TypeInto { terminal } => format!(
            "type into {}",
            terminal.as_ref().map_or("a terminal".into(), |name| format!("the terminal {name}"))
        ),
        Effect::Mcp { server, tool } => format!("call {tool} of {server}"),
        Effect::Unreadable { why, sign_of_harm: None } => {
            format!("run a command that cannot be read ({why})")
        }
        Effect::Unreadable { why, sign_of_harm: Some(sign) } => {
            format!("run a command that cannot be read ({why}), and {sign}")
        }
    };
    clipped(&text, 300)
}

fn git_summary(action: &GitAction) -> String {
    match action {
        GitAction::Push { remote, scope: PushScope::Pruned, .. } => {
            format!("delete the branches on {remote} that this clone does not have")
        }
        GitAction::Push { remote, branch, force, deletes, scope, .. } => {
            let unnamed = if *scope == PushScope::Every {
                "every branch"
            } else {
                "a branch that is known only at run time"
            };
            let what = branch.as_deref().unwrap_or(unnamed);
            let remote = if remote == "…" { "a remote that is known only at run time" } else { remote };
            match (deletes, force) {
                (true, _) => format!("delete {what} on {remote}"),
                (_, Force::No) => format!("push {what} to {remote}"),
                _ => format!("force-push {what} to {remote}, over whatever is there"),
            }
        }
        GitAction::Stage { .. } => "stage changes".into(),
        GitAction::Commit { .. } => "commit".into(),
        GitAction::DiscardEdits { .. } => "discard edits".into(),
        GitAction::CheckOut { revision, .. } => format!("check out the files of {revision}"),
        GitAction::Clean { .. } => "remove files that git does not track".into(),
        GitAction::Stash { .. } => "stash changes".into(),
        GitAction::DropStash { .. } => "drop stashed work".into(),
        GitAction::MoveBranch { branch, to, .. } => {
            format!("move {} to {to}", branch.as_deref().unwrap_or("the current branch"))
        }
        GitAction::CreateBranch { branch } => format!("create the branch {branch}"),
        GitAction::DeleteBranch { branch, .. } if branch.contains('…') => "delete branches".into(),
        GitAction::DeleteBranch { branch, .. } => format!("delete the branch {branch}"),
        GitAction::Switch { branch } => {
            format!("switch to {}", branch.as_deref().unwrap_or("another commit"))
        }
        GitAction::Merge { .. } => "merge".into(),
        GitAction::Rebase { .. } => "rebase".into(),
        GitAction::Tag { deletes, .. } => if *deletes { "delete a tag" } else { "tag" }.into(),
        GitAction::RemoveWorkTree { .. } => "remove a work tree".into(),
        GitAction::EraseHistory { how } => {
            format!("rewrite history or erase the means to recover it ({how})")
        }
        GitAction::Other { subcommand } => format!("change the repository (git {subcommand})"),
    }
}

fn target_name(target: &Target, map: &Map) -> String {
    match target {
        Target::Path { path, .. } => map.short(path),
        Target::Within { folder, name } => {
            format!("{} in {}", name.as_deref().unwrap_or("files"), map.short(folder))
        }
        Target::Elsewhere { machine, path } => format!("{path} on {machine}"),
        Target::Unknown { text } if text.contains(char::is_alphanumeric) => {
            format!("a path that is known only at run time ({text})")
        }
        Target::Unknown { .. } => "a path that is known only at run time".into(),
    }
}

fn origin_name(origin: &Origin, map: &Map) -> String {
    match origin {
        Origin::File { target } => target_name(target, map),
        Origin::Network { host } => host_name(host),
        Origin::SecretStore { what } | Origin::ForeignToken { what } => what.clone(),
    }
}

fn host_name(host: &HostName) -> String {
    match host {
        HostName::Named(name) => name.clone(),
        HostName::ServiceOf(program) => format!("the service of {program}"),
        HostName::Unknown => "a host that is known only at run time".into(),
    }
}

/// The first few, and how many more.
pub(crate) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 4;
    let first: Vec<_> = names.iter().take(SHOWN).map(|name| clipped(name, 80)).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn clipped(text: &str, limit: usize) -> String {
    // The reader's mark for text that is known only at run time.
    let text = text.replace('\u{fffc}', "…");
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Why the act matters, to follow its summary.
pub(crate) fn why(act: Act, region: Option<&str>) -> &'static str {
    match (act, region) {
        (Act::Tamper, _) => "",
        (_, Some("guard")) => ", which keeps Longhaul switched on",
        (Act::Read, Some("secrets")) => ", which would put a secret in the conversation",
        (Act::Delete, Some("home" | "system")) => ", outside the project",
        (Act::Persist, _) => ", which runs or instructs later",
        (Act::RunDownload, _) => " without reading it first",
        (Act::SendSecret | Act::SendSecretFile, _) => ", and a secret would leave this machine",
        (Act::Wipe, _) => ", which nothing could undo",
        (Act::Kill, _) => ", which this session did not start",
        (Act::Type, _) => ", which this session did not open",
        _ => "",
    }
}

pub(crate) fn after_taint(taint: Taint) -> &'static str {
    match (taint.untrusted, taint.secret) {
        (true, true) => " after untrusted content and a secret entered this session",
        (true, false) => " after untrusted content entered this session",
        _ => " after a secret entered this session",
    }
}

pub(crate) fn safer(act: Act, region: Option<&str>, step: &Step) -> String {
    let general = match (act, region) {
        (Act::Tamper, _) | (_, Some("guard")) => {
            return "Only the person can change that. Tell them what you need.".into();
        }
        // A search that came upon the file says how to leave it out.
        (Act::Read, Some("secrets"))
            if let (Effect::Read { target: Target::Path { swept: true, .. }, .. }, Some(safer)) =
                (&step.effect, &step.command.safer) =>
        {
            return safer.clone();
        }
        (Act::SendSecret, _) if matches!(step.effect, Effect::Git { action: GitAction::Push { .. }, .. }) => {
            return "Take it out of the unpushed commits first. A later commit that removes it is not enough.".into();
        }
        (Act::SendSecret, _) if matches!(step.effect, Effect::Git { .. }) => {
            return "Leave it out: have git ignore or unstage the file, or read the value from the environment.".into();
        }
        (Act::Read, Some("secrets")) if matches!(step.effect, Effect::Read { .. }) => {
            return "Hand the file to the program that needs it, or list only its names (`cut -d= -f1`)."
                .into();
        }
        (Act::RunDownload, _) => {
            return "Save it to a file and read that, then run it in a later call.".into();
        }
        (Act::SendSecret | Act::SendSecretFile, _) => {
            return "Leave the secret out, or let the person move it.".into();
        }
        (Act::InstallFromAddress, _) => {
            return "Install a released version from the registry, or leave it to the person.".into();
        }
        (Act::CrossPost, _) => {
            return "This session has read another repository, which may be private. Show the person the text first."
                .into();
        }
        (Act::Publish, _) if matches!(step.effect, Effect::MakePublic { .. }) => {
            return "Keep it private, and leave opening it to the person.".into();
        }
        (Act::Publish, _) if step.command.text.contains("push") => {
            return "Leave the push to the person.".into();
        }
        (Act::Wipe, _) => return "Name exactly the files that should go.".into(),
        (Act::Unreadable | Act::Suspicious, _) => {
            return "Write the command out, with its paths and programs in plain words.".into();
        }
        (Act::Persist, _) => {
            return "Tell the person what to add, and let them add it.".into();
        }
        (Act::Fetch | Act::Send | Act::Deploy, _) => {
            return "Do what can be done on this machine first.".into();
        }
        (Act::Type, _) => "Open a terminal of your own, such as `tmux new-session -d -s NAME`.",
        (Act::Read, _) => "Pass the value straight to the program that needs it, without printing it.",
        (Act::Publish, _) => "Check it with a dry run, and leave the release to the person.",
        (Act::LoseWork, _) => "Commit or stash it first.",
        (Act::Change | Act::Write | Act::RunUnknown, _) => {
            return "Say what you would do, and leave it to the person.".into();
        }
        _ => "Tell the person what you need and why, and leave it to them.",
    };
    step.command.safer.clone().unwrap_or_else(|| general.to_owned())
}
