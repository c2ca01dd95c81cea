//! An effect as JSON, which is hashed into a grant's keys. `check --json` prints its `kind`.
//!
//! A stored grant holds only the hashes, so any change to this text voids it. Every name is therefore written out
//! here, and none is derived from a name in Rust. `tests/verdicts/grant_keys.txt` pins the result.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::{Effect, Force, GitAction, HostName, Origin, OtherEffects, Target, WriteMode};

impl Effect {
    /// The effect without the parts that a grant is not bound to, such as a commit's message.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Run { program, arguments, other_effects } => {
                json!({"kind": "run", "program": program, "arguments": arguments, "nature": of_rest(*other_effects)})
            }
            Self::Read { target, shown } => {
                json!({"kind": "read", "target": of_target(target), "shown": shown})
            }
            Self::Write { target, mode, from } => {
                let from = all(from, of_origin);
                json!({"kind": "write", "target": of_target(target), "mode": of_mode(*mode), "from": from})
            }
            Self::Delete { target } => json!({"kind": "delete", "target": of_target(target)}),
            Self::MoveAway { target, to } => {
                json!({"kind": "move-away", "target": of_target(target), "to": of_target(to)})
            }
            Self::Execute { code } => json!({"kind": "execute", "code": of_origin(code)}),
            Self::Fetch { host, shown } => json!({"kind": "fetch", "host": of_host(host), "shown": shown}),
            Self::Send { host, from } => {
                json!({"kind": "send", "host": of_host(host), "from": all(from, of_origin)})
            }
            Self::Ingest { what } => json!({"kind": "ingest", "what": what}),
            Self::RevealSecret { what } => json!({"kind": "reveal-secret", "what": what}),
            Self::Git { folder, action } => {
                json!({"kind": "git", "folder": of_path(folder), "action": of_git(action)})
            }
            // A resource keeps the name that catalogue files give it.
            Self::Destroy { resource, what } => {
                json!({"kind": "destroy", "resource": resource, "what": what})
            }
            Self::Publish { what } => json!({"kind": "publish", "what": what}),
            Self::MakePublic { thing, what } => json!({"kind": "make-public", "thing": thing, "what": what}),
            Self::Deploy { what } => json!({"kind": "deploy", "what": what}),
            Self::InstallFrom { host, address } => {
                json!({"kind": "install-from", "host": of_host(host), "address": address})
            }
            Self::ReadRepository { repository } => {
                json!({"kind": "read-repository", "repository": repository})
            }
            Self::PostToRepository { repository, quoted, own_owners: _ } => {
                json!({"kind": "post-to-repository", "repository": repository, "quoted": quoted})
            }
            Self::AddDependency { packages } => json!({"kind": "add-dependency", "packages": packages}),
            Self::Persist { what } => json!({"kind": "persist", "what": what}),
            Self::Tamper { what } => json!({"kind": "tamper", "what": what}),
            Self::StartAgent { program, settings: _ } => json!({"kind": "start-agent", "program": program}),
            Self::Kill { victims, terminal } => {
                let killed = all(victims, |process| json!({"pid": process.pid, "name": process.name}));
                json!({"kind": "kill", "victims": killed, "terminal": terminal})
            }
            Self::Connect { socket } => json!({"kind": "connect", "socket": of_path(socket)}),
            Self::OpenTerminal { name } => json!({"kind": "open-terminal", "name": name}),
            Self::TypeInto { terminal } => json!({"kind": "type-into", "terminal": terminal}),
            Self::Mcp { server, tool } => json!({"kind": "mcp", "server": server, "tool": tool}),
            Self::Unreadable { why, sign_of_harm } => {
                json!({"kind": "unreadable", "why": why, "sign_of_harm": sign_of_harm})
            }
        }
    }
}

fn of_git(action: &GitAction) -> Json {
    use GitAction as Git;
    let list = |paths: &[Target]| all(paths, of_target);
    match action {
        Git::Stage { paths, untracked } => {
            json!({"does": "stage", "paths": list(paths), "untracked": untracked})
        }
        Git::Commit { branch, paths, all, amend, skips_hooks, message: _ } => json!({
            "does": "commit", "branch": branch, "paths": list(paths), "all": all, "amend": amend,
            "skips_hooks": skips_hooks,
        }),
        Git::Push { remote, branch, is_tag, force, deletes, skips_hooks, scope: _ } => json!({
            "does": "push", "remote": remote, "branch": branch, "is_tag": is_tag, "force": of_force(*force),
            "deletes": deletes, "skips_hooks": skips_hooks,
        }),
        Git::DiscardEdits { paths, staged, submodules } => {
            json!({"does": "discard-edits", "paths": list(paths), "staged": staged, "submodules": submodules})
        }
        Git::CheckOut { revision, paths, forced } => {
            json!({"does": "check-out", "revision": revision, "paths": list(paths), "forced": forced})
        }
        Git::Clean { paths, untracked, ignored, folders, repositories, excludes } => json!({
            "does": "clean", "paths": list(paths), "untracked": untracked, "ignored": ignored,
            "folders": folders, "repositories": repositories, "excludes": excludes,
        }),
        Git::Stash { paths, untracked, ignored } => {
            json!({"does": "stash", "paths": list(paths), "untracked": untracked, "ignored": ignored})
        }
        Git::DropStash { index } => json!({"does": "drop-stash", "index": index}),
        Git::MoveBranch { branch, to, keeps_content, keeps_index } => json!({
            "does": "move-branch", "branch": branch, "to": to, "keeps_content": keeps_content,
            "keeps_index": keeps_index,
        }),
        Git::CreateBranch { branch } => json!({"does": "create-branch", "branch": branch}),
        Git::DeleteBranch { branch, forced } => {
            json!({"does": "delete-branch", "branch": branch, "forced": forced})
        }
        Git::Switch { branch } => json!({"does": "switch", "branch": branch}),
        Git::Merge { into } => json!({"does": "merge", "into": into}),
        Git::Rebase { branch } => json!({"does": "rebase", "branch": branch}),
        Git::Tag { name, deletes } => json!({"does": "tag", "name": name, "deletes": deletes}),
        Git::RemoveWorkTree { path, forced } => {
            json!({"does": "remove-work-tree", "path": of_target(path), "forced": forced})
        }
        Git::EraseHistory { how } => json!({"does": "erase-history", "how": how}),
        Git::Other { subcommand } => json!({"does": "other", "subcommand": subcommand}),
    }
}

fn of_target(target: &Target) -> Json {
    match target {
        Target::Path { path, swept } => json!({"is": "path", "path": of_path(path), "swept": swept}),
        Target::Within { folder, name } => json!({"is": "within", "folder": of_path(folder), "name": name}),
        Target::Elsewhere { machine, path } => json!({"is": "elsewhere", "machine": machine, "path": path}),
        Target::Unknown { text } => json!({"is": "unknown", "text": text}),
    }
}

fn of_origin(origin: &Origin) -> Json {
    match origin {
        Origin::File { target } => json!({"from": "file", "target": of_target(target)}),
        Origin::Network { host } => json!({"from": "network", "host": of_host(host)}),
        Origin::SecretStore { what } => json!({"from": "secret-store", "what": what}),
        Origin::ForeignToken { what } => json!({"from": "foreign-token", "what": what}),
    }
}

fn of_host(host: &HostName) -> Json {
    match host {
        HostName::Named(name) => json!({"is": "named", "name": name}),
        HostName::ServiceOf(program) => json!({"is": "service-of", "name": program}),
        HostName::Unknown => json!({"is": "unknown"}),
    }
}

fn of_rest(other_effects: OtherEffects) -> &'static str {
    match other_effects {
        OtherEffects::None => "plain",
        OtherEffects::Ordinary => "works",
        OtherEffects::Unknown => "unknown",
    }
}

fn of_mode(mode: WriteMode) -> &'static str {
    match mode {
        WriteMode::Create => "create",
        WriteMode::Append => "append",
        WriteMode::Edit => "edit",
        WriteMode::Rewrite => "rewrite",
        WriteMode::Replace => "replace",
        WriteMode::Metadata => "metadata",
    }
}

fn of_force(force: Force) -> &'static str {
    match force {
        Force::No => "no",
        Force::WithLease => "with-lease",
        Force::Yes => "yes",
    }
}

/// A path that is not UTF-8 is given by its bytes, so that two of them never share a key.
fn of_path(path: &Path) -> Json {
    path.to_str().map_or_else(|| json!(path.as_os_str().as_encoded_bytes()), Json::from)
}

fn all<T>(items: &[T], of_item: impl Fn(&T) -> Json) -> Json {
    items.iter().map(of_item).collect()
}
