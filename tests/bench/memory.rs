//! Times a search among 10,000 episodes.
//!
//! Run it with `cargo bench --bench memory`.

#[expect(dead_code, reason = "it weighs no daemon")]
mod rig;

use std::process::ExitCode;

use longhaul_goals::{Episode, StoredEpisode, search_words};
use longhaul_record::Redacted;
use longhaul_session::Change;
use longhaul_store::Store;
use rig::{Bench, Fallible, Figure, medians};

const EPISODES: usize = 10_000;
/// Real prose gives words their real spread.
const PROSE: &str = concat!(
    include_str!("../../docs/verdicts.md"),
    include_str!("../../docs/state.md"),
    include_str!("../../docs/hosts.md")
);
const QUERY: &str = "Fix the session hook so that a call which changes a file in the project keeps its taint after compaction";

fn main() -> Fallible<ExitCode> {
    Bench::new(10)?.report(Bench::measure)
}

impl Bench {
    fn measure(&self) -> Fallible<Vec<Figure>> {
        let words: Vec<_> = PROSE.split_whitespace().collect();
        let text = |seed: usize, length| {
            Redacted::new(
                &words
                    .iter()
                    .cycle()
                    .skip(seed % words.len())
                    .take(length)
                    .copied()
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        };
        let here = self.run("git", &["rev-parse", "HEAD"], "")?.trim().to_owned();
        let episode = |number: usize| {
            let episode = Episode {
                objective: Redacted::new(&format!("{} {number}", text(number * 7, 15))),
                summary: text(number * 131, 80),
                end_commit: Some(here.clone()),
                ..Episode::default()
            };
            let repository = if number.is_multiple_of(2) { here.clone() } else { (number % 21).to_string() };
            Change::Episode(Box::new(StoredEpisode {
                id: number as i64,
                repository,
                project: String::new(),
                created_at: 0,
                is_retired: false,
                episode,
            }))
        };
        let data = self.home.path().join("longhaul/data");
        std::fs::create_dir_all(&data)?;
        let store = Store::open(&data.join("longhaul.db"))?;
        store.commit(&(1..=EPISODES).map(episode).collect::<Vec<_>>())?;

        let search =
            |repository: &str| match store.search_episodes(&search_words(QUERY), repository, 10)?.len() {
                10 => Ok(String::new()),
                count => Err(format!("{count} episodes were found").into()),
            };
        let command = || self.run(env!("CARGO_BIN_EXE_longhaulctl"), &["memory", "search", QUERY], "");
        let [own, foreign, whole] = medians(50, [&|| search(&here), &|| search("a new one"), &command])?;
        println!("The whole of `longhaulctl memory search`, with git, takes {whole:.0} ms.\n");
        Ok(vec![
            ("searching 10,000 episodes, half from this repository, in ms", own, 20.0),
            ("the same from a new repository, in ms", foreign, 20.0),
        ])
    }
}
