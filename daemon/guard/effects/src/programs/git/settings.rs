//! `git config`, some of whose settings are commands that run later.

use super::Git;
use crate::forge::CONFIG_LIMIT;
use crate::value::{SourceKind, Value};
use crate::{Effect, WriteMode, wildcard};

const RUNNING_KEYS: &str = "core.hookspath core.fsmonitor core.sshcommand core.pager core.editor core.askpass credential*.helper \
    alias.* filter.* diff.external diff.*.textconv merge.*.driver init.templatedir include* url.*";

impl Git<'_, '_, '_> {
    /// `git credential fill`, and a helper's own `get`.
    pub(super) fn credential(&mut self) -> Value {
        if self.words.iter().any(|word| word.text == "fill" || word.text == "get") {
            return self.process.output_of(SourceKind::SecretStore("git's stored password".into()));
        }
        self.process.works();
        Value::unknown()
    }

    /// What git prints of the settings that `wanted` names, as a key or a pattern. An empty one names them all.
    pub(super) fn printed_settings(&mut self, wanted: &str) -> Value {
        let home = self.process.reader.surroundings.home;
        let mut files = Vec::new();
        if !self.has("--global|--system|--file") {
            files.extend(self.repository.iter().map(|repository| repository.common_folder.join("config")));
        }
        if !self.has("--local|--system|--file") {
            files.extend([home.join(".gitconfig"), home.join(".config/git/config")]);
        }
        files.extend(
            self.process.arguments.value("--file").map(|file| self.process.shell.absolute(&file.text).into()),
        );
        let texts = files.iter().filter_map(|file| self.process.reader.disk.text(file, CONFIG_LIMIT));
        let text = texts.collect::<Vec<_>>().join("\n");
        if !self.process.reader.affords(text.len()) || !has_secret_setting(&text, wanted) {
            return Value::unknown();
        }
        self.process.suggest(
            "A token is written in git's settings. List names only, with `git remote` or `--name-only`.",
        );
        self.process.output_of(SourceKind::SecretStore("a token in git's settings".into()))
    }

    pub(super) fn config(&mut self) -> Value {
        self.parse("-f|--file= -l|--list --type= --default=");
        let start = usize::from(self.word(0) == "set");
        let (key, value) = (self.word(start).to_lowercase(), self.word(start + 1));
        let only_reads =
            self.has("--get|--get-all|--get-regexp|--list") || ["get", "list"].contains(&key.as_str());
        if only_reads || value.is_empty() && !self.has("--unset|--unset-all") {
            let wanted = self.word(usize::from(["get", "list"].contains(&key.as_str()))).to_lowercase();
            return if self.has("--name-only") { Value::unknown() } else { self.printed_settings(&wanted) };
        }
        if let Some(name) = key.strip_prefix("alias.") {
            self.process.reader.git_aliases.insert(name.into(), value.clone());
        }
        if key == "core.hookspath" {
            self.process.reader.git_hooks_folder = Some(value.clone()).filter(|folder| !folder.is_empty());
        }
        let is_plain_alias = key.starts_with("alias.") && !value.starts_with('!');
        let runs_later =
            !is_plain_alias && RUNNING_KEYS.split(' ').any(|pattern| wildcard::matches(pattern, &key));
        if let Some(file) = self.process.arguments.value("--file") {
            self.process.write(&file, WriteMode::Edit, &Value::unknown());
        } else if runs_later && self.has("--global|--system") {
            self.process.emit(Effect::Persist { what: format!("the global git setting {key}") });
        } else if runs_later {
            let file = self.root().join(".git/config");
            self.process.write(&file.to_string_lossy().into(), WriteMode::Edit, &Value::unknown());
        } else {
            self.other();
        }
        Value::default()
    }
}

/// Whether a setting holds a secret, among those whose section, subsection and key have all the words of `wanted`.
fn has_secret_setting(config: &str, wanted: &str) -> bool {
    let mut section = "";
    for line in config.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if line.starts_with('[') {
            section = line;
            continue;
        }
        let name = format!("{section:.500} {}", line.split('=').next().unwrap_or_default()).to_lowercase();
        let is_wanted =
            wanted.split(|letter: char| !letter.is_alphanumeric()).all(|word| name.contains(word));
        // Credential helpers and signing keys are named in the settings, and are kept elsewhere.
        let is_pointer = ["helper", "signingkey"].iter().any(|key| name.trim_end().ends_with(key));
        if is_wanted
            && !is_pointer
            && !longhaul_secrets::secrets_in(&format!("{section:.500}\n{line}")).is_empty()
        {
            return true;
        }
    }
    false
}
