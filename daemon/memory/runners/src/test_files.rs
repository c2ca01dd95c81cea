//! Tells which files, and which parts of them, are tests.

const FOLDERS: [&str; 8] =
    ["test", "tests", "__tests__", "__mocks__", "spec", "e2e", "testutil", "test_utils"];
const WORDS: [&str; 10] =
    ["test", "tests", "spec", "specs", "conftest", "testdata", "snapshots", "pytest", "jest", "vitest"];

/// Whether the file is plainly a test or a test's helper, and so no part of the product.
pub fn is_test_path(path: &str) -> bool {
    let path = path.to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    folders.split('/').any(|folder| FOLDERS.contains(&folder))
        || ["conftest", "test", "tests", "testutil"].contains(&stem)
        || stem.starts_with("test_")
        || ["_test", "_tests", ".test", ".spec", ".test-d"].iter().any(|ending| stem.ends_with(ending))
}

/// Whether a change to the file may change what tests check.
///
/// This is wider than [`is_test_path`]: it takes in tests' data and settings, and other languages' ways of naming tests.
pub fn may_bear_on_tests(path: &str) -> bool {
    is_test_path(path)
        || path.to_lowercase().split(['/', '.', '_', '-']).any(|word| WORDS.contains(&word))
        || path.contains("Test.")
        || path.contains("Tests.")
}

/// Whether [`test_code`] can find anything in this file. Rust keeps tests beside the code that they test.
pub fn may_hold_tests(path: &str) -> bool {
    may_bear_on_tests(path) || path.ends_with(".rs")
}

/// The part of a file that is tests: all of a test file, and the rest of a Rust file from where its tests begin.
pub fn test_code<'t>(path: &str, text: &'t str) -> Option<&'t str> {
    if may_bear_on_tests(path) {
        return Some(text);
    }
    let start = text.find("#[cfg(test)]").or_else(|| text.find("#[test]"))?;
    may_hold_tests(path).then(|| &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_test_bears_on_tests_and_so_do_their_data_and_settings() {
        let both = |path| (is_test_path(path), may_bear_on_tests(path));
        for path in ["e2e/login.ts", "src/__mocks__/db.js", "testutil.go", "a/b_test.go", "Tests/a.py"] {
            assert_eq!(both(path), (true, true), "{path}");
        }
        for path in ["jest.config.js", "testdata/a.json", "src/CartTest.java", "api_spec.rb"] {
            assert_eq!(both(path), (false, true), "{path}");
        }
        assert_eq!(both("src/latest/contest.py"), (false, false));
    }
}
