//! Brace expansion: `a{b,c}` and `{1..3}`.

use longhaul_shell::WordPart;

use crate::value::HOLE;

/// More words than this become one with a hole in it.
const WORD_LIMIT: usize = 256;
/// A longer word is data, such as JSON. Its braces become a hole.
const LENGTH_LIMIT: usize = 4096;
/// Each group that is expanded takes a pass over its word. This many letters in all are passed over.
const WORK_LIMIT: usize = 128 << 10;

#[derive(Clone, Copy)]
enum Atom<'w> {
    Letter(char),
    Other(&'w WordPart),
}

/// The words that `parts` stands for, or `None` when it has no braces to expand.
pub(super) fn expand(parts: &[WordPart]) -> Option<Vec<Vec<WordPart>>> {
    parts.iter().find(|part| matches!(part, WordPart::Literal(text) if text.contains('{')))?;
    let mut atoms = Vec::new();
    for part in parts {
        match part {
            WordPart::Literal(text) => atoms.extend(text.chars().map(Atom::Letter)),
            other => atoms.push(Atom::Other(other)),
        }
    }
    let (mut waiting, mut words, mut work) = (vec![atoms], Vec::new(), 0);
    while let Some(word) = waiting.pop() {
        work += word.len();
        let Some((open, close, choices)) = first_group(&word) else {
            words.push(to_parts(&word));
            continue;
        };
        let too_many = words.len() + waiting.len() + choices.len() > WORD_LIMIT
            || word.len() > LENGTH_LIMIT
            || work > WORK_LIMIT;
        let choices = if too_many { vec![vec![Atom::Letter(HOLE)]] } else { choices };
        let last = word.iter().rposition(|atom| matches!(atom, Atom::Letter('}'))).filter(|_| too_many);
        let after = &word[last.unwrap_or(close) + 1..];
        waiting.extend(choices.iter().rev().map(|choice| [&word[..open], choice, after].concat()));
    }
    Some(words)
}

/// The outermost of the first braces that expand: where they open and close, and their choices.
fn first_group<'w>(word: &[Atom<'w>]) -> Option<(usize, usize, Vec<Vec<Atom<'w>>>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut found = None;
    for (at, atom) in word.iter().enumerate() {
        match atom {
            Atom::Letter('{') => open.push(vec![at]),
            Atom::Letter(',') if let Some(marks) = open.last_mut() => marks.push(at),
            Atom::Letter('}') => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(at);
                let is_first = found.as_ref().is_none_or(|old: &Vec<usize>| marks[0] < old[0]);
                if is_first && (marks.len() > 2 || sequence(&word[marks[0] + 1..at]).is_some()) {
                    found = Some(marks);
                }
            }
            _ => {}
        }
    }
    let marks = found?;
    let (first, last) = (marks[0], marks[marks.len() - 1]);
    let listed = || marks.windows(2).map(|pair| word[pair[0] + 1..pair[1]].to_vec()).collect();
    Some((first, last, sequence(&word[first + 1..last]).unwrap_or_else(listed)))
}

fn sequence<'w>(inside: &[Atom<'w>]) -> Option<Vec<Vec<Atom<'w>>>> {
    let letter = |atom: &Atom| if let Atom::Letter(letter) = atom { Some(*letter) } else { None };
    let text: String = inside.get(..inside.len().min(48))?.iter().map(letter).collect::<Option<_>>()?;
    let (from, to) = text.split_once("..")?;
    let items: Vec<String> = match (from.parse::<i32>(), to.parse::<i32>(), from.as_bytes(), to.as_bytes()) {
        (Ok(a), Ok(b), ..) => {
            let width = if from.starts_with('0') { from.len() } else { 0 };
            (a.min(b)..=a.max(b)).take(WORD_LIMIT + 1).map(|number| format!("{number:0width$}")).collect()
        }
        (.., &[a], &[b]) => (a.min(b)..=a.max(b)).map(|letter| char::from(letter).to_string()).collect(),
        (Ok(_), ..) if to.contains("..") => vec![HOLE.to_string()],
        _ => return None,
    };
    Some(items.iter().map(|item| item.chars().map(Atom::Letter).collect()).collect())
}

fn to_parts(atoms: &[Atom]) -> Vec<WordPart> {
    let mut parts = Vec::new();
    for (at, atom) in atoms.iter().enumerate() {
        match (atom, parts.last_mut()) {
            (Atom::Letter('~'), None) if matches!(atoms.get(at + 1), None | Some(Atom::Letter('/'))) => {
                parts.push(WordPart::Tilde(String::new()));
            }
            (Atom::Letter(letter), Some(WordPart::Literal(text))) => text.push(*letter),
            (Atom::Letter(letter), _) => parts.push(WordPart::Literal(letter.to_string())),
            (Atom::Other(part), _) => parts.push((*part).clone()),
        }
    }
    parts
}
