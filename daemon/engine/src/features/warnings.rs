//! Tells the person, once in each session, what is wrong with Longhaul, and that the configuration has changed.

use longhaul_record::Audience;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};

pub(super) struct Warnings;

/// For each session: what the person has been told there.
#[derive(Default)]
struct Told {
    config_revision: Option<u64>,
    warnings: Vec<String>,
}

impl Feature for Warnings {
    fn before(&self, call: &mut HookCall) {
        let config = call.project_config;
        let warnings = [config.warnings.clone(), call.engine.storage.warnings()].concat();
        let now = Told { config_revision: Some(config.revision), warnings: warnings.clone() };
        let earlier = std::mem::replace(&mut *call.session.extension::<Mutex<Told>>().lock(), now);

        let mut session = call.session.lock();
        if earlier.config_revision.is_some_and(|revision| revision != config.revision)
            && config.warnings.is_empty()
        {
            let level = session.level(&call.settings);
            let notice = format!("Longhaul reloaded its configuration. This session's level is {level}.");
            session.log.notify(Audience::Person, &notice);
        }
        for warning in warnings.iter().filter(|warning| !earlier.warnings.contains(warning)) {
            session.log.notify(Audience::Person, warning);
        }
    }
}
