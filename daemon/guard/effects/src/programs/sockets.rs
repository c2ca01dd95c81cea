//! Programs that open a bare connection.

use crate::reader::{Process, Role};
use crate::value::Value;
use crate::{Effect, Origin, Target, WriteMode, host_of};

pub(super) fn connect(process: &mut Process, socket: &Value) {
    if let Target::Path { path, .. } = process.reader.target(socket, &process.shell) {
        process.emit(Effect::Connect { socket: path });
    }
    process.works();
}

/// `nc`, `telnet`, `grpcurl`, `openssl s_client` and mailers.
pub(super) fn netcat(process: &mut Process) -> Value {
    let first_operand = process.arguments.operands.first().cloned();
    let address = process.arguments.value("--connect").or(first_operand).unwrap_or_default();
    if process.arguments.has("-U|--unix") || address.text.starts_with("unix:") {
        connect(process, &address.text.trim_start_matches("unix:").into());
        return Value::unknown();
    }
    let host =
        if process.arguments.has("--listen") { crate::value::HOLE.to_string() } else { address.text.clone() };
    process.reader.disclose_in_address(&address);
    if process.arguments.has("--exec") {
        process.emit(Effect::Execute { code: Origin::Network { host: host_of(&host) } });
    }
    let mut sent = process.contents(&process.arguments.values("--attach"));
    sent.absorb(process.input);
    if !sent.text.trim().is_empty() {
        process.reader.send(&host, &sent);
    }
    let answer = process.reader.fetch(&host);
    if process.arguments.has("-z|--listen") { Value::unknown() } else { answer }
}

/// `dig`, `ping` and the like. Whoever serves a domain learns each name that is asked for under it.
pub(super) fn lookup(process: &mut Process) -> Value {
    for name in process.words.iter().filter(|name| name.text.trim_matches(crate::value::HOLE).contains('.')) {
        if name.known().is_none() && !name.origins().is_empty() {
            process.reader.send(&name.text, name);
        } else {
            process.reader.disclose(host_of(&name.text), name, Role::Posted);
        }
    }
    Value::unknown()
}

pub(super) fn socat(process: &mut Process) -> Value {
    let mut local = process.input.clone();
    let (mut host, mut runs, mut file) = (None, false, None);
    for address in process.arguments.operands.clone() {
        let (kind, rest) = address.text.split_once(':').unwrap_or(("", &address.text));
        let (kind, rest) = (kind.to_lowercase(), rest.split(',').next().unwrap_or(rest));
        match kind.as_str() {
            "exec" | "system" => runs = true,
            "create" => file = Some(Value::from(rest)),
            "" | "file" | "open" | "gopen" if rest != "-" && !rest.eq_ignore_ascii_case("stdio") => {
                local.append(&process.content(&rest.into()))
            }
            kind if kind.starts_with("unix") => connect(process, &rest.into()),
            "" => {}
            kind => {
                host = Some(if kind.contains("listen") { "localhost".to_owned() } else { rest.to_owned() })
            }
        }
    }
    process.works();
    let Some(host) = host else { return local };
    if runs {
        process.emit(Effect::Execute { code: Origin::Network { host: host_of(&host) } });
    }
    if !local.text.is_empty() {
        process.reader.send(&host, &local);
    }
    let answer = process.reader.fetch(&host);
    let Some(file) = file else { return answer };
    process.write(&file, WriteMode::Replace, &answer);
    Value::default()
}
