//! What the reader can tell from a command's text alone, without looking at the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::reader::{Reader, Shell};
use crate::value::Value;
use crate::{Catalogue, CommandList, Disk, Entry, NoText, Repository, Surroundings};

impl Catalogue {
    /// The operands and options that a step would have if `program` were run with `words`.
    pub fn outline(&self, program: &str, words: &[&str]) -> (Vec<String>, BTreeSet<String>) {
        let surroundings = nowhere();
        let mut reader = Reader::new(self, &NoDisk, &surroundings);
        let words: Vec<Value> = [program].iter().chain(words).map(|&word| word.into()).collect();
        reader.start(&words, &Shell::in_folder(surroundings.cwd), &Value::default());
        let command = reader
            .finish()
            .into_iter()
            .next()
            .map(|step| Arc::unwrap_or_clone(step.command))
            .unwrap_or_default();
        (command.operands, command.flags)
    }

    /// The commands that a shell call runs, as far as its own text shows. `None` if that cannot be read.
    pub fn list_commands(&self, call: &str) -> Option<CommandList> {
        Reader::new(self, &NoDisk, &nowhere()).list_commands(call)
    }
}

fn nowhere() -> Surroundings<'static> {
    static VARIABLES: BTreeMap<String, String> = BTreeMap::new();
    let root = Path::new("/");
    Surroundings { cwd: root, home: root, variables: &VARIABLES, blind_spots: Default::default() }
}

/// A disk of which nothing is known.
struct NoDisk;

impl Disk for NoDisk {
    fn entry(&self, _path: &Path) -> Entry {
        Entry::Unknown
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn list(&self, _folder: &Path) -> Option<Vec<String>> {
        None
    }

    fn read_text(&self, _path: &Path, _limit: usize) -> Result<String, NoText> {
        Err(NoText::Missing)
    }

    fn repository(&self, _path: &Path) -> Option<Arc<Repository>> {
        None
    }
}
