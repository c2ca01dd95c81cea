//! What one simple command adds to a walk.

use std::ops::Range;

use longhaul_shell::SimpleCommand;

use super::LONGEST_COMMAND;
use super::arguments::program;
use super::catalog::{CATALOG, lists};
use super::echo::Template;
use super::flow::{Listed, Place, Shell, Walk, is_failure_code};
use super::recognise::{Recognised, Runs, only_looks, recognise};
use super::status::{Set, Status};
use super::view::{Sink, View};
use super::words::{assignment_source, source, value, values};
use super::wrappers::{Unwrapped, has_letter, unwrap};
use crate::text::one_line;
use crate::{Check, Kind};

/// How many `bash -c` inside one another are read.
const MOST_SHELLS: usize = 3;
const LONGEST_PREFIX: usize = 1000;

impl Walk {
    pub(super) fn simple(&mut self, simple: &SimpleCommand, place: &Place) -> Status {
        let words = values(&simple.words);
        self.expand(simple, &words, place);
        self.commands_seen += 1;
        if words.is_empty() {
            return if simple.assignments.iter().all(|set| !value(&set.value).contains("${substituted}")) {
                Status::HARMLESS
            } else {
                Status::UNRELATED
            };
        }
        if lists(&CATALOG.setup, &words[0]) {
            return self.builtin(simple, &words, place);
        }
        let unwrapped = unwrap(&words);
        let place = Place {
            launched: place.launched || unwrapped.launched,
            may_be_cut_short: place.may_be_cut_short || unwrapped.may_be_cut_short,
            ..place.clone()
        };
        let text = |end: usize| text_of(simple, &unwrapped, end, &place.prefix);
        let inner = unwrapped.shell.clone().and_then(|shell| {
            let prefix = text(shell.start);
            self.inner_shell(&words, shell, &prefix, &place)
        });
        let mut status = inner.unwrap_or_else(|| {
            let innermost = unwrapped.innermost();
            if self.is_listing && !place.secondary {
                let text = one_line(&text(words.len()), LONGEST_COMMAND);
                self.listed.push(Listed {
                    number: self.commands_seen,
                    text,
                    only_looks: only_looks(innermost),
                });
            }
            let runner = unwrapped.layers().find_map(recognise);
            let mut status = match (runner, Set::numbered(self.checks.len())) {
                (Some(runner), Some(id)) => self.check(id, runner, &text(words.len()), &place),
                _ => self.other(innermost, &place),
            };
            if self.watched == Some(self.commands_seen) {
                status.proves |= Set::WATCHED;
            }
            status
        });
        if place.launched || self.shell.may_have_left {
            status = status.unproven();
        }
        self.shell.may_have_left |= words[0] == "exec" && words.len() > 1;
        status
    }

    /// Runs the substitutions, and notes `name=$?`.
    fn expand(&mut self, simple: &SimpleCommand, words: &[String], place: &Place) {
        for assignment in &simple.assignments {
            let name = format!("${}", assignment.name);
            self.substitutions(&assignment.value, &Sink::log(&name), place);
            self.shell.saved.take_if(|(saved, _)| **saved == name);
            if words.is_empty() && !place.conditional && value(&assignment.value) == "$?" {
                self.shell.saved = self.last.map(|status| (name.into(), status));
            }
        }
        let sink = if program(words) == "echo" { &place.sink } else { &Sink::LOST };
        simple.words.iter().for_each(|word| self.substitutions(word, sink, place));
    }

    fn inner_shell(
        &mut self,
        words: &[String],
        own: Range<usize>,
        prefix: &str,
        place: &Place,
    ) -> Option<Status> {
        if place.shells == MOST_SHELLS || prefix.len() > LONGEST_PREFIX {
            return None;
        }
        let script = longhaul_shell::parse(&words[own.end]).ok()?;
        let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix} ") };
        let inside =
            Place { prefix: prefix.into(), shells: place.shells + 1, tested: false, ..place.clone() };
        (self.last, self.last_first_stage) = (None, None);
        Some(self.in_subshell(|walk| {
            walk.shell = Shell { folder: walk.shell.folder.clone(), ..Shell::default() };
            walk.set_options(&words[own], true);
            walk.script(&script, &inside)
        }))
    }

    fn check(&mut self, id: Set, runner: Recognised, text: &str, place: &Place) -> Status {
        // A check that was skipped leaves the log of an older run in place.
        if place.sink.log.is_some() && !place.conditional {
            self.logs.push((self.checks.len(), place.sink.clone()));
        }
        let follows_unknown =
            self.saw_unknown_command || self.checks.iter().any(|check| check.runner.runs != Runs::Itself);
        self.checks.push(Check {
            kind: runner.kind,
            command: self.shell.folder.prefix() + text,
            id,
            runner,
            call: Status::UNRELATED,
            gate: place.gate,
            view: place.sink.shown(),
            echo: None,
            launched: place.launched,
            repeated: place.repeated,
            may_be_cut_short: place.may_be_cut_short,
            follows_unknown,
            alone: false,
            has_lookalike: false,
        });
        Status {
            proves: if runner.hides_status { Set::EMPTY } else { id },
            suspects: id,
            other_suspect: false,
        }
    }

    fn other(&mut self, words: &[String], place: &Place) -> Status {
        if !lists(&CATALOG.filters, program(words)) {
            self.saw_unknown_command |= !only_looks(words);
            return Status::UNRELATED;
        }
        let view = View::of_filter(words);
        if place.piped_into {
            return if view == View::Partial { Status::UNRELATED } else { Status::HARMLESS };
        }
        let files = words[1..].iter().filter(|word| !word.starts_with('-') && word.parse::<usize>().is_err());
        let shows_one_log =
            self.show_logs(words, view, place) && (view == View::Partial || files.count() == 1);
        self.prints_other_files |= !shows_one_log && place.sink.log.is_none();
        Status::UNRELATED
    }

    /// Notes that `words` print what checks wrote to a file or variable, and says whether they do.
    fn show_logs(&mut self, words: &[String], filter: View, place: &Place) -> bool {
        let mut shows_any = false;
        for (at, sink) in self.logs.iter().rev() {
            if sink.log.as_deref().is_some_and(|log| lists(words, log)) {
                // Of several checks that wrote to one file, only the last is still in it.
                if !shows_any && self.checks[*at].view == View::Partial {
                    self.checks[*at].view = sink.view.then(filter).then(place.sink.shown());
                }
                shows_any = true;
            }
        }
        shows_any
    }

    fn builtin(&mut self, simple: &SimpleCommand, words: &[String], place: &Place) -> Status {
        match words[0].as_str() {
            "cd" | "pushd" => {
                let target = words.iter().skip(1).position(|word| word == "-" || !word.starts_with('-'));
                self.shell.folder.enter(&target.map_or("~".to_owned(), |at| source(&simple.words[at + 1])));
            }
            "popd" => self.shell.folder.enter("-"),
            "set" => self.set_options(words, !place.conditional),
            "trap" => self.shell.may_have_left |= words.iter().any(|word| word.contains("exit")),
            "echo" | "printf" => self.echo(words, place),
            "exit" | "return" => return self.exit(words.get(1).map_or("$?", String::as_str)),
            _ => {}
        }
        Status::HARMLESS
    }

    fn set_options(&mut self, words: &[String], surely_runs: bool) {
        for (at, word) in words.iter().enumerate().skip(1) {
            let is_named =
                |name: &str| word.ends_with('o') && words.get(at + 1).is_some_and(|next| next == name);
            let turns_on = word.starts_with('-');
            if word.starts_with('+') || (turns_on && surely_runs && !word.starts_with("--")) {
                if word.contains('e') || is_named("errexit") {
                    self.shell.errexit = turns_on;
                }
                if is_named("pipefail") {
                    self.shell.pipefail = turns_on;
                }
            }
        }
    }

    fn exit(&mut self, code: &str) -> Status {
        if is_failure_code(code) {
            return Status::UNRELATED;
        }
        let status = match &self.shell.saved {
            _ if code == "$?" => self.last,
            Some((name, status)) if **name == *code => Some(*status),
            _ => None,
        };
        let had_left = std::mem::replace(&mut self.shell.may_have_left, true);
        status.filter(|_| !had_left).unwrap_or(Status::UNRELATED)
    }

    fn echo(&mut self, words: &[String], place: &Place) {
        self.show_logs(words, View::Whole, place);
        if words[0] != "echo" || has_letter(&words[1..words.len().min(2)], 'n') {
            return;
        }
        let text = words[1..].join(" ");
        let text = text.trim();
        let saved = self.shell.saved.as_ref().map(|(name, status)| (&**name, Some(*status)));
        let sources =
            [("$?", self.last), ("${PIPESTATUS[0]}", self.last_first_stage)].into_iter().chain(saved);
        let printed = sources.into_iter().find_map(|(name, status)| Some((text.split_once(name)?, status)));
        let (template, status) = match printed {
            Some(((before, after), status)) => {
                (Template::Around(before.into(), after.into()), status.filter(|_| !place.conditional))
            }
            None => (Template::Fixed(text.into()), Some(Status { proves: place.gate, ..Status::UNRELATED })),
        };
        let status = status.filter(|_| !place.repeated && !place.launched).unwrap_or(Status::UNRELATED);
        let is_fixed = printed.is_none();
        let echo = self.echoes.add(template, status);
        for check in self.checks.iter_mut().filter(|check| status.proves.has(check.id)) {
            // Tests and scripts print what they like, the words of the `echo` included.
            let is_predictable = check.runner.runs == Runs::Itself && check.kind != Kind::Test;
            if !is_fixed || (is_predictable && check.echo.is_none()) {
                check.echo = Some(echo.clone());
            }
        }
    }
}

/// The command's assignments and its words up to `end`.
fn text_of(simple: &SimpleCommand, unwrapped: &Unwrapped, end: usize, prefix: &str) -> String {
    let words = (0..end).filter(|&at| unwrapped.names(at)).map(|at| source(&simple.words[at]));
    let pieces: Vec<_> = simple.assignments.iter().map(assignment_source).chain(words).collect();
    format!("{prefix}{}", pieces.join(" ")).trim_end().to_owned()
}
