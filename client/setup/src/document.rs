//! Edits JSON text in place, so that every byte outside an edit stays as its owner wrote it.
//!
//! Taking out what was last appended to a container that had members gives back the same text.

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use longhaul_system::text::BYTE_ORDER_MARK;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::ser::PrettyFormatter;
use serde_json::{Deserializer, Serializer, Value};

use crate::error::LineError;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// The objects and arrays that were there but empty before setup, with the white space inside each.
/// The key is the container's path, joined by `/`.
pub(crate) type Empties = BTreeMap<String, String>;

/// Valid JSON text. A path in it is a list of keys, with array positions written as numbers.
pub(crate) struct Document {
    text: String,
    /// One level of indentation, or none in a file that keeps to one line.
    indent: Option<String>,
    newline: &'static str,
}

/// A member of an object, or an element of an array, whose name is then its position.
struct Member {
    name: String,
    /// Where its key starts, or in an array its value.
    start: usize,
    value: Range<usize>,
}

impl Document {
    pub(crate) fn parse(text: String) -> serde_json::Result<Self> {
        serde_json::from_str::<Value>(text.trim_start_matches(BYTE_ORDER_MARK))?;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut document = Self { text, indent: Some("  ".to_owned()), newline };
        if let Some(first) = document.members(document.root()).first() {
            document.indent =
                document.space_before(first.start).rsplit_once('\n').map(|(_, indent)| indent.to_owned());
        }
        Ok(document)
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }

    pub(crate) fn text_at(&self, path: &[&str]) -> Option<&str> {
        self.text.get(self.find(path)?)
    }

    /// The value at a path, or null if there is none.
    pub(crate) fn value_at(&self, path: &[&str]) -> Value {
        self.text_at(path).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    /// Fails with `problem` if there is a value at the path, and it does not start with the bracket `opening`.
    pub(crate) fn check_kind(&self, path: &[&str], opening: char, problem: &str) -> Result<(), LineError> {
        match self.find(path).filter(|found| !self.slice(found.clone()).starts_with(opening)) {
            Some(found) => Err((self.slice(0..found.start).matches('\n').count() + 1, problem.to_owned())),
            None => Ok(()),
        }
    }

    pub(crate) fn is_empty_container(&self, path: &[&str]) -> bool {
        self.find(path).is_some_and(|found| {
            self.slice(found.clone()).starts_with(['{', '[']) && self.members(found).is_empty()
        })
    }

    /// Adds a last member to an object, or without a key to an array. An empty container is noted in `empties`.
    pub(crate) fn append(&mut self, path: &[&str], key: Option<&str>, value: &Value, empties: &mut Empties) {
        let Some(container) = self.find(path) else { return };
        let colon = if self.indent.is_some() { ": " } else { ":" };
        let key = key.map(|key| format!("{}{colon}", Value::from(key))).unwrap_or_default();
        if let Some(last) = self.members(container.clone()).last() {
            let space = self.space_before(last.start);
            let member =
                format!(",{space}{key}{}", self.written(value, space.rsplit_once('\n').map(|line| line.1)));
            self.text.insert_str(last.value.end, &member);
            return;
        }
        let inside = match &self.indent {
            Some(indent) => {
                let (newline, outer) = (self.newline, self.margin(container.start));
                let inner = format!("{outer}{indent}");
                format!("{newline}{inner}{key}{}{newline}{outer}", self.written(value, Some(&inner)))
            }
            None => format!("{key}{value}"),
        };
        let between_brackets = container.start + 1..container.end - 1;
        empties.insert(path.join("/"), self.slice(between_brackets.clone()).to_owned());
        self.text.replace_range(between_brackets, &inside);
    }

    pub(crate) fn replace(&mut self, path: &[&str], value: &Value) {
        let Some(old) = self.find(path) else { return };
        let margin = self.slice(old.clone()).contains('\n').then(|| self.margin(old.start));
        let new = self.written(value, margin);
        self.text.replace_range(old, &new);
    }

    /// Removes a container that has become empty. One that the person had before setup gets its spacing back instead.
    pub(crate) fn tidy(&mut self, path: &[&str], empties: &Empties) {
        let Some(found) = self.find(path).filter(|_| self.is_empty_container(path)) else { return };
        match empties.get(&path.join("/")) {
            // The notes are read from a file, and must not be able to put anything but white space here.
            Some(spacing) if spacing.trim_matches(SPACE).is_empty() => {
                self.text.replace_range(found.start + 1..found.end - 1, spacing);
            }
            Some(_) => {}
            None => self.remove(path),
        }
    }

    pub(crate) fn remove(&mut self, path: &[&str]) {
        let Some((name, parent)) = path.split_last() else { return };
        let Some(container) = self.find(parent) else { return };
        let members = self.members(container.clone());
        let Some(position) = members.iter().rposition(|member| member.name == *name) else { return };
        let cut = match (&members[..position], &members[position..]) {
            ([.., previous], [own, ..]) => previous.value.end..own.value.end,
            ([], [own, next, ..]) => own.start..next.start,
            _ => container.start + 1..container.end - 1,
        };
        self.text.replace_range(cut, "");
    }

    fn root(&self) -> Range<usize> {
        let start =
            self.text.len() - self.text.trim_start_matches(BYTE_ORDER_MARK).trim_start_matches(SPACE).len();
        start..self.text.trim_end_matches(SPACE).len()
    }

    /// Where the value at a path is in the text. Of two equal keys the last counts, as it does for the host.
    fn find(&self, path: &[&str]) -> Option<Range<usize>> {
        path.iter().try_fold(self.root(), |container, name| {
            self.members(container)
                .into_iter()
                .rfind(|member| member.name == *name)
                .map(|member| member.value)
        })
    }

    fn members(&self, container: Range<usize>) -> Vec<Member> {
        let keyed = match self.slice(container.clone()).chars().next() {
            Some('{') => true,
            Some('[') => false,
            _ => return Vec::new(),
        };
        let mut members = Vec::new();
        let mut position = container.start + 1;
        while let Some(first) = self.next_value(position..container.end) {
            let (name, value) = if keyed {
                let Some(value) = self.next_value(first.end..container.end) else { break };
                (serde_json::from_str(self.slice(first.clone())).unwrap_or_default(), value)
            } else {
                (members.len().to_string(), first.clone())
            };
            position = value.end;
            members.push(Member { name, start: first.start, value });
        }
        members
    }

    fn next_value(&self, within: Range<usize>) -> Option<Range<usize>> {
        let rest =
            self.slice(within.clone()).trim_start_matches(|c| SPACE.contains(&c) || c == ',' || c == ':');
        let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let start = within.end - rest.len();
        Some(start..start + values.byte_offset())
    }

    /// The value in the file's own style: on lines that start with `margin`, or without one on a single line.
    fn written(&self, value: &Value, margin: Option<&str>) -> String {
        let (Some(margin), Some(indent)) = (margin, &self.indent) else { return value.to_string() };
        let mut pretty = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        match value.serialize(&mut Serializer::with_formatter(&mut pretty, formatter)) {
            Ok(()) => String::from_utf8_lossy(&pretty).replace('\n', &format!("{}{margin}", self.newline)),
            Err(_) => value.to_string(),
        }
    }

    fn space_before(&self, position: usize) -> &str {
        self.slice(self.slice(0..position).trim_end_matches(SPACE).len()..position)
    }

    /// The indentation of the line that holds `position`.
    fn margin(&self, position: usize) -> &str {
        let line = self.slice(0..position).rsplit('\n').next().unwrap_or_default();
        line.split(|character| character != ' ' && character != '\t').next().unwrap_or_default()
    }

    fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }
}
