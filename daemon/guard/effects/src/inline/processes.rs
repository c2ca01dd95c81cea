//! The library calls that start programs.

use super::Script;
use super::calls::Call;
use super::symbolic::{Kind, Symbolic};
use crate::value::{HOLE, Value};

impl Script<'_, '_, '_> {
    pub(super) fn process_call(&mut self, call: &Call) -> Option<Symbolic> {
        let (owner, function) = (call.owner.as_str(), call.function.as_str());
        let starts = match function {
            "system" | "popen" | "execvp" => owner == "os",
            "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput" => {
                owner.ends_with("subprocess")
            }
            "exec" | "spawn" | "x" => {
                ["child_process", "shelljs", "Bun", "tinyexec"].iter().any(|name| owner.ends_with(name))
            }
            "execSync" | "spawnSync" | "execFile" | "execFileSync" | "create_subprocess_shell" | "$" => true,
            _ => function.starts_with("execa") || call.name.starts_with("cross-spawn"),
        };
        if !starts {
            return None;
        }
        let command = call.named("args").cloned().unwrap_or_else(|| call.at(0));
        let folder = self.setting(call, "cwd").filter(|folder| folder.kind != Kind::Nothing);
        let shell =
            self.process.shell.moved_to(&folder.map_or_else(|| ".".into(), |folder| folder.text().text));
        let mut output = Value::unknown();
        let rest =
            if function == "execvp" { self.slice(&call.at(1), &Symbolic::number(1)) } else { call.at(1) };
        let start = self.process.reader.next_step();
        match (&command.kind, &rest.kind) {
            // In an unknown folder no effect is certain, and only certain ones count in a stored script.
            _ if self.is_stored() && shell.folder.contains(HOLE) => {}
            (Kind::List(id), _) | (_, Kind::List(id)) => {
                let program = Some(command.text()).filter(|_| !matches!(command.kind, Kind::List(_)));
                for list in self.heap.lineage(*id).collect::<Vec<_>>() {
                    let arguments = self.heap.objects[list].items.iter().map(Symbolic::text);
                    let words: Vec<_> = program.clone().into_iter().chain(arguments).collect();
                    self.spend(Value::size_of(&words));
                    if !self.is_picked(&words) {
                        output.absorb(&self.process.start(&words, &shell, &Value::default()));
                    }
                }
            }
            _ => {
                for code in command.texts() {
                    if !self.is_picked(std::slice::from_ref(&code)) {
                        output.absorb(&self.process.run_code(&code, &shell, &Value::default()));
                    }
                }
            }
        }
        if command.is_uncertain {
            self.process.reader.end_certainty(start);
        }
        let is_captured = call.named("capture_output").or(call.named("stdout")).is_some();
        if ["system", "run", "call", "check_call"].contains(&function) && !is_captured {
            self.printed.absorb(&output);
        }
        self.call_back(call);
        Some(Symbolic::of(output))
    }

    /// Whether a stored script's command has files that were picked by a test that cannot be decided.
    fn is_picked(&self, words: &[Value]) -> bool {
        self.is_stored() && self.is_filtered && words.iter().any(|word| word.swept)
    }
}
