//! `rules`, `rules add` and `rules lift`

use std::path::Path;

use longhaul_facts::project_of;
use longhaul_record::{Audience, Redacted, Rule, RuleSource};
use longhaul_rules::Found;
use longhaul_session::{Added, Change, number_of, stored_words};

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::{Selector, SessionHandle};

/// The most characters that an added rule may have.
const RULE_LENGTH_LIMIT: usize = 1000;
/// A rule for the project is added to this many of its newest sessions, since any of them may be resumed.
const RECENT_SESSIONS: usize = 20;

/// A session's rules, the lifted ones too.
pub fn list(engine: &Engine, selector: &Selector) -> Result<Vec<Rule>> {
    let session = engine.sessions.select(selector)?;
    engine.transcripts.catch_up(&session);
    Ok(session.lock().rules.all().to_vec())
}

/// Adds the rules in `text` to a session, or `for_project`, to every session of the project, now and later.
pub fn add(engine: &Engine, selector: &Selector, text: &str, for_project: bool) -> Result<Vec<Rule>> {
    if !text.contains(char::is_alphanumeric) || text.chars().count() > RULE_LENGTH_LIMIT {
        return Err(EngineError::Invalid(format!(
            "a rule is one to {RULE_LENGTH_LIMIT} characters of your own words"
        )));
    }
    let found = longhaul_rules::read_rule(&Redacted::of_rule(text));
    if for_project {
        add_to_project(engine, &project_of(&selector.cwd), found)
    } else {
        add_to_session(&*engine.sessions.select_to_change(selector)?, &found, &RuleSource::Added)
    }
}

/// Returns the rules as the project's newest session has them, or with the number 0 if it has no session.
fn add_to_project(engine: &Engine, project: &Path, found: Vec<Found>) -> Result<Vec<Rule>> {
    let change = |found: &Found| Change::ProjectRule {
        project: project.to_owned(),
        text: stored_words(&found.text, found.restriction.as_ref()),
        is_in_force: true,
    };
    engine.storage.write(found.iter().map(change).collect());
    let nearby = engine.storage.record().sessions_around(project)?;
    let mut of_newest = None;
    for head in nearby.iter().filter(|head| head.project == project).take(RECENT_SESSIONS) {
        let added = add_to_session(&*engine.sessions.load(head)?, &found, &RuleSource::Project)?;
        of_newest.get_or_insert(added);
    }
    let unnumbered = |found: Found| Rule {
        number: 0,
        text: Redacted::new(&found.text),
        restriction: found.restriction,
        lasts: found.lasts,
        source: RuleSource::Project,
        since: 0,
        is_lifted: false,
    };
    Ok(of_newest.unwrap_or_else(|| found.into_iter().map(unnumbered).collect()))
}

fn add_to_session(session: &SessionHandle, found: &[Found], source: &RuleSource) -> Result<Vec<Rule>> {
    session.change(|session| {
        let mut added = Vec::new();
        for found in found {
            let (Added::New(number) | Added::Merged(number)) =
                session.rules.add(&session.log, found.clone(), source.clone())
            else {
                return Err(EngineError::Invalid("the session has too many rules; lift some first".into()));
            };
            session.log.notify(
                Audience::Agent,
                &format!("Longhaul: the person added rule R{number}: {}", found.text),
            );
            added.extend(session.rules.get(number).cloned());
        }
        Ok(added)
    })
}

/// Ends a rule. One of the project, or from an instruction file, is dropped for the project's later sessions too.
pub fn lift(engine: &Engine, peer: Peer, selector: &Selector, id: &str) -> Result<Rule> {
    engine.gate.admit(peer)?;
    let session = engine.sessions.select_to_change(selector)?;
    let lifted = session.change(|session| {
        let rule = session.rules.lift(number_of(id)?)?;
        session.log.notify(
            Audience::Agent,
            &format!("Longhaul: the person lifted rule {}: {}", rule.id(), rule.text),
        );
        Some(rule)
    });
    let rule = lifted.ok_or_else(|| {
        EngineError::NotFound(format!("no rule {id} is in force; `longhaulctl rules` lists them"))
    })?;
    if matches!(rule.source, RuleSource::Project | RuleSource::File { .. }) {
        let dropped = Change::ProjectRule {
            project: session.project.clone(),
            text: rule.text.clone(),
            is_in_force: false,
        };
        engine.storage.write(vec![dropped]);
    }
    Ok(rule)
}
