//! The rules that belong to the project: those in instruction files such as AGENTS.md, and those added for it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use longhaul_record::text::counted;
use longhaul_record::{Audience, Redacted, Rule, RuleSource};

use super::{Added, RULE_LIMIT, Rules, normal_form};
use crate::log::Log;

impl Rules {
    /// Adds the rules that the person has added for the whole project.
    ///
    /// `project_rules` has the words of each, and whether it is in force or was dropped.
    pub fn add_project_rules(&mut self, log: &Log, project_rules: &[(Redacted, bool)]) {
        for (text, _) in project_rules.iter().filter(|(_, is_in_force)| *is_in_force) {
            for mut found in longhaul_rules::read_rule(text) {
                // What the rule named has been purged, so there is nothing left to match.
                if found.text.contains(longhaul_secrets::REDACTED) {
                    found.restriction = None;
                }
                self.add(log, found, RuleSource::Project);
            }
        }
    }

    /// Brings the rules from an instruction file in line with its `text`, which is `None` if it cannot be read.
    ///
    /// A rule whose line is gone ends only if the change `is_persons_edit`, so that an agent cannot shed a rule.
    /// Rules that were dropped from the `project_rules` are not taken.
    pub(crate) fn update_from_file(
        &mut self,
        log: &mut Log,
        file: &Path,
        text: Option<String>,
        is_persons_edit: bool,
        project_rules: &[(Redacted, bool)],
    ) {
        let name = file.strip_prefix(&log.head.project).unwrap_or(file).display().to_string();
        let Some(text) = text else {
            let notice =
                format!("Longhaul enforces nothing new from {name}: it is not text of at most 1 MiB.");
            return log.notify(Audience::Person, &notice);
        };
        let path = Redacted::of_path(file);
        let source = |line| RuleSource::File { path: path.clone(), line };
        let is_from_here =
            |rule: &Rule| matches!(&rule.source, RuleSource::File { path: known, .. } if *known == path);
        let found = longhaul_rules::read_instructions(&Redacted::of_rule(&text));

        let lines: HashMap<_, _> =
            found.iter().rev().map(|found| (normal_form(&found.text), found.line)).collect();
        self.book_mut().rules.retain_mut(|rule| {
            if !is_from_here(rule) {
                return true;
            }
            let Some(&line) = lines.get(&normal_form(&rule.text)) else { return !is_persons_edit };
            rule.source = source(line);
            true
        });

        let dropped = project_rules.iter().filter(|(_, is_in_force)| !is_in_force);
        let dropped: HashSet<_> = dropped.map(|(text, _)| normal_form(text)).collect();
        let mut new = 0;
        for found in found {
            let words = normal_form(&found.text);
            let is_same = |rule: &Rule| {
                is_from_here(rule)
                    && rule.restriction == found.restriction
                    && normal_form(&rule.text) == words
            };
            if dropped.contains(&words) || self.all().iter().any(is_same) {
                continue;
            }
            let line = found.line;
            match self.add(log, found, source(line)) {
                Added::New(_) => new += 1,
                Added::Merged(_) => {}
                Added::NoRoom => {
                    let notice = format!(
                        "Longhaul: this session has {RULE_LIMIT} rules, so it takes none from line {line} of {name} on."
                    );
                    log.notify(Audience::Person, &notice);
                    break;
                }
            }
        }
        if new > 0 {
            let rules = counted(new, "new rule");
            let notice =
                format!("Longhaul enforces {rules} from {name}. To see or drop any: longhaulctl rules");
            log.notify(Audience::Person, &notice);
        }
    }
}
