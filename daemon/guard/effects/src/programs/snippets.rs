//! What a short piece of code prints, in the languages that are not followed: Perl, Ruby, PHP, Lua, R and awk.
//!
//! Only the words are looked at. Code that has a way to read and a way to print is taken to print the files and
//! the variables that it names.

use crate::destruction::among;
use crate::reader::Process;
use crate::value::Value;

const PRINTING: &str = "print printf println puts p pp say echo print_r var_dump var_export readfile fpassthru stdout \
    STDOUT write cat writeLines Dumper warn die inspect show";
const READING: &str = "open read readlines readline binread foreach slurp read_file load_file file file_get_contents \
    readfile fopen parse_ini_file lines readLines readChar scan getline path";
/// With one of these, the code prints something about a value, and not the value.
const MEASURING: &str = "length size strlen nchar nzchar defined exists isset empty nil key has_key include \
    keys array_keys names count sha256 SHA256 md5";
/// How each language reaches its environment.
const ENVIRONMENTS: [&str; 7] = ["ENVIRON", "$_ENV", "$_SERVER", "ENV.fetch", "ENV", "getenv", "get_env"];
const HOME_SIGNS: [&str; 4] = ["HOME", "Dir.home", "homedir", "expand"];
/// More files than this are not looked for in one piece of code.
const FILE_LIMIT: usize = 64;

/// The files and variables that `code` seems to print.
pub(super) fn printed_by(process: &mut Process, code: &str) -> Value {
    let words = || code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let has = |list: &str| words().any(|word| among(list, word));
    let mut output = Value::unknown();
    // R prints the value of each expression.
    if !process.reader.affords(code.len() * 10) || !has(PRINTING) && !["r", "rscript"].contains(&process.name)
    {
        return output;
    }
    if code.contains("Dotenv.parse") {
        output.absorb(&process.content(&".env".into()));
    }
    if has(READING) {
        for path in paths_in(process, code) {
            output.absorb(&process.content(&path.into()));
        }
    }
    if has(MEASURING) && !has("each values") && !code.contains("{$") && !code.contains("[$")
        || code.contains(" ? ")
    {
        return output.digested();
    }
    for name in variables_after(code, &ENVIRONMENTS) {
        output.absorb(&match name {
            Some(name) => process.reader.unknown_variable(name),
            // `for (name in ENVIRON) print name` prints only names.
            None if code.contains("in ENVIRON") && !code.contains("ENVIRON[") => continue,
            None => process.dumped(),
        });
    }
    output
}

/// For each place where the code reaches its environment by one of `marks`, the variable that it names. `None`
/// stands for all of them, or for one that is chosen at run time.
pub(super) fn variables_after<'c>(code: &'c str, marks: &[&str]) -> Vec<Option<&'c str>> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (mut variables, mut read_until) = (Vec::new(), 0);
    for (start, _) in code.char_indices() {
        if start < read_until || code[..start].ends_with(is_in_name) {
            continue;
        }
        let Some(rest) = marks.iter().find_map(|mark| code[start..].strip_prefix(mark)) else { continue };
        if rest.starts_with(is_in_name) {
            continue;
        }
        read_until = code.len() - rest.len();
        let inside = rest.strip_prefix(['[', '{', '(', '.']).unwrap_or_default();
        let text = inside.trim_start_matches(['"', '\'', ' ']);
        let name = &text[..text.find(|letter| !is_in_name(letter)).unwrap_or(text.len())];
        let is_literal = text.len() < inside.len() || name.len() > 1 && !name.contains(char::is_lowercase);
        variables.push(is_literal.then_some(name));
    }
    variables
}

/// The files on the disk that the code has in quotes, by their own names or below the home folder.
fn paths_in(process: &Process, code: &str) -> Vec<String> {
    let home = process.reader.surroundings.home.display();
    let speaks_of_home = HOME_SIGNS.iter().any(|sign| code.contains(sign));
    let mut paths = Vec::new();
    let pieces = code.split(['"', '\'', '}']).map(|piece| piece.trim_start_matches(['<', ' ']));
    for piece in pieces.filter(|piece| piece.len() > 1 && !piece.contains(['\n', '(', ';'])).take(FILE_LIMIT)
    {
        let in_home = format!("{home}/{}", piece.trim_start_matches(['~', '/']));
        let is_in_home =
            piece.starts_with("~/") || speaks_of_home && process.reader.has_file(&in_home, &process.shell);
        if is_in_home {
            paths.push(in_home);
        } else if piece.starts_with("/proc/") || process.reader.has_file(piece, &process.shell) {
            paths.push(piece.to_owned());
        }
    }
    paths
}
