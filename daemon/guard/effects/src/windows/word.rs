//! The words and tokens of a Windows shell, and how bash would write them.

use longhaul_shell::quote;

/// A variable that nothing sets, so that the reader takes it for unknown text.
pub(super) const UNKNOWN: &str = "${unknown_value}";

/// One argument.
#[derive(Debug, Clone, Default)]
pub(super) struct Word {
    pub(super) parts: Vec<Part>,
    /// It began with a quote, so it is no option, keyword or operator.
    pub(super) is_quoted: bool,
}

#[derive(Debug, Clone)]
pub(super) enum Part {
    Text(String),
    /// A variable or a command substitution, already in bash.
    Expansion(String),
}

/// A token of PowerShell.
#[derive(Debug, Clone)]
pub(super) enum Token {
    Word(Word),
    /// A script block, in bash.
    Block(String),
    Comma,
    /// `&`, which runs the word after it.
    Invoke,
    /// `=` or `+=` after a variable.
    Assign,
    /// `>`, `2>>` or the like, as bash writes it. The next word is its file.
    Redirect(String),
    /// `|`, `&&` or `||`.
    Joint(&'static str),
    /// The end of a statement.
    End,
}

/// Bash that runs `block` under a condition which the reader cannot decide.
pub(super) fn perhaps(block: &str) -> String {
    format!("if test -e \"{UNKNOWN}\"; then {block}; fi")
}

impl Word {
    pub(super) fn of_text(text: &str) -> Self {
        Self { parts: vec![Part::Text(text.to_owned())], is_quoted: false }
    }

    pub(super) fn of_expansion(bash: String) -> Self {
        Self { parts: vec![Part::Expansion(bash)], is_quoted: false }
    }

    pub(super) fn push(&mut self, letter: char) {
        match self.parts.last_mut() {
            Some(Part::Text(text)) => text.push(letter),
            _ => self.parts.push(Part::Text(letter.to_string())),
        }
    }

    /// Its text, if it has no expansion.
    pub(super) fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Its text in lower case, if it has neither quotes nor an expansion.
    pub(super) fn bare(&self) -> Option<String> {
        self.literal().filter(|_| !self.is_quoted).map(str::to_lowercase)
    }

    /// As one word of bash, with its text unchanged.
    pub(super) fn as_text(&self) -> String {
        self.render(|text, _| quote(text).into_owned())
    }

    /// As a path whose wildcards are expanded, which cmdlets do within quotes too.
    pub(super) fn as_pattern(&self) -> String {
        self.render_path(|text| {
            let piece = |piece: &str| {
                let plain = piece.trim_end_matches(['*', '?']);
                let quoted = if plain.is_empty() { "".into() } else { quote(plain) };
                format!("{quoted}{}", &piece[plain.len()..])
            };
            text.split_inclusive(['*', '?']).map(piece).collect()
        })
    }

    /// As a path that is taken letter for letter.
    pub(super) fn as_path(&self) -> String {
        self.render_path(|text| quote(text).into_owned())
    }

    /// As a value that a cmdlet may later take for a path. What a wildcard in it will match is left unknown.
    pub(super) fn as_value(&self) -> String {
        self.render_path(|text| {
            if text.contains(' ') {
                return quote(text).into_owned();
            }
            text.split('*').map(quote).collect::<Vec<_>>().join(&format!("\"{UNKNOWN}\""))
        })
    }

    /// As an argument of a program, where only a word without quotes is taken for a path.
    pub(super) fn as_argument(&self) -> String {
        if self.is_quoted && self.literal().is_some() { self.as_text() } else { self.as_pattern() }
    }

    fn render_path(&self, write: impl Fn(&str) -> String) -> String {
        self.render(|text, is_first| {
            let path = if is_first { unix_path(text) } else { text.replace('\\', "/") };
            match path.strip_prefix('~').filter(|_| is_first) {
                Some("") => "~".to_owned(),
                Some(rest) if rest.starts_with('/') => format!("~/{}", write(&rest[1..])),
                _ => write(&path),
            }
        })
    }

    fn render(&self, write: impl Fn(&str, bool) -> String) -> String {
        let part = |(index, part): (usize, &Part)| match part {
            Part::Text(text) => write(text, index == 0),
            Part::Expansion(bash) => format!("\"{bash}\""),
        };
        let written: String = self.parts.iter().enumerate().map(part).collect();
        if written.is_empty() { "''".to_owned() } else { written }
    }
}

/// A Windows path as WSL mounts it: `C:\Users` is `/mnt/c/Users`, and `\\wsl$\Ubuntu\home` is `/home`.
pub(super) fn unix_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    let lower_case = path.to_ascii_lowercase();
    if let Some(share) = ["//wsl$/", "//wsl.localhost/"].iter().find(|share| lower_case.starts_with(*share)) {
        return format!("/{}", path[share.len()..].split_once('/').unwrap_or_default().1);
    }
    match lower_case.as_bytes() {
        [drive @ b'a'..=b'z', b':', b'/', ..] => format!("/mnt/{}{}", char::from(*drive), &path[2..]),
        _ if lower_case == "nul" => "/dev/null".to_owned(),
        _ => path,
    }
}

/// The bash for a variable of the environment. Windows has its own names for a few folders.
pub(super) fn environment_variable(name: &str) -> String {
    match name.to_uppercase().as_str() {
        "USERPROFILE" | "HOMEPATH" => "${HOME}".to_owned(),
        "HOMEDRIVE" => String::new(),
        "APPDATA" => "${HOME}/AppData/Roaming".to_owned(),
        "LOCALAPPDATA" => "${HOME}/AppData/Local".to_owned(),
        "TEMP" | "TMP" => "/tmp".to_owned(),
        "CD" => "${PWD}".to_owned(),
        name => format!("${{{}}}", identifier(name)),
    }
}

/// `name` as bash allows a variable to be called.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if name.starts_with(|letter: char| !letter.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// Each word as `write` gives it, with spaces between.
pub(super) fn joined<'w>(words: impl IntoIterator<Item = &'w Word>, write: fn(&Word) -> String) -> String {
    words.into_iter().map(write).collect::<Vec<_>>().join(" ")
}
