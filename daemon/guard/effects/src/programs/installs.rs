//! Packages that are installed or run from a git or archive address, past their registry.

use crate::address::remote_path;
use crate::destruction::among;
use crate::reader::Process;
use crate::{Effect, HostName, host_of};

const NODE: &str = "npm pnpm yarn bun npx pnpx bunx";
const OTHERS: &str = "pip pip3 pipx uv uvx poetry pdm pipenv rye pixi cargo go gem bundle deno";
/// These take a package with no subcommand before it.
const RUNNERS: &str = "npx pnpx bunx uvx";
const INSTALLING: &str = "install i add get exec x dlx run inject specific_install";
/// Options whose value is an address, but no package.
const INDEX_OPTIONS: &str = "-i --index-url --extra-index-url --index --default-index --registry -f --find-links --proxy \
    --source -s --trusted-host";
/// Options whose value is a package, in a command that goes on to run something else.
const PACKAGE_OPTIONS: &str = "-p --package --from --with -w --spec";
const SHORTHANDS: [(&str, &str); 4] = [
    ("github:", "github.com"),
    ("gitlab:", "gitlab.com"),
    ("bitbucket:", "bitbucket.org"),
    ("gist:", "gist.github.com"),
];

/// Notes each such package in the command. One in the project's own scripts is the project's choice.
pub(crate) fn note_installs(process: &mut Process) {
    if !among(NODE, process.name) && !among(OTHERS, process.name) || process.is_in_stored_script() {
        return;
    }
    for package in packages_in(process) {
        let Some((host, address)) = address_of(process, &package) else { continue };
        if !process.reader.is_own_remote(&address) {
            let address = longhaul_secrets::redact_by_patterns(&address);
            process.emit(Effect::InstallFrom { host, address });
        }
    }
}

/// The words that may name a package.
fn packages_in(process: &Process) -> Vec<String> {
    let words: Vec<_> =
        process.words.iter().map(|word| word.text.as_str()).take_while(|word| *word != "--").collect();
    let (verb, start) = match words.iter().take(5).position(|word| among(INSTALLING, word)) {
        _ if among(RUNNERS, process.name) => ("dlx", 0),
        Some(position) => (words[position], position + 1),
        None => return Vec::new(),
    };
    if verb == "run" && (among(NODE, process.name) || among("cargo deno", process.name)) {
        return Vec::new();
    }
    let (mut packages, mut option) = (Vec::new(), "");
    for word in &words[start..] {
        let (before, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some(attached) => attached,
            None if word.starts_with('-') => {
                option = word;
                continue;
            }
            None => (option, *word),
        };
        option = "";
        if among(INDEX_OPTIONS, before) || among("--filter -F --prefix -C --dir --cwd --workspace", before) {
            continue;
        }
        // For npm, `-w` names a workspace.
        if !(before == "-w" && among(NODE, process.name)) {
            packages.push(value.to_owned());
        }
        // What follows a program that is run are its own arguments.
        if among("exec x dlx run", verb) && !among(PACKAGE_OPTIONS, before) {
            break;
        }
    }
    packages
}

/// Where a package comes from, unless that is a registry or this machine.
fn address_of(process: &Process, package: &str) -> Option<(HostName, String)> {
    if process.name == "go" {
        return go_address(process, package);
    }
    // A name may stand first, as in `tool@https://…` and `tool @ git+https://…`.
    let named = package.rsplit_once('@').filter(|(name, _)| !name.contains(':') && *name != "git");
    let named = package.split_once(" @ ").or(named);
    let address = named.map_or(package, |(_, address)| address).trim().trim_start_matches("git+");
    if let Some((path, host)) =
        SHORTHANDS.iter().find_map(|(start, host)| Some((address.strip_prefix(start)?, host)))
    {
        return Some((HostName::Named((*host).into()), format!("https://{host}/{path}")));
    }
    if address.contains("://") && remote_path(address).is_some() || address.starts_with("git@") {
        return Some((host_of(address), address.to_owned()));
    }
    // To npm and its kin, `owner/name` is a repository on GitHub.
    let path = address.split('#').next()?;
    let is_shorthand = among(NODE, process.name)
        && path.matches('/').count() == 1
        && path.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !path.contains(':')
        && ![".tgz", ".gz", ".js", ".ts", "/"].iter().any(|ending| path.ends_with(ending))
        && !process.reader.exists(&process.shell.absolute(path));
    is_shorthand.then(|| (HostName::Named("github.com".into()), format!("https://github.com/{address}")))
}

/// Every Go module is named by an address, and its releases come through the module proxy, which is Go's registry.
/// A branch, a commit or a way round the proxy is what other languages call installing from git.
fn go_address(process: &Process, package: &str) -> Option<(HostName, String)> {
    let (path, version) = package.split_once('@').unwrap_or((package, "latest"));
    let is_remote =
        path.split_once('/').is_some_and(|(host, _)| host.contains('.') && !host.starts_with('.'));
    let is_release = among("latest upgrade patch none", version)
        || version
            .strip_prefix('v')
            .is_some_and(|number| number.starts_with(|first: char| first.is_ascii_digit()));
    let proxy = process.shell.variables.get("GOPROXY").and_then(|values| values.first());
    let is_direct = proxy.is_some_and(|proxy| proxy.text == "direct") || path.ends_with(".git");
    (is_remote && (is_direct || !is_release)).then(|| (host_of(path), format!("https://{package}")))
}
