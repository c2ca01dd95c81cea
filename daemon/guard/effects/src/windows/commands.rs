//! Finds out what a PowerShell command or method names: a cmdlet, a script or a program.

use super::Gap;
use super::cmdlets::CMDLETS;
use super::parameters::Parameters;

use super::word::{Token, UNKNOWN, Word, joined};
use crate::destruction::among;

/// On Linux and macOS these name the Unix programs, unless a parameter shows that the cmdlet is meant.
const ALSO_PROGRAMS: &str = "rm cp mv cat ls tee mkdir curl wget kill ps";
/// Cmdlets that only show some of their input, or something of the machine.
const LOOKING: &str = "where-object where ? select-object select sort-object group-object group measure-object \
    measure format-table ft format-list fl out-string out-host convertto-json convertfrom-json convertto-csv \
    convertfrom-csv get-member gm get-unique compare-object test-path split-path get-date get-command gcm get-help \
    get-filehash get-service get-module get-nettcpconnection get-random start-sleep write-verbose write-debug \
    write-progress set-strictmode clear-host cls new-object";
/// Verbs of cmdlets that are not listed. By them a cmdlet is told from a program such as `docker-compose`.
const VERBS: &str = "get set new add invoke start restart import export install update register enable disable \
    publish send copy move rename out convertto convertfrom expand compress test connect grant";
const HARMFUL_VERBS: &str = "remove clear stop format uninstall unregister reset initialize revoke";
/// Methods that only work out a value.
const PURE_METHODS: &str = "trim trimstart trimend split join replace substring tostring tolower toupper contains \
    startswith endswith indexof padleft padright format getstring getbytes tobase64string escapedatastring \
    isnullorempty isnullorwhitespace exists combine getfullpath getfilename round adddays addhours addminutes add new";

/// The command `name` with its arguments, in bash.
pub(super) fn command(name: &Word, arguments: &[Token], is_piped: bool, gaps: &mut Vec<Gap>) -> String {
    let full_name = name.literal().unwrap_or_default().to_lowercase();
    // A cmdlet may follow the name of its module.
    let plain = full_name.rsplit_once('\\').filter(|(module, _)| module.starts_with("microsoft."));
    let plain = plain.map_or(full_name.as_str(), |(_, plain)| plain);
    if let Some((_, positional, named, translate)) = CMDLETS.iter().find(|(names, ..)| among(names, plain)) {
        let has_option = |token: &Token| matches!(token, Token::Word(word) if word.bare().is_some_and(|text| text.starts_with('-')));
        let is_program = among(ALSO_PROGRAMS, plain)
            && (arguments.iter().any(has_option) || ["curl", "wget"].contains(&plain))
            && !Parameters::names_a_parameter(arguments, [positional, named]);
        if !is_program {
            let bound = Parameters::new(arguments, positional, named);
            return if bound.has("whatif") { ":".to_owned() } else { translate(&bound, is_piped) };
        }
    }
    if among(LOOKING, plain) {
        let bound = Parameters::new(arguments, "value", "");
        let shown =
            if is_piped { "cat".to_owned() } else { format!("echo \"{UNKNOWN}\" {}", bound.text("value")) };
        return format!("{{ {{ {}:; }} > /dev/null < /dev/null; {shown}; }}", bound.run_blocks());
    }
    let verb = plain.split_once('-').unwrap_or_default().0;
    if !verb.is_empty() && (among(VERBS, verb) || among(HARMFUL_VERBS, verb)) {
        let why = format!("the cmdlet `{plain:.60}` is not followed");
        gaps.push(Gap { why, may_harm: among(HARMFUL_VERBS, verb) });
    }
    let argument = |token: &Token| match token {
        Token::Word(word) => Some(word.as_argument()),
        Token::Block(block) => Some(format!("\"$( {block})\"")),
        _ => None,
    };
    let program =
        if plain.ends_with(".ps1") { format!("pwsh -File {}", name.as_path()) } else { name.as_path() };
    [program].into_iter().chain(arguments.iter().filter_map(argument)).collect::<Vec<_>>().join(" ")
}

/// A call of a .NET method. `object` is empty for a static one.
pub(super) fn method(object: &Word, name: &str, arguments: &[Word], gaps: &mut Vec<Gap>) -> String {
    let text = |words: &[Word]| joined(words, Word::as_text);
    match (name, arguments) {
        ("readalltext" | "readalllines" | "readallbytes" | "readlines", [file, ..]) => {
            format!("cat {}", file.as_path())
        }
        ("writealltext" | "writealllines" | "writeallbytes", [file, content @ ..]) => {
            format!("echo {} > {}", text(content), file.as_path())
        }
        ("appendalltext" | "appendalllines", [file, content @ ..]) => {
            format!("echo {} >> {}", text(content), file.as_path())
        }
        ("delete", _) if !object.parts.is_empty() => format!("rm -rf {}", object.as_path()),
        ("delete", [file, ..]) => format!("rm -rf {}", file.as_path()),
        ("kill", _) => format!("kill {}", object.as_text()),
        ("downloadstring" | "downloaddata", [address]) => format!("curl {}", address.as_text()),
        ("downloadfile", [address, file]) => format!("curl {} -o {}", address.as_text(), file.as_path()),
        ("uploadfile", [address, .., file]) => format!("curl {} -T {}", address.as_text(), file.as_path()),
        ("uploadstring" | "uploaddata", [address, .., data]) => {
            format!("curl {} --data-raw {}", address.as_text(), data.as_text())
        }
        ("getenvironmentvariable", [variable, ..]) => format!("printenv {}", variable.as_text()),
        ("getenvironmentvariables", _) => "printenv".to_owned(),
        ("frombase64string", _) => format!("echo {} | base64 -d", text(arguments)),
        _ => {
            if !among(PURE_METHODS, name) {
                let may_harm = name.starts_with("delete");
                gaps.push(Gap { why: format!("the method `{name:.60}` is not followed"), may_harm });
            }
            format!("echo \"{UNKNOWN}\"{} {}", object.as_text(), text(arguments))
        }
    }
}
