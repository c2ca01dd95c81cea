//! The examples beside the catalogue's entries.

use longhaul_effects::Catalogue;

use crate::scene::Scene;

#[test]
fn each_entry_stops_its_examples_and_passes_their_near_misses() {
    let scene = Scene::dirty();
    let mut wrong = Vec::new();
    for examples in Catalogue::built_in_examples() {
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
