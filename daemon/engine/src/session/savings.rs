//! A session's side of the savers.

use longhaul_config::Config;
use longhaul_hosts::adapter;
use longhaul_record::{Audience, EventKind, Redacted, Report, Saver};
use longhaul_savers::SaverOptions;

use super::Session;

impl Session {
    pub(crate) fn provider(&self) -> Option<&str> {
        self.provider.as_deref().or(adapter(self.head.host).profile().provider)
    }

    pub(crate) fn terms(&self, config: &Config) -> SaverOptions {
        SaverOptions {
            settings: config.savers,
            prices: config.savers.prices(self.provider()),
            can_edit_context: adapter(self.head.host).profile().is_extensible,
        }
    }

    pub(crate) fn measure(&mut self, report: &Report, config: &Config) {
        if config.savers.is_on() {
            let terms = self.terms(config);
            self.state.meter().observe(report, &terms);
        }
    }

    /// Records that a saver acted, and tells the person in one line.
    pub(crate) fn note_saving(&mut self, saver: Saver, notice: &str) {
        self.record(None, EventKind::Saving { saver, left_whole: None }, Redacted::new(notice), None);
        self.notify(Audience::Person, notice);
    }

    pub(crate) fn note_left_whole(&mut self, saver: Saver, result: i64, reason: &str) {
        let kind = EventKind::Saving { saver, left_whole: Some(reason.to_owned()) };
        self.record(None, kind, Redacted::new(&format!("#{result} was left whole: {reason}")), None);
        self.state.meter().note_left_whole(reason);
    }
}
