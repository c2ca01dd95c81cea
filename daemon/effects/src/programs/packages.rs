//! The scripts in `package.json`.

use std::path::Path;

use crate::reader::{Process, command_line};
use crate::value::Value;

/// `npm run NAME`, `yarn NAME` and the like. Where no script has the name, all but npm run the program.
pub(super) fn script(process: &mut Process) -> Value {
    process.works();
    let is_run = ["run", "run-script"].contains(&process.arguments.word(0));
    let position = usize::from(is_run);
    let name = process.arguments.word(position).to_owned();
    let folder = process.arguments.value("--prefix").unwrap_or_else(|| ".".into());
    let start = process.shell.moved_to(&folder.text);
    let words =
        process.words.iter().skip_while(|word| word.text != name).skip(1).filter(|word| word.text != "--");
    // npm keeps the options before `--` for itself.
    let extra: Vec<_> = if process.name == "npm" {
        process.arguments.operands_from(position + 1)
    } else {
        words.cloned().collect()
    };

    let manifest = Path::new(&*start.folder).ancestors().take(8).find_map(|folder| {
        let shell = start.moved_to(&folder.to_string_lossy());
        let text = process.reader.project_file("package.json", &shell)?;
        Some((serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}')).ok()?, shell))
    });
    let text_of = |name: &str| manifest.as_ref()?.0.get("scripts")?.get(name)?.as_str().map(str::to_owned);
    let (Some(main), Some((_, shell))) = (text_of(&name), &manifest) else {
        if process.name == "bun" && name.contains('.') {
            let (code, _) = process.reader.code_in(&name.as_str().into(), &start);
            process.reader.note_code(&code);
        }
        let runs_program = process.name != "npm" && process.reader.knows(&name);
        let program = vec![name.into()];
        return if runs_program {
            process.start(&[program, extra].concat(), &start, process.input)
        } else {
            Value::unknown()
        };
    };
    let steps = [
        text_of(&format!("pre{name}")),
        Some(format!("{main} {}", command_line(&extra))),
        text_of(&format!("post{name}")),
    ];
    let outputs: Vec<_> =
        steps.into_iter().flatten().map(|code| process.run_stored(&code.into(), shell)).collect();
    Value::join(&outputs, "").blurred()
}
