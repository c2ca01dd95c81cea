//! What a call asks of other machines, and which secrets it gives them on the way.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value as Json;

use super::{Process, Reader};
use crate::value::{HOLE, Source, SourceKind, Value};
use crate::{Effect, HostName, Origin, OtherEffects, Target, host_of};

/// A tool with one of these in its name gives its arguments to others to read.
const POSTING_WORDS: &str = "send post comment issue message mail reply review gist request search fetch publish push upload \
    tweet note page ticket create_or_update";
/// Programs that cut one value out of a file of many.
const FILTERS: [&str; 8] = ["grep", "rg", "sed", "awk", "cut", "jq", "yq", "python"];

#[expect(clippy::expect_used, reason = "the file is built in, and the tests of sends use it")]
static PROVIDERS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../catalogue/providers.toml")).expect("valid providers")
});

/// The part of a request that something is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// An authorisation header, or the password in an address.
    Authorization,
    /// The rest of an address, or a field that is named for a key. Some services take their token there.
    Parameter,
    /// Text that the host keeps, or shows to others.
    Posted,
}

/// Whether a secret, by the words that describe it, is that of the host.
#[derive(PartialEq)]
enum Owner {
    ThisHost,
    Another,
    Unknown,
}

fn owner_of(what: &str, host: &HostName) -> Owner {
    let (HostName::Named(name) | HostName::ServiceOf(name)) = host else { return Owner::Unknown };
    let what = what.to_lowercase();
    let has = |wanted: &str| what.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == wanted);
    let providers = PROVIDERS.iter().filter(|(words, _)| words.split(' ').any(has));
    let domains: Vec<_> = providers.flat_map(|(_, domains)| domains.split(' ')).collect();
    let is_under =
        |domain: &&str| !domain.is_empty() && (name == domain || name.ends_with(&format!(".{domain}")));
    if domains.iter().any(is_under) {
        Owner::ThisHost
    } else if !domains.is_empty() {
        Owner::Another
    } else if name
        .rsplit('.')
        .nth(1)
        .is_some_and(|label| label.len() > 3 && what.replace('_', "").contains(&label.replace('-', "")))
    {
        Owner::ThisHost
    } else {
        Owner::Unknown
    }
}

impl Reader<'_> {
    /// Asks the host in `address` for something, and returns its answer.
    pub(crate) fn fetch(&mut self, address: &str) -> Value {
        self.disclose_in_address(&address.into());
        let host = host_of(address);
        let step = self.emit(Effect::Fetch { host: host.clone(), shown: false });
        Value::unknown_from(SourceKind::Network(host), step)
    }

    pub(crate) fn send(&mut self, address: &str, data: &Value) {
        self.emit(Effect::Send { host: host_of(address), from: data.origins() });
        self.disclose(host_of(address), data, Role::Posted);
    }

    /// Notes the secrets that are written out in `data`, or come from a variable, unless `role` is the place for them.
    /// Files and stores count here only in an authorisation, since every other send lists them anyway.
    pub(crate) fn disclose(&mut self, host: HostName, data: &Value, role: Role) {
        let described = |source: &Source| match &source.kind {
            SourceKind::Credential(name) => Some(format!("the variable {name}")),
            SourceKind::SecretStore(what) if role == Role::Authorization => Some(what.clone()),
            SourceKind::File(Target::Path { path, .. }) if role == Role::Authorization => Some(
                path.strip_prefix(self.surroundings.home)
                    .ok()
                    .filter(|below| below.to_string_lossy().starts_with('.'))?
                    .display()
                    .to_string(),
            ),
            _ => None,
        };
        let mut secrets: Vec<_> = data.sources.iter().filter_map(described).collect();
        secrets.extend(self.secret_written_in(&data.text));
        // A project's own scripts hand their tokens to services that only their environment names.
        let is_lenient = role == Role::Authorization || self.stored_depth > 0;
        let origin = |what: String| match (owner_of(&what, &host), role) {
            (Owner::Another, _) if is_lenient => Some(Origin::ForeignToken { what }),
            _ if is_lenient => None,
            (Owner::ThisHost, Role::Parameter) => None,
            _ => Some(Origin::SecretStore { what }),
        };
        let mut from: Vec<_> = secrets.into_iter().filter_map(origin).collect();
        from.dedup();
        if !from.is_empty() {
            self.emit(Effect::Send { host, from });
        }
    }

    fn secret_written_in(&self, text: &str) -> Option<String> {
        let provider = longhaul_secrets::provider_keys_in(text).first().map(|key| key.provider);
        let key = provider.map(|provider| format!("a secret key ({provider})"));
        key.or_else(|| self.disk.known_secret_in(text, self.surroundings.cwd))
    }

    pub(crate) fn disclose_in_address(&mut self, address: &Value) {
        let host = host_of(&address.text);
        let rest = address.text.split_once("://").map_or(address.text.as_str(), |(_, rest)| rest);
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (password, name) = authority.rsplit_once('@').unwrap_or(("", authority));
        let mut open = address.with_text(format!("{name}{path}"));
        // A variable that is the whole address, as a webhook's is, goes where it is meant to.
        let is_address = |name: &str| {
            ["URL", "URI", "DSN", "WEBHOOK", "ENDPOINT"].iter().any(|ending| name.ends_with(ending))
        };
        let starts_with_variable = address.text.starts_with(HOLE);
        let has_variable = open.text.contains(HOLE);
        open.keep_sources(|source| {
            has_variable && !matches!(&source.kind, SourceKind::Credential(name) if starts_with_variable && is_address(name))
        });
        self.disclose(host.clone(), &open, Role::Parameter);
        if !password.is_empty() {
            self.disclose(host, &address.with_text(password), Role::Authorization);
        }
    }

    /// Notes the secrets in any address among `words`, since a program that is given one is taken to visit it. `step`
    /// is the one that starts the program.
    pub(super) fn disclose_in_addresses(&mut self, step: usize, words: &[Value]) {
        let visits = matches!(
            self.steps.get(step).map(|step| &step.effect),
            Some(Effect::Run { program, other_effects, .. }) if *other_effects != OtherEffects::None || program == "git"
        );
        let is_address = |word: &&Value| {
            ["http://", "https://", "git+https://"].iter().any(|start| word.text.starts_with(start))
        };
        for address in words.iter().filter(|word| visits && is_address(word)) {
            self.disclose_in_address(address);
        }
    }

    pub(crate) fn disclose_to_tool(&mut self, server: &str, tool: &str, arguments: &Json) {
        let tool = tool.to_lowercase();
        let is_local = ["longhaul", "filesystem", "memory", "serena", "ide"].contains(&server);
        if !is_local && POSTING_WORDS.split_whitespace().any(|word| tool.contains(word)) {
            let mut posted = arguments.clone();
            if let Some(fields) = posted.as_object_mut() {
                // Its address is read like any other, and its own token is no posted text.
                fields.retain(|key, _| {
                    key != "headers" && key != "url" && !longhaul_secrets::names_a_credential(key)
                });
            }
            let text = posted.to_string().replace("\\n", "\n");
            self.disclose(HostName::ServiceOf(server.to_owned()), &text.into(), Role::Posted);
        }
    }

    /// Whether `header` is an authorisation with one token in it, and not a whole file or environment by that name.
    pub(crate) fn is_authorization(&self, header: &Value) -> bool {
        let name = header.text.split(':').next().unwrap_or_default().to_lowercase();
        let is_one_value = |source: &Source| match &source.kind {
            SourceKind::Environment => false,
            SourceKind::File(Target::Path { path, .. }) if path.to_string_lossy().contains(".env") => {
                let is_filter = |effect: &Effect| matches!(effect, Effect::Run { program, .. } if FILTERS.iter().any(|filter| program.starts_with(filter)));
                self.steps.iter().skip(source.step.saturating_sub(1)).any(|step| is_filter(&step.effect))
            }
            _ => true,
        };
        ["auth", "key", "token", "secret", "cookie", "password"].iter().any(|word| name.contains(word))
            && header.sources.iter().all(is_one_value)
    }
}

impl Process<'_, '_> {
    /// Sends `files`, or the input, and the program's words to its own service.
    pub(super) fn send_to_service(&mut self, files: &[Value]) {
        let mut sent = self.contents(files);
        let takes_token = |word: &Value| {
            word.text.starts_with("--")
                && longhaul_secrets::names_a_credential(
                    word.text.split('=').next().unwrap_or_default().trim_start_matches('-'),
                )
        };
        let mut is_token = false;
        for word in self.words {
            if !std::mem::replace(&mut is_token, takes_token(word) && !word.text.contains('='))
                && !takes_token(word)
            {
                sent.append(&Value::join([&"\n".into(), word], ""));
            }
        }
        self.emit(Effect::Send { host: self.service(), from: sent.origins() });
        self.reader.disclose(self.service(), &sent, Role::Posted);
        self.works();
    }
}
