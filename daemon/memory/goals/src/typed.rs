//! The commands that a person types to the agent, such as "goal approve".

use crate::{Move, Outline, Review};

/// A goal command that was typed as a prompt.
#[derive(Debug, Clone)]
pub enum Typed {
    Start(Outline),
    Status,
    Move(Move),
}

impl Typed {
    /// The command that the message is, if the whole message is one.
    pub fn read(message: &str) -> Option<Self> {
        let message = longhaul_secrets::trim_invisible(message).trim();
        let (first, rest) = first_word(message);
        let (first, rest) =
            if ["longhaul", "longhaulctl"].contains(&&*first) { first_word(rest) } else { (first, rest) };
        if first != "goal" {
            return None;
        }
        let (verb, rest) = first_word(rest);
        let options = rest.to_lowercase();
        Some(Self::Move(match (verb.trim_end_matches(['.', ':']), options.as_str()) {
            ("start", _) if !rest.is_empty() => return Some(Self::Start(outline(rest))),
            ("status", "") => return Some(Self::Status),
            ("approve", "") => Move::Approve(None),
            ("approve", review) => Move::Approve(Some(Review::named(review.trim_start_matches("--review"))?)),
            ("revise", _) if !rest.is_empty() => Move::Revise(unquoted(rest)),
            ("verify", "") => Move::VerifyStep,
            ("pause", "") => Move::Pause,
            ("resume", "") => Move::Resume,
            ("replan", "" | "--yes") => Move::Replan { is_confirmed: !rest.is_empty() },
            ("clear", "" | "--yes") => Move::Clear { is_confirmed: !rest.is_empty() },
            _ => return None,
        }))
    }
}

fn first_word(text: &str) -> (String, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.chars().take(16).flat_map(char::to_lowercase).collect(), rest.trim_start())
}

/// Reads what follows "goal start". The objective is prose and may hold apostrophes, so shell quoting does not apply.
fn outline(text: &str) -> Outline {
    let mut outline = Outline::default();
    let (mut starts, mut closer) = (vec![0], None);
    for (at, character) in text.char_indices() {
        let is_option =
            || ["--check ", "--source ", "--replace"].iter().any(|option| text[at..].starts_with(option));
        let opens_value = || at == 0 || text[..at].ends_with("--check ") || text[..at].ends_with("--source ");
        match closer {
            Some(quote) if character == quote => closer = None,
            None if "\"'".contains(character) && opens_value() => closer = Some(character),
            None if text[..at].ends_with(char::is_whitespace) && is_option() => starts.push(at),
            _ => {}
        }
    }
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    for part in starts.iter().zip(ends).map(|(&start, end)| &text[start..end]) {
        match first_word(part) {
            (option, value) if option == "--check" => outline.checks.push(unquoted(value)),
            (option, value) if option == "--source" => outline.sources.push(unquoted(value)),
            (option, "") if option == "--replace" => outline.replaces = true,
            _ => outline.objective += &unquoted(part),
        }
    }
    outline
}

fn unquoted(text: &str) -> String {
    let text = text.trim();
    let inside =
        |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    ['"', '\'', '`'].into_iter().find_map(inside).unwrap_or(text).to_owned()
}
