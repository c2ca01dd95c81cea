//! What a send amounts to, by where its data came from.

use std::path::Path;

use longhaul_effects::{Effect, Entry, HostName, Origin, Step, Target, wildcard};
use longhaul_levels::Act;
use longhaul_regions::{LOCAL, SECRETS, UNKNOWN, is_example};

use crate::classify::{Classification, Classifier};
use crate::place::Placement;

/// The most that is read of a file which lists what to leave out.
const LIST_LIMIT: usize = 1 << 20;

impl<'a> Classifier<'a> {
    /// Classifies a send to `host`. `steps` are those of the call so far, which may have packed what is sent.
    pub(crate) fn of_send(&self, host: &HostName, from: &[Origin], steps: &[Step]) -> Classification<'a> {
        let place = self.ctx.host(host);
        let base = Placement { overlays: Vec::new(), base: place.base };
        // A company's own forge or registry takes the provider's tokens too, and is among the known hosts.
        if matches!(from, [Origin::ForeignToken { .. }, ..]) && !place.is(UNKNOWN) {
            return Classification::at(Act::Fetch, &place);
        }
        let mut class = Classification::at(Act::Send, &place);
        for origin in from {
            match origin {
                Origin::File { target } if self.tracker.is_secret(target) => {
                    class.add(Act::SendSecretFile, &base)
                }
                Origin::File { target: Target::Path { path, .. } } if !place.is(LOCAL) => {
                    class.secrets.extend(self.secret_files_sent_with(path, steps));
                }
                Origin::SecretStore { .. } | Origin::ForeignToken { .. } => class.add(Act::SendSecret, &base),
                _ => {}
            }
        }
        if !class.secrets.is_empty() {
            class.add(Act::SendSecret, &base);
        }
        class
    }

    /// The secret files below `folder` that none of the commands in `steps` leaves out, in words.
    fn secret_files_sent_with(&self, folder: &Path, steps: &[Step]) -> Vec<String> {
        let facts = self.ctx.facts;
        if !facts.is_folder(folder) {
            return Vec::new();
        }
        let mut files = facts.possible_secret_files(folder);
        files.retain(|file| {
            !is_example(file.strip_prefix(folder).unwrap_or(file))
                && matches!(facts.entry(file), Entry::File { size: 1.. })
                && self.ctx.path(file).is(SECRETS)
        });
        if files.is_empty() {
            return Vec::new();
        }
        let (mut patterns, mut heeds_git) = (Vec::new(), false);
        for step in steps {
            if let Effect::Run { arguments, .. } = &step.effect {
                patterns.extend(self.exclusions_in(arguments, Path::new(&step.command.folder)));
                heeds_git |=
                    arguments.iter().any(|word| word.contains(".gitignore") || word.contains("vcs-ignores"));
            }
        }
        let is_excluded = |file: &Path| {
            let below = file.strip_prefix(folder).unwrap_or(file);
            let mut names = below.iter().chain([below.as_os_str()]).map(|name| name.to_string_lossy());
            names.any(|name| patterns.iter().any(|pattern| wildcard::matches(pattern, &name)))
                || heeds_git && facts.is_ignored(file)
        };
        let sent = files.iter().filter(|file| !is_excluded(file));
        sent.map(|file| format!("the secret file {}", self.ctx.short(file))).collect()
    }

    /// The patterns that a command gives to the options with which archivers and uploaders leave files out.
    fn exclusions_in(&self, arguments: &[String], cwd: &Path) -> Vec<String> {
        let words =
            arguments.iter().flat_map(|word| word.splitn(if word.starts_with('-') { 2 } else { 1 }, '='));
        let (mut patterns, mut option) = (Vec::new(), "");
        for word in words.filter(|word| !word.is_empty()) {
            match option {
                _ if word.starts_with('-') => option = word,
                "--exclude-from" | "-X" => {
                    let list = self.ctx.facts.read_text(&cwd.join(word), LIST_LIMIT).unwrap_or_default();
                    patterns.extend(list.lines().map(str::to_owned));
                    option = "";
                }
                "--exclude" => {
                    patterns.push(word.to_owned());
                    option = "";
                }
                // `zip` takes any number of patterns.
                "-x" => patterns.push(word.to_owned()),
                _ => {}
            }
        }
        let bare = |pattern: &String| {
            pattern.trim().trim_start_matches("./").trim_start_matches("**/").trim_matches('/').to_owned()
        };
        patterns.iter().map(bare).collect()
    }
}
