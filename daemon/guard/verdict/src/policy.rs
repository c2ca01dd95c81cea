//! The regions, levels and catalogue in force.

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_effects::Catalogue;
use longhaul_levels::{Act, Levels, Line, Taint, Verdict};
use longhaul_regions::{GUARD, Regions};

#[derive(Debug, Clone)]
pub struct Policy {
    pub regions: Regions,
    pub levels: Levels,
    pub catalogue: Arc<Catalogue>,
    /// What a project asks for. It can only make a verdict stricter.
    pub project_level: Option<String>,
    pub project_lines: Vec<Line>,
}

/// A verdict, and the line that gave it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ruling<'p> {
    pub(crate) verdict: Verdict,
    pub(crate) source: &'p str,
    pub(crate) line: &'p str,
}

impl Policy {
    /// `own_paths` are Longhaul's folders and programs, which join the `guard` region.
    pub fn built_in(own_paths: Vec<PathBuf>) -> Self {
        Self {
            regions: Regions::built_in(own_paths),
            levels: Levels::built_in(),
            catalogue: Catalogue::built_in(),
            project_level: None,
            project_lines: Vec::new(),
        }
    }

    pub(crate) fn rule<'p>(
        &'p self,
        level: &'p str,
        act: Act,
        region: Option<&str>,
        taint: Taint,
    ) -> Ruling<'p> {
        let ruling =
            |source, line: &'p Line| Ruling { verdict: line.verdict(taint), source, line: &line.name };
        let of_level = |level| match self.levels.line(level, act, region) {
            Some(line) => Some(ruling(level, line)),
            // A level that guards the hosts' settings, and has no word on a lesser change to them, asks.
            None if act == Act::Configure => {
                let guarding = ruling(level, self.levels.line(level, Act::Write, Some(GUARD))?);
                Some(Ruling { verdict: guarding.verdict.min(Verdict::Ask), ..guarding })
            }
            None => None,
        };
        let own = of_level(level).unwrap_or(Ruling {
            verdict: Verdict::Pass,
            source: level,
            line: "ordinary work",
        });
        let added = self
            .project_lines
            .iter()
            .filter(|line| line.holds(act, region))
            .map(|line| ruling(".longhaul.toml", line));
        let from_project = self.project_level.as_deref().and_then(of_level).into_iter().chain(added);
        from_project
            .fold(own, |strictest, next| if next.verdict > strictest.verdict { next } else { strictest })
    }
}
