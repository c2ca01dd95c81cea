//! Finds the cells under a credential's name in a table with borders, as Markdown, `psql` and `mysql` print them.

use std::ops::Range;

use crate::name::{Credential, credential_named};
use crate::value;

const BORDERS: [char; 2] = ['|', '│'];
const HEADING_LIMIT: usize = 40;

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let (mut start, mut heading, mut columns) = (0, "", Vec::new());
    for line in text.split_inclusive('\n') {
        if is_ruler(line) {
            if columns.is_empty() && !heading.is_empty() {
                columns = heading.split(BORDERS).map(credential_in).collect();
            }
        } else if !line.contains(BORDERS) {
            (heading, columns) = ("", Vec::new());
        } else if columns.is_empty() {
            heading = line;
        } else {
            for (cell, credential) in line.split(BORDERS).zip(&columns) {
                let cell = cell.trim().trim_matches('`');
                if credential.is_some_and(|credential| is_secret(cell, credential)) {
                    let at = start + (cell.as_ptr().addr() - line.as_ptr().addr());
                    found.push(at..at + cell.len());
                }
            }
        }
        start += line.len();
    }
}

fn is_ruler(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || "|+-:─┼├┤".contains(c)) && line.contains(['-', '─'])
}

fn credential_in(heading: &str) -> Option<Credential> {
    Some(heading.trim()).filter(|heading| heading.len() <= HEADING_LIMIT).and_then(credential_named)
}

fn is_secret(cell: &str, credential: Credential) -> bool {
    let is_word = cell.len() >= 6 && !cell.contains(' ') && !value::is_placeholder(cell);
    let is_mixed = cell.contains(char::is_numeric) && cell.contains(char::is_alphabetic);
    is_word && (credential == Credential::Password && is_mixed || value::is_surely_generated(cell))
}
