//! The regions, levels and catalogue in force.

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_effects::Catalogue;
use longhaul_levels::{Act, Levels, Line, Taint, Verdict};
use longhaul_regions::{GUARD, Regions};

/// Everything that configuration contributes to a verdict.
#[derive(Debug, Clone)]
pub struct Policy {
    pub regions: Regions,
    pub levels: Levels,
    pub catalogue: Arc<Catalogue>,
    /// The level that the project's own file asks for. It can only make a verdict stricter.
    pub project_level: Option<String>,
    /// The lines that the project's own file adds. They too can only make a verdict stricter.
    pub project_lines: Vec<Line>,
}

/// A verdict, and the line that gave it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LevelVerdict<'p> {
    pub(crate) verdict: Verdict,
    pub(crate) source: &'p str,
    pub(crate) line: &'p str,
}

impl Policy {
    /// The policy with no configuration. `own_paths` are Longhaul's folders and programs, which join the `guard`
    /// region.
    pub fn built_in(own_paths: Vec<PathBuf>) -> Self {
        Self {
            regions: Regions::built_in(own_paths),
            levels: Levels::built_in(),
            catalogue: Catalogue::built_in(),
            project_level: None,
            project_lines: Vec::new(),
        }
    }

    /// The strictest verdict for an act, by the session's level and by what the project asks for.
    pub(crate) fn rule<'p>(
        &'p self,
        level: &'p str,
        act: Act,
        region: Option<&str>,
        taint: Taint,
    ) -> LevelVerdict<'p> {
        let ruling =
            |source, line: &'p Line| LevelVerdict { verdict: line.verdict(taint), source, line: &line.name };
        let of_level = |level| match self.levels.line(level, act, region) {
            Some(line) => Some(ruling(level, line)),
            // A level may guard the hosts' settings and have no line for a lesser change to them. It then asks.
            None if act == Act::Configure => {
                let guarding = ruling(level, self.levels.line(level, Act::Write, Some(GUARD))?);
                Some(LevelVerdict { verdict: guarding.verdict.min(Verdict::Ask), ..guarding })
            }
            None => None,
        };
        let ordinary = LevelVerdict { verdict: Verdict::Pass, source: level, line: "ordinary work" };
        let added = self.project_lines.iter().filter(|line| line.holds(act, region));
        let added = added.map(|line| ruling(".longhaul.toml", line));
        let from_project = self.project_level.as_deref().and_then(of_level).into_iter().chain(added);
        let stricter = |first: LevelVerdict<'p>, next: LevelVerdict<'p>| {
            if next.verdict > first.verdict { next } else { first }
        };
        from_project.fold(of_level(level).unwrap_or(ordinary), stricter)
    }
}
