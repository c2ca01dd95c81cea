//! The prohibitions in AGENTS.md and its kin.

use std::collections::HashMap;
use std::path::Path;

use longhaul_config::stamp;
use longhaul_effects::Disk;
use longhaul_facts::Machine;
use longhaul_record::{Audience, Redacted, Rule, RuleSource};
use longhaul_verdict::loss::Facts;

use super::Session;
use super::rules::{Added, RULE_LIMIT, essence};

const SIZE_LIMIT: usize = 1 << 20;

impl Session {
    /// Reads each file that has changed. `dropped` has the essence of each rule that the person dropped here.
    pub(crate) fn reload_instructions(&mut self, home: &Path, dropped: impl Fn() -> Vec<String>) {
        for file in longhaul_hosts::instruction_files(&self.head.project, home) {
            let now = stamp(&file);
            if self.instruction_stamps.insert(file.clone(), now).flatten() != now && now.is_some() {
                self.reload(&file, home, &dropped());
            }
        }
    }

    fn reload(&mut self, file: &Path, home: &Path, dropped: &[String]) {
        let (disk, path) = (Machine::new(home), Redacted::of_path(file));
        let name = file.strip_prefix(&self.head.project).unwrap_or(file).display().to_string();
        let Some(text) = disk.text(&disk.resolve(file), SIZE_LIMIT) else {
            return self.notify(
                Audience::Person,
                &format!("Longhaul enforces nothing new from {name}: it is not text of at most 1 MiB."),
            );
        };
        let found = longhaul_rules::read_instructions(&Redacted::of_rule(&text));
        let is_from_here =
            |rule: &Rule| matches!(&rule.source, RuleSource::File { path: known, .. } if *known == path);

        // A line that went while one of the session's own calls ran is the agent shedding a rule.
        let is_persons_edit =
            disk.times(&disk.resolve(file)).is_some_and(|times| !self.was_working_at(times.modified));
        let lines: HashMap<_, _> =
            found.iter().rev().map(|found| (essence(&found.text), found.line)).collect();
        self.change_book(|book| {
            for rule in book.rules.iter_mut().filter(|rule| is_from_here(rule)) {
                if let Some(&line) = lines.get(&essence(&rule.text)) {
                    rule.source = RuleSource::File { path: path.clone(), line };
                }
            }
            book.rules.retain(|rule| {
                !is_from_here(rule) || !is_persons_edit || lines.contains_key(&essence(&rule.text))
            });
        });

        let mut new = 0;
        for found in found {
            let (words, line) = (essence(&found.text), found.line);
            let is_known = self.book.rules.iter().any(|rule| {
                is_from_here(rule) && rule.restriction == found.restriction && essence(&rule.text) == words
            });
            if !is_known && !dropped.contains(&words) {
                let source = RuleSource::File { path: path.clone(), line };
                match self.add_rule(found, source) {
                    Added::New(_) => new += 1,
                    Added::Folded(_) => {}
                    Added::NoRoom => {
                        let notice = format!(
                            "Longhaul: this session has {RULE_LIMIT} rules, so it takes none from line {line} of {name} on."
                        );
                        self.notify(Audience::Person, &notice);
                        break;
                    }
                }
            }
        }
        if new > 0 {
            let rules = longhaul_record::text::counted(new, "new rule");
            self.notify(
                Audience::Person,
                &format!("Longhaul enforces {rules} from {name}. To see or drop any: longhaulctl rules"),
            );
        }
    }
}
