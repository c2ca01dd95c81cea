//! The `[goals]` table.

use std::collections::{BTreeMap, HashMap};

use longhaul_goals::{ModelChoice, Review, Role, Settings};
use longhaul_record::Host;
use serde::Deserialize;

use crate::source::{ConfigError, Source};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GoalsTable {
    review: Option<String>,
    repairs: Option<u32>,
    fallback_after: Option<u32>,
    idle_rounds: Option<u32>,
    rounds: Option<u32>,
    time: Option<String>,
    memory: Option<bool>,
    preset: Option<String>,
    models: HashMap<Host, BTreeMap<Role, ModelChoice>>,
}

impl GoalsTable {
    /// The `earlier` settings, with what this table sets.
    pub(crate) fn over(&self, earlier: Settings, source: &Source) -> Result<Settings, ConfigError> {
        let number = |key: &str, written: Option<u32>, earlier, least, most| match written {
            Some(number) if !(least..=most).contains(&number) => {
                Err(source.error_at(key, format!("`{key}` is from {least} to {most}")))
            }
            _ => Ok(written.unwrap_or(earlier)),
        };
        let review = |name: &String| {
            Review::named(name)
                .ok_or_else(|| source.error_at("review", "`review` is \"final\" or \"per-step\""))
        };
        let preset = |name: &String| {
            let mut presets = Settings::presets();
            let names = presets.keys().cloned().collect::<Vec<_>>().join(" and ");
            presets.remove(&name.trim().to_lowercase()).ok_or_else(|| {
                source.error_at("preset", format!("there is no preset `{name}`; there are {names}"))
            })
        };
        let mut models = self.preset.as_ref().map(preset).transpose()?.unwrap_or(earlier.models);
        for (host, roles) in &self.models {
            // These names become arguments of the host, so none may look like an option.
            let is_name = |name: &str| {
                name.starts_with(char::is_alphanumeric)
                    && name.chars().all(|c| c.is_alphanumeric() || "-_./:@[]".contains(c))
            };
            let mut names = roles.values().flat_map(|choice| choice.model.iter().chain(&choice.reasoning));
            if let Some(name) = names.find(|name| !is_name(name)) {
                let problem = format!("`{name}` is no name of a model or a reasoning level");
                return Err(source.error_at(name, problem));
            }
            models.entry(*host).or_default().extend(roles.clone());
        }
        let most_idle = Settings::MOST_IDLE_ROUNDS;
        Ok(Settings {
            review: self.review.as_ref().map(review).transpose()?.unwrap_or(earlier.review),
            repairs: number("repairs", self.repairs, earlier.repairs, 0, 100)?,
            fallback_after: number("fallback_after", self.fallback_after, earlier.fallback_after, 1, 100)?,
            idle_rounds: number("idle_rounds", self.idle_rounds, earlier.idle_rounds, 1, most_idle)?,
            rounds: number("rounds", self.rounds, earlier.rounds, 1, 10_000)?,
            time: source.duration("time", &self.time, earlier.time)?,
            has_memory: self.memory.unwrap_or(earlier.has_memory),
            models,
        })
    }
}
