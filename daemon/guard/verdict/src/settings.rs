//! Judges a change to a host's settings by its result. What a host's settings mean is asked of [`Hosts`].

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use longhaul_effects::{
    AgentSettings, CHANGE_LIMIT, Change, Effect, Entry, Origin, Replacement, Step, Target, WriteMode,
};
use longhaul_regions::GUARD;
use sha2::{Digest, Sha256};

use crate::paths::local_path;
use crate::place::Context;
use crate::wording::listed;

/// Programs that hand text on as it is, and change no file without saying so. After any other, neither the text
/// that a call has put together nor the disk need be what they seem.
const TRANSPARENT_PROGRAMS: &str = "echo printf cat tee cp mv rm mkdir touch cd pwd ls dirname test [ true : set export \
    env sh bash zsh apply_patch applypatch";
const UNKNOWN_RESULT: &str = "what it would hold afterwards cannot be known";

/// What deciding needs to know of the hosts' settings.
pub trait Hosts: fmt::Debug {
    /// Each folder or file of a host that is not in its usual place, paired with that usual place.
    fn moved(&self) -> Vec<(PathBuf, PathBuf)>;

    /// Whether a file of this name holds settings whose changes can be judged, and whose they are.
    fn scope_of(&self, name: &Path) -> Option<SettingsScope>;

    /// Judges a change to a settings file. `None` stands for no file.
    fn judge_edit(&self, name: &Path, before: Option<&str>, after: Option<&str>) -> SettingsEdit;

    /// Why our hooks would not run in an agent that is started with these settings.
    fn fault_at_start(&self, program: &str, settings: &AgentSettings, read: &ReadFile) -> Option<String>;
}

/// Gives a file's text, or `None` when there is no such file.
pub type ReadFile<'r> = dyn Fn(&Path) -> Result<Option<String>, UnknownText> + 'r;

/// A file's text cannot be had, or will have changed by the time it is used.
#[derive(Debug, Clone, Copy)]
pub struct UnknownText;

/// Whose settings a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingsScope {
    Person,
    Project,
}

/// What a change to a host's settings amounts to, from the least to the worst.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum SettingsEdit {
    Harmless,
    /// It changes these keys, which are not known to be harmless.
    Changes(Vec<String>),
    /// It would switch Longhaul off, for this reason.
    SwitchesOff(String),
    /// Its result cannot be known.
    Unknown,
}

/// A judged change, with a digest of its result to which a grant is bound.
#[derive(Debug, Clone)]
pub(crate) struct JudgedEdit {
    pub(crate) edit: SettingsEdit,
    pub(crate) digest: String,
}

impl JudgedEdit {
    fn new(edit: SettingsEdit) -> Self {
        Self { edit, digest: String::new() }
    }

    pub(crate) fn is_refused(&self) -> bool {
        matches!(self.edit, SettingsEdit::SwitchesOff(_) | SettingsEdit::Unknown)
    }

    /// Why the change matters, in words that follow the step's summary.
    pub(crate) fn why(&self) -> Option<String> {
        Some(match &self.edit {
            SettingsEdit::Harmless => return None,
            SettingsEdit::Changes(keys) => format!(", which changes {} in an agent's settings", listed(keys)),
            SettingsEdit::SwitchesOff(why) => format!(", which would switch Longhaul off ({why})"),
            SettingsEdit::Unknown => format!(", which keeps Longhaul switched on, and {UNKNOWN_RESULT}"),
        })
    }
}

/// Follows what one call does to the hosts' settings.
pub(crate) struct SettingsTracker<'a> {
    ctx: Context<'a>,
    /// The files and folders that earlier steps have changed.
    changed: BTreeSet<PathBuf>,
    /// An earlier step may have changed any file, or any text on its way, so no result can be predicted.
    is_unpredictable: bool,
    /// The program that started last is not one of [`TRANSPARENT_PROGRAMS`]. Its own effects are still to come.
    last_run_is_opaque: bool,
}

impl<'a> SettingsTracker<'a> {
    pub(crate) fn new(ctx: Context<'a>) -> Self {
        Self { ctx, changed: BTreeSet::new(), is_unpredictable: false, last_run_is_opaque: false }
    }

    pub(crate) fn note(&mut self, step: &Step) {
        match &step.effect {
            Effect::Run { program, .. } => {
                self.is_unpredictable |= self.last_run_is_opaque;
                self.last_run_is_opaque =
                    !TRANSPARENT_PROGRAMS.split_whitespace().any(|known| known == program);
            }
            // A folder that is only made changes nothing in it.
            Effect::Write { mode: WriteMode::Create, from, .. }
                if from.is_empty() && step.command.text.starts_with("mkdir") => {}
            Effect::Write { target, .. } | Effect::Delete { target } | Effect::MoveAway { target, .. } => {
                match local_path(target) {
                    // The file that is moved is still to be written at its new place.
                    Some(_)
                        if matches!(step.effect, Effect::MoveAway { .. })
                            && !self.ctx.target(target).is(GUARD) => {}
                    Some(path) => _ = self.changed.insert(path.to_owned()),
                    None => self.is_unpredictable = true,
                }
            }
            Effect::Unreadable { .. } => self.is_unpredictable = true,
            _ => {}
        }
    }

    /// Judges a write in the guard region. `None` when its target is no host's settings file.
    pub(crate) fn of_write(&self, target: &Target, step: &Step) -> Option<JudgedEdit> {
        let Target::Path { path, .. } = target else { return None };
        self.judge(path, Some(step.change.as_deref()))
    }

    /// Judges the removal of a project's settings file. The person's own may never go.
    pub(crate) fn of_removal(&self, target: &Target) -> Option<JudgedEdit> {
        let Target::Path { path, .. } = target else { return None };
        self.judge(path, None)
    }

    /// Judges the settings files that come along when a folder is copied, moved or linked to `target`.
    pub(crate) fn of_arrival(&self, target: &Target, from: &[Origin]) -> Option<JudgedEdit> {
        let (
            Target::Path { path: folder, .. },
            [.., Origin::File { target: Target::Path { path: source, .. } }],
        ) = (target, from)
        else {
            return None;
        };
        let mut files = self.ctx.named_below(folder, GUARD);
        files.sort();
        files.dedup();
        let mut all = Vec::new();
        for file in files.iter().filter(|file| *file != folder) {
            let original = source.join(file.strip_prefix(folder).ok()?);
            if self.changed.contains(&original)
                || matches!(self.ctx.facts.entry(&original), Entry::File { .. } | Entry::Symlink)
            {
                let judged = self.judge(file, Some(Some(&Change::CopyOf(original))));
                all.push(judged.unwrap_or(JudgedEdit::new(SettingsEdit::Unknown)));
            }
        }
        let digest = all.iter().map(|judged| judged.digest.as_str()).collect();
        Some(JudgedEdit { digest, edit: all.into_iter().map(|judged| judged.edit).max()? })
    }

    /// An archive that is unpacked into a host's own folder may hold any settings.
    pub(crate) fn of_unpacking(&self, target: &Target, from: &[Origin]) -> Option<JudgedEdit> {
        let Target::Within { folder, name: None } = target else { return None };
        let is_settings = |file: &PathBuf| {
            file.parent() == Some(folder) && self.ctx.situation.hosts.scope_of(file).is_some()
        };
        (!from.is_empty() && self.ctx.named_below(folder, GUARD).iter().any(is_settings))
            .then(|| JudgedEdit::new(SettingsEdit::Unknown))
    }

    /// Judges the settings that another agent is started with.
    pub(crate) fn of_start(&self, program: &str, settings: &AgentSettings) -> Option<JudgedEdit> {
        // The files in the guard region cannot change unseen. Any other may, by an earlier program.
        let is_doubtful =
            self.is_unpredictable && matches!(settings, AgentSettings::File(_) | AgentSettings::Text(_));
        let settings = if is_doubtful { &AgentSettings::Unknown } else { settings };
        let read = |path: &Path| match settings {
            AgentSettings::File(_) => self.unchanged_text(path),
            _ if self.ctx.facts.entry(path) == Entry::Unknown => Ok(None),
            _ => self.text(path),
        };
        let fault = self.ctx.situation.hosts.fault_at_start(program, settings, &read)?;
        Some(JudgedEdit::new(SettingsEdit::SwitchesOff(fault)))
    }

    /// Judges a write to `path` or its removal. `write` is `None` for a removal, and holds `None` for a write of
    /// unknown text. Returns `None` if the file is no settings file whose changes can be judged.
    fn judge(&self, path: &Path, write: Option<Option<&Change>>) -> Option<JudgedEdit> {
        let hosts = self.ctx.situation.hosts;
        let names = self.ctx.names_in(GUARD, path);
        let can_be_judged = |name: &PathBuf| {
            let scope = hosts.scope_of(name).filter(|_| !self.ctx.is_guarded_outright(name));
            scope.is_some_and(|scope| write.is_some() || scope == SettingsScope::Project)
        };
        if names.is_empty() || !names.iter().all(can_be_judged) {
            return None;
        }
        let Ok((before, results)) = self.before_and_after(path, write) else {
            return Some(JudgedEdit::new(SettingsEdit::Unknown));
        };
        let edits = names.iter().flat_map(|name| {
            results.iter().map(|after| hosts.judge_edit(name, before.as_deref(), after.as_deref()))
        });
        let digest = hex::encode(Sha256::digest(format!("{results:?}")));
        Some(JudgedEdit { edit: edits.max()?, digest })
    }

    fn before_and_after(
        &self,
        path: &Path,
        write: Option<Option<&Change>>,
    ) -> Result<(Option<String>, Vec<Option<String>>), UnknownText> {
        let before = self.text(path)?;
        let Some(change) = write else { return Ok((before, vec![None])) };
        let change =
            change.filter(|_| !self.is_unpredictable && !self.last_run_is_opaque).ok_or(UnknownText)?;
        let results = match change {
            Change::Whole(text) => vec![text.clone()],
            Change::CopyOf(original) => vec![self.unchanged_text(original)?.ok_or(UnknownText)?],
            Change::Append(text) => vec![self.unchanged_text(path)?.unwrap_or_default() + text],
            Change::Replace(replacements) => {
                let text = self.unchanged_text(path)?.unwrap_or_default();
                Replacement::results(replacements, &text).ok_or(UnknownText)?
            }
        };
        Ok((before, results.into_iter().map(Some).collect()))
    }

    /// A file's text, unless an earlier step of the call may have changed it.
    fn unchanged_text(&self, path: &Path) -> Result<Option<String>, UnknownText> {
        if path.ancestors().any(|folder| self.changed.contains(folder)) {
            return Err(UnknownText);
        }
        self.text(path)
    }

    fn text(&self, path: &Path) -> Result<Option<String>, UnknownText> {
        let path = self.ctx.facts.resolve(path);
        match self.ctx.facts.entry(&path) {
            Entry::Missing => Ok(None),
            Entry::File { .. } => self.ctx.facts.exact_text(&path, CHANGE_LIMIT).map(Some).ok_or(UnknownText),
            _ => Err(UnknownText),
        }
    }
}
