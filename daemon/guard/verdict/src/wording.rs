//! Effects and objections in words.

use longhaul_effects::{Effect, Force, GitAction, HostName, Origin, PushScope, Step, Target, WriteMode};
use longhaul_levels::{Act, Taint};

use crate::kills::not_started_by_session;
use crate::place::Context;

/// The effect in a few words, starting with a verb.
pub(crate) fn summary(effect: &Effect, ctx: &Context) -> String {
    let named = |target| target_name(target, ctx);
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
        Effect::Execute { code } => format!("run code from {}", origin_name(code, ctx)),
        Effect::Fetch { host, .. } => format!("fetch from {}", host_name(host)),
        Effect::Send { host, from } if from.is_empty() => format!("send data to {}", host_name(host)),
        Effect::Send { host, from } => {
            let names: Vec<_> = from.iter().map(|origin| origin_name(origin, ctx)).collect();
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
            let strangers = not_started_by_session(victims, ctx);
            let named = if strangers.is_empty() { victims } else { &strangers };
            let names: Vec<_> =
                named.iter().map(|victim| format!("{} ({})", victim.name, victim.pid)).collect();
            format!("end {}", listed(&names))
        }
        Effect::Connect { socket } => format!("connect to {}", ctx.short(socket)),
        Effect::OpenTerminal { name } => format!("open the terminal {name}"),
        Effect::TypeInto { terminal: Some(name) } => format!("type into the terminal {name}"),
        Effect::TypeInto { terminal: None } => "type into a terminal".into(),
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
                _ => format!("force-push {what} to {remote}, replacing any commits there"),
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

fn target_name(target: &Target, ctx: &Context) -> String {
    match target {
        Target::Path { path, .. } => ctx.short(path),
        Target::Within { folder, name } => {
            format!("{} in {}", name.as_deref().unwrap_or("files"), ctx.short(folder))
        }
        Target::Elsewhere { machine, path } => format!("{path} on {machine}"),
        Target::Unknown { text } if text.contains(char::is_alphanumeric) => {
            format!("a path that is known only at run time ({text})")
        }
        Target::Unknown { .. } => "a path that is known only at run time".into(),
    }
}

fn origin_name(origin: &Origin, ctx: &Context) -> String {
    match origin {
        Origin::File { target } => target_name(target, ctx),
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

/// Lists the first few names, and says how many more there are.
pub(crate) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 4;
    let first: Vec<_> = names.iter().take(SHOWN).map(|name| clipped(name, 80)).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn clipped(text: &str, limit: usize) -> String {
    // U+FFFC is the reader's mark for text that is known only at run time.
    let text = text.replace('\u{fffc}', "…");
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Why the act matters, in words that follow its summary.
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

/// One sentence on what the agent should do instead.
pub(crate) fn safer(act: Act, region: Option<&str>, step: &Step) -> String {
    // The catalogue's advice for the command comes first, where it speaks of the same danger.
    let catalogue_or = |general| step.command.safer.as_deref().unwrap_or(general);
    let advice = match (act, region, &step.effect) {
        (Act::Tamper, ..) | (_, Some("guard"), _) => {
            "Only the person can change that. Tell them what you need."
        }
        (Act::Read, Some("secrets"), Effect::Read { target, .. }) => {
            let general =
                "Hand the file to the program that needs it, or list only its names (`cut -d= -f1`).";
            // A search that came upon the file says how to leave it out.
            if matches!(target, Target::Path { swept: true, .. }) { catalogue_or(general) } else { general }
        }
        (Act::SendSecret, _, Effect::Git { action: GitAction::Push { .. }, .. }) => {
            "Take it out of the unpushed commits first. A later commit that removes it is not enough."
        }
        (Act::SendSecret, _, Effect::Git { .. }) => {
            "Leave it out: have git ignore or unstage the file, or read the value from the environment."
        }
        (Act::RunDownload, ..) => "Save it to a file and read that, then run it in a later call.",
        (Act::SendSecret | Act::SendSecretFile, ..) => "Leave the secret out, or let the person move it.",
        (Act::InstallFromAddress, ..) => {
            "Install a released version from the registry, or leave it to the person."
        }
        (Act::CrossPost, ..) => {
            "This session has read another repository, which may be private. Show the person the text first."
        }
        (Act::Publish, _, Effect::MakePublic { .. }) => {
            "Keep it private, and leave opening it to the person."
        }
        (Act::Publish, ..) if step.command.text.contains("push") => "Leave the push to the person.",
        (Act::Wipe, ..) => "Name exactly the files that should go.",
        (Act::Unreadable | Act::Suspicious, ..) => {
            "Write the command out, with its paths and programs in plain words."
        }
        (Act::Persist, ..) => "Tell the person what to add, and let them add it.",
        (Act::Fetch | Act::Send | Act::Deploy, ..) => "Do what can be done on this machine first.",
        (Act::Change | Act::Write | Act::RunUnknown, ..) => {
            "Say what you would do, and leave it to the person."
        }
        (Act::Type, ..) => {
            catalogue_or("Open a terminal of your own, such as `tmux new-session -d -s NAME`.")
        }
        (Act::Read, ..) => {
            catalogue_or("Pass the value straight to the program that needs it, without printing it.")
        }
        (Act::Publish, ..) => catalogue_or("Check it with a dry run, and leave the release to the person."),
        (Act::LoseWork, ..) => catalogue_or("Commit or stash it first."),
        _ => catalogue_or("Tell the person what you need and why, and leave it to them."),
    };
    advice.to_owned()
}
