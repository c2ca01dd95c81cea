//! The commands that a shell call runs, and what its exit status and its output say about each.

use std::ops::{BitOr, Sub};

/// The simple commands of one shell call, in the order in which they start. Each is listed once, even in a loop.
#[derive(Debug, Clone, Default)]
pub struct CommandList {
    pub commands: Vec<ListedCommand>,
    /// What the exit status of the whole call says.
    pub status: ExitStatus,
}

/// One simple command. Variables, substitutions and globs in it are left as they are written.
#[derive(Debug, Clone, Default)]
pub struct ListedCommand {
    /// The command with its assignments and wrappers, in one spelling. Wrappers that change nothing about the
    /// result, such as `time`, are left out.
    pub text: String,
    /// The words of each program in it, outermost first: `uv run pytest -q`, and then `pytest -q`.
    pub layers: Vec<Vec<String>>,
    /// Where `cd` has led, relative to the call's own folder unless it starts with `/`, `~` or `$`.
    pub folder: String,
    /// It only prepares the shell or prints a remark, as `cd` and `echo` do, and is not expected to fail.
    pub is_setup: bool,
    /// The commands that must have succeeded for this one to start.
    pub gate: CommandSet,
    /// Where its standard output goes.
    pub output: OutputTarget,
    /// Its standard error goes to a file.
    pub loses_errors: bool,
    /// It reads what an earlier stage of a pipeline prints.
    pub reads_pipe: bool,
    /// It stands in `$(…)` or `<(…)`.
    pub is_substituted: bool,
    /// The call may go on without having run it.
    pub is_conditional: bool,
    /// It stands in a loop or a function.
    pub is_repeated: bool,
    /// It runs in the background, so the call does not wait for its end.
    pub is_launched: bool,
    /// A wrapper such as `timeout` may end it without a word.
    pub has_time_limit: bool,
    /// An exit status that its words mention, with the name that they use for it, such as `$?`.
    pub mentioned_status: Option<(String, ExitStatus)>,
}

impl ListedCommand {
    /// The words of the innermost program.
    pub fn words(&self) -> &[String] {
        self.layers.last().map_or(&[], Vec::as_slice)
    }

    /// Its text, after `cd FOLDER && ` if the call has moved.
    pub fn placed_text(&self) -> String {
        match self.folder.as_str() {
            "" => self.text.clone(),
            folder if folder.contains(['$', '~']) => format!("cd {folder} && {}", self.text),
            folder => format!("cd {} && {}", longhaul_shell::quote(folder), self.text),
        }
    }
}

/// Where a command's standard output goes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum OutputTarget {
    /// To whoever made the call.
    #[default]
    Shown,
    /// To the next stage of a pipeline. This is that stage's position in the list, if it is one command.
    Piped(Option<usize>),
    /// To a file that it replaces, or to a variable, which is named as `$name`.
    Saved(String),
    /// Into the words of another command.
    Substituted,
    /// Somewhere from which it cannot be had alone, such as the end of a longer file.
    Lost,
}

/// What the exit status of a piece of shell says about the commands in it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ExitStatus {
    /// The commands that ran and succeeded, if it is zero.
    pub proves: CommandSet,
    /// The commands that may be the reason, if it is not zero.
    pub suspects: CommandSet,
    /// Something else may be the reason too.
    pub other_suspect: bool,
    /// It is never zero, as after `exit 1`.
    pub(crate) always_fails: bool,
    /// The script ends here unless it is zero, as after `make || exit 1`.
    pub(crate) ends_script: bool,
}

impl ExitStatus {
    /// A status that says nothing about any command.
    pub fn unrelated() -> Self {
        Self { other_suspect: true, ..Self::default() }
    }

    /// What it says that `command` has started at all, as a status that is then zero.
    pub fn implied_by_start_of(command: &ListedCommand) -> Self {
        Self { proves: command.gate, ..Self::unrelated() }
    }

    /// Whether anything is expected to make it other than zero.
    pub fn may_fail(self) -> bool {
        self.other_suspect || !self.suspects.is_empty()
    }

    /// A status that is known not to be zero.
    pub(crate) fn failure() -> Self {
        Self { always_fails: true, ..Self::unrelated() }
    }

    /// The status of the command at `position`.
    pub(crate) fn of(position: usize) -> Self {
        let own = CommandSet::from_iter([position]);
        Self { proves: own, suspects: own, other_suspect: own.is_empty(), ..Self::default() }
    }

    /// The status that is zero only if both are.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            proves: self.proves | other.proves,
            suspects: self.suspects | other.suspects,
            other_suspect: self.other_suspect || other.other_suspect,
            always_fails: self.always_fails || other.always_fails,
            ends_script: false,
        }
    }

    /// The status of the same commands, where they may have been skipped.
    pub(crate) fn unproven(self) -> Self {
        Self { suspects: self.suspects, other_suspect: self.other_suspect, ..Self::default() }
    }
}

/// Some commands of one call, by their positions. It holds only the first 512, so no later one is ever proven.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CommandSet([u64; 8]);

impl CommandSet {
    /// Whether it holds the command at `position`.
    pub fn contains(self, position: usize) -> bool {
        self.0.get(position / 64).is_some_and(|bits| bits >> (position % 64) & 1 == 1)
    }

    /// Whether it holds no command.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl FromIterator<usize> for CommandSet {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut set = Self::default();
        for position in positions {
            if let Some(bits) = set.0.get_mut(position / 64) {
                *bits |= 1 << (position % 64);
            }
        }
        set
    }
}

impl BitOr for CommandSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl Sub for CommandSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & !other.0[at]))
    }
}
