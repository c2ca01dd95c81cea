//! Reads a status back from `; echo "exit $?"` or `&& echo BUILD_OK`.

use std::collections::HashMap;

use super::status::Status;
use crate::output::lines::lines;

/// The line that an `echo` prints.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Template {
    Fixed(String),
    /// A status between two texts.
    Around(String, String),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Echo {
    template: Template,
    /// What the status that it prints says.
    pub status: Status,
    /// It is the `position`th of `total` in the call that print such a line.
    position: usize,
    total: usize,
}

/// Every line that the `echo`s of a call print, with how many print it.
#[derive(Default)]
pub(super) struct Echoes(HashMap<Template, usize>);

impl Echoes {
    pub(super) fn add(&mut self, template: Template, status: Status) -> Echo {
        let count = self.0.entry(template.clone()).or_default();
        *count += 1;
        Echo { template, status, position: *count - 1, total: 0 }
    }

    /// `echo`, once the whole call is known, unless its line could be another's.
    pub(super) fn complete(&self, echo: Echo) -> Option<Echo> {
        let total = *self.0.get(&echo.template)?;
        let is_distinct = match &echo.template {
            // Any program may print "OK" or "done".
            Template::Fixed(text) => total == 1 && text.contains([' ', '_', '-']),
            Template::Around(..) => true,
        };
        is_distinct.then_some(Echo { total, ..echo })
    }

    pub(super) fn fixed_lines(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|template| match template {
            Template::Fixed(text) => Some(text.as_str()),
            Template::Around(..) => None,
        })
    }
}

impl Echo {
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
