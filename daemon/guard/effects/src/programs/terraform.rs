//! `terraform output` and `terraform show`, which hide sensitive values only from a person's overview.

use std::path::Path;

use longhaul_secrets::names_a_credential;

use crate::reader::Process;
use crate::value::Value;

/// A module with more files than this is not read, and so may hold anything.
const FILE_LIMIT: usize = 200;

pub(super) fn values(process: &mut Process) -> Value {
    process.works();
    let (subcommand, name) = (process.arguments.word(0).to_owned(), process.arguments.word(1).to_owned());
    let is_one_output = subcommand == "output" && !name.is_empty();
    if !is_one_output && !process.arguments.has("--json") {
        return Value::unknown();
    }
    let module = module_text(process);
    if is_one_output {
        let is_secret = is_sensitive(module.as_deref().unwrap_or_default(), &name)
            .unwrap_or_else(|| names_a_credential(&name) || name.contains("kubeconfig"));
        return if is_secret { process.revealed() } else { Value::unknown() };
    }
    // The state also holds what providers mark as sensitive, such as a database's password.
    let signs: &[&str] = match subcommand.as_str() {
        "output" => &["sensitive=true"],
        _ => &["sensitive=true", "password", "secret", "token", "private_key", "access_key", "module\""],
    };
    let has_secret = module.is_none_or(|text| signs.iter().any(|sign| text.contains(sign)));
    if has_secret { process.dumped() } else { Value::unknown() }
}

/// Whether the output is marked as sensitive. `None` when the module does not declare it.
fn is_sensitive(module: &str, name: &str) -> Option<bool> {
    let (_, rest) = module.split_once(&format!("output\"{name}\""))?;
    let block = rest.split("\noutput\"").next()?.split("\nvariable\"").next()?;
    Some(block.contains("sensitive=true"))
}

/// The root module's files, without their blanks. `None` when there are none to read.
fn module_text(process: &mut Process) -> Option<String> {
    let shell = process.shell_in("--chdir");
    let mut names = process.reader.disk.list(Path::new(&*shell.folder))?;
    names.retain(|name| name.ends_with(".tf") || name.ends_with(".tofu"));
    if names.is_empty() || names.len() > FILE_LIMIT {
        return None;
    }
    let mut module = String::new();
    for name in names {
        let text = process.reader.project_file(&name, &shell)?;
        if !process.reader.affords(text.len()) {
            return None;
        }
        module.push_str(&text.replace([' ', '\t'], ""));
        module.push('\n');
    }
    Some(module)
}
