//! The programs whose grammar is more than the catalogue can say. An entry names one as `grammar NAME`.

mod applescript;
mod apply_patch;
mod archives;
mod containers;
mod copy;
mod escapes;
mod find;
mod folders;
mod forges;
mod git;
mod guard;
mod http;
mod installs;
mod interpreters;
mod jq;
mod make;
mod packages;
mod policies;
mod printing;
mod processes;
mod repeaters;
pub(crate) mod search;
mod settings;
mod snippets;
mod sockets;
mod streams;
mod terminals;
mod terraform;

pub(crate) use escapes::run_escapes;
pub(crate) use folders::{empty_cleaned_output, empty_folder, empty_output_folder, empty_scaffolded_folder};
pub(crate) use forges::note_repositories;
pub(crate) use http::service_request;
pub(crate) use installs::note_installs;
pub(crate) use interpreters::{run_file, run_script};
pub(crate) use jq::is_harmless_field;

pub(crate) use settings::{holds_secret, show_traced_request};

use crate::reader::{Process, Shell};
use crate::value::Value;
use crate::{Effect, Target, WriteMode};

/// Notes a program's effects, and returns what it prints.
pub(crate) type Grammar = fn(&mut Process) -> Value;

impl Process<'_, '_> {
    /// Starts a program in this one's shell with no input, and returns what it prints.
    pub(crate) fn start_here(&mut self, words: &[Value]) -> Value {
        self.start(words, &self.shell.clone(), &Value::default())
    }

    /// Runs shell code in this program's shell with no input, and returns what it prints.
    fn run_here(&mut self, code: &Value) -> Value {
        self.run_code(code, &self.shell.clone(), &Value::default())
    }

    /// This program's shell, moved to the folder that `option` names if that is given.
    fn shell_in(&self, option: &str) -> Shell {
        self.shell.moved_to(&self.arguments.text_or(option, "."))
    }

    /// Notes that each file is written with unknown content.
    fn write_each(&mut self, files: &[Value], mode: WriteMode) {
        for file in files {
            self.write(file, mode, &Value::unknown());
        }
    }

    /// Notes a move, which is a deletion if the content is not `kept` at `to`.
    fn move_away(&mut self, target: Target, to: Target, kept: bool) {
        self.emit(if kept { Effect::MoveAway { target, to } } else { Effect::Delete { target } });
    }
}

/// The grammar that a catalogue entry names.
pub(crate) fn grammar_named(name: &str) -> Option<Grammar> {
    Some(match name {
        "agent" => guard::agent,
        "applescript" => applescript::osascript,
        "apply-patch" => apply_patch::apply_patch,
        "awk" => streams::awk,
        "bucket-policy" => policies::bucket_policy,
        "cmd" => crate::windows::cmd,
        "compose-config" => containers::compose_config,
        "copy" => copy::copy,
        "curl" => http::curl,
        "dd" => copy::dd,
        "echo" => printing::echo,
        "envsubst" => printing::envsubst,
        "fd" => find::fd,
        "find" => find::find,
        "forge-clone" => forges::clone_by_name,
        "free-port" => processes::free_port,
        "git" => git::git,
        "grep" => search::grep,
        "httpie" => http::httpie,
        "initializer" => folders::initializer,
        "inspect" => containers::inspect,
        "interpreter" => interpreters::other,
        "jq" => jq::jq,
        "kill" => processes::kill,
        "kill-by-name" => processes::by_name,
        "link" => copy::link,
        "lookup" => sockets::lookup,
        "make" => make::make,
        "mirror" => folders::mirror,
        "mkdir" => copy::make_folders,
        "mktemp" => printing::mktemp,
        "move" => copy::move_files,
        "netcat" => sockets::netcat,
        "node" => interpreters::node,
        "open-sockets" => processes::sockets,
        "package-script" => packages::script,
        "parallel" => repeaters::parallel,
        "patch" => git::patch,
        "path" => printing::path,
        "powershell" => crate::windows::powershell,
        "printenv" => printing::printenv,
        "printf" => printing::printf,
        "ps" => processes::ps,
        "python" => interpreters::python,
        "screen" => terminals::screen,
        "sed" => streams::sed,
        "shell" => interpreters::shell,
        "socat" => sockets::socat,
        "sync" => copy::sync,
        "tar" => archives::tar,
        "taskkill" => processes::taskkill,
        "terraform-values" => terraform::values,
        "tmux" => terminals::tmux,
        "tr" => streams::tr,
        "typing" => terminals::typing,
        "unzip" => archives::unzip,
        "wget" => http::wget,
        "xargs" => repeaters::xargs,
        _ => return None,
    })
}
