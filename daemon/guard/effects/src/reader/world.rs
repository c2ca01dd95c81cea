//! The states that a shell may be in at one point of a call.

use super::Shell;
use crate::value::{HOLE, Value};

/// How many ways through a call are told apart. More are merged, and what differs becomes unknown.
const WORLD_LIMIT: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Status {
    Success,
    Failure,
    Either,
    /// After `exit`.
    Exited,
    Returned,
}

/// One state that the shell may be in.
#[derive(Clone)]
pub(super) struct World {
    pub(super) shell: Shell,
    pub(super) status: Status,
}

pub(super) struct Outcome {
    pub(super) worlds: Vec<World>,
    pub(super) output: Value,
}

impl Outcome {
    pub(super) fn of(shell: Shell, status: Status, output: Value) -> Self {
        Self { worlds: vec![World { shell, status }], output }
    }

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
        other.worlds.into_iter().for_each(|world| self.add(world));
    }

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
    pub(super) fn has_left(&self) -> bool {
        matches!(self.status, Status::Exited | Status::Returned)
    }
}
