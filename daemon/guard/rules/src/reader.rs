//! Reads one message: its rules, its withdrawals and what it permits.

mod cues;
mod directives;
mod permissions;

use directives::{Directive, Force};

use crate::clauses::Clauses;
use crate::compile::Context;
use crate::lift::Withdrawals;
use crate::own_words::{Sentence, sentences};
use crate::tokens::{Token, tokens};
use crate::vocabulary::VOCABULARY;
use crate::{Matcher, Restriction};

/// The longest message that is read whole.
pub const MESSAGE_LIMIT: usize = 4 << 20;
/// A longer sentence is quoted by the clause that holds the rule.
const QUOTE_LIMIT: usize = 400;

/// All that one message says about rules.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub rules: Vec<Found>,
    /// Sentences that may bind, though they were not recognised as rules.
    pub said: Vec<String>,
    pub withdrawals: Withdrawals,
    /// What the message tells the agent to do now.
    pub permits: Vec<Matcher>,
    /// The requests that it approves by number.
    pub approvals: Vec<i64>,
}

/// A rule as it was read, before a session has numbered it.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    /// The person's own words.
    pub text: String,
    pub line: usize,
    pub lasts: Lasts,
    pub restriction: Option<Restriction>,
}

/// How long a rule holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lasts {
    UntilLifted,
    /// Until the person's next message.
    ThisTurn,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Message,
    /// Everything there is meant to last.
    Standing,
}

/// Reads a person's message for rules, lifts, permissions and approvals.
pub fn read(message: &str) -> Reading {
    read_from(&message[..message.floor_char_boundary(MESSAGE_LIMIT)], Source::Message)
}

/// The clear prohibitions in a file such as AGENTS.md.
pub fn read_instructions(text: &str) -> Vec<Found> {
    // In a file, "only edit the .proto files" is advice on one task, and must not close the rest of the project.
    let closes_the_rest =
        |test: &Matcher| test.operation == crate::Operation::Change && test.targets.is_empty();
    let is_prohibition = |found: &Found| {
        found.restriction.as_ref().is_some_and(|restriction| {
            !matches!(restriction.mode, crate::Mode::After(_))
                && !restriction.matchers.iter().any(closes_the_rest)
        })
    };
    read_from(&crate::markdown::plain(text), Source::Standing)
        .rules
        .into_iter()
        .filter(|found| found.lasts == Lasts::UntilLifted && is_prohibition(found))
        .collect()
}

/// Words that are known to be a rule, so that only their restrictions are in question.
pub fn read_rule(text: &str) -> Vec<Found> {
    let mut rules = read_from(text, Source::Standing).rules;
    rules.retain(|found| found.restriction.is_some());
    if rules.len() <= 1 {
        return vec![Found {
            text: text.trim().to_owned(),
            line: 1,
            lasts: Lasts::UntilLifted,
            restriction: rules.pop().and_then(|found| found.restriction),
        }];
    }
    rules.into_iter().map(|found| Found { lasts: Lasts::UntilLifted, ..found }).collect()
}

fn read_from(message: &str, source: Source) -> Reading {
    let words = &VOCABULARY.words;
    let (mut reading, mut context) = (Reading::default(), Context::default());
    let own = sentences(message);
    let (mut previous, mut asks_to_make): (Vec<Token>, _) = (Vec::new(), false);
    let mut upcoming = own.first().map(|sentence| tokens(sentence.text)).unwrap_or_default();
    for (index, sentence) in own.iter().enumerate() {
        let current = std::mem::replace(
            &mut upcoming,
            own.get(index + 1).map(|next| tokens(next.text)).unwrap_or_default(),
        );
        let heading = tokens(sentence.heading);
        // Under "Don't", each item is a prohibition.
        let is_under_no = heading.len() <= 3
            && heading.first().is_some_and(|first| {
                first.is("dont donts never avoid")
                    || first.word == "do" && heading.get(1).is_some_and(|second| second.word == "not")
            })
            || words.never.after(&heading).is_some_and(|rest| rest.iter().all(Token::is_mark));
        let implied = tokens(if is_under_no && !words.refusing.occurs_in(&current) { "never" } else { "" })
            .into_iter()
            .map(|token| Token { range: 0..0, ..token });
        let current: Vec<Token> = implied.chain(current).collect();
        let clauses = Clauses::new(sentence.text, &current);
        let is_occasion = |title: &[Token]| {
            words.occasions.at(title).is_some()
                && !words.standing.occurs_in(title)
                && !words.rule_nouns.occurs_in(title)
                && !title.iter().any(|token| token.is("agents agent you claude ai committing"))
        };
        let is_occasional = is_occasion(&heading)
            || is_occasion(&tokens(sentence.section))
            || [&heading[..], &tokens(sentence.section)]
                .iter()
                .any(|title| title.first().is_some_and(|first| first.word == "if"));
        // A neighbour such as "Ever." or "Some ground rules:" speaks for this sentence.
        let neighbours = [&heading[..], &previous, &upcoming];
        let is_beside_standing = neighbours.iter().any(|other| {
            other.len() <= 14 && words.standing.occurs_in(other)
                || words.explicit.occurs_in(other)
                || matches!(other, [only, ..] if other.len() <= 2 && only.word == "always")
        }) || words.rule_nouns.occurs_in(&heading);
        let setting = Setting {
            is_standing: source == Source::Standing || is_beside_standing,
            is_long_message: own.len() > 12 && source == Source::Message,
            is_beside_passing: upcoming.len() <= 12
                && upcoming.first().is_some_and(|first| first.is("just only i let"))
                && words.passing.occurs_in(&upcoming),
        };

        let directives = if clauses.is_question() || is_occasional && source == Source::Standing {
            Vec::new()
        } else {
            directives::find(&clauses, &context, &upcoming)
        };
        asks_to_make |= permissions::is_request(&clauses)
            && VOCABULARY.stemmed.create.occurs_in(&current[..current.len().min(2)]);
        let before = reading.rules.len();
        for directive in &directives {
            let text = quote(
                sentence,
                &clauses,
                directive,
                directives.len(),
                index.checked_sub(1).map(|earlier| &own[earlier]),
            );
            let text = if is_under_no && current.first().is_some_and(|first| first.range.is_empty()) {
                format!("{} {text}", sentence.heading)
            } else {
                text
            };
            // In "Write a hook. Never modify files", it is the hook that must not.
            let lasts = setting.lasts(&clauses, directive).filter(|_| {
                !(directive.is_sweeping() && (asks_to_make || source == Source::Standing && own.len() > 1))
            });
            if let Some(restriction) = directive.restriction.as_ref().filter(|_| {
                lasts == Some(Lasts::UntilLifted) && directive.force == Force::Strong
                    || words.explicit.occurs_in(&current)
            }) {
                reading.withdrawals.note_replacement(restriction);
            }
            reading.rules.extend(lasts.map(|lasts| Found {
                text,
                line: sentence.line,
                lasts,
                restriction: directive.restriction.clone(),
            }));
        }
        if reading.rules.len() == before
            && !directives.is_empty()
            && sentence.text.len() <= QUOTE_LIMIT
            && !words.passing.occurs_in(&current)
        {
            reading.said.push(sentence.text.to_owned());
        }
        if source == Source::Message {
            let taken: Vec<_> = directives.iter().map(|directive| directive.tokens.clone()).collect();
            reading.withdrawals.read(&clauses, &context, &taken, &previous);
            permissions::read(&clauses, &context, &taken, &mut reading);
        }
        context.note(&current);
        previous = current;
    }
    if reading.rules.iter().all(|found| found.restriction.is_none())
        && reading.withdrawals.is_empty()
        && !asks_to_make
        && (source == Source::Message || own.len() == 1)
        && let Some(found) =
            cues::read(&own, source == Source::Standing && own.len() == 1 || !reading.rules.is_empty())
    {
        reading.rules.retain(|other| !found.text.contains(&other.text) && !other.text.contains(&found.text));
        reading.rules.push(found);
        reading.permits.clear();
    }
    if message.contains("force-with-lease") && !reading.rules.iter().any(|found| found.text.contains("even"))
    {
        let tests = reading
            .rules
            .iter_mut()
            .flat_map(|found| &mut found.restriction)
            .flat_map(|restriction| &mut restriction.matchers);
        tests
            .filter(|test| test.operation == crate::Operation::ForcePush)
            .for_each(|test| test.operation = crate::Operation::PlainForcePush);
    }

    reading
        .withdrawals
        .note_restated(reading.rules.iter().map(|found| (found.text.as_str(), found.restriction.as_ref())));
    reading
}

struct Setting {
    is_standing: bool,
    /// A plan or a specification, whose many "don't"s are about the task.
    is_long_message: bool,
    is_beside_passing: bool,
}

impl Setting {
    /// `None` when it is only part of the request.
    fn lasts(&self, clauses: &Clauses, directive: &Directive) -> Option<Lasts> {
        let (words, all) = (&VOCABULARY.words, clauses.tokens);
        let says_standing = words.standing.occurs_in(all)
            || words.explicit.occurs_in(all)
            || words.unless_asked.occurs_in(all);
        let is_passing = !says_standing
            && (words.passing.occurs_in(&all[directive.tokens.start.saturating_sub(4)..])
                || self.is_beside_passing);
        let is_compiled = directive.restriction.is_some();
        let opens_sentence =
            clauses.starts.first().is_some_and(|&(start, _)| start == directive.tokens.start);
        // "Stop editing it and look at the bug" is about now.
        let leads_to_request = all.get(directive.tokens.end).is_some_and(|next| next.word == "and")
            && all[directive.tokens.start].is("stop quit");
        let follows_request = !opens_sentence && permissions::is_request(clauses) || leads_to_request;
        match directive.force {
            Force::Strong
                if !is_passing || is_compiled && !words.passing.occurs_in(&all[directive.tokens.clone()]) =>
            {
                (is_compiled
                    || says_standing
                    || self.is_standing
                    || !self.is_long_message && !follows_request)
                    .then_some(Lasts::UntilLifted)
            }
            _ if is_passing => is_compiled.then_some(Lasts::ThisTurn),
            _ if says_standing || self.is_standing => Some(Lasts::UntilLifted),
            _ if !is_compiled || directive.force == Force::Faint => None,
            _ if follows_request || self.is_long_message || directive.is_sweeping() => Some(Lasts::ThisTurn),
            _ => Some(Lasts::UntilLifted),
        }
    }
}

/// The whole sentence where it holds one rule, with the one before it where that says what "it" is.
fn quote(
    sentence: &Sentence,
    clauses: &Clauses,
    directive: &Directive,
    count: usize,
    earlier: Option<&Sentence>,
) -> String {
    let own = &clauses.tokens[directive.tokens.clone()];
    let span = own
        .first()
        .zip(own.last())
        .map_or(sentence.text, |(first, last)| &sentence.text[first.range.start..last.range.end]);
    let text = if count == 1 && sentence.text.len() <= QUOTE_LIMIT {
        sentence.text
    } else {
        &span[..span.floor_char_boundary(QUOTE_LIMIT)]
    };
    let targets = || {
        directive
            .restriction
            .iter()
            .flat_map(|restriction| &restriction.matchers)
            .flat_map(|test| &test.targets)
    };
    let named_earlier = |earlier: &&Sentence| {
        earlier.text.len() <= QUOTE_LIMIT
            && targets()
                .any(|target| !text.contains(target.as_str()) && earlier.text.contains(target.as_str()))
    };
    match earlier.filter(named_earlier) {
        Some(earlier) if count == 1 => format!("{} {text}", earlier.text),
        _ => text.to_owned(),
    }
}
