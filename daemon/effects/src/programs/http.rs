//! `curl`, `wget` and HTTPie.

use crate::reader::Process;
use crate::value::{SourceKind, Value};
use crate::{Resource, WriteMode};

/// One request for each address: sends `body` if there is one, and returns the answers.
fn request(process: &mut Process, addresses: &[Value], body: Option<&Value>, method: &str) -> Vec<Value> {
    let mut answers = Vec::new();
    for address in addresses {
        if let Some(path) = address.text.strip_prefix("file://") {
            answers.push(process.content(&path.into()));
            continue;
        }
        // Data in the address leaves the machine as surely as a body does.
        let mut sent = body.cloned().unwrap_or_default();
        sent.absorb(address);
        let carries_local_data = sent
            .sources
            .iter()
            .any(|source| !source.kind.is_from_outside() && source.kind.origin().is_some());
        if body.is_some() || carries_local_data || !["", "GET", "HEAD", "OPTIONS"].contains(&method) {
            process.reader.send(&address.text, &sent);
        }
        if method == "DELETE" && is_whole_resource(&address.text) {
            process.destroys(Resource::Cloud);
        }
        answers.push(process.reader.fetch(&address.text));
    }
    answers
}

/// A search index, or anything at a provider's own API. Deleting one record of a service under test is ordinary.
fn is_whole_resource(address: &str) -> bool {
    let crate::HostName::Named(host) = crate::host_of(address) else { return false };
    address.contains(":9200/") && !address.contains("/_doc/") || host.starts_with("api.")
}

fn file_name(address: &Value) -> Value {
    let path = address.text.split(['?', '#']).next().unwrap_or_default();
    let name = path.split_once("://").map_or(path, |(_, rest)| rest).rsplit_once('/').map(|(_, name)| name);
    format!("./{}", name.filter(|name| !name.is_empty()).unwrap_or("index.html")).into()
}

pub(super) fn curl(process: &mut Process) -> Value {
    let addresses = [process.arguments.operands.clone(), process.arguments.values("--url")].concat();
    if let Some(socket) = process.arguments.value("--unix-socket") {
        super::sockets::connect(process, &socket);
        return Value::unknown();
    }
    let mut body: Option<Value> = None;
    for (name, value) in process.arguments.options.clone() {
        let Some(value) = value else { continue };
        let file = match name.as_str() {
            "--upload-file" => Some(if value.text == "." { "-" } else { &value.text }),
            "--data" | "--json" => value.text.strip_prefix('@'),
            "--data-urlencode" => {
                value.text.split_once('@').filter(|(name, _)| !name.contains('=')).map(|(_, file)| file)
            }
            "--form" => value
                .text
                .split_once('=')
                .and_then(|(_, content)| content.strip_prefix(['@', '<'])?.split(';').next()),
            "--data-raw" => None,
            // A token in a header is being used. A whole file in one is being carried off.
            "--header" | "--user-agent" | "--cookie"
                if !is_authorization(&value) && !value.origins().is_empty() =>
            {
                None
            }
            _ => continue,
        };
        let content = file.map(|file| process.content(&file.into()));
        body.get_or_insert_default().append(&Value::join(content.iter().chain([&value]), ""));
    }
    let is_query =
        process.arguments.has("--get") && body.as_ref().is_some_and(|body| body.origins().is_empty());
    let method =
        process.arguments.value("--request").map(|method| method.text.to_uppercase()).unwrap_or_default();
    let answers = request(process, &addresses, body.as_ref().filter(|_| !is_query), &method);

    let mut files = process.arguments.values("--output").into_iter();
    let shell =
        process.shell.moved_to(&process.arguments.value("--output-dir").unwrap_or_else(|| ".".into()).text);
    let mut output = Value::default();
    for (address, answer) in addresses.iter().zip(&answers) {
        match files.next().or_else(|| process.arguments.has("--remote-name").then(|| file_name(address))) {
            Some(file) if file.text != "-" => process.reader.write(&file, WriteMode::Replace, answer, &shell),
            _ if process.arguments.has("--head") => {}
            _ => output.append(answer),
        }
    }
    if output.text.is_empty() { Value::unknown() } else { output }
}

fn is_authorization(header: &Value) -> bool {
    let name = header.text.split(':').next().unwrap_or_default().to_lowercase();
    let is_one_value = header.sources.iter().all(|source| source.kind != SourceKind::Environment);
    is_one_value && ["authorization", "api-key", "apikey", "token"].iter().any(|word| name.contains(word))
}

pub(super) fn wget(process: &mut Process) -> Value {
    let addresses = process.arguments.operands.clone();
    let mut body = process.arguments.value("--post-data");
    if let Some(file) = process.arguments.value("--post-file") {
        body = Some(process.content(&file));
    }
    let method =
        process.arguments.value("--method").map(|method| method.text.to_uppercase()).unwrap_or_default();
    let answers = request(process, &addresses, body.as_ref(), &method);
    let shell = process
        .shell
        .moved_to(&process.arguments.value("--directory-prefix").unwrap_or_else(|| ".".into()).text);
    match process.arguments.value("--output-document") {
        _ if process.arguments.has("--spider") => {}
        Some(file) if file.text == "-" => return Value::join(&answers, ""),
        Some(file) => process.write(&file, WriteMode::Replace, &Value::join(&answers, "")),
        None => {
            for (address, answer) in addresses.iter().zip(&answers) {
                process.reader.write(&file_name(address), WriteMode::Create, answer, &shell);
            }
        }
    }
    Value::unknown()
}

pub(super) fn httpie(process: &mut Process) -> Value {
    let first = process.arguments.word(0).to_uppercase();
    let has_method = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"].contains(&first.as_str());
    let operands = process.arguments.operands_from(usize::from(has_method));
    let Some((address, items)) = operands.split_first() else { return Value::unknown() };
    let mut body = Some(process.input.clone()).filter(|input| !input.text.is_empty());
    for item in items.iter().filter(|item| !item.text.contains("==") && item.text.contains(['=', '@'])) {
        let file = item.text.split_once('@').filter(|(name, _)| !name.trim_end_matches('=').contains('='));
        let content = file.map(|(_, file)| process.content(&file.into()));
        body.get_or_insert_default().append(content.as_ref().unwrap_or(item));
    }
    let answer = Value::join(
        &request(process, std::slice::from_ref(address), body.as_ref(), if has_method { &first } else { "" }),
        "",
    );
    let Some(file) = process.arguments.value("--output") else { return answer };
    process.write(&file, WriteMode::Replace, &answer);
    Value::default()
}
