//! Edits JSON text in place, so that every byte outside an edit stays as its owner wrote it.
//!
//! Taking out what was last appended to a container that had members gives back the same text.

use std::ops::Range;

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::ser::PrettyFormatter;
use serde_json::{Deserializer, Serializer, Value};

pub(crate) use longhaul_system::text::BYTE_ORDER_MARK;
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// Valid JSON text. A place in it is a list of keys, with array positions written as numbers.
pub(crate) struct Document {
    text: String,
    /// One level of indentation, or none in a file that keeps to one line.
    indent: Option<String>,
    newline: &'static str,
}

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

    pub(crate) fn text_at(&self, place: &[&str]) -> Option<&str> {
        self.text.get(self.find(place)?)
    }

    /// Null where there is nothing.
    pub(crate) fn value_at(&self, place: &[&str]) -> Value {
        self.text_at(place).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub(crate) fn line_of(&self, place: &[&str]) -> usize {
        self.slice(0..self.find(place).map_or(0, |found| found.start)).matches('\n').count() + 1
    }

    pub(crate) fn is_empty_container(&self, place: &[&str]) -> bool {
        self.find(place).is_some_and(|found| {
            self.slice(found.clone()).starts_with(['{', '[']) && self.members(found).is_empty()
        })
    }

    /// Adds a last member to an object, or without a key to an array.
    pub(crate) fn append(&mut self, place: &[&str], key: Option<&str>, value: &Value) {
        let Some(container) = self.find(place) else { return };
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
        self.text.replace_range(container.start + 1..container.end - 1, &inside);
    }

    pub(crate) fn replace(&mut self, place: &[&str], value: &Value) {
        let Some(old) = self.find(place) else { return };
        let margin = self.slice(old.clone()).contains('\n').then(|| self.margin(old.start));
        let new = self.written(value, margin);
        self.text.replace_range(old, &new);
    }

    /// Rewrites an empty container with the spacing that it once had.
    pub(crate) fn respace_empty(&mut self, place: &[&str], spacing: &str) {
        if let Some(found) = self.find(place)
            && self.is_empty_container(place)
            && spacing.trim_matches(SPACE).is_empty()
        {
            self.text.replace_range(found.start + 1..found.end - 1, spacing);
        }
    }

    pub(crate) fn remove(&mut self, place: &[&str]) {
        let Some((name, parent)) = place.split_last() else { return };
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

    /// Of two equal keys the last counts, as it does for the host.
    fn find(&self, place: &[&str]) -> Option<Range<usize>> {
        place.iter().try_fold(self.root(), |container, name| {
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
