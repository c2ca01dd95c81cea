//! The keys and tables that a configuration file may have.

use std::collections::BTreeMap;

use longhaul_effects::{ProgramEntry, WrapperEntry};
use longhaul_levels::{LevelEntry, Line};
use longhaul_regions::RegionEntry;
use longhaul_session::AskBy;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use crate::archive::ArchiveTable;
use crate::checkpoints::CheckpointsTable;
use crate::goals::GoalsTable;
use crate::savers::SaversTable;

/// One file as it was written. What it leaves out keeps its earlier value.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Written {
    pub(crate) level: Option<String>,
    #[serde(deserialize_with = "in_any_case")]
    pub(crate) ask: Option<AskBy>,
    pub(crate) grant_lifetime: Option<String>,
    pub(crate) typed_approvals: Option<bool>,
    pub(crate) notify: Option<bool>,
    pub(crate) archive: Option<ArchiveTable>,
    pub(crate) checkpoints: Option<CheckpointsTable>,
    pub(crate) model: Option<longhaul_model::Settings>,
    pub(crate) savers: Option<SaversTable>,
    pub(crate) goals: Option<GoalsTable>,
    pub(crate) review: crate::review::Settings,
    pub(crate) lab: Option<crate::lab::LabTable>,
    pub(crate) regions: BTreeMap<String, RegionEntry>,
    pub(crate) levels: BTreeMap<String, LevelEntry>,
    /// Lines that hold at every level, and can only make a verdict stricter.
    pub(crate) lines: Vec<Line>,
    pub(crate) program: Vec<ProgramEntry>,
    pub(crate) wrapper: Vec<WrapperEntry>,
}

fn in_any_case<'de, D: Deserializer<'de>>(input: D) -> Result<Option<AskBy>, D::Error> {
    AskBy::deserialize(String::deserialize(input)?.trim().to_lowercase().into_deserializer()).map(Some)
}
