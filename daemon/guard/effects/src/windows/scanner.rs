//! Splits PowerShell into tokens. What stands in brackets is translated on the way.

use super::word::{Part, Token, UNKNOWN, Word, environment_variable, identifier};
use super::{Gap, SCRIPT_LIMIT, Translation, commands, powershell};

/// How deep brackets may be nested.
const DEPTH_LIMIT: usize = 16;
/// Properties that stand for the object itself, as far as effects go.
const SAME_VALUE: [&str; 7] = ["fullname", "path", "pspath", "content", "id", "value", "name"];

/// Translates a PowerShell script into bash.
pub(super) fn translate(script: &str) -> Translation {
    if script.len() > SCRIPT_LIMIT {
        return Translation::past_limit("its PowerShell is larger than 1 MiB");
    }
    let mut scanner = Scanner { rest: longhaul_secrets::trim_invisible(script), depth: 0, gaps: Vec::new() };
    let tokens = scanner.tokens(None);
    Translation { script: powershell::statements(&tokens, &mut scanner.gaps), gaps: scanner.gaps }
}

struct Scanner<'s> {
    rest: &'s str,
    depth: usize,
    gaps: Vec<Gap>,
}

impl<'s> Scanner<'s> {
    /// The tokens up to `closer`, or up to the end of the script.
    fn tokens(&mut self, closer: Option<char>) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(letter) = self.rest.chars().next() {
            if Some(letter) == closer {
                self.next();
                return tokens;
            }
            let token = self.token(letter, tokens.last());
            tokens.extend(token);
        }
        if closer.is_some() {
            self.gap("a bracket is never closed", false);
        }
        tokens
    }

    fn token(&mut self, letter: char, previous: Option<&Token>) -> Option<Token> {
        let follows_variable =
            matches!(previous, Some(Token::Word(word)) if !word.is_quoted && word.literal().is_none());
        if let Some(joint) = ["&&", "||", "|"].into_iter().find(|joint| self.skip(joint)) {
            return Some(Token::Joint(joint));
        }
        if self.skip("`\n") || self.skip("`\r\n") || self.skip("2>&1") || self.skip("*>&1") {
            return None;
        }
        if self.skip("<#") {
            self.until("#>");
            return None;
        }
        if follows_variable && (self.skip("=") || self.skip("+=")) {
            return Some(Token::Assign);
        }
        if let Some(redirect) = self.redirect() {
            return Some(redirect);
        }
        if letter == '#' {
            self.until("\n");
            return Some(Token::End);
        }
        if !letter.is_whitespace() && !";,&{})".contains(letter) {
            return Some(Token::Word(self.word()));
        }
        self.next();
        match letter {
            '\n' if matches!(previous, Some(Token::Joint(_) | Token::Comma | Token::Assign)) => None,
            '\n' | ';' | '}' | ')' => Some(Token::End),
            ',' => Some(Token::Comma),
            // After a command, it puts that in the background.
            '&' if matches!(previous, Some(Token::Word(_))) => Some(Token::End),
            '&' => Some(Token::Invoke),
            '{' => Some(Token::Block(powershell::statements(&self.nested('}'), &mut self.gaps))),
            _ => None,
        }
    }

    fn redirect(&mut self) -> Option<Token> {
        let is_stream = |letter| "123456*".contains(letter);
        let after = self.rest.strip_prefix(is_stream).unwrap_or(self.rest).strip_prefix('>')?;
        let stream = if self.rest.starts_with(['>', '1', '*']) { "" } else { "2" };
        self.rest = after;
        Some(Token::Redirect(format!("{stream}{}", if self.skip(">") { ">>" } else { ">" })))
    }

    fn word(&mut self) -> Word {
        let is_quoted = self.rest.strip_prefix('@').unwrap_or(self.rest).starts_with(['\'', '"']);
        let mut word = Word { parts: Vec::new(), is_quoted };
        if self.skip("@'") {
            return Word { is_quoted, ..Word::of_text(self.until("\n'@").trim()) };
        } else if self.skip("@\"") {
            self.expandable(&mut word, "\n\"@");
            return word;
        } else if self.skip("@{") {
            return Word::of_expansion(powershell::table(&self.nested('}'), &mut self.gaps));
        } else if self.skip("@(") || self.skip("(") {
            word = powershell::group(&self.nested(')'), &mut self.gaps);
            self.members(&mut word);
            return word;
        } else if self.is_at_splat() {
            self.gap("its parameters come from a variable", false);
            self.next();
            self.name();
            return Word::of_expansion(UNKNOWN.to_owned());
        }
        while let Some(letter) = self.rest.chars().next() {
            let is_variable = matches!(word.parts.as_slice(), [Part::Expansion(_)]) && !is_quoted;
            let is_type = matches!(word.parts.first(), Some(Part::Text(text)) if text.starts_with('['));
            if letter == '('
                && is_type
                && let Some((_, method)) = word.literal().and_then(|text| text.split_once("]::"))
            {
                let method = method.to_lowercase();
                word = self.method(&Word::default(), &method);
                self.members(&mut word);
                continue;
            }
            if letter.is_whitespace() || ";,|&{}()".contains(letter) || is_variable && "=>".contains(letter) {
                break;
            }
            self.next();
            match letter {
                '\'' => self.verbatim(&mut word),
                '"' => self.expandable(&mut word, "\""),
                '`' => word.push(self.next().unwrap_or(' ')),
                '$' => {
                    let mut value = Word::default();
                    self.dollar(&mut value);
                    self.members(&mut value);
                    word.parts.extend(value.parts);
                }
                _ => word.push(letter),
            }
        }
        word
    }

    /// Whether the next word is `@name`, which stands for the parameters in that variable. `@scope/name` is text.
    fn is_at_splat(&self) -> bool {
        let Some(rest) = self.rest.strip_prefix('@') else { return false };
        let after = rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        after.len() < rest.len()
            && after.chars().next().is_none_or(|next| next.is_whitespace() || ";|)}".contains(next))
    }

    /// The rest of a string in single quotes, where a doubled quote stands for one.
    fn verbatim(&mut self, word: &mut Word) {
        while let Some(letter) = self.next() {
            if letter == '\'' && !self.skip("'") {
                return;
            }
            word.push(letter);
        }
        self.gap("a quote is never closed", false);
    }

    fn expandable(&mut self, word: &mut Word, end: &str) {
        loop {
            if end == "\"" && self.skip("\"\"") {
                word.push('"');
            } else if self.skip(end) {
                return;
            } else {
                match self.next() {
                    Some('`') if self.skip("n") => word.push('\n'),
                    Some('`') => word.push(self.next().unwrap_or(' ')),
                    Some('$') => self.dollar(word),
                    Some(letter) => word.push(letter),
                    None => return self.gap("a quote is never closed", false),
                }
            }
        }
    }

    /// What follows a `$`: a variable, or statements in brackets.
    fn dollar(&mut self, word: &mut Word) {
        if self.skip("(") {
            return word.parts.extend(powershell::group(&self.nested(')'), &mut self.gaps).parts);
        }
        let mut name = if self.skip("{") { self.until("}") } else { self.name() }.to_lowercase();
        if ["env", "script", "global", "local", "using"].contains(&name.as_str()) && self.skip(":") {
            name = format!("{}{}", if name == "env" { "env:" } else { "" }, self.name().to_lowercase());
        }
        let bash = match name.as_str() {
            "" => return word.push('$'),
            "true" | "false" => {
                for letter in name.chars() {
                    word.push(letter);
                }
                return;
            }
            "null" => "${ps_null}".to_owned(),
            "home" | "pwd" => environment_variable(&name),
            "psitem" => "${ps__}".to_owned(),
            _ => match name.strip_prefix("env:") {
                Some(name) => environment_variable(name),
                None => format!("${{ps_{}}}", identifier(&name)),
            },
        };
        word.parts.push(Part::Expansion(bash));
    }

    /// The properties and methods that follow a value, as in `$file.FullName.Trim()`.
    fn members(&mut self, word: &mut Word) {
        for _ in 0..DEPTH_LIMIT {
            if !self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
                return;
            }
            self.next();
            let member = self.name().to_lowercase();
            if self.rest.starts_with('(') {
                *word = self.method(word, &member);
            } else if !SAME_VALUE.contains(&member.as_str()) {
                word.parts.insert(0, Part::Expansion(UNKNOWN.to_owned()));
            }
        }
        self.gap("it has more than 16 members in a row", true);
    }

    fn method(&mut self, object: &Word, name: &str) -> Word {
        self.skip("(");
        let arguments = powershell::values(&self.nested(')'));
        Word::of_expansion(format!("$({})", commands::method(object, name, &arguments, &mut self.gaps)))
    }

    fn nested(&mut self, closer: char) -> Vec<Token> {
        if self.depth == DEPTH_LIMIT {
            self.rest = "";
            self.gap("its brackets are nested more than 16 deep", true);
            return Vec::new();
        }
        self.depth += 1;
        let tokens = self.tokens(Some(closer));
        self.depth -= 1;
        tokens
    }

    fn gap(&mut self, why: &str, may_harm: bool) {
        self.gaps.push(Gap { why: why.to_owned(), may_harm });
    }

    fn name(&mut self) -> &'s str {
        let end = self.rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (name, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        name
    }

    /// The text before `end`, which is passed over too.
    fn until(&mut self, end: &str) -> &'s str {
        let (before, after) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = after;
        before
    }

    fn skip(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn next(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }
}
