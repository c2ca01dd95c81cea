//! Files that hold made-up secrets on purpose. All the words for them are here.
//!
//! There are three tests, because each lets a different thing through. `secrets/age.key` may be committed as an
//! encrypted file, for instance, but must not be shown as if it were a sample.

use std::path::Path;

/// Parts of the name of a settings file that is there to be copied and filled in.
const TEMPLATE_WORDS: &str = "example sample template dist defaults";
/// Words in a file's name that say that its values are made up.
const SAMPLE_WORDS: &str = "example sample template test fake dummy";
/// Folders of tests and examples.
const SAMPLE_FOLDERS: &str = "test tests testdata spec fixtures mocks example examples samples";
/// Folders of text for people, where a file such as `en/password.json` holds only labels.
const PROSE_FOLDERS: &str = "doc docs locale locales i18n lang translations messages";
/// Further words in the paths of files that are committed on purpose with something like a key in them.
const COMMITTED_WORDS: &str = "testing specs fixture mock demo templates tpl snapshots snap cassettes e2e defaults \
    schema enc encrypted gpg age sops";

/// Whether the file is named as a template for settings is, such as `.env.example` or `config.dist.yml`.
pub fn is_template(file: &str) -> bool {
    file.rsplit('/').next().unwrap_or(file).split('.').any(|part| among(TEMPLATE_WORDS, part))
}

/// Whether a file that is named like a credential holds only made-up values or labels, and so may be shown.
pub fn is_sample_of_credentials(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_sample_folder = |name: &str| {
        among(SAMPLE_FOLDERS, name)
            || among(PROSE_FOLDERS, name)
            || among("__tests__ __fixtures__ __mocks__", name)
    };
    stem.split(['_', '-', '.']).any(|word| among(SAMPLE_WORDS, word))
        || path.iter().any(|name| is_sample_folder(&name.to_string_lossy()))
}

/// Whether a word in the path, taken from the root of its work tree, marks an example, a test or an encrypted file.
/// Such a file may be committed with a key in it.
pub fn is_example(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    let mut words = path.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| [SAMPLE_WORDS, SAMPLE_FOLDERS, COMMITTED_WORDS].iter().any(|list| among(list, word)))
}

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
