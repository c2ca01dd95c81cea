//! Binds a cmdlet's arguments to its parameters.

use super::word::{Part, Token, Word, joined, perhaps};

/// The parameters with a value that most cmdlets have.
const COMMON: &str = "erroraction ea warningaction wa informationaction progressaction errorvariable outvariable \
    encoding credential literalpath lp pspath filter include exclude";
/// Switches that a short option more likely means than any parameter with a value.
const SWITCHES: &str = "force recurse whatif append raw";

/// The arguments of one cmdlet, by parameter.
#[derive(Default)]
pub(super) struct Parameters {
    values: Vec<(&'static str, Word)>,
    switches: Vec<String>,
    pub(super) blocks: Vec<String>,
}

impl Parameters {
    /// Binds the arguments. `positional` are the parameters that may go without their names, in order. The last of them
    /// takes all that remains.
    pub(super) fn new(tokens: &[Token], positional: &'static str, named: &'static str) -> Self {
        let known = || [positional, named, COMMON].into_iter().flat_map(str::split_whitespace);
        let mut bound = Self::default();
        let mut lists: Vec<(Option<&'static str>, Vec<Word>)> = Vec::new();
        let mut continues_list = false;
        for token in tokens {
            match token {
                Token::Comma => continues_list = true,
                Token::Block(block) => bound.blocks.push(block.clone()),
                Token::Word(word) => {
                    let Some((option, attached)) = option_in(word) else {
                        match lists.last_mut().filter(|_| std::mem::take(&mut continues_list)) {
                            Some((_, list)) => list.push(word.clone()),
                            None => lists.push((None, vec![word.clone()])),
                        }
                        continue;
                    };
                    let is_switch = SWITCHES.split(' ').any(|switch| switch.starts_with(&option));
                    let abbreviated = || known().find(|name| name.starts_with(&option) && !is_switch);
                    let parameter = known().find(|name| *name == option).or_else(abbreviated);
                    continues_list = parameter.is_some() && attached.is_none();
                    if parameter.is_some() {
                        lists.push((parameter, Vec::from_iter(attached)));
                    } else if attached.is_none_or(|value| value.literal() == Some("true")) {
                        bound.switches.push(option);
                    }
                }
                _ => {}
            }
        }
        let is_given = |name: &str| {
            let means_it =
                |given| given == name || name == "path" && ["literalpath", "lp", "pspath"].contains(&given);
            lists.iter().any(|(given, _)| given.is_some_and(means_it))
        };
        let free: Vec<_> = positional.split(' ').filter(|name| !is_given(name)).collect();
        let mut places =
            free.iter().copied().chain(std::iter::repeat(positional.rsplit(' ').next().unwrap_or_default()));
        for (name, list) in lists {
            let name = name.or_else(|| places.next()).unwrap_or_default();
            bound.values.extend(list.into_iter().map(|word| (name, word)));
        }
        bound
    }

    /// Whether any of the arguments is a parameter of this cmdlet, and so no option of a Unix program.
    pub(super) fn names_a_parameter(tokens: &[Token], lists: [&str; 2]) -> bool {
        let is_parameter = |option: &str| {
            let mut names = lists.into_iter().chain([COMMON, SWITCHES]).flat_map(str::split_whitespace);
            option.len() > 1 && names.any(|name| name.starts_with(option))
        };
        tokens.iter().any(|token| {
            matches!(token, Token::Word(word) if option_in(word).is_some_and(|(option, _)| is_parameter(&option)))
        })
    }

    pub(super) fn has(&self, switch: &str) -> bool {
        self.switches.iter().any(|given| switch.starts_with(given))
    }

    /// The values of the parameters in `names`, which are separated by spaces.
    pub(super) fn all(&self, names: &str) -> Vec<&Word> {
        let is_wanted = |name: &str| names.split(' ').any(|wanted| wanted == name);
        self.values.iter().filter(|(name, _)| is_wanted(name)).map(|(_, word)| word).collect()
    }

    /// Those values as words of bash.
    pub(super) fn text(&self, names: &str) -> String {
        joined(self.all(names), Word::as_text)
    }

    /// The files that it names, as words of bash.
    pub(super) fn paths(&self) -> String {
        let patterns = self.all("path filepath").into_iter().map(Word::as_pattern);
        let literal = self.all("literalpath lp pspath").into_iter().map(Word::as_path);
        patterns.chain(literal).collect::<Vec<_>>().join(" ")
    }

    /// Its script blocks, each of which may run.
    pub(super) fn run_blocks(&self) -> String {
        self.blocks.iter().map(|block| format!("{}; ", perhaps(block))).collect()
    }
}

/// The name in `-Name` or `-Name:value`, in lower case, and that value.
fn option_in(word: &Word) -> Option<(String, Option<Word>)> {
    let Some(Part::Text(text)) = word.parts.first().filter(|_| !word.is_quoted) else { return None };
    // PowerShell takes a typographic dash for a hyphen.
    let option = text.strip_prefix(['-', '–', '—']).filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let Some((name, start)) = option.split_once(':') else { return Some((option.to_lowercase(), None)) };
    let start = Some(Part::Text(start.to_owned())).filter(|_| !start.is_empty());
    let parts: Vec<_> = start.into_iter().chain(word.parts[1..].iter().cloned()).collect();
    Some((name.to_lowercase(), Some(Word { parts, is_quoted: true }).filter(|value| !value.parts.is_empty())))
}
