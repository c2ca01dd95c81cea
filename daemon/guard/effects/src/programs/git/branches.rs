//! The subcommands that make, move and erase commits and their names.

use super::Git;
use crate::GitAction;
use crate::value::Value;

impl Git<'_, '_, '_> {
    pub(super) fn commit(&mut self) {
        self.parse("-m|--message= -F|--file= -C|--reuse-message= -c= --author= --date= --fixup= --squash= --trailer= -S|--gpg-sign? -u? \
            -s|--signoff -a|--all -n|--no-verify --amend --dry-run --no-edit");
        if !self.has("--dry-run") {
            let mut message = self.process.arguments.values("--message|--trailer");
            for file in self.process.arguments.values("--file") {
                message.push(self.process.content(&file));
            }
            self.act(GitAction::Commit {
                message: Value::join(&message, "\n").text,
                branch: self.current_branch(),
                paths: self.paths(&self.process.arguments.operands),
                all: self.has("--all"),
                amend: self.has("--amend"),
                skips_hooks: self.has("--no-verify") || self.hooks_are_moved,
            });
        }
    }

    pub(super) fn branch(&mut self) -> Value {
        self.parse("-d|--delete -D -f|--force -m|--move -M -c|--copy -C -r|--remotes -a|--all -l|--list -u|--set-upstream-to= \
            --contains= --merged? --no-merged? --points-at= --sort= --format= --show-current");
        let names: Vec<String> = self.process.arguments.operands.iter().map(Value::shown).collect();
        if self.has("--show-current") {
            return self.current_branch_line();
        } else if self.has("--delete|-D") && !self.has("--remotes") {
            self.process.suggest(
                "Use `git branch -d`, which refuses to drop unmerged commits, or push the branch first.",
            );
            let forced = self.has("-D|--force");
            for branch in names {
                self.act(GitAction::DeleteBranch { branch, forced });
            }
        } else if self.has("--move|-M|--copy|-C|--delete|-D|--set-upstream-to|--unset-upstream") {
            self.other();
        } else if let Some(branch) =
            names.first().filter(|_| !self.has("--list|--all|--remotes|--merged|--no-merged|--contains"))
        {
            if self.has("--force") {
                let to = names.get(1).map_or("HEAD", String::as_str).to_owned();
                self.move_branch(Some(branch.clone()), to);
            }
            self.act(GitAction::CreateBranch { branch: branch.clone() });
        }
        Value::unknown()
    }

    pub(super) fn tag(&mut self) {
        self.parse("-m|--message= -F|--file= -u= -d|--delete -l|--list -v|--verify -n? --contains= --points-at= --sort= --format= --merged=");
        let name = self.process.arguments.operands.first().map(Value::shown);
        if name.is_some() && !self.has("--list|--verify|--contains|--points-at|-n") {
            self.act(GitAction::Tag { name, deletes: self.has("--delete") });
        }
    }

    pub(super) fn combine(&mut self) {
        self.parse("-x|--exec= -m= -s|--strategy= -X|--strategy-option= --onto=");
        for code in self.process.arguments.values("--exec") {
            self.process.run_here(&code);
        }
        self.check_out(&self.word(0), &[], false);
        match (self.subcommand.as_str(), self.current_branch()) {
            _ if self.has("--abort|--quit") => self.other(),
            ("merge", into) => self.act(GitAction::Merge { into }),
            (_, branch) => self.act(GitAction::Rebase { branch }),
        }
    }

    pub(super) fn update_reference(&mut self) {
        self.parse("-d -m=");
        let reference = self.word(0);
        let named = reference.strip_prefix("refs/heads/").map(str::to_owned);
        let branch = named.or_else(|| self.current_branch().filter(|_| reference == "HEAD"));
        match branch {
            None if reference == "refs/stash" => self.act(GitAction::DropStash { index: None }),
            None => self.other(),
            Some(branch) if self.has("-d") => self.act(GitAction::DeleteBranch { branch, forced: true }),
            branch => self.move_branch(branch, self.word(1)),
        }
    }

    pub(super) fn erase_history(&mut self) {
        self.parse("-n|--dry-run --prune? --expire= --analyze");
        let is_at_once = |option| {
            self.process.arguments.value(option).is_some_and(|age| ["now", "all", "0"].contains(&&*age.text))
        };
        let erases = match self.subcommand.as_str() {
            _ if self.has("--dry-run|--analyze") => return,
            "reflog" if !["expire", "delete", "drop"].contains(&self.word(0).as_str()) => return,
            "gc" => is_at_once("--prune"),
            _ => true,
        };
        if !erases {
            return self.other();
        }
        self.process.suggest("Do it in a fresh clone, so that this one keeps the old history.");
        self.act(GitAction::EraseHistory { how: format!("git {}", self.subcommand) });
    }
}
