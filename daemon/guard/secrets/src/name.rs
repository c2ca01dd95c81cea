//! Whether the name of a variable, key or option says that its value is a credential.

/// The kind of credential that a name stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Credential {
    /// Chosen by a person, so it may be any word.
    Password,
    /// Issued by a machine.
    Token,
    /// A token only if the value looks generated, since `CACHE_KEY` and `STRIPE_KEY` look alike.
    PerhapsToken,
    /// A few digits, or the seed of a one-time password.
    Code,
}

/// Words after the one that matters, as in `DB_PASSWORD_PROD`.
const TRAILERS: &str =
    "prod production dev staging live test old new value base base64 b64 hex raw data string";
const SECRET_KEYS: &str = "api access secret private signing encryption master license auth client account app \
    session service admin role subscription shared deploy consumer";
/// Words that make a switch or a limit of the name, as in `--reset-password` and `max_pin`.
const NOT_BEFORE: &str = "no with without reset ask prompt show hide skip use has is require forgot max min num \
    next page continuation gpio led first second last render public publishable idempotency";

/// The kind of credential that a variable, key or option with this name holds, if any.
pub(crate) fn credential_named(name: &str) -> Option<Credential> {
    let mut words = words_of(name);
    while words.len() > 1 && words.last().is_some_and(|last| among(TRAILERS, last)) {
        words.pop();
    }
    let last = words.pop()?;
    let before = words.last().map_or("", String::as_str);
    if among(NOT_BEFORE, before) {
        return None;
    }
    let ends = |endings: &str| endings.split(' ').any(|ending| last.ends_with(ending));
    let is_one_time = |word: &str| among("otp totp hotp mfa fa", word);
    if ends("password passwd passphrase passcode storepass keypass requirepass sshpass") || last == "psk" {
        Some(Credential::Password)
    } else if among("pass pw pwd", &last) {
        let is_plain_word = words.is_empty() && !name.starts_with('-') && name != "Pwd";
        Some(if is_plain_word { Credential::PerhapsToken } else { Credential::Password })
    } else if is_one_time(&last)
        || among("pin cvv cvc", &last)
        || name.ends_with("PIN") && !ends("spin")
        || is_one_time(before) && among("code seed key secret", &last)
        || last == "code" && among("token authentication pin", before)
    {
        Some(Credential::Code)
    } else if ends("secret token apikey accesskey secretkey") || last == "key" && among(SECRET_KEYS, before) {
        Some(Credential::Token)
    } else {
        let is_setting = last == "key" && !words.is_empty() && !name.contains(char::is_lowercase);
        (is_setting || among("auth authorization credential credentials pat", &last))
            .then_some(Credential::PerhapsToken)
    }
}

/// Whether `word` is in a list of words with blanks between them.
pub(crate) fn among(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// The words of a name in lower case. `adminPin2`, `ADMIN_PIN` and `--admin-pin` all have `admin` and `pin`.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_ascii_alphabetic() {
            let starts_word =
                !previous.is_ascii_alphabetic() || previous.is_lowercase() && letter.is_uppercase();
            match words.last_mut() {
                Some(word) if !starts_word => word.push(letter.to_ascii_lowercase()),
                _ => words.push(letter.to_ascii_lowercase().to_string()),
            }
        }
        previous = letter;
    }
    words
}
