//! The scripts in `package.json`.

use std::path::Path;

use crate::arguments::Options;
use crate::reader::{Process, Shell, command_line};
use crate::value::Value;

/// `npm run NAME`, `yarn NAME` and the like. Where no script has the name, all but npm run the program.
pub(super) fn script(process: &mut Process) -> Value {
    process.works();
    let is_run = ["run", "run-script"].contains(&process.arguments.word(0));
    let position = usize::from(is_run);
    let name = process.arguments.word(position).to_owned();
    let start = process.shell_in("--prefix");
    let words =
        process.words.iter().skip_while(|word| word.text != name).skip(1).filter(|word| word.text != "--");
    // npm keeps the options before `--` for itself.
    let extra: Vec<_> = if process.name == "npm" {
        process.arguments.operands_from(position + 1)
    } else {
        words.cloned().collect()
    };

    let package = Package::around(process, &start);
    if name == "pkg" && !is_run {
        let folder = package.map_or(start.folder, |package| package.shell.folder);
        return set_scripts(process, &folder);
    }
    match package {
        Some(package) if package.text_of(process, &name).is_some() => package.run(process, &name, &extra),
        _ if process.name == "bun" && name.contains('.') => {
            process.start(&[vec!["node".into(), name.into()], extra].concat(), &start, process.input)
        }
        _ if process.name != "npm" && (process.reader.knows(&name) || process.reader.listing.is_on) => {
            process.start(&[vec![name.into()], extra].concat(), &start, process.input)
        }
        _ => Value::unknown(),
    }
}

/// Reads the project's own scripts that a package manager runs as part of one of its commands.
pub(super) fn run_lifecycle(process: &mut Process) {
    if !["npm", "pnpm", "yarn", "bun"].contains(&process.name) {
        return;
    }
    let arguments = Options::new("-C|--dir|--cwd|--prefix= -g|--global -F|--filter= --registry=", false)
        .parse(process.words);
    let names = match (arguments.word(0), arguments.operands.len()) {
        _ if arguments.has("--ignore-scripts|--global|--dry-run|--help|--version|-v|-h") => return,
        // With a package named, it is that package's scripts which run.
        ("install" | "i" | "ci", 1) => "install prepare",
        ("", 0) if process.name == "yarn" => "install prepare",
        ("pack", _) => "pack prepare",
        ("version", 2..) => "version",
        _ => return,
    };
    let start = process.shell.moved_to(&arguments.text_or("--prefix", "."));
    if let Some(package) = Package::around(process, &start) {
        for name in names.split(' ') {
            package.run(process, name, &[]);
        }
    }
}

/// `npm pkg set scripts.NAME=COMMAND`.
fn set_scripts(process: &mut Process, folder: &str) -> Value {
    for setting in process.arguments.operands_from(2).iter().filter(|_| process.arguments.word(1) == "set") {
        let Some((key, code)) = setting.text.split_once('=') else { continue };
        if let Some(name) = key.strip_prefix("scripts") {
            let name = name.trim_start_matches(['.', '[']).trim_end_matches(']');
            process.reader.package_scripts.insert((folder.to_owned(), name.to_owned()), code.to_owned());
        }
    }
    Value::unknown()
}

/// A `package.json`, and a shell in its folder.
struct Package {
    manifest: serde_json::Value,
    shell: Shell,
}

impl Package {
    fn around(process: &mut Process, start: &Shell) -> Option<Self> {
        Path::new(&*start.folder).ancestors().take(8).find_map(|folder| {
            let shell = start.moved_to(&folder.to_string_lossy());
            let text = process.reader.file_of_commands("package.json", &shell)?;
            Some(Self { manifest: serde_json::from_str(&text).ok()?, shell })
        })
    }

    fn text_of(&self, process: &Process, name: &str) -> Option<String> {
        let set =
            process.reader.package_scripts.get(&(self.shell.folder.to_string(), name.to_owned())).cloned();
        set.or_else(|| self.manifest.get("scripts")?.get(name)?.as_str().map(str::to_owned))
    }

    /// Runs a script, with those that come before and after it.
    fn run(&self, process: &mut Process, name: &str, arguments: &[Value]) -> Value {
        let steps = [
            self.text_of(process, &format!("pre{name}")),
            self.text_of(process, name).map(|code| format!("{code} {}", command_line(arguments))),
            self.text_of(process, &format!("post{name}")),
        ];
        let outputs: Vec<_> =
            steps.into_iter().flatten().map(|code| process.run_stored(&code.into(), &self.shell)).collect();
        Value::join(&outputs, "").blurred()
    }
}
