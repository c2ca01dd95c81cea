//! Finds the cells under a credential's name in a table with borders, as Markdown, `psql` and `mysql` print them,
//! and in CSV.

use std::ops::Range;

use crate::invisible::is_invisible;
use crate::name::{Credential, credential_named};
use crate::value;

const BORDERS: [char; 2] = ['|', '│'];
const HEADING_LIMIT: usize = 40;
const HEADING_LINE_LIMIT: usize = 300;

pub(crate) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    if !text.contains('|') && !text.contains('│') {
        return;
    }
    let (mut start, mut heading, mut columns) = (0, "", Vec::new());
    for line in text.split_inclusive('\n') {
        if is_ruler(line) {
            if columns.is_empty() && !heading.is_empty() {
                columns = heading.split(BORDERS).map(credential_in).collect();
            }
        } else if !line.contains('|') && (line.is_ascii() || !line.contains('│')) {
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

/// If `name` ends a heading in the first line of CSV, finds the secrets in the rows below. Returns how far it read.
pub(crate) fn find_under_heading(text: &str, name: Range<usize>, found: &mut Vec<Range<usize>>) -> usize {
    if !text[name.end..].trim_start_matches('"').starts_with([',', '\r', '\n']) {
        return name.end;
    }
    let is_in_heading = |c: &char| c.is_alphanumeric() || " _-,\"\t\r→".contains(*c) || is_invisible(*c);
    let reach = |characters: &mut dyn Iterator<Item = char>| -> usize {
        characters.take(HEADING_LINE_LIMIT).take_while(is_in_heading).map(char::len_utf8).sum()
    };
    let start = name.start - reach(&mut text[..name.start].chars().rev());
    let mut end = name.end + reach(&mut text[name.end..].chars());
    let heading = &text[start..end];
    if !(start == 0 || text[..start].ends_with('\n'))
        || !text[end..].starts_with('\n')
        || !heading.contains(',')
        || heading.trim_end().ends_with(',')
    {
        return end;
    }
    let columns: Vec<_> = heading.split(',').map(credential_in).collect();
    end += 1;
    for row in text[end..].split_inclusive('\n').take_while(|row| row.split(',').count() == columns.len()) {
        for (cell, credential) in row.split(',').zip(&columns) {
            let cell = cell.trim().trim_matches('"');
            if credential.is_some_and(|credential| is_secret(cell, credential)) {
                let at = cell.as_ptr().addr() - text.as_ptr().addr();
                found.push(at..at + cell.len());
            }
        }
        end += row.len();
    }
    end
}

fn is_ruler(line: &str) -> bool {
    // Most lines end in a letter or a bracket, and start with an indent.
    line.chars().rev().all(|c| c.is_whitespace() || "|+-:─┼├┤".contains(c)) && line.contains(['-', '─'])
}

fn credential_in(heading: &str) -> Option<Credential> {
    Some(heading.trim()).filter(|heading| heading.len() <= HEADING_LIMIT).and_then(credential_named)
}

fn is_secret(cell: &str, credential: Credential) -> bool {
    let is_word = cell.len() >= 6 && !cell.contains(' ') && !value::is_placeholder(cell);
    is_word
        && (credential == Credential::Password && value::is_password_like(cell)
            || value::is_surely_generated(cell))
}
