//! `xargs` and `parallel`, which make arguments of their input.

use crate::arguments::Options;
use crate::reader::{Process, command_line};
use crate::value::Value;

const XARGS_OPTIONS: &str = "-0|--null -a|--arg-file= -d|--delimiter= -E= -I= -J= -i|--replace? -L|--max-lines= \
    -n|--max-args= -P|--max-procs= -s|--max-chars= -R= -S= -r -t -p -o -x";

pub(super) fn xargs(process: &mut Process) -> Value {
    process.set_arguments(Options::new(XARGS_OPTIONS, false).parse_until(process.words, |_| true));
    let input = process.contents(&process.arguments.values("--arg-file"));
    let given = process.arguments.text_or("-I|-J|--replace", "");
    let has_mark = process.arguments.value("-I|-J|--replace").is_some() || process.arguments.has("--replace");
    let mark = if given.is_empty() { "{}" } else { &given };
    let items = if has_mark || process.arguments.has("--null|--delimiter") {
        input.lines()
    } else {
        let words = input.text.split(['\0', ' ', '\t', '\n']).filter(|word| !word.is_empty());
        words.map(|word| input.with_text(word.trim_matches(['"', '\'']))).collect()
    };
    let items = process.reader.rounds(items);
    let operands = &process.arguments.operands;
    let command = if operands.is_empty() { vec!["echo".into()] } else { operands.clone() };
    let mut commands: Vec<Vec<Value>> = Vec::new();
    for item in &items {
        if has_mark {
            commands.push(command.iter().map(|word| filled(process, word, mark, item)).collect());
        } else if process.arguments.has("--max-args|--max-lines") {
            commands.push([&command[..], std::slice::from_ref(item)].concat());
        }
    }
    let commands = if commands.is_empty() { vec![[command, items].concat()] } else { commands };
    let shell = process.shell.clone();
    let outputs: Vec<_> =
        commands.iter().map(|words| process.start(words, &shell, &Value::default())).collect();
    Value::join(&outputs, "")
}

pub(super) fn parallel(process: &mut Process) -> Value {
    let options =
        Options::new("-j|-P|--jobs= -n|-N= -a= -S= --halt= --joblog= --timeout= -k -0 --bar", false);
    process.set_arguments(options.parse_until(process.words, |_| true));
    let mut parts = process.arguments.operands.split(|word| word.text.starts_with(":::"));
    let command = Value::join(parts.next().unwrap_or_default(), " ");
    let listed: Vec<Value> = parts.flatten().cloned().collect();
    let items = process.reader.rounds(if listed.is_empty() { process.input.lines() } else { listed });
    let mut output = Value::default();
    for item in items {
        let quoted = item.with_text(command_line([&item]));
        let code = match command.text.as_str() {
            "" => item,
            text if text.contains("{}") => filled(process, &command, "{}", &quoted),
            _ => Value::join([&command, &quoted], " "),
        };
        // The items are arguments, and no code, wherever they came from.
        let code = if command.text.is_empty() { code } else { command.with_text(code.text) };
        output.append(&process.run_here(&code));
    }
    output
}

fn filled(process: &mut Process, word: &Value, mark: &str, item: &Value) -> Value {
    if !word.text.contains(mark) {
        return word.clone();
    }
    let mut filled = process.reader.filled(word, mark, &item.text, usize::MAX);
    filled.absorb(item);
    filled
}
