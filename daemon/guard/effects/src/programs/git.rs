//! Git: its global options, its aliases, and which subcommand does what.

mod branches;
mod hooks;
mod remotes;
mod settings;
mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::arguments::Options;
use crate::destruction::among;
use crate::forge::values_in_git_config;
use crate::reader::{Process, command_line, listing, with_holes};
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, GitAction, Repository, Target, WriteMode, wildcard};

const GLOBAL_OPTIONS: &str =
    "-C= -c= --git-dir= --work-tree= --namespace= --config-env= -P|--no-pager -p|--paginate";
const ONLY_LOOKING: &str = "status rev-list describe shortlog name-rev merge-base for-each-ref show-ref show-branch \
    ls-tree check-ignore check-attr check-ref-format count-objects fsck verify-commit verify-tag version help var \
    cherry range-diff diff-tree diff-index diff-files hash-object patch-id";
const ORDINARY: &str = "init am cherry-pick revert notes bundle archive format-patch sparse-checkout maintenance repack \
    update-index symbolic-ref commit-tree write-tree mergetool rerere replace lfs subtree";

/// One git command being read. Its process's shell is already in the folder that `-C` names.
struct Git<'g, 'p, 'a> {
    process: &'g mut Process<'p, 'a>,
    subcommand: String,
    words: Vec<Value>,
    repository: Option<Arc<Repository>>,
    /// The call points git at other hooks, as with `-c core.hooksPath=…`, and so skips the project's.
    hooks_are_moved: bool,
}

pub(super) fn git(process: &mut Process) -> Value {
    let global = Options::new(GLOBAL_OPTIONS, false).parse_until(process.words, |_| true);
    let from_environment = process.shell.variables.get("GIT_WORK_TREE").cloned().unwrap_or_default();
    for folder in [global.values("-C"), from_environment, global.values("--work-tree")].concat() {
        process.shell = process.shell.moved_to(&folder.text);
    }
    let Some((subcommand, words)) = global.operands.split_first().filter(|_| !global.has("--help|--version"))
    else {
        return Value::unknown();
    };
    let settings = global.values("-c");
    let setting = |name: &str| {
        let mut pairs = settings.iter().filter_map(|pair| pair.text.split_once('='));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let is_here = process.shell.machine.is_none() && !process.shell.folder.contains(HOLE);
    let repository =
        is_here.then(|| process.reader.disk.repository(Path::new(&*process.shell.folder))).flatten();
    let alias = setting(&format!("alias.{}", subcommand.text))
        .or_else(|| process.reader.git_aliases.get(&subcommand.text.to_lowercase()).cloned())
        .or_else(|| repository.as_ref()?.aliases.get(&subcommand.text).cloned());
    let hooks_are_moved =
        setting("core.hookspath").is_some() || process.shell.variables.contains_key("HUSKY");
    let subcommand = subcommand.text.clone();
    let mut git = Git { process, subcommand, words: words.to_vec(), repository, hooks_are_moved };
    if words.first().is_some_and(|first| ["--help", "-h"].contains(&&*first.text)) {
        return Value::unknown();
    }
    git.run_hooks(setting("core.hookspath"));
    git.parse("");
    git.built_in().or_else(|| alias.map(|alias| git.alias(&alias))).unwrap_or_else(|| {
        if git.subcommand.contains(HOLE) {
            let line = format!("{HOLE} {}", command_line(words));
            git.process.reader.unreadable("git's subcommand is made at run time", &line);
        }
        git.other();
        Value::unknown()
    })
}

/// `patch -R` undoes a diff as `git apply -R` does.
pub(super) fn patch(process: &mut Process) -> Value {
    let file = process.arguments.operands.first().cloned();
    process.write_each(file.as_slice(), WriteMode::Edit);
    process.works();
    let words: &[_] =
        if process.arguments.has("--reverse") { &["git", "apply", "-R"].map(Value::from) } else { &[] };
    process.start(words, &process.shell.clone(), process.input)
}

impl Git<'_, '_, '_> {
    /// Reads one of git's own subcommands, and returns what it prints. `None` for any other, which may be an alias.
    fn built_in(&mut self) -> Option<Value> {
        match self.subcommand.as_str() {
            "show" | "diff" | "log" | "blame" | "grep" | "cat-file" => return Some(self.print_files()),
            "rev-parse" => return Some(self.rev_parse()),
            "ls-files" => {
                self.parse("-x|--exclude=");
                return Some(listing(&self.process.arguments.operands));
            }
            "branch" => return Some(self.branch()),
            "config" => return Some(self.config()),
            name if name.starts_with("credential") => return Some(self.credential()),
            "submodule" | "bisect" => return Some(self.submodule_or_bisect()),
            "add" | "stage" => self.add(),
            "checkout" => self.checkout(),
            "restore" => self.restore(),
            "reset" => self.reset(),
            "clean" => self.clean(),
            "stash" => self.stash(),
            "apply" => self.apply(),
            "rm" => self.remove(),
            "mv" => self.rename(),
            "read-tree" | "checkout-index" => self.overwrite_from_index(),
            "worktree" => self.work_tree(),
            "switch" => self.switch(),
            "commit" => self.commit(),
            "tag" => self.tag(),
            "merge" | "rebase" => self.combine(),
            "update-ref" => self.update_reference(),
            "reflog" | "gc" | "prune" | "filter-branch" | "filter-repo" => self.erase_history(),
            "lfs" if self.word(0) == "migrate" && self.word(1) != "info" && !self.has("--no-rewrite") => {
                self.act(GitAction::EraseHistory { how: "git lfs migrate".into() })
            }
            "push" => self.push(),
            "fetch" | "pull" | "ls-remote" => self.fetch(),
            "clone" => self.clone_repository(),
            "remote" => return Some(self.remote()),
            name if among(ONLY_LOOKING, name) => {}
            name if among(ORDINARY, name) => self.other(),
            _ => return None,
        }
        Some(Value::unknown())
    }

    fn alias(&mut self, alias: &str) -> Value {
        let (code, shell) = match (alias.strip_prefix('!'), &self.repository) {
            (Some(code), Some(repository)) => {
                (code.to_owned(), self.process.shell.moved_to(&repository.root.to_string_lossy()))
            }
            (Some(code), None) => (code.to_owned(), self.process.shell.clone()),
            (None, _) => (format!("git {alias}"), self.process.shell.clone()),
        };
        self.process.run_stored(&format!("{code} {}", command_line(&self.words)).into(), &shell)
    }

    fn parse(&mut self, options: &str) {
        self.process.set_arguments_of(&self.subcommand, Options::new(options, false).parse(&self.words));
    }

    fn has(&self, options: &str) -> bool {
        self.process.arguments.has(options)
    }

    fn word(&self, position: usize) -> String {
        self.process.arguments.word(position).to_owned()
    }

    /// Notes that a branch is pointed at `to`, with no regard for the commits that it leaves.
    fn move_branch(&mut self, branch: Option<String>, to: String) {
        self.act(GitAction::MoveBranch { branch, to, keeps_content: false, keeps_index: false });
    }

    fn act(&mut self, action: GitAction) {
        if self.has("--help") {
            return;
        }
        // A repository in a container or on another machine is not the person's work tree.
        let folder = match self.process.reader.target(&".".into(), &self.process.shell) {
            Target::Elsewhere { .. } if !matches!(action, GitAction::Push { .. }) => {
                return self.process.works();
            }
            Target::Path { path, .. } => path,
            _ => PathBuf::from(self.process.shell.folder.replace(HOLE, "…")),
        };
        self.process.emit(Effect::Git { folder, action });
    }

    fn other(&mut self) {
        self.act(GitAction::Other { subcommand: self.subcommand.replace(HOLE, "…") });
    }

    /// The targets that pathspecs name. Git expands their wildcards itself, at any depth.
    fn paths(&self, pathspecs: &[Value]) -> Vec<Target> {
        let root =
            self.repository.as_ref().map_or(".".into(), |repository| repository.root.to_string_lossy());
        let target = |spec: &Value| {
            let text = match spec.text.strip_prefix(":/").or_else(|| spec.text.strip_prefix(":(top)")) {
                Some(below) => format!("{root}/{below}"),
                None if spec.text.starts_with(':') => ".".to_owned(),
                None => spec.text.clone(),
            };
            let is_pattern = wildcard::has_wildcard(&text)
                && !self.process.reader.exists(&self.process.shell.absolute(&text));
            let is_whole = text.trim_end_matches('/') == "." || spec.text.starts_with(':');
            let text = if is_pattern { with_holes(&text) } else { text };
            let path = Value { swept: spec.swept || is_whole, ..text.into() };
            self.process.reader.entry_named(&path, &self.process.shell)
        };
        let excludes =
            |spec: &Value| [":!", ":^", ":(exclude"].iter().any(|mark| spec.text.starts_with(mark));
        pathspecs.iter().filter(|spec| !excludes(spec)).map(target).collect()
    }

    fn root(&self) -> PathBuf {
        self.repository
            .as_ref()
            .map_or_else(|| PathBuf::from(&*self.process.shell.folder), |repository| repository.root.clone())
    }

    /// The branch that is checked out at this point of the call.
    fn current_branch(&self) -> Option<String> {
        let switched = self.process.reader.branches.get(&self.root()).cloned();
        switched.unwrap_or_else(|| self.repository.as_ref()?.branch.clone())
    }

    fn switch_to(&mut self, branch: Option<String>) {
        self.process.reader.branches.insert(self.root(), branch.clone());
        self.act(GitAction::Switch { branch });
    }

    fn current_branch_line(&self) -> Value {
        self.current_branch().map_or_else(Value::unknown, |branch| format!("{branch}\n").into())
    }

    fn rev_parse(&mut self) -> Value {
        let words: Vec<&str> = self.words.iter().map(|word| word.text.as_str()).collect();
        match (words.as_slice(), &self.repository) {
            (["--show-toplevel"], Some(repository)) => format!("{}\n", repository.root.display()).into(),
            (["--git-dir" | "--git-common-dir"], Some(repository)) => {
                format!("{}\n", repository.common_folder.display()).into()
            }
            (["--abbrev-ref", "HEAD"], _) => self.current_branch_line(),
            _ => Value::unknown(),
        }
    }

    /// Reads the subcommands that print files or their changes. What git has of a file is as secret as the file.
    fn print_files(&mut self) -> Value {
        self.parse(
            "-e= -S= -G= -L= -n= -U? --grep= --author= --since= --until= --format? --output= -p|--patch",
        );
        let is_summary = self.has("--stat|--name-only|--name-status|--quiet|--numstat|--shortstat|-l|-c|-q")
            || self.subcommand == "log" && !self.has("--patch");
        let operands =
            self.process.arguments.operands_from(usize::from(self.subcommand == "grep" && !self.has("-e")));
        if self.has("--name-only") {
            return listing(&[]);
        }
        let names_commits =
            operands.iter().any(|operand| operand.text.contains(['~', '^']) || operand.text.contains(".."));
        let is_of_edits = self.subcommand == "diff" && !names_commits;
        let mut output =
            if is_of_edits { self.process.output_of(SourceKind::UnsavedEdits) } else { Value::unknown() };
        for operand in operands.iter().filter(|operand| !is_summary && operand.known().is_some()) {
            let path = operand.text.split_once(':').map(|(_, path)| path);
            if path.is_some() || self.process.reader.exists(&self.process.shell.absolute(&operand.text)) {
                // An old version is not the file's present content, so writing it back replaces that.
                let mut content = self.process.content(&path.unwrap_or(&operand.text).into());
                for source in std::rc::Rc::make_mut(&mut content.sources) {
                    source.kind = as_other_version(&source.kind);
                }
                output.append(&content.blurred());
            }
        }
        if let Some(file) = self.process.arguments.value("--output") {
            self.process.write(&file, WriteMode::Replace, &std::mem::take(&mut output));
        }
        output
    }

    fn submodule_or_bisect(&mut self) -> Value {
        let options = Options::new("-f|--force", false);
        let arguments = options.parse_until(&self.words, |so_far| among("foreach run", so_far.word(0)));
        self.process.set_arguments_of(&self.subcommand, arguments);
        let mut rest = self.process.arguments.operands_from(1);
        match self.word(0).as_str() {
            "" | "status" | "summary" | "log" => {}
            "run" => return self.process.start_here(&rest),
            "foreach" => {
                rest.retain(|word| !["--recursive", "--quiet", "-q"].contains(&&*word.text));
                let mut output = Value::unknown();
                for folder in self.submodules() {
                    let shell = self.process.shell.moved_to(&folder.text);
                    output.absorb(&self.process.run_code(
                        &Value::join(&rest, " "),
                        &shell,
                        &Value::default(),
                    ));
                }
                return output;
            }
            "deinit" => self.remove_submodules(&rest),
            "update" if self.has("--force") => {
                let paths = self.paths(&if rest.is_empty() { self.submodules() } else { rest });
                if !paths.is_empty() {
                    self.act(GitAction::DiscardEdits { paths, staged: true, submodules: true });
                }
            }
            _ => self.other(),
        }
        Value::unknown()
    }

    fn submodules(&self) -> Vec<Value> {
        let root = self.root().to_string_lossy().into_owned();
        let listed = self.process.reader.project_file(&format!("{root}/.gitmodules"), &self.process.shell);
        let paths = values_in_git_config(listed.as_deref().unwrap_or_default(), "path");
        paths.map(|path| Value::swept(format!("{root}/{path}"))).collect()
    }
}

fn as_other_version(kind: &SourceKind) -> SourceKind {
    match kind {
        SourceKind::File(Target::Path { path, .. }) => {
            let name = path.file_name().map(|name| wildcard::escape(&name.to_string_lossy()));
            SourceKind::File(Target::Within { folder: path.parent().unwrap_or(path).to_owned(), name })
        }
        other => other.clone(),
    }
}
