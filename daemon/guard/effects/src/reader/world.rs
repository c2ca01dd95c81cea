//! The states that a shell may be in at one point of a call.

use super::Shell;
use crate::value::{HOLE, Value};

/// How many ways through a call are told apart. More are merged, and what differs becomes unknown.
const WORLD_LIMIT: usize = 6;

/// How the latest command ended in one world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Status {
    Success,
    Failure,
    /// It may have succeeded or failed.
    Either,
    /// After `exit`.
    Exited,
    /// After `return`.
    Returned,
}

/// One state that the shell may be in.
#[derive(Clone)]
pub(super) struct World {
    pub(super) shell: Shell,
    pub(super) status: Status,
}

/// The result of reading a piece of shell: each state that it may leave, and what it prints.
pub(super) struct Outcome {
    pub(super) worlds: Vec<World>,
    pub(super) output: Value,
}

impl Outcome {
    pub(super) fn of(shell: Shell, status: Status, output: Value) -> Self {
        Self { worlds: vec![World { shell, status }], output }
    }

    /// The outcome of a command that prints nothing, changes nothing, and may fail.
    pub(super) fn silent(shell: &Shell) -> Self {
        Self::of(shell.clone(), Status::Either, Value::default())
    }

    pub(super) fn empty() -> Self {
        Self { worlds: Vec::new(), output: Value::default() }
    }

    /// Adds another way that things may have gone.
    pub(super) fn or(&mut self, other: Self) {
        if self.worlds.is_empty() || self.output.text == other.output.text {
            self.output.text.clone_from(&other.output.text);
        } else {
            self.output.text = HOLE.to_string();
        }
        self.output.absorb(&other.output);
        for world in other.worlds {
            self.add(world);
        }
    }

    /// Adds a world. It is merged into an equal one, or into a similar one if there are too many.
    pub(super) fn add(&mut self, world: World) {
        let is_like = |known: &World| known.has_left() == world.has_left();
        let same = self.worlds.iter().position(|known| is_like(known) && known.shell == world.shell);
        let spare = || self.worlds.iter().rposition(is_like).filter(|_| self.worlds.len() >= WORLD_LIMIT);
        match same.or_else(spare).map(|position| &mut self.worlds[position]) {
            None => self.worlds.push(world),
            Some(known) => {
                known.shell.widen(&world.shell);
                if known.status != world.status {
                    known.status = if world.has_left() { Status::Returned } else { Status::Either };
                }
            }
        }
    }
}

impl World {
    /// Whether the script or function has ended in this world.
    pub(super) fn has_left(&self) -> bool {
        matches!(self.status, Status::Exited | Status::Returned)
    }
}
