//! The subcommands that change files in the work tree or the index.

use super::Git;
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, GitAction, Target, WriteMode};

const SET_ASIDE: &str = "Set the changes aside with `git stash push`, which can be undone.";

impl Git<'_, '_, '_> {
    fn discard(&mut self, pathspecs: &[Value], staged: bool) {
        self.process.suggest(SET_ASIDE);
        let (paths, submodules) = (self.paths(pathspecs), self.recurses_into_submodules());
        self.act(GitAction::DiscardEdits { paths, staged, submodules });
    }

    fn recurses_into_submodules(&self) -> bool {
        let switches_it_on = |word: &Value| {
            ["submodule.recurse", "submodule.recurse=true", "submodule.recurse=1"]
                .contains(&&*word.text.to_lowercase())
        };
        let is_set = self.repository.as_ref().is_some_and(|repository| repository.recurses_into_submodules)
            || self.process.words.iter().any(switches_it_on);
        self.has("--recurse-submodules") || is_set && !self.has("--no-recurse-submodules")
    }

    /// Notes that a revision's files are written, where that is another than the one checked out.
    pub(super) fn check_out(&mut self, revision: &str, pathspecs: &[Value], forced: bool) {
        if !["", "HEAD", "@"].contains(&revision) && !revision.contains(HOLE) {
            let revision = if revision == "-" { "@{-1}" } else { revision }.to_owned();
            self.act(GitAction::CheckOut { revision, paths: self.paths(pathspecs), forced });
        }
    }

    /// With `--patch`, git asks about each change, and whatever is piped to it answers.
    fn leaves_choice_to_person(&self) -> bool {
        self.has("--patch") && self.process.input.text.is_empty()
    }

    /// Notes that the submodules among `pathspecs` go, with all that is in them.
    pub(super) fn remove_submodules(&mut self, pathspecs: &[Value]) {
        let named = self.paths(pathspecs);
        for path in self.paths(&self.submodules()) {
            let Target::Path { path: folder, .. } = &path else { continue };
            let holds_it =
                |target: &Target| matches!(target, Target::Path { path, .. } if folder.starts_with(path));
            if named.is_empty() || named.iter().any(holds_it) {
                self.act(GitAction::RemoveWorkTree { path, forced: self.has("--force") });
            }
        }
    }

    pub(super) fn add(&mut self) {
        self.parse("-n|--dry-run -u|--update -A|--all -f|--force");
        if !self.has("--dry-run") {
            let paths = self.paths(&self.process.arguments.operands);
            self.act(GitAction::Stage { paths, untracked: !self.has("--update") });
        }
    }

    pub(super) fn checkout(&mut self) {
        self.parse("-b= -B= --orphan= -f|--force -p|--patch -d|--detach -t|--track? -q|--quiet --ours --theirs --pathspec-from-file= --recurse-submodules");
        let operands = self.process.arguments.operands.clone();
        let names_file = |operand: &Value| {
            let absolute = self.process.shell.absolute(&operand.text);
            let is_branch =
                self.repository.as_ref().is_some_and(|it| it.upstreams.contains_key(&operand.text));
            let is_surely_there = self.process.reader.disk.entry(absolute.as_ref()) != crate::Entry::Unknown
                && self.process.reader.exists(&absolute);
            let looks_like_path = operand.text.starts_with(['.', ':']) || operand.text.contains('*');
            !is_branch && (operand.swept || looks_like_path || is_surely_there)
        };
        let creates = self.has("-b|-B|--orphan");
        let first_path = match self.process.arguments.separator {
            Some(position) => position,
            None if creates => operands.len(),
            None => usize::from(!operands.first().is_some_and(names_file)).min(operands.len()),
        };
        let mut pathspecs = operands[first_path..].to_vec();
        if self.has("--pathspec-from-file") {
            pathspecs.push(".".into());
        }
        if self.has("--ours|--theirs") || self.leaves_choice_to_person() {
            // Choosing a side of a conflict loses nothing that is not in a commit.
            self.other();
        } else if !pathspecs.is_empty() || self.has("--patch") {
            self.discard(&pathspecs, first_path > 0);
            if first_path > 0 {
                self.check_out(&self.word(0), &pathspecs, true);
            }
        } else {
            self.change_branch("-b|--orphan", "-B");
        }
    }

    pub(super) fn switch(&mut self) {
        self.parse("-c|--create= -C|--force-create= --orphan= -f|--discard-changes|--force -d|--detach --recurse-submodules");
        self.change_branch("--create|--orphan", "--force-create");
    }

    fn change_branch(&mut self, creating: &str, resetting: &str) {
        if self.has("--force") {
            self.discard(&[], true);
        }
        let named = |options| self.process.arguments.value(options).map(|name| name.shown());
        let (created, reset, start) = (named(creating), named(resetting), self.word(0));
        self.check_out(&start, &[], self.has("--force"));
        if let Some(branch) = &reset {
            let to = if start.is_empty() { "HEAD".to_owned() } else { start.clone() };
            self.move_branch(Some(branch.clone()), to);
        }
        if let Some(branch) = created.clone().or(reset.clone()) {
            self.act(GitAction::CreateBranch { branch });
        }
        let existing = Some(start).filter(|name| !name.is_empty() && name != "-" && !self.has("--detach"));
        self.switch_to(created.or(reset).or(existing));
    }

    pub(super) fn restore(&mut self) {
        self.parse("-s|--source= -S|--staged -W|--worktree -p|--patch --ours --theirs --pathspec-from-file= --recurse-submodules");
        if self.has("--staged") && !self.has("--worktree")
            || self.has("--ours|--theirs")
            || self.leaves_choice_to_person()
        {
            return self.other();
        }
        let mut pathspecs = self.process.arguments.operands.clone();
        if self.has("--pathspec-from-file") {
            pathspecs.push(".".into());
        }
        self.discard(&pathspecs, self.has("--staged"));
        if let Some(source) = self.process.arguments.value("--source") {
            self.check_out(&source.text, &pathspecs, true);
        }
    }

    pub(super) fn reset(&mut self) {
        self.parse("--h|--hard --soft --mixed --keep --merge -q|--quiet --recurse-submodules");
        let to = self.word(0);
        let is_hard = self.has("--hard");
        if is_hard {
            self.discard(&[], true);
            self.check_out(&to, &[], true);
        }
        let has_paths = self.process.arguments.operands.len() > 1
            || self.process.arguments.separator == Some(0)
            || !is_hard && !to.is_empty() && self.process.reader.exists(&self.process.shell.absolute(&to));
        if !has_paths && !["", "HEAD", "@"].contains(&to.as_str()) {
            self.act(GitAction::MoveBranch {
                branch: None,
                to,
                keeps_content: !self.has("--hard|--keep|--merge"),
                keeps_index: self.has("--soft"),
            });
        } else if !is_hard {
            self.other();
        }
    }

    pub(super) fn clean(&mut self) {
        self.parse("-n|--dry-run -f|--force -i|--interactive -e|--exclude= -d -x -X -q|--quiet");
        if self.has("--dry-run") {
            return;
        }
        self.process.suggest(
            "Set the files aside with `git stash push --include-untracked`, or name the ones to remove.",
        );
        let operands = &self.process.arguments.operands;
        let forces = self.process.arguments.options.iter().filter(|(name, _)| name == "--force").count();
        self.act(GitAction::Clean {
            paths: self.paths(&if operands.is_empty() { vec![".".into()] } else { operands.clone() }),
            untracked: !self.has("-X"),
            ignored: self.has("-x|-X"),
            folders: self.has("-d") || !operands.is_empty(),
            repositories: forces > 1,
            excludes: self.process.arguments.values("--exclude").iter().map(Value::shown).collect(),
        });
    }

    pub(super) fn stash(&mut self) {
        self.parse(
            "-m|--message= -u|--include-untracked -a|--all -k|--keep-index -p|--patch -S|--staged -q|--quiet",
        );
        let verb = if self.process.arguments.separator == Some(0) { String::new() } else { self.word(0) };
        match verb.as_str() {
            "list" | "show" => {}
            "" | "push" | "save" if !self.has("--patch|--staged") => {
                // What follows `save` is a message.
                let operands = self.process.arguments.operands_from(usize::from(verb == "push"));
                let pathspecs = if verb == "save" { Vec::new() } else { operands };
                let (untracked, ignored) = (self.has("--include-untracked|--all"), self.has("--all"));
                self.act(GitAction::Stash { paths: self.paths(&pathspecs), untracked, ignored });
            }
            "drop" | "clear" => {
                self.process.suggest(
                    "Leave the stash where it is, or keep it as a branch with `git stash branch NAME`.",
                );
                let name = self.word(1);
                let number = name.trim_start_matches("stash@{").trim_end_matches('}');
                self.act(GitAction::DropStash {
                    index: if name.is_empty() && verb == "drop" { Some(0) } else { number.parse().ok() },
                });
            }
            _ => self.act(GitAction::Other { subcommand: format!("stash {verb}") }),
        }
    }

    pub(super) fn apply(&mut self) {
        self.parse("-R|--reverse --check --cached");
        let undoes_edits =
            self.process.input.sources.iter().any(|source| source.kind == SourceKind::UnsavedEdits);
        if undoes_edits && self.has("--reverse") && !self.has("--check|--cached") {
            self.discard(&[], false)
        } else {
            self.other()
        }
    }

    /// Reads `git rm`. Without force, git itself refuses to remove a file with edits.
    pub(super) fn remove(&mut self) {
        self.parse("-f|--force -n|--dry-run --cached -r -q|--quiet");
        if self.has("--dry-run") {
            return;
        }
        let operands = self.process.arguments.operands.clone();
        if self.has("--cached") || operands.is_empty() {
            return self.other();
        }
        if self.has("--force") {
            self.discard(&operands, true);
        }
        self.remove_submodules(&operands);
        for target in self.paths(&operands) {
            self.process.emit(Effect::Write { target, mode: WriteMode::Edit, from: Vec::new() });
        }
    }

    pub(super) fn rename(&mut self) {
        self.parse("-f|--force -n|--dry-run -k -v");
        if !self.has("--dry-run") {
            let start: &[_] = if self.has("--force") { &["mv".into()] } else { &["mv".into(), "-n".into()] };
            let words = [start, &self.process.arguments.operands].concat();
            self.process.start_here(&words);
        }
    }

    pub(super) fn overwrite_from_index(&mut self) {
        self.parse("-f|--force -a|--all -u --reset --prefix=");
        match self.subcommand.as_str() {
            "read-tree" if self.has("--reset") && self.has("-u") => self.discard(&[], true),
            "checkout-index" if self.has("--force") && !self.has("--prefix") => {
                self.discard(&self.process.arguments.operands.clone(), false)
            }
            _ => self.other(),
        }
    }

    pub(super) fn work_tree(&mut self) {
        self.parse("-f|--force -b= -B= --reason=");
        let Some(path) = self.process.arguments.operands.get(1).cloned() else { return };
        if self.word(0) == "remove" {
            self.process.suggest("Commit the work there first, and move out what git ignores.");
            return self.act(GitAction::RemoveWorkTree {
                path: self.process.reader.target(&path, &self.process.shell),
                forced: self.has("--force"),
            });
        }
        self.process.reader.note_folder(&path, &self.process.shell);
        match self.process.arguments.value("-b|-B") {
            Some(branch) => self.act(GitAction::CreateBranch { branch: branch.shown() }),
            None => self.other(),
        }
    }
}
