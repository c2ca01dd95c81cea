//! Reads Python, JavaScript and TypeScript, for what it deletes, writes, reads, sends and starts.
//!
//! The code is walked as its interpreter would walk it, and nothing is run. A function is read when it is
//! called, with its arguments. A condition on known values is decided, and any other is followed both ways.
//! Of libraries, only the usual calls are known.

mod calls;
mod collections;
mod expression;
mod files;
mod functions;
mod listings;
mod modules;
mod operators;
mod options;
mod outputs;
mod paths;
mod processes;
mod requests;
mod secrets;
mod statements;
mod strings;
mod symbolic;
mod syntax;

use std::collections::HashSet;

pub(crate) use modules::python_module;
use symbolic::{Heap, Id, Symbolic};

use crate::reader::Process;
use crate::value::Value;

/// The effort of evaluating one expression. Effort is counted in bytes copied.
const EXPRESSION_COST: usize = 50;
/// After this many expressions, the calls and loop iterations that are unlikely to show anything new are left out.
const SOFT_EXPRESSION_LIMIT: usize = 30_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Python,
    JavaScript,
}

/// A program's code, and how it is started.
pub(crate) struct Program<'c> {
    pub(crate) code: &'c str,
    pub(crate) dialect: Dialect,
    /// The absolute path of its file, if it has one.
    pub(crate) file: Option<String>,
    /// The program's own name, and then its arguments.
    pub(crate) arguments: &'c [Value],
}

/// Where the code goes after a statement, from the nearest place to the farthest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    Next,
    EndIteration,
    Return,
    Raise,
    Exit,
}

/// The function or module whose body is being read.
#[derive(Default)]
struct Frame {
    scope: Id,
    module: usize,
    returned: Option<Symbolic>,
    yielded: Option<Vec<Symbolic>>,
}

/// The state of reading one program.
struct Script<'s, 'p, 'a> {
    process: &'s mut Process<'p, 'a>,
    dialect: Dialect,
    arguments: &'s [Value],
    heap: Heap,
    frame: Frame,
    flow: Flow,
    modules: modules::Modules,
    calls: functions::Calls,
    command_line: options::CommandLine,
    /// The files of this loop iteration passed a test that could not be decided, so not all of them get this far.
    is_filtered: bool,
    files_read: HashSet<String>,
    /// The program's databases are all in memory, so nothing in them can be lost.
    uses_memory_database: bool,
    printed: Value,
    expressions_read: usize,
    /// Bytes that have been copied, and not yet counted as effort.
    uncounted: usize,
    /// The call's effort is used up or a limit is reached, so nothing more is read.
    is_spent: bool,
}

/// Notes the program's effects, and returns what it prints.
pub(crate) fn read(process: &mut Process, program: &Program) -> Value {
    let mut script = Script {
        process,
        dialect: program.dialect,
        arguments: program.arguments,
        heap: Heap::default(),
        frame: Frame::default(),
        flow: Flow::Next,
        modules: modules::Modules::default(),
        calls: functions::Calls::default(),
        command_line: options::CommandLine::default(),
        is_filtered: false,
        files_read: HashSet::new(),
        uses_memory_database: false,
        printed: Value::default(),
        expressions_read: 0,
        uncounted: 0,
        is_spent: false,
    };
    script.run_main(program);
    script.run_postponed_calls();
    script.printed.as_likely(script.process.reader.last_step())
}

impl Script<'_, '_, '_> {
    fn is_python(&self) -> bool {
        self.dialect == Dialect::Python
    }

    /// Whether the code is in one of the project's files. Only the certain effects of such code count against the call.
    fn is_stored(&self) -> bool {
        self.process.reader.is_in_stored_script()
    }

    fn is_past_soft_limit(&self) -> bool {
        self.expressions_read > SOFT_EXPRESSION_LIMIT
    }

    /// Counts copied bytes as effort. The reading ends once the call's effort is spent.
    fn spend(&mut self, bytes: usize) {
        const BATCH: usize = 4000;
        self.uncounted += bytes;
        if self.uncounted >= BATCH {
            self.is_spent |= !self.process.reader.affords(std::mem::take(&mut self.uncounted));
        }
    }
}
