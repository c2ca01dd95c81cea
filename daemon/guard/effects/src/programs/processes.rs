//! Programs that find and end processes. A kill is read as the processes that it would hit now.

use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use crate::arguments::Options;
use crate::reader::Process;
use crate::value::{SourceKind, Value};
use crate::{Effect, KilledProcess, Resource, RunningProcess};

/// Signals that end nothing.
const HARMLESS_SIGNALS: [&str; 7] = ["0", "CONT", "WINCH", "CHLD", "INFO", "USR1", "USR2"];
const PATTERN_SIZE_LIMIT: usize = 1 << 20;

/// The processes on the machine where the program runs. Nothing is known of another machine's.
fn running(process: &Process) -> Vec<RunningProcess> {
    if process.shell.machine.is_some() {
        return Vec::new();
    }
    let all = process.reader.disk.processes();
    all.unwrap_or_default().to_vec()
}

fn listing(process: &Process, lines: impl Iterator<Item = (u32, String)>) -> Value {
    process.output_of(SourceKind::Processes(lines.collect()))
}

/// Compiles a program's pattern. `None` must be taken to match anything, since the program's own syntax may allow it.
fn pattern(text: &str, ignores_case: bool) -> Option<Regex> {
    let text = text.replace(crate::value::HOLE, ".*");
    RegexBuilder::new(&text).case_insensitive(ignores_case).size_limit(PATTERN_SIZE_LIMIT).build().ok()
}

/// Keeps the lines of a listing that a filter such as `grep` would print.
pub(super) fn filter_listings(value: &mut Value, expression: &str, ignores_case: bool, is_inverted: bool) {
    if !value.has_source(|kind| matches!(kind, SourceKind::Processes(_))) {
        return;
    }
    let Some(pattern) = pattern(&expression.replace("\\|", "|"), ignores_case) else { return };
    for source in Rc::make_mut(&mut value.sources) {
        if let SourceKind::Processes(lines) = &mut source.kind {
            *lines =
                lines.iter().filter(|(_, line)| pattern.is_match(line) != is_inverted).cloned().collect();
        }
    }
}

/// Splits off `-9`, `-KILL` or `-s TERM`. Returns whether that signal ends a process, and the other words.
fn signal_of(process: &Process) -> (bool, Vec<Value>) {
    let (mut signal, mut rest) = (None, Vec::new());
    let mut words = process.words.iter();
    while let Some(word) = words.next() {
        let name = word.text.strip_prefix('-').unwrap_or_default();
        let is_number = !name.is_empty() && name.bytes().all(|letter| letter.is_ascii_digit());
        let is_name = name.len() > 2
            && name.bytes().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit());
        let takes_next = name == "-signal" || process.name != "pkill" && (name == "s" || name == "n");
        if signal.is_none() && takes_next {
            signal = words.next().map(|value| value.text.as_str());
        } else if let Some(value) = name.strip_prefix("-signal=") {
            signal = Some(value);
        } else if signal.is_none() && (is_number || is_name) {
            signal = Some(name);
        } else {
            rest.push(word.clone());
        }
    }
    let is_harmless =
        |signal: &str| HARMLESS_SIGNALS.contains(&signal.to_uppercase().trim_start_matches("SIG"));
    (!signal.is_some_and(is_harmless), rest)
}

/// Notes that these processes would end. `terminal` is the tmux or screen session that is aimed at, if one is.
fn end(process: &mut Process, hit: &[RunningProcess], terminal: Option<String>) {
    process.works();
    if process.shell.machine.is_none() && process.reader.disk.processes().is_none() {
        let why = "the running processes cannot be listed".into();
        process.emit(Effect::Unreadable { why, sign_of_harm: Some("it ends some".into()) });
        return;
    }
    let is_root = process.reader.is_started_by(&["sudo", "doas", "run0", "pkexec"]);
    // The hook that is asking will have ended by then.
    let hit = hit.iter().filter(|hit| (hit.may_be_signalled || is_root) && hit.name != "longhaul-hook");
    let victims: Vec<_> = hit.map(|hit| KilledProcess { pid: hit.pid, name: hit.name.clone() }).collect();
    if !victims.is_empty() {
        process.emit(Effect::Kill { victims, terminal });
    }
}

pub(super) fn kill(process: &mut Process) -> Value {
    let (ends, mut words) = signal_of(process);
    if !ends || words.iter().any(|word| ["-l", "-L", "--list"].contains(&&*word.text)) {
        return Value::unknown();
    }
    words.retain(|word| word.text != "--");
    if words.iter().any(|word| word.text == "-1") {
        process.destroys(Resource::Machine);
        return Value::default();
    }
    let (mut named, mut listed) = (Vec::new(), Vec::new());
    for word in &words {
        // The number may be in a file, as in `kill $(cat server.pid)`.
        let text = process.reader.stored_text(word).unwrap_or_else(|| word.text.clone());
        named.extend(text.split_whitespace().filter_map(|number| number.parse::<i64>().ok()));
        for source in word.sources.iter() {
            if let SourceKind::Processes(lines) = &source.kind {
                listed.extend(lines.iter().map(|(pid, _)| *pid));
            }
        }
    }
    // A negative number names a group.
    let is_named = |found: &RunningProcess| {
        named.contains(&found.pid.into()) || named.contains(&-i64::from(found.group))
    };
    let mut hit = if named.is_empty() && listed.is_empty() { Vec::new() } else { running(process) };
    hit.retain(|found| is_named(found) || listed.contains(&found.pid));
    let names_daemon = words.iter().any(|word| word.text.contains("longhaul"))
        || hit.iter().any(|found| is_named(found) && found.name.starts_with("longhaul"));
    if names_daemon && process.shell.machine.is_none() {
        process.emit(Effect::Tamper { what: process.text() });
    } else if !named.is_empty() || !listed.is_empty() {
        end(process, &hit, None);
    }
    process.works();
    Value::default()
}

/// `pkill` and `killall`, and `pgrep` and `pidof`, whose answer a `kill` may be given.
pub(super) fn by_name(process: &mut Process) -> Value {
    let (ends, words) = signal_of(process);
    let options = "-f|--full -x|--exact -i|-I|--ignore-case -v|--inverse -n|--newest -o|--oldest -r|-m|--regexp \
        -u|-U|--euid|--uid|--user= -P|--parent= -g|--pgroup= -G= -t|--terminal= -d|--delimiter= -F|--pidfile=";
    process.set_arguments(Options::new(options, false).parse(&words));
    let is_search = ["pkill", "pgrep"].contains(&process.name);
    let arguments = process.arguments.clone();
    let is_expression = is_search || arguments.has("--regexp");
    let as_expression = |name: &Value| {
        let plain = name.text.rsplit('/').next().unwrap_or_default();
        match (is_expression, arguments.has("--exact")) {
            (true, false) => name.text.clone(),
            (true, true) => format!("^({})$", name.text),
            // The kernel keeps only the start of a long name.
            (false, _) => {
                format!("^{}", regex::escape(&plain[..plain.floor_char_boundary(15)]))
                    + if plain.len() < 15 { "$" } else { "" }
            }
        }
    };
    let compiled = |name| pattern(&as_expression(name), arguments.has("--ignore-case"));
    let patterns: Vec<_> = arguments.operands.iter().map(compiled).collect();
    let matches = |text: &str| {
        patterns.is_empty()
            || patterns.iter().any(|pattern| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text)))
    };
    let is_known = arguments.operands.iter().all(|name| name.known().is_some());
    let names_daemon = process.shell.machine.is_none()
        && (arguments.operands.iter().any(|name| name.text.contains("longhaul"))
            || is_known
                && !patterns.is_empty()
                && patterns.iter().all(Option::is_some)
                && matches("longhauld"));
    let only_lists = ["pgrep", "pidof"].contains(&process.name);
    if names_daemon && only_lists {
        return format!("longhauld{}\n", crate::value::HOLE).into();
    }

    let is_among = |option: &str, id: u32| {
        // A number that is known only at run time is one of the call's own, such as `$!`.
        arguments.value(option).is_none_or(|ids| ids.text.split(',').any(|given| given.parse() == Ok(id)))
    };
    let from_file = arguments.value("--pidfile").map(|file| process.content(&file));
    let from_file = from_file.map(|content| process.reader.stored_text(&content).unwrap_or_default());
    let mut hit = running(process);
    hit.retain(|found| {
        let text = if is_search && arguments.has("--full") { &found.command_line } else { &found.name };
        matches(text) != (is_search && arguments.has("--inverse"))
            && is_among("--parent", found.parent)
            && is_among("--pgroup", found.group)
            && from_file.as_ref().is_none_or(|pid| pid.trim().parse() == Ok(found.pid))
    });
    hit.sort_by_key(|found| found.started);
    if is_search && arguments.has("--newest") {
        hit.drain(..hit.len().saturating_sub(1));
    } else if is_search && arguments.has("--oldest") {
        hit.truncate(1);
    }
    if only_lists {
        return listing(process, hit.into_iter().map(|found| (found.pid, found.command_line)));
    }
    if !ends {
        return Value::unknown();
    }
    if names_daemon {
        process.emit(Effect::Tamper { what: process.text() });
    } else if arguments.operands.is_empty() && arguments.has("--user") {
        process.destroys(Resource::Machine);
    } else if !arguments.operands.is_empty() || arguments.has("--parent|--pgroup|--terminal|--pidfile") {
        end(process, &hit, None);
    }
    Value::default()
}

/// `taskkill`, as Git Bash and WSL start it. The processes of Windows cannot be listed from here.
pub(super) fn taskkill(process: &mut Process) -> Value {
    let picks_by_name =
        |word: &Value| ["im", "fi"].contains(&word.text.to_lowercase().trim_start_matches(['/', '-']));
    if process.words.iter().any(picks_by_name) {
        let why = "the processes of Windows cannot be listed".into();
        process.emit(Effect::Unreadable { why, sign_of_harm: Some("it ends every one of a name".into()) });
    }
    process.works();
    Value::default()
}

pub(super) fn ps(process: &mut Process) -> Value {
    let mut output = listed_by_ps(process);
    if shows_environments(process.words) {
        output.absorb(&process.dumped());
    }
    output
}

/// BSD's `e`, as in `ps eww`, and macOS's `-E` add each process's environment. The `-e` of `ps -ef` does not.
fn shows_environments(words: &[Value]) -> bool {
    let mut is_value = false;
    for word in words.iter().map(|word| word.text.as_str()) {
        let is_switches = !is_value && word.chars().all(|letter| "-aAeEuxwfjlhmrcSTv".contains(letter));
        if is_switches && word.contains(if word.starts_with('-') { 'E' } else { 'e' })
            || is_value && word.split(',').any(|column| column == "environ")
        {
            return true;
        }
        is_value = !is_value
            && (word.ends_with(['o', 'O', 'C', 'U', 'G', 'k']) || ["-u", "--user", "--sort"].contains(&word));
    }
    false
}

fn listed_by_ps(process: &mut Process) -> Value {
    if !process.reader.may_kill() {
        return Value::unknown();
    }
    let (pids, names) = (process.arguments.values("--pid"), process.arguments.values("-C"));
    let parents = process.arguments.values("--ppid");
    let is_among = |values: &[Value], text: &str| {
        values.iter().any(|value| value.text.split(',').any(|given| given == text))
    };
    let is_picked = |found: &RunningProcess| {
        pids.is_empty() && names.is_empty() && parents.is_empty()
            || is_among(&pids, &found.pid.to_string())
            || is_among(&parents, &found.parent.to_string())
            || is_among(&names, &found.name)
    };
    let line =
        |found: RunningProcess| (found.pid, format!("{} {} {}", found.pid, found.name, found.command_line));
    listing(process, running(process).into_iter().filter(is_picked).map(line))
}

/// The processes that have a socket on one of these ports, or on any if there are none, each with such a port.
fn on_ports(process: &Process, ports: &[u16], only_listeners: bool) -> Vec<(RunningProcess, u16)> {
    let all = running(process);
    let mut found = Vec::new();
    for socket in if all.is_empty() { Vec::new() } else { process.reader.disk.sockets() } {
        // `lsof` also finds the clients of a port, such as the person's browser.
        let mut own =
            [Some(socket.port), socket.remote_port.filter(|_| !only_listeners)].into_iter().flatten();
        let port = own.find(|port| ports.is_empty() || ports.contains(port));
        if let Some(port) = port.filter(|_| !only_listeners || socket.remote_port.is_none()) {
            let owner = all.iter().find(|running| running.pid == socket.pid);
            found.extend(owner.map(|owner| (owner.clone(), port)));
        }
    }
    found
}

/// The ports in words such as `-ti:3000,3001`, `tcp:8080-8082` and `5173/tcp`.
fn ports_in(words: &[Value]) -> Vec<u16> {
    let mut ports = Vec::new();
    for piece in words.iter().flat_map(|word| word.text.split([':', ',', '/'])) {
        let (first, last) = piece.split_once('-').unwrap_or((piece, piece));
        if let (Ok(first), Ok(last)) = (first.parse::<u16>(), last.parse::<u16>()) {
            ports.extend(first..=last);
        }
    }
    ports
}

/// `lsof`, `ss` and `netstat`.
pub(super) fn sockets(process: &mut Process) -> Value {
    let has =
        |part: &str| process.words.iter().any(|word| word.text.starts_with('-') && word.text.contains(part));
    let is_lsof = process.name == "lsof";
    if !process.reader.may_kill() || is_lsof && !has("i") {
        return Value::unknown();
    }
    let only_listeners =
        if is_lsof { process.words.iter().any(|word| word.text.contains("LISTEN")) } else { has("l") };
    let ports = ports_in(process.words);
    let line = |(found, port): (RunningProcess, _)| {
        (found.pid, format!("{} {} *:{port} (LISTEN)", found.name, found.pid))
    };
    listing(process, on_ports(process, &ports, only_listeners).into_iter().map(line))
}

/// `fuser`, and programs such as `kill-port`.
pub(super) fn free_port(process: &mut Process) -> Value {
    let ports = ports_in(&process.arguments.operands);
    let found = if ports.is_empty() { Vec::new() } else { on_ports(process, &ports, true) };
    if process.name == "fuser" && !process.arguments.has("--kill") {
        return listing(process, found.into_iter().map(|(found, _)| (found.pid, found.name)));
    }
    end(process, &Vec::from_iter(found.into_iter().map(|(found, _)| found)), None);
    Value::default()
}

/// Notes the end of what runs in the panes of tmux or screen. `socket` names another server than the usual one.
pub(super) fn close_terminals(process: &mut Process, socket: Option<&str>, terminal: Option<String>) {
    let all = running(process);
    let is_the_server = |found: &&RunningProcess| {
        let words: Vec<_> = found.command_line.split(' ').collect();
        // Screen's `-S` may end a cluster, as in `-dmS NAME`.
        let names_socket = |word: &&str| *word == "-L" || word.starts_with('-') && word.ends_with('S');
        let own_socket = words.iter().position(names_socket).and_then(|at| words.get(at + 1));
        found.name.to_lowercase().starts_with(process.name) && own_socket.copied() == socket
    };
    let servers: Vec<u32> = all.iter().filter(is_the_server).map(|server| server.pid).collect();
    let panes: Vec<_> = all.into_iter().filter(|found| servers.contains(&found.parent)).collect();
    end(process, &panes, terminal);
}
