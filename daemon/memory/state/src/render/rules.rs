//! The rules, all of them, in whatever room there is.

use longhaul_record::text::one_line;
use longhaul_record::{Rule, RuleSource};

use crate::layout::length;

const TITLE: &str = "\n## The person's rules, in force until they lift them\n";
const WHOLE_LENGTH: usize = 1_000;
/// The oldest rules shrink to each of these in turn, until all fit.
const EXCERPT_LENGTHS: [usize; 3] = [80, 48, 24];

/// One rule, ready to be shown whole or as an excerpt.
#[derive(Debug, Clone)]
pub struct RuleLine {
    number: u32,
    text: String,
    notes: String,
    /// The id of the event from which all of its words can be recalled.
    pointer: String,
    is_of_file: bool,
}

impl RuleLine {
    /// `is_for_this_turn` says that the rule ends with the person's next message.
    pub fn new(rule: &Rule, is_for_this_turn: bool) -> Self {
        let kept = if rule.restriction.is_some() { "enforced" } else { "yours to keep" };
        let turn = if is_for_this_turn { ", until the person's next message" } else { "" };
        let pointer = match rule.source {
            RuleSource::Message { event } | RuleSource::Quote { event } => format!(" (#{event})"),
            _ => String::new(),
        };
        let is_of_file = matches!(rule.source, RuleSource::File { .. });
        Self {
            number: rule.number,
            text: one_line(&rule.text, WHOLE_LENGTH),
            notes: format!("{kept}{turn}"),
            pointer,
            is_of_file,
        }
    }

    fn whole(&self) -> String {
        format!("- R{} ({}): {}\n", self.number, self.notes, self.text)
    }

    /// The word that tells this rule from others: one that is a name or a path, or else the last.
    fn target(&self) -> Option<&str> {
        let mut words = self.text.split(' ').map(|word| word.trim_end_matches(['.', ',', '!', ';']));
        let is_name = |word: &&str| word.contains(|c: char| c.is_numeric() || "/._`*".contains(c));
        words.clone().find(is_name).or_else(|| words.next_back())
    }

    fn excerpt(&self, most: usize) -> String {
        let mut excerpt = one_line(&self.text, most);
        if let Some(target) =
            self.target().map(|word| one_line(word, most * 2 / 3)).filter(|word| !excerpt.contains(word))
        {
            excerpt = one_line(&self.text, most - target.chars().count()) + &target;
        }
        let pointer = if excerpt == self.text { "" } else { &self.pointer };
        format!("- R{}: {excerpt}{pointer}\n", self.number)
    }
}

/// `rules` are oldest first. When even excerpts are too long, the oldest are named by id.
pub(super) fn render_rules(rules: &[RuleLine], room: usize) -> String {
    if rules.is_empty() {
        return String::new();
    }
    // The host itself shows the agent its instruction files again, so their rules give way first.
    let mut rules: Vec<_> = rules.iter().collect();
    rules.sort_by_key(|rule| !rule.is_of_file);
    let mut lines: Vec<_> = rules.iter().map(|rule| rule.whole()).collect();
    let mut total = length(TITLE) + lines.iter().map(|line| length(line)).sum::<usize>();
    for most in EXCERPT_LENGTHS {
        for (rule, line) in rules.iter().zip(&mut lines) {
            let excerpt = rule.excerpt(most);
            if total > room && length(&excerpt) < length(line) {
                total -= length(line) - length(&excerpt);
                *line = excerpt;
            }
        }
    }
    let (mut named, mut by_id) = (0, String::new());
    while total + length(&by_id) > room && named < lines.len() {
        total -= length(&lines[named]);
        named += 1;
        let ids: Vec<_> = rules[..named].iter().map(|rule| format!("R{}", rule.number)).collect();
        by_id = format!("- Also in force; recall each by its id: {}\n", ids.join(" "));
    }
    format!("{TITLE}{by_id}{}", lines[named..].concat())
}
