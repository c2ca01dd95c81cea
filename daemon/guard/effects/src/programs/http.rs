//! `curl`, `wget` and HTTPie.

use crate::destruction::{in_request, in_service_request};
use crate::reader::{Process, Role};
use crate::value::Value;
use crate::{Effect, HostName, WriteMode, host_of};

/// What a request carries, besides its address.
#[derive(Default)]
struct Payload {
    body: Option<Value>,
    /// What the body says, as far as that is known.
    text: String,
    /// Each piece of the body and each header, with its part in the request.
    pieces: Vec<(Value, Role)>,
}

impl Payload {
    fn add_to_body(&mut self, piece: Value) {
        let is_key =
            piece.text.split_once('=').is_some_and(|(name, _)| longhaul_secrets::names_a_credential(name));
        self.body.get_or_insert_default().append(&piece);
        self.pieces.push((piece, if is_key { Role::Parameter } else { Role::Posted }));
    }

    /// Adds a header. A token in an authorisation is only being used, but local data in any other header is being sent.
    fn add_header(&mut self, process: &Process, header: Value) {
        if process.reader.is_authorization(&header) {
            self.pieces.push((header, Role::Authorization));
        } else if header.origins().is_empty() {
            self.pieces.push((header, Role::Posted));
        } else {
            self.add_to_body(header);
        }
    }

    fn add_passwords(&mut self, process: &Process, options: &str) {
        for password in process.arguments.values(options) {
            self.pieces.push((password, Role::Authorization));
        }
    }
}

/// Makes one request for each address, and returns the answers.
fn request(process: &mut Process, addresses: &[Value], payload: &Payload, method: &str) -> Vec<Value> {
    let mut answers = Vec::new();
    for address in addresses {
        if let Some(path) = address.text.strip_prefix("file://") {
            answers.push(process.content(&path.into()));
            continue;
        }
        // Data in the address leaves the machine as surely as a body does.
        let mut sent = payload.body.clone().unwrap_or_default();
        sent.absorb(address);

        let host = host_of(&address.text);
        if payload.body.is_some()
            || sent.has_local_data()
            || !["", "GET", "HEAD", "OPTIONS"].contains(&method)
        {
            process.emit(Effect::Send { host: host.clone(), from: sent.origins() });
        }
        for (piece, role) in &payload.pieces {
            process.reader.disclose(host.clone(), piece, *role);
        }
        process.reader.disclose_in_address(address);
        note_destruction(process, method, address, &payload.text);
        answers.push(process.reader.fetch(&address.text));
    }
    answers
}

fn note_destruction(process: &mut Process, method: &str, address: &Value, body: &str) {
    // A project's own script often talks to a server under test, at an address that its environment gives.
    let is_vague = process.is_in_stored_script() && host_of(&address.text) == HostName::Unknown;
    let overridden = process.words.iter().find_map(|word| {
        let (name, method) = word.text.split_once(':')?;
        let name = name.to_lowercase();
        (name.ends_with("-method-override") || name.ends_with("x-http-method")).then(|| method.trim())
    });
    // AWS names the operation in a header: `X-Amz-Target: DynamoDB_20120810.DeleteTable`.
    let target = process.words.iter().find(|word| word.text.to_lowercase().starts_with("x-amz-target:"));
    let operation =
        target.and_then(|header| header.text.rsplit('.').next()).map(|name| format!("action={name}"));
    let body = operation.as_deref().unwrap_or(body);
    if !is_vague && let Some(thing) = crate::exposure::by_request(method, &address.text, body) {
        process.exposes(thing);
    }
    if !is_vague && let Some((resource, what)) = in_request(overridden.unwrap_or(method), &address.text, body)
    {
        process.suggest("Fetch or list it first, and leave the removal to the person.");
        process.emit(Effect::Destroy { resource, what });
    }
}

/// The text of a body, which may be that of a file.
fn text_of(process: &Process, body: &Value) -> String {
    process.reader.stored_text(body).unwrap_or_else(|| body.text.clone())
}

/// `text` itself, or the text of the file that it names as `@file`.
fn text_or_file(process: &mut Process, text: &str) -> String {
    let Some(file) = text.strip_prefix('@') else { return text.to_owned() };
    let content = process.content(&file.into());
    text_of(process, &content)
}

/// `gh api`, `az rest` and their kin. The address is `--url`, or the first operand after the subcommand.
pub(crate) fn service_request(process: &mut Process) {
    let arguments = process.arguments.clone();
    let is_certain = |at: &usize| !arguments.doubtful.contains(at);
    let position = (1..arguments.operands.len()).find(is_certain).unwrap_or(1);
    let address = arguments.text_or("--url", arguments.word(position));
    let mut fields = serde_json::Map::new();
    for field in arguments.values("--field|--body-file") {
        let Some((key, value)) = field.text.split_once('=') else { continue };
        let text = if key == "query" { text_or_file(process, value) } else { value.to_owned() };
        fields.insert(key.to_owned(), text.into());
    }
    let body = match (arguments.value("--input"), arguments.value("--body")) {
        (Some(file), _) => text_or_file(process, &format!("@{}", file.text)),
        (None, Some(body)) => text_or_file(process, &body.text),
        (None, None) if fields.is_empty() => String::new(),
        (None, None) => serde_json::Value::Object(fields).to_string(),
    };
    let method = arguments.value("--method").unwrap_or_default();
    let path =
        address.split_once("://").map_or(address.as_str(), |(_, rest)| rest.trim_start_matches(|c| c != '/'));
    if let Some(thing) = crate::exposure::by_request(&method.text, path, &body) {
        process.exposes(thing);
    }
    if let Some((resource, _)) = in_service_request(&method.text, path, &body) {
        process.destroys(resource);
    }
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
    let (mut payload, mut texts) = (Payload::default(), Vec::new());
    payload.add_passwords(process, "--user|--oauth2-bearer");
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
            "--header" | "--user-agent" | "--referer" | "--cookie" => {
                let label = if name == "--cookie" { "Cookie: " } else { "" };
                payload.add_header(process, value.with_text(format!("{label}{}", value.text)));
                continue;
            }
            _ => continue,
        };
        let content = file.map(|file| process.content(&file.into()));
        texts.push(text_of(process, content.as_ref().unwrap_or(&value)));
        payload.add_to_body(Value::join(content.iter().chain([&value]), ""));
    }
    payload.body.take_if(|body| process.arguments.has("--get") && body.origins().is_empty());
    let method = process.arguments.text_or("--request", "").to_uppercase();
    // An upload is stored, and not run. With `--get`, the data only asks.
    let is_inert =
        process.arguments.has("--upload-file") || process.arguments.has("--get") && method.is_empty();
    payload.text = if is_inert { String::new() } else { texts.join("&") };
    let answers = request(process, &addresses, &payload, &method);

    let mut files = process.arguments.values("--output").into_iter();
    let shell = process.shell_in("--output-dir");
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

pub(super) fn wget(process: &mut Process) -> Value {
    let addresses = process.arguments.operands.clone();
    let mut body = process.arguments.value("--post-data");
    if let Some(file) = process.arguments.value("--post-file") {
        body = Some(process.content(&file));
    }
    let method = process.arguments.text_or("--method", "").to_uppercase();
    let text = body.as_ref().map(|body| text_of(process, body)).unwrap_or_default();
    let mut payload = Payload { text, ..Payload::default() };
    if let Some(body) = body {
        payload.add_to_body(body);
    }
    for header in process.arguments.values("--header|-U") {
        payload.add_header(process, header);
    }
    payload.add_passwords(process, "--password|--http-password");
    let answers = request(process, &addresses, &payload, &method);
    let shell = process.shell_in("--directory-prefix");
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
    let (mut payload, mut texts) = (Payload::default(), Vec::new());
    payload.add_passwords(process, "--auth");
    let input = Some(process.input.clone()).filter(|input| !input.text.is_empty());
    for body in input.into_iter().chain(process.arguments.value("--raw")) {
        texts.push(text_of(process, &body));
        payload.add_to_body(body);
    }
    for item in items {
        let separator = item.text.find([':', '=', '@']).map_or("", |at| &item.text[at..]);
        if separator.starts_with("==") {
            payload.pieces.push((item.clone(), Role::Parameter));
        } else if separator.starts_with(':') && !separator.starts_with(":=") {
            payload.add_header(process, item.clone());
        } else if !separator.is_empty() {
            let file = separator.trim_start_matches([':', '=']).strip_prefix('@');
            let content = file.map_or_else(|| item.clone(), |file| process.content(&file.into()));
            texts.push(text_of(process, &content));
            payload.add_to_body(content);
        }
    }
    payload.text = texts.join("&");
    let method = if has_method { first.as_str() } else { "" };
    let answer = Value::join(&request(process, std::slice::from_ref(address), &payload, method), "");
    let Some(file) = process.arguments.value("--output") else { return answer };
    process.write(&file, WriteMode::Replace, &answer);
    Value::default()
}
