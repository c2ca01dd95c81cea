//! The syntax of one git configuration file.

use std::iter::Peekable;

/// One setting. `section` and `key` are in lower case.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Setting {
    pub(crate) section: String,
    pub(crate) subsection: String,
    pub(crate) key: String,
    pub(crate) value: String,
}

/// Longer than any branch name or URL. Each setting holds a copy of its header, so this keeps memory linear.
const HEADER_LIMIT: usize = 1024;

type Text<'a> = Peekable<std::str::Chars<'a>>;

/// The settings in a file. `None` for anything that git might read differently.
pub(crate) fn parse(text: &str) -> Option<Vec<Setting>> {
    if text.contains('\0') {
        return None;
    }
    let text = text.replace("\r\n", "\n");
    let mut text = text.chars().peekable();
    let mut settings = Vec::new();
    let (mut section, mut subsection) = Default::default();
    while let Some(&next) = text.peek() {
        match next {
            '#' | ';' => skip_line(&mut text),
            '[' => (section, subsection) = header(&mut text)?,
            _ if next.is_ascii_whitespace() => drop(text.next()),
            _ if next.is_ascii_alphabetic() => {
                let key = name(&mut text);
                skip_blanks(&mut text);
                let value = match text.next() {
                    Some('=') => value(&mut text)?,
                    Some('\n') | None => "true".into(),
                    Some(_) => return None,
                };
                let (section, subsection) = (section.clone(), subsection.clone());
                settings.push(Setting { section, subsection, key, value });
            }
            _ => return None,
        }
    }
    Some(settings)
}

fn header(text: &mut Text<'_>) -> Option<(String, String)> {
    text.next();
    let mut whole = name(text);
    skip_blanks(text);
    if text.next_if_eq(&'"').is_some() {
        whole.push('.');
        loop {
            match text.next().filter(|&c| c != '\n')? {
                '"' => break,
                '\\' => whole.push(text.next().filter(|&c| c != '\n')?),
                other => whole.push(other),
            }
        }
    }
    text.next_if_eq(&']')?;
    let (section, subsection) = whole.split_once('.').unwrap_or((&whole, ""));
    (whole.len() <= HEADER_LIMIT).then(|| (section.into(), subsection.into()))
}

fn value(text: &mut Text<'_>) -> Option<String> {
    let (mut value, mut blanks, mut quoted) = (String::new(), String::new(), false);
    while let Some(next) = text.next().filter(|&c| c != '\n') {
        match next {
            ' ' | '\t' | '\r' if !quoted && value.is_empty() => {}
            ' ' | '\t' | '\r' if !quoted => blanks.push(next),
            '#' | ';' if !quoted => {
                skip_line(text);
                break;
            }
            _ => {
                value.extend(blanks.drain(..));
                match next {
                    '"' => quoted = !quoted,
                    '\\' => match text.next().unwrap_or('\n') {
                        '\n' => {}
                        'n' => value.push('\n'),
                        't' => value.push('\t'),
                        'b' => value.push('\u{8}'),
                        plain @ ('\\' | '"') => value.push(plain),
                        _ => return None,
                    },
                    other => value.push(other),
                }
            }
        }
    }
    (!quoted).then_some(value)
}

fn name(text: &mut Text<'_>) -> String {
    std::iter::from_fn(|| text.next_if(|&c| c.is_ascii_alphanumeric() || c == '-' || c == '.'))
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

fn skip_blanks(text: &mut Text<'_>) {
    while text.next_if(|&c| c == ' ' || c == '\t').is_some() {}
}

fn skip_line(text: &mut Text<'_>) {
    text.find(|&c| c == '\n');
}
