//! The caps of a goal, and who plays its roles.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use longhaul_record::Host;
pub use longhaul_record::ModelChoice;

use crate::{Review, Role};

type Preset = HashMap<Host, BTreeMap<Role, ModelChoice>>;

/// The `[goals]` table of the configuration.
#[derive(Debug, Clone)]
pub struct Settings {
    pub review: Review,
    /// How many failed verifications are repaired, and after how many the fallback executor takes over.
    pub repairs: u32,
    pub fallback_after: u32,
    pub idle_rounds: u32,
    pub rounds: u32,
    pub time: Duration,
    pub has_memory: bool,
    pub models: Preset,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            review: Review::Final,
            repairs: 3,
            fallback_after: 2,
            idle_rounds: Self::MOST_IDLE_ROUNDS,
            rounds: 100,
            time: Duration::from_secs(12 * 60 * 60),
            has_memory: true,
            models: Preset::new(),
        }
    }
}

impl Settings {
    /// The highest allowed `idle_rounds`. Claude Code ends the turn anyway once a hook has kept it going this often.
    pub const MOST_IDLE_ROUNDS: u32 = 8;

    /// The built-in choices of models, by their names.
    pub fn presets() -> BTreeMap<String, Preset> {
        toml::from_str(include_str!("../presets.toml")).unwrap_or_default()
    }

    /// The model for a role. A fallback executor or a step verifier without one of its own gets that of its main role.
    pub fn model_for(&self, host: Host, role: Role) -> ModelChoice {
        let of = |role| self.models.get(&host)?.get(&role);
        let stand_in = match role {
            Role::FallbackExecutor => Role::Executor,
            Role::StepVerifier => Role::Verifier,
            _ => role,
        };
        of(role).or_else(|| of(stand_in)).cloned().unwrap_or_default()
    }
}
