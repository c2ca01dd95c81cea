//! PowerShell's common cmdlets, each as the Unix command with the same effects.

use super::parameters::Parameters;
use super::word::{UNKNOWN, Word, environment_variable, joined};

/// A cmdlet's names, its positional parameters, its other parameters with a value, and the function that translates it.
/// That function is also told whether the cmdlet has input from a pipe.
pub(super) type Cmdlet = (&'static str, &'static str, &'static str, fn(&Parameters, bool) -> String);

/// Prints the names of files, one to a line.
const LISTING: &str = "printf -- '%s\\n'";
const REQUEST: &str = "method body infile outfile form headers contenttype useragent timeoutsec proxy token \
    authentication websession sessionvariable maximumredirection";
pub(super) const CMDLETS: &[Cmdlet] = &[
    ("remove-item ri rm del erase rd rmdir", "path", "", remove),
    (
        "get-content gc cat type import-csv",
        "path",
        "totalcount head first tail last readcount delimiter",
        print,
    ),
    ("get-childitem gci ls dir", "path filter", "depth attributes", list),
    ("get-item gi resolve-path rvpa convert-path", "path", "", name_items),
    ("set-content", "path value", "", |bound, _| write(bound, false)),
    ("add-content ac", "path value", "", |bound, _| write(bound, true)),
    ("out-file export-csv", "filepath", "path inputobject width delimiter", |bound, _| {
        write(bound, bound.has("append"))
    }),
    ("tee-object tee", "filepath", "path variable", |bound, _| tee(bound, bound.has("append"))),
    ("clear-content clc", "path", "", |bound, _| format!("truncate -s 0 {}", bound.paths())),
    ("new-item ni", "path", "name itemtype type value target", create),
    ("mkdir md", "path", "name", |bound, _| format!("mkdir -p {}", bound.paths())),
    ("copy-item cpi copy cp", "path destination", "", |bound, is_piped| transfer("cp -r", bound, is_piped)),
    ("move-item mi move mv", "path destination", "", |bound, is_piped| transfer("mv", bound, is_piped)),
    ("rename-item rni ren", "path newname", "", rename),
    ("select-string sls", "pattern path", "context", search),
    ("invoke-webrequest iwr invoke-restmethod irm curl wget", "uri", REQUEST, request),
    ("invoke-expression iex", "command", "", |bound, _| format!("pwsh -Command {}", bound.text("command"))),
    ("start-process saps start", "filepath argumentlist", "args workingdirectory windowstyle verb", start),
    ("stop-process spps kill", "id", "name processname inputobject", stop),
    ("get-process gps ps", "name", "id processname", processes),
    ("set-location sl cd chdir push-location pushd", "path", "", |bound, _| format!("cd {}", bound.paths())),
    ("pop-location popd", "", "", |_, _| "cd -".to_owned()),
    ("get-location gl pwd", "", "", |_, _| "pwd".to_owned()),
    ("join-path", "path childpath", "", join_path),
    ("write-output write echo write-host write-error write-warning", "object", "foregroundcolor", echo),
    ("foreach-object foreach %", "membername", "", for_each),
    ("invoke-command icm start-job measure-command", "", "", |bound, _| {
        format!("{{ {}:; }}", bound.run_blocks())
    }),
    ("out-null", "", "", |_, _| "cat > /dev/null".to_owned()),
];

/// The name in `Env:NAME`, which is empty or a pattern for all of the environment.
fn variable_in(bound: &Parameters) -> Option<String> {
    let path = bound.all("path").first()?.literal()?.to_lowercase();
    Some(path.strip_prefix("env:")?.trim_start_matches(['\\', '/']).to_owned())
}

fn print_variable(name: &str) -> String {
    if name.is_empty() || name.contains('*') {
        "printenv".to_owned()
    } else {
        format!("echo \"{}\"", environment_variable(name))
    }
}

/// Runs `program` on the files that are named, or else on those that come through the pipe.
fn on_files(program: &str, bound: &Parameters, is_piped: bool, after: &str) -> String {
    match bound.paths() {
        none if none.is_empty() && is_piped => {
            format!("while read -r ps_file; do {program} \"$ps_file\"{after}; done")
        }
        none if none.is_empty() => format!("{program} \"{UNKNOWN}\"{after}"),
        paths => format!("{program} {paths}{after}"),
    }
}

fn remove(bound: &Parameters, is_piped: bool) -> String {
    if variable_in(bound).is_some() {
        return ":".to_owned();
    }
    if !bound.all("filter include").is_empty() {
        return format!("{} -delete", find(bound, true));
    }
    on_files("rm -rf", bound, is_piped, "")
}

fn print(bound: &Parameters, is_piped: bool) -> String {
    if let Some(name) = variable_in(bound) {
        return print_variable(&name);
    }
    // A part of a file must not count as the whole of it having been read.
    let is_partial = !bound.all("totalcount head first tail last").is_empty();
    on_files(if is_partial { "head" } else { "cat" }, bound, is_piped, "")
}

fn list(bound: &Parameters, _: bool) -> String {
    if let Some(name) = variable_in(bound) {
        return print_variable(&name);
    }
    // With `-Recurse`, a pattern in place of the folder is looked for at every depth.
    if let [pattern] = bound.all("path")[..]
        && let Some(text) = pattern.literal().filter(|text| text.contains('*') && bound.has("recurse"))
    {
        let (folder, name) = text.rsplit_once(['/', '\\']).unwrap_or((".", text));
        let (folder, name) = (Word::of_text(folder).as_pattern(), Word::of_text(name).as_text());
        return format!("find {folder} -iname {name}");
    }
    if bound.paths().contains('*') { name_items(bound, false) } else { find(bound, bound.has("recurse")) }
}

fn find(bound: &Parameters, is_recursive: bool) -> String {
    let names: Vec<_> =
        bound.all("filter include").iter().map(|name| format!("-iname {}", name.as_text())).collect();
    let folders = Some(bound.paths()).filter(|paths| !paths.is_empty()).unwrap_or_else(|| ".".to_owned());
    let depth = if is_recursive { "" } else { " -maxdepth 1" };
    let names = match names.as_slice() {
        [] => " -mindepth 1".to_owned(),
        [one] => format!(" {one}"),
        several => format!(" '(' {} ')'", several.join(" -o ")),
    };
    format!("find {folders}{depth}{names}")
}

fn name_items(bound: &Parameters, _: bool) -> String {
    variable_in(bound).map_or_else(|| format!("{LISTING} {}", bound.paths()), |name| print_variable(&name))
}

fn write(bound: &Parameters, appends: bool) -> String {
    match bound.text("value inputobject") {
        none if none.is_empty() => format!("{} > /dev/null", tee(bound, appends)),
        value => format!("echo {value} | {} > /dev/null", tee(bound, appends)),
    }
}

fn tee(bound: &Parameters, appends: bool) -> String {
    format!("tee {}{}", if appends { "-a " } else { "" }, bound.paths())
}

fn create(bound: &Parameters, _: bool) -> String {
    let path = [bound.paths(), joined(bound.all("name"), Word::as_path)];
    let path = path.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    let (kind, value) = (bound.text("itemtype type").to_lowercase(), bound.text("value target"));
    if kind.starts_with('d') {
        format!("mkdir -p {path}")
    } else if kind.contains("link") || kind == "junction" {
        let target = joined(bound.all("value target"), Word::as_path);
        format!("ln -s{} {target} {path}", if bound.has("force") { "f" } else { "" })
    } else if bound.has("force") {
        // With `-Force`, a file that is already there is emptied.
        format!("echo {value} > {path}")
    } else {
        format!("touch {path}")
    }
}

fn transfer(program: &str, bound: &Parameters, is_piped: bool) -> String {
    let destination = bound.all("destination").first().map_or_else(|| ".".to_owned(), |word| word.as_path());
    on_files(program, bound, is_piped, &format!(" {destination}"))
}

fn rename(bound: &Parameters, is_piped: bool) -> String {
    let name = bound.all("newname").first().map_or_else(|| format!("\"{UNKNOWN}\""), |name| name.as_path());
    let files = on_files(LISTING, bound, is_piped, "");
    format!("{files} | while read -r ps_file; do mv -n \"$ps_file\" \"$(dirname \"$ps_file\")\"/{name}; done")
}

fn search(bound: &Parameters, _: bool) -> String {
    let patterns: String =
        bound.all("pattern").iter().map(|pattern| format!(" -e {}", pattern.as_text())).collect();
    format!("grep -iE{}{patterns} {}", if bound.has("quiet") { "q" } else { "" }, bound.paths())
}

fn request(bound: &Parameters, is_piped: bool) -> String {
    let mut line = format!("curl {}", bound.text("uri"));
    for method in bound.all("method") {
        let in_capitals = method.literal().map(|name| Word::of_text(&name.to_uppercase()));
        line += &format!(" -X {}", in_capitals.as_ref().unwrap_or(method).as_text());
    }
    for (parameters, option) in [("body", "--data-raw"), ("headers", "-H"), ("useragent", "-A")] {
        line.extend(bound.all(parameters).iter().map(|value| format!(" {option} {}", value.as_text())));
    }
    for (parameter, option) in [("infile", "-T"), ("outfile", "-o")] {
        line.extend(bound.all(parameter).iter().map(|file| format!(" {option} {}", file.as_path())));
    }
    // A form's member that is a file, as from `Get-Item`, is uploaded.
    for form in bound.all("form") {
        line += &format!(" --data-raw {}", form.as_text().replace(LISTING, "cat"));
    }
    if is_piped { line + " --data-binary @-" } else { line }
}

/// `Start-Process` joins its arguments into one command line, which the program splits again.
fn start(bound: &Parameters, _: bool) -> String {
    format!("cmd /c {} {}", joined(bound.all("filepath"), Word::as_path), split_again(bound))
}

fn split_again(bound: &Parameters) -> String {
    let words = |word: &&Word| match word.literal() {
        Some(text) => text.split_whitespace().map(|piece| Word::of_text(piece).as_text()).collect(),
        None => vec![word.as_text()],
    };
    bound.all("argumentlist args").iter().flat_map(words).collect::<Vec<_>>().join(" ")
}

fn stop(bound: &Parameters, is_piped: bool) -> String {
    match bound.text("id inputobject") {
        _ if !bound.all("name processname").is_empty() => format!("pkill -ix {}", name_pattern(bound)),
        none if none.is_empty() && is_piped => "xargs kill".to_owned(),
        ids => format!("kill {ids}"),
    }
}

fn processes(bound: &Parameters, _: bool) -> String {
    match bound.text("id") {
        none if none.is_empty() => format!("pgrep -ix {}", name_pattern(bound)),
        ids => format!("echo {ids}"),
    }
}

/// The names of processes as one regular expression. With none, it matches all.
fn name_pattern(bound: &Parameters) -> String {
    let expression = |name: &&Word| regex::escape(name.literal().unwrap_or("*")).replace("\\*", ".*");
    let names: Vec<_> = bound.all("name processname").iter().map(expression).collect();
    Word::of_text(&if names.is_empty() { ".*".to_owned() } else { names.join("|") }).as_text()
}

fn join_path(bound: &Parameters, _: bool) -> String {
    let parts = bound.all("path").into_iter().chain(bound.all("childpath"));
    format!("echo {}", parts.map(Word::as_path).collect::<Vec<_>>().join("/"))
}

fn echo(bound: &Parameters, is_piped: bool) -> String {
    if is_piped { "cat".to_owned() } else { format!("echo {}", bound.text("object")) }
}

fn for_each(bound: &Parameters, _: bool) -> String {
    if bound.blocks.is_empty() {
        "cat".to_owned()
    } else {
        format!("while read -r ps__; do {}; done", bound.blocks.join("; "))
    }
}
