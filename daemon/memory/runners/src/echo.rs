//! Reads a status back from `; echo "exit $?"` or `&& echo BUILD_OK`.

use std::collections::HashMap;

use longhaul_effects::{ExitStatus, ListedCommand};

use crate::output::lines::lines;

/// The line that an `echo` prints.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Template {
    Fixed(String),
    /// A status between two texts.
    Around(String, String),
}

/// An `echo` whose line tells an exit status.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Echo {
    template: Template,
    /// What the status that it prints says.
    pub status: ExitStatus,
    /// It is the `position`th of `total` in the call that print such a line.
    position: usize,
    total: usize,
}

/// Every line that the `echo`s of a call print, with how many print it.
#[derive(Default)]
pub(crate) struct Echoes(HashMap<Template, usize>);

impl Echoes {
    /// Notes the line that `command` prints, if it is an `echo` that prints a whole line.
    pub(crate) fn add(&mut self, command: &ListedCommand) -> Option<Echo> {
        let (_, words) = command.words().split_first().filter(|(name, _)| *name == "echo")?;
        if words
            .first()
            .is_some_and(|flag| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('n'))
        {
            return None;
        }
        let text = words.join(" ");
        let (template, status) = match &command.mentioned_status {
            Some((name, status)) => {
                let (before, after) = text.trim().split_once(name)?;
                (
                    Template::Around(before.into(), after.into()),
                    Some(*status).filter(|_| !command.is_conditional),
                )
            }
            None => (Template::Fixed(text.trim().into()), Some(ExitStatus::implied_by_start_of(command))),
        };
        let status = status.filter(|_| !command.is_repeated && !command.is_launched);
        let count = self.0.entry(template.clone()).or_default();
        *count += 1;
        Some(Echo {
            template,
            status: status.unwrap_or_else(ExitStatus::unrelated),
            position: *count - 1,
            total: 0,
        })
    }

    /// Adds to `echo` how many commands print its line. Returns `None` if another program could print that line too.
    pub(crate) fn complete(&self, echo: Echo) -> Option<Echo> {
        let total = *self.0.get(&echo.template)?;
        let is_distinct = match &echo.template {
            // Any program may print "OK" or "done".
            Template::Fixed(text) => total == 1 && text.contains([' ', '_', '-']),
            Template::Around(..) => true,
        };
        is_distinct.then_some(Echo { total, ..echo })
    }

    /// The lines that hold no status.
    pub(crate) fn fixed_lines(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|template| match template {
            Template::Fixed(text) => Some(text.as_str()),
            Template::Around(..) => None,
        })
    }
}

impl Echo {
    /// Whether it prints the same words whenever it runs.
    pub(crate) fn is_fixed(&self) -> bool {
        matches!(self.template, Template::Fixed(_))
    }

    /// Whether the status was zero. `None` unless exactly the expected lines are there.
    pub(crate) fn was_zero(&self, output: &str) -> Option<bool> {
        let statuses = lines(output).filter_map(|line| match &self.template {
            Template::Fixed(text) => (line == *text).then_some(0),
            Template::Around(before, after) => {
                line.strip_prefix(before.as_str())?.strip_suffix(after.as_str())?.parse::<u8>().ok()
            }
        });
        let statuses: Vec<_> = statuses.take(self.total + 1).collect();
        (statuses.len() == self.total).then(|| statuses[self.position] == 0)
    }
}
