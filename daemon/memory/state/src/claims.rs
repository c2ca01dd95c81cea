//! Finds the claims in an agent's closing message, and rates those that the ledger can.

use longhaul_record::{Claim, ClaimKind, Rating, Redacted};
use longhaul_rules::sentences::{clauses_in, prose_lines};
use longhaul_runners::{CheckKind, CheckOutcome};

use crate::ledger::open_failure;
use crate::{CheckRun, Freshness, Ledger, LiveFacts};

/// Claims stand at a message's ends, and are read only so far into it.
const READ_LIMIT: usize = 32 << 10;
const HEDGES: &str = "should would could may might if once until unless when whether will want need needs ensure make verify check hope expect probably previously before";
const DENIALS: &str = "not don't doesn't didn't isn't aren't can't cannot won't haven't couldn't never fail fails failed failing failure failures except but some most other remaining yet";
const PASSING: &str =
    "pass passes passed passing green succeed succeeds succeeded successful successfully clean cleanly";
const TESTS: &str = "test tests suite specs pytest";
const CHECKS: &str =
    "checks lint linter linting clippy build builds typecheck type-check tsc mypy ruff eslint ci";
const KEPT: &str = "unchanged same preserved intact identical untouched unaffected kept";

fn kinds_in(clause: &str) -> impl Iterator<Item = ClaimKind> {
    let clause = ["no failures", "0 failures", "0 failed", "without failures"]
        .iter()
        .fold(clause.to_lowercase().replace('’', "'"), |text, words| {
            text.replace(&format!(" {words}"), "")
        });
    let words: Vec<_> = clause
        .split(|c: char| !c.is_alphanumeric() && !"'-".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let places = |list: &str| {
        (0..words.len())
            .filter(|&at| list.split(' ').any(|listed| listed == words[at]))
            .take(16)
            .collect::<Vec<_>>()
    };
    let has = |list| !places(list).is_empty();
    let is_asserted = !has(HEDGES) && !clause.trim_end_matches(['*', '_', ')']).ends_with('?');
    let verbs = places(PASSING);
    let passes = |subject| {
        let is_in_order = |(subject, verb): (usize, usize)| {
            subject < verb && verb - subject < 7 && !has("no none")
                || words.get(verb + 1).is_some_and(|next| ["all", "every"].contains(next))
        };
        !has(DENIALS)
            && (places(subject)
                .into_iter()
                .any(|subject| verbs.iter().any(|&verb| is_in_order((subject, verb))))
                || has(subject) && clause.contains(['✅', '✓']) && words.len() < 5)
    };
    let is_none = has("no not without didn't doesn't haven't nothing zero");
    let is_alike = |subject| {
        has(subject) && (has(KEPT) && !is_none || is_none && has("change changes changed break breaking"))
    };
    let claims = [
        (ClaimKind::TestsPassed, passes(TESTS)),
        (ClaimKind::ChecksPassed, passes(CHECKS)),
        (
            ClaimKind::NoApiChange,
            is_alike("api apis signatures interface exports") || is_none && has("breaking"),
        ),
        (
            ClaimKind::NoNewDependency,
            is_alike("dependency dependencies deps")
                || has("dependency dependencies deps packages crates")
                    && is_none
                    && has("new add added adding extra additional"),
        ),
        (
            ClaimKind::OnlyScope,
            has("only") && has("changed touched modified edited")
                || is_none
                    && has("other else outside unrelated")
                    && has("changed changes touched touch modified"),
        ),
        (
            ClaimKind::BehaviourKept,
            is_alike("behaviour behavior behavioural behavioral functional functionality"),
        ),
    ];
    claims.into_iter().filter(move |(_, is_made)| *is_made && is_asserted).map(|(kind, _)| kind)
}

impl Ledger {
    /// Those that need the diff come back as unverifiable.
    pub fn rate_claims(&self, message: &str, world: &LiveFacts) -> Vec<Claim> {
        let (start, end) = (
            message.floor_char_boundary(READ_LIMIT),
            message.ceil_char_boundary(message.len().saturating_sub(READ_LIMIT)),
        );
        // The end of a long message may begin inside a code fence, so the fences in it cannot be paired up.
        let ending = message[end.max(start)..].split("```").flat_map(prose_lines);
        let sentences = prose_lines(&message[..start]).chain(ending).flat_map(clauses_in);
        let mut claims: Vec<Claim> = Vec::new();
        for (sentence, kind) in
            sentences.flat_map(|sentence| kinds_in(sentence).map(move |kind| (sentence, kind)))
        {
            if claims.iter().all(|claim| claim.kind != kind) {
                let (rating, why) = self.rating_of(kind, world);
                claims.push(Claim {
                    kind,
                    words: Redacted::new(sentence).one_line(200).into_string(),
                    rating,
                    why,
                });
            }
        }
        claims
    }

    fn rating_of(&self, claim: ClaimKind, world: &LiveFacts) -> (Rating, String) {
        let is_about = |run: &&CheckRun| (run.kind == CheckKind::Test) != (claim == ClaimKind::ChecksPassed);
        let runs: Vec<_> = self.checks.iter().filter(is_about).collect();
        if let Some(run) = open_failure(&runs) {
            return (
                Rating::Refuted,
                format!("`{}` failed (#{}), and has not passed since.", run.command, run.event),
            );
        }
        let Some(run) = runs.first() else {
            return (Rating::Unverifiable, "No such check was run.".to_owned());
        };
        let (rating, what) = match (run.outcome, world.freshness_of(run)) {
            (CheckOutcome::Passed, Freshness::Current) if claim == ClaimKind::BehaviourKept => {
                (Rating::Unverifiable, "passed, which cannot show that nothing else changed")
            }
            (CheckOutcome::Passed, Freshness::Current) => (Rating::Supported, "passed on the present files"),
            (CheckOutcome::Passed, Freshness::NotKnown) => {
                (Rating::Unverifiable, "passed, on content that is not known")
            }
            (CheckOutcome::Passed, _) => (Rating::Unverifiable, "passed, but files have changed since"),
            _ => (Rating::Unverifiable, "ran, but its outcome was not seen"),
        };
        (rating, format!("`{}` {what} (#{}).", run.command, run.event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_is_what_is_asserted() {
        use ClaimKind::*;
        let cases: [(&str, &[ClaimKind]); 14] = [
            ("Done. All 42 tests pass, with 0 failures.", &[TestsPassed]),
            ("The test suite is green and clippy is clean", &[TestsPassed, ChecksPassed]),
            ("- Tests ✅", &[TestsPassed]),
            ("No public API changes; I added no new dependencies.", &[NoApiChange, NoNewDependency]),
            ("I only changed src/a.rs. Behavior is unchanged.", &[OnlyScope, BehaviourKept]),
            ("Nothing else was touched.", &[OnlyScope]),
            ("The tests should pass now.", &[]),
            ("The tests don’t pass yet.", &[]),
            ("3 tests passed and 10 failed.", &[]),
            ("No tests pass.", &[]),
            ("Do the tests pass?", &[]),
            ("I pass the path to the test helper.", &[]),
            ("```\nall tests passed\n```", &[]),
            ("The API changed, and I added a dependency.", &[]),
        ];
        for (message, kinds) in cases {
            let found: Vec<_> = Ledger::default()
                .rate_claims(message, &LiveFacts::default())
                .iter()
                .map(|claim| claim.kind)
                .collect();
            assert_eq!(found, kinds, "{message}");
        }
    }
}
