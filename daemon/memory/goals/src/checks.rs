//! A goal's checks, and which shell calls count as runs of them.

use std::path::Path;

use longhaul_record::Redacted;
use serde::{Deserialize, Serialize};

use crate::refusal::refuse;
use crate::{Goal, Refusal};

const COMMAND_LIMIT: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: Redacted,
    /// The latest whose outcome was seen.
    pub run: Option<CheckRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    /// Its entry in the ledger.
    pub event: i64,
    pub has_passed: bool,
    /// The digest of the content that it ran on. There is none if that changed meanwhile or could not be read.
    pub content: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    NotRun,
    Passed,
    Failed,
    Stale,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["not-run", "passed", "failed", "stale"][self as usize]
    }
}

impl Check {
    /// Returns its position, which an equal check may have had already.
    pub(crate) fn add(checks: &mut Vec<Self>, written: &str) -> Result<usize, Refusal> {
        let bad = |why: &str| {
            refuse("bad-check", format!("The check `{}` {why}.", Redacted::new(written).one_line(80)))
        };
        if written.len() > COMMAND_LIMIT {
            return bad(&format!("is over {COMMAND_LIMIT} bytes; put it in a script"));
        }
        let command = squeezed(written);
        match longhaul_shell::parse(&command) {
            _ if command.contains('\n') => return bad("has several lines; join them with `&&`"),
            _ if longhaul_record::text::visible(&command) != command => {
                return bad("has a character that cannot be seen");
            }
            _ if *Redacted::new(&command) != command => {
                return bad("holds a secret; read that from a variable");
            }
            Err(error) => return bad(&format!("is no shell command: {error}")),
            Ok(script) if script.simple_commands().is_empty() && !command.starts_with(['[', '(']) => {
                return bad("runs nothing");
            }
            Ok(_) if hides_its_outcome(&command) => {
                return bad("would pass when it fails; leave out the pipe, the `;` or the `||`");
            }
            Ok(_) => {}
        }
        Ok(checks.iter().position(|check| *check.command == command).unwrap_or_else(|| {
            checks.push(Self { command: Redacted::read_back(command), run: None });
            checks.len() - 1
        }))
    }

    /// `now` is the digest of the present content.
    pub fn status(&self, now: Option<&str>) -> Status {
        match &self.run {
            None => Status::NotRun,
            Some(run) if !run.has_passed => Status::Failed,
            Some(run) if now.is_some() && run.content.as_deref() == now => Status::Passed,
            Some(_) => Status::Stale,
        }
    }
}

fn hides_its_outcome(command: &str) -> bool {
    let last = command.rsplit(['|', ';', '&']).next().unwrap_or_default().trim();
    let program = last.split([' ', '"', '\'']).next().unwrap_or_default();
    let before = command.strip_suffix(last).unwrap_or_default().trim_end();
    let always_passes = ["true", ":", "exit 0"].contains(&last.trim_end_matches(['"', '\'']))
        || program == "echo" && !last.contains(['"', '\'', ')']);
    let is_filter = (["cat", "head", "tail", "tee"].contains(&program) || last.starts_with("grep -v"))
        && before.ends_with('|')
        && !command.contains("pipefail");
    is_filter
        || always_passes && before.ends_with(['|', ';'])
        || !command.starts_with('!')
            && !longhaul_runners::checks_in(command).is_empty()
            && longhaul_runners::outcome_is_hidden(command)
}

/// With one space for each run of blanks outside quotes.
pub(crate) fn squeezed(command: &str) -> String {
    let (mut text, mut quote, mut is_escaped) = (String::new(), None, false);
    for character in command.trim().chars() {
        match (character, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (' ' | '\t', None) => {
                text.extend((!text.ends_with(' ')).then_some(' '));
                continue;
            }
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        text.push(character);
    }
    text
}

impl Goal {
    /// The positions of the checks that a call runs, if it does nothing else. Its exit status is then theirs.
    pub fn checks_in(&self, call: &str, cwd: &Path) -> Vec<usize> {
        let is_near = |check: &Check| {
            call.len() < 8 * COMMAND_LIMIT && check.command.split(' ').all(|word| call.contains(word))
        };
        if !self.has_approved_checks() || !self.checks.iter().any(is_near) {
            return Vec::new();
        }
        let call = squeezed(call);
        let is_there = |folder: &Path| {
            folder == self.folder || folder.canonicalize().is_ok_and(|real| real == self.folder)
        };
        let in_place = || is_there(cwd).then(|| self.chain(&call)).flatten();
        let after_moving = || {
            let (folder, rest) = call.strip_prefix("cd ")?.split_once(" && ")?;
            let folder = plain_word(folder).filter(|folder| is_there(&cwd.join(folder)));
            folder.and_then(|_| self.chain(rest))
        };
        in_place().or_else(after_moving).unwrap_or_default()
    }

    /// Reads checks that are joined by `&&`.
    fn chain(&self, mut rest: &str) -> Option<Vec<usize>> {
        let mut found = Vec::new();
        while !rest.is_empty() {
            let after = |(position, check): (usize, &Check)| {
                let after = rest.strip_prefix(&*check.command)?;
                // Joined to another, such a check could hide that one's failure.
                let stands_alone =
                    check.command.replace("&&", "").replace("2>&1", "").contains([';', '|', '&', '#'])
                        || check.command.contains("cd ");
                match after.strip_prefix(" 2>&1").unwrap_or(after) {
                    "" if found.is_empty() || !stands_alone => Some((position, "")),
                    after => Some((position, after.strip_prefix(" && ").filter(|_| !stands_alone)?)),
                }
            };
            let (position, after) =
                self.checks.iter().enumerate().filter_map(after).min_by_key(|(_, after)| after.len())?;
            found.push(position);
            rest = after;
        }
        Some(found)
    }
}

/// A word that the shell would take as it stands, without its quotes.
fn plain_word(word: &str) -> Option<&str> {
    let quoted = ['"', '\''].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote));
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c) || c == ' ' && quoted.is_some();
    Some(quoted.unwrap_or(word)).filter(|word| word.chars().all(is_plain))
}
