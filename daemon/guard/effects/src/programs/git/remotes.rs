//! The subcommands that reach another repository.

use super::Git;
use crate::address::remote_path;
use crate::value::{HOLE, Value};
use crate::{Effect, Force, GitAction, HostName, PushScope, host_of};

impl Git<'_, '_, '_> {
    /// The host behind a remote's name or address. `None` on this machine.
    fn host_of(&self, remote: &str) -> Option<HostName> {
        let added = self.process.reader.remotes.get(remote).map(String::as_str);
        let address = added.unwrap_or(remote);
        if remote_path(address).is_some() || address.contains(HOLE) {
            return Some(host_of(address));
        }
        let mut remotes = self.repository.iter().flat_map(|repository| &repository.remotes);
        match remotes.find(|known| known.name == remote) {
            _ if address.contains('/') || address == "." => None,
            Some(known) => known.host.clone().map(HostName::Named),
            None => Some(HostName::ServiceOf("git".into())),
        }
    }

    fn upstream(&self) -> Option<(String, String)> {
        self.repository.as_ref()?.upstreams.get(&self.current_branch()?).cloned()
    }

    fn named_remote(&self) -> String {
        let named =
            Some(self.process.arguments.text_or("--repo", &self.word(0))).filter(|name| !name.is_empty());
        named.or_else(|| Some(self.upstream()?.0)).unwrap_or_else(|| "origin".into())
    }

    pub(super) fn push(&mut self) {
        self.parse("-f|--force --force-with-lease? --force-if-includes -n|--dry-run -d|--delete -u|--set-upstream --branches|--all \
            --mirror --prune --tags --follow-tags --no-verify -o|--push-option= --repo=");
        if self.has("--dry-run") {
            return;
        }
        let deletes = self.has("--delete") || self.word(1).starts_with(':');
        self.process.suggest(if deletes {
            "Leave the branch on the remote for the person to delete."
        } else {
            "Push to a new branch, or add a commit on top, and let the person replace the old one."
        });
        let remote = self.named_remote();
        if let Some(host) = self.host_of(&remote) {
            self.process.emit(Effect::Send { host, from: Vec::new() });
        }
        let force = match (self.has("--force|--mirror"), self.has("--force-with-lease")) {
            (true, _) => Force::Yes,
            (_, true) => Force::WithLease,
            _ => Force::No,
        };
        let mut refspecs: Vec<Option<String>> =
            self.process.arguments.operands_from(1).iter().map(|spec| Some(spec.shown())).collect();
        refspecs.retain(|spec| spec.as_deref() != Some("tag"));
        let is_every = refspecs.is_empty() && self.has("--all|--mirror|--tags");
        // With no branch named, the settings may send this one to an upstream of another name.
        let is_renamed = refspecs.is_empty()
            && self.upstream().is_some_and(|(_, there)| Some(there) != self.current_branch());
        if refspecs.is_empty() {
            refspecs.push(self.current_branch().filter(|_| !is_every));
        }
        let lease = self.process.arguments.value("--force-with-lease").map(|lease| lease.shown());
        let expected = lease.and_then(|lease| Some(lease.split_once(':')?.1.to_owned()));
        for refspec in refspecs {
            let spec = refspec.as_deref().unwrap_or_default();
            let name = spec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
            let is_version = name.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
                && name.contains('.');
            let branch = match name {
                "HEAD" | "@" => self.current_branch().filter(|branch| !branch.contains(HOLE)),
                _ if name.is_empty() || name.contains(['…', '*', HOLE]) => None,
                _ => Some(name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/").to_owned()),
            };
            let scope = if self.has("--prune") {
                PushScope::Pruned
            } else if is_every || name.contains('*') {
                PushScope::Every
            } else {
                let source = spec.trim_start_matches('+').split(':').next().filter(|_| !is_renamed);
                let source = source.map(|source| if source.is_empty() { "HEAD" } else { source }.to_owned());
                PushScope::One { source, expected: expected.clone() }
            };
            self.act(GitAction::Push {
                remote: remote.replace(HOLE, "…"),
                scope,
                branch,
                is_tag: name.starts_with("refs/tags/")
                    || is_version
                    || refspec.is_none() && self.has("--tags"),
                force: if spec.starts_with('+') { Force::Yes } else { force },
                deletes: self.has("--delete|--prune") || spec.len() > 1 && spec.starts_with(':'),
                skips_hooks: self.has("--no-verify") || self.hooks_are_moved,
            });
        }
    }

    pub(super) fn fetch(&mut self) {
        self.parse("--depth= -j|--jobs= -s= -X= -r|--rebase? --dry-run");
        if let Some(host) = self.host_of(&self.named_remote()) {
            self.process.emit(Effect::Fetch { host, shown: false });
        }
        if self.subcommand == "pull" {
            self.other();
        }
    }

    pub(super) fn clone_repository(&mut self) {
        self.parse("-b|--branch= --depth= -o|--origin= -c|--config= --filter= --reference= -j|--jobs=");
        let address = self.word(0);
        let host = self.host_of(&address).filter(|host| !matches!(host, HostName::ServiceOf(_)));
        if let Some(host) = host.clone() {
            self.process.emit(Effect::Fetch { host, shown: false });
        }
        // What the project's own scripts clone is one of its dependencies.
        let stranger = host.filter(|_| !self.process.is_in_stored_script());
        let folder = self.process.arguments.operands.get(1);
        self.process.reader.note_clone(&address, stranger, folder, &self.process.shell);
    }

    pub(super) fn remote(&mut self) -> Value {
        self.parse("-t= -m= -v|--verbose -n --push --all");
        match self.word(0).as_str() {
            "" if self.has("--verbose") => return self.printed_settings("remote url"),
            "show" | "get-url" if !self.word(1).is_empty() => {
                return self.printed_settings(&format!("remote {} url", self.word(1).to_lowercase()));
            }
            "" | "show" | "get-url" => {}
            "add" | "set-url" => {
                let (name, address) = (self.word(1), self.word(2));
                // The new remote's host would count as the project's own afterwards, so adding it is judged as sending
                // to it.
                if remote_path(&address).is_some() {
                    self.process.emit(Effect::Send { host: host_of(&address), from: Vec::new() });
                }
                self.process.reader.remotes.insert(name, address);
                self.other();
            }
            _ => self.other(),
        }
        Value::unknown()
    }
}
