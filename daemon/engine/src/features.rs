//! Everything that a hook does beside applying its event to the session.
//!
//! To add a feature, give it a module here that implements [`Feature`], and a line in [`FEATURES`].

mod briefing;
mod call;
mod checkpoints;
mod checks;
mod compaction;
pub(crate) mod goals;
mod host_settings;
mod notices;
mod savers;
pub(crate) mod state_delivery;
mod turn_end;
mod warnings;

pub(crate) use call::{Feature, HookCall};

/// The features, in the order in which they run both before and after the event is applied.
pub(crate) const FEATURES: &[&dyn Feature] = &[
    &warnings::Warnings,
    &host_settings::HostSettings,
    // It comes before all that read the project, so that what a call has changed is put down to that call.
    &checkpoints::Checkpoints,
    &briefing::Briefing,
    &compaction::Compaction,
    &turn_end::TurnEnd,
    // It comes after `TurnEnd`, which may keep the agent going already, and tells `Checks` what to watch.
    &goals::GoalWork,
    &checks::Checks,
    &savers::Savers,
    // These two come last: they deliver the messages that the others have left, and use the room that remains.
    &notices::Notices,
    &state_delivery::StateDelivery,
];
