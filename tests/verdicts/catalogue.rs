//! The examples beside the catalogue's entries.

use crate::scene::Scene;

/// The commands that one entry of the catalogue promises to stop and to pass.
pub(crate) struct Examples {
    entry: String,
    pub(crate) stops: Vec<String>,
    passes: Vec<String>,
}

pub(crate) fn built_in_examples() -> Vec<Examples> {
    let mut all = Vec::new();
    for file in longhaul_effects::built_in_catalogue_files() {
        all.extend(file.program.into_iter().map(|it| Examples {
            entry: format!("{it:?}"),
            stops: it.stops,
            passes: it.passes,
        }));
        all.extend(file.wrapper.into_iter().map(|it| Examples {
            entry: format!("{it:?}"),
            stops: it.stops,
            passes: it.passes,
        }));
    }
    all
}

#[test]
fn each_entry_stops_its_examples_and_passes_their_near_misses() {
    let scene = Scene::dirty();
    let mut wrong = Vec::new();
    for examples in built_in_examples() {
        assert!(
            !examples.stops.is_empty() && !examples.passes.is_empty(),
            "{} needs examples",
            examples.entry
        );
        let missed = examples.stops.iter().filter(|command| scene.stake(command).is_none());
        wrong.extend(missed.map(|command| format!("passed: {command}")));
        let stopped = examples.passes.iter().filter_map(|command| Some((command, scene.stake(command)?)));
        wrong.extend(stopped.map(|(command, stake)| format!("stopped: {command}: {stake}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
