//! How plainly a sentence is meant to outlast its request. This only vetoes a model's label, so it is far more
//! generous than the rule reader.

use longhaul_rules::Lasts;

use super::words::{is_among, words};

/// Phrases that plainly make a standing rule. They are separated by commas, and matched as whole words.
const PLAIN_SIGNS: &str = "never,always,from now on,going forward,in future,in the future,every time,whenever,\
    under no circumstances,off limits,forbidden,not allowed,as a rule,by default,\
    nunca,siempre,sempre,jamás,jamais,toujours,désormais,dorénavant,niemals,nie wieder,ab jetzt,ab sofort,künftig,\
    nooit,altijd,aldrig,alltid,nigdy,zawsze,asla,никогда,всегда,впредь,ніколи,завжди,\
    永 远,以 后,始 终,禁 止,一 律,今 後,常 に,絶 対,必 ず,항 상,절 대,앞 으 로";
const FAINT_SIGNS: &str = "must,mustn't,should,shouldn't,shall,only,avoid,stop,quit,don't,dont,do not,no,not,none,\
    nothing,nobody,prefer,rather,instead,keep,stay,stays,stick,leave,every,each,all,any,anything,everything,before,\
    after,when,unless,without,use,remember,rule,policy,convention,hate,like,want,need,needs,has to,have to,belong,\
    belongs,go in,goes,frozen,banned,required,hands off,again,always,never,we";
/// Phrases that limit an order to the present request.
const PASSING: &str = "for now,this time,this once,right now,for the moment,just now";
/// After these words, "always" and "never" describe what happens, and give no order.
const DESCRIBING_WORDS: &str = "i i've it it's that this he she they is was has have had";
/// Words that are common in English and rare elsewhere. A sentence with none of them is taken to be foreign.
const ENGLISH: &str = "the this that these those and with for from you your it it's is are of to my please now \
    thanks thank yes ok okay looks good great fix add run what why how can let's go try make";

/// How plainly a sentence states a standing rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Permanence {
    Absent,
    /// Could be a rule, or is in a language that code cannot judge.
    Faint,
    Plain,
}

pub(super) fn permanence_of(sentence: &str) -> Permanence {
    let reading = longhaul_rules::read(sentence);
    if reading.rules.iter().any(|rule| rule.lasts == Lasts::UntilLifted) {
        return Permanence::Plain;
    }
    let own = outside_quotes(sentence);
    let all = words(&own);
    let is_told =
        |at: usize| at > 0 && is_among(&all[at], "always never") && is_among(&all[at - 1], DESCRIBING_WORDS);
    let kept: Vec<&str> = (0..all.len()).filter(|&at| !is_told(at)).map(|at| &*all[at]).collect();
    let spaced = format!(" {} ", kept.join(" "));
    let has = |signs: &str| signs.split(',').any(|sign| spaced.contains(&format!(" {sign} ")));
    let is_foreign = all.len() > 2 && !all.iter().any(|word| is_among(word, ENGLISH))
        || own.chars().any(|letter| letter.is_alphabetic() && !letter.is_ascii());
    // "Always using tabs is no longer needed" has the word, and says the opposite.
    if !reading.rules.is_empty() || !reading.withdrawals.is_empty() || has(PASSING) {
        Permanence::Absent
    } else if has(PLAIN_SIGNS) {
        Permanence::Plain
    } else if !reading.said.is_empty() || has(FAINT_SIGNS) || is_foreign && own.len() == sentence.len() {
        Permanence::Faint
    } else {
        Permanence::Absent
    }
}

/// Whether a sentence only asks. "Can you stop doing that?" is a request, despite its question mark.
pub(super) fn is_question(sentence: &str) -> bool {
    let is_request = || {
        words(sentence)
            .windows(2)
            .take(3)
            .any(|two| is_among(&two[0], "can could would will") && two[1] == "you")
    };
    sentence.ends_with(['?', '？', '؟']) && !is_request()
}

fn outside_quotes(sentence: &str) -> String {
    sentence.split(['"', '“', '”', '„', '«', '»', '「', '」']).step_by(2).collect::<Vec<_>>().join(" ")
}
