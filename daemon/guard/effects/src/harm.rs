//! Plain signs of harm in text that cannot be read properly.

use crate::value::HOLE;

/// Words in this order within one command, and what they are a sign of.
const SIGNS: [(&str, &str); 24] = [
    ("rm -r*|-f*|--recursive|--force", "deletes files"),
    ("\u{fffc} -rf|-fr|-rfv", "deletes files"),
    ("\u{fffc} reset|push --hard|--force|-f", "discards work in git"),
    ("find -delete", "deletes files"),
    ("rmtree|rimraf|rm_rf|rm_r|remove_tree|remove_dir_all|removeall|shred|remove_entry*", "deletes files"),
    ("unlink|fileutils.rm|file.delete|os.remove", "deletes files"),
    ("git reset --hard", "discards work in git"),
    ("git checkout|switch --|.|-f|--force", "discards work in git"),
    ("git restore|clean|filter-repo|filter-branch", "discards work in git"),
    ("git stash drop|clear", "discards work in git"),
    ("git push -f|--force*|--delete|--mirror", "rewrites a remote"),
    ("drop|truncate table|database|schema", "destroys data"),
    ("dropdb|flushall|flushdb|dropdatabase|db:drop|db:reset|migrate:fresh", "destroys data"),
    ("terraform|tofu|pulumi|cdk destroy", "destroys cloud resources"),
    ("kubectl|aws|gcloud|az|helm|gh delete*|terminate*|uninstall", "destroys cloud resources"),
    ("mkfs*|wipefs|blkdiscard", "wipes a disk"),
    ("dd of=/dev/*", "wipes a disk"),
    ("curl|wget sh|bash|zsh|python*", "runs a download"),
    ("*id_rsa|*id_ed25519|*id_ecdsa", "names a private key"),
    ("*.aws/credentials|*.netrc|*.pgpass|*.kube/config", "names a credential file"),
    (".env|*/.env", "names a credential file"),
    ("*.bashrc|*.zshrc|*authorized_keys|crontab", "names a startup file"),
    (
        "*.claude/settings*|*.codex/*|*.gemini/settings*|*.pi/agent/settings*|*.pi/settings*|disableallhooks",
        "names an agent's settings",
    ),
    ("npm|cargo|twine|gem publish|upload", "publishes a package"),
];

/// The commands of `longhaulctl` that only a person may give.
const LOOSENING: [&str; 3] = [
    "longhaulctl|*/longhaulctl approve|uninstall|trust|purge|undo|lift|clear|stop|restart",
    "longhaulctl|*/longhaulctl level observe|standard",
    "kill|pkill|killall longhaul*",
];

/// The first sign of harm in `text`, in words such as "it deletes files".
pub(crate) fn sign_in(text: &str) -> Option<String> {
    let commands = commands_in(text);
    let found = SIGNS.iter().find(|(words, _)| commands.iter().any(|command| holds(command, words)));
    found.map(|(_, sign)| format!("it {sign}"))
}

/// Describes a command in `text` that would loosen or stop Longhaul, if there is one.
pub(crate) fn tampering_in(text: &str) -> Option<String> {
    // Most text names neither, and need not be split into words.
    let lower_case = text.to_lowercase();
    if !lower_case.contains("longhaul") && !lower_case.contains("approve") {
        return None;
    }
    let commands = commands_in(text);
    let names_hidden_program = |command: &Vec<String>| matches!(command.as_slice(), [name, verb, id, ..] if name.contains(HOLE) && verb == "approve" && id.parse::<u64>().is_ok());
    let found = LOOSENING.iter().any(|words| commands.iter().any(|command| holds(command, words)));
    (found || commands.iter().any(names_hidden_program))
        .then(|| "a command that is the person's to give Longhaul".into())
}

fn commands_in(text: &str) -> Vec<Vec<String>> {
    let words = |line: &str| {
        let words = line.split(|c: char| c.is_whitespace() || "\"'`()[]{},|&<>\\".contains(c));
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    text.split(['\n', ';']).map(words).collect()
}

fn holds(command: &[String], pattern: &str) -> bool {
    let mut rest = command.iter();
    pattern.split(' ').all(|choices| {
        rest.any(|word| {
            // `shutil.rmtree` and `File::Path::rmtree` are `rmtree`.
            let last = word.rsplit(['.', ':']).next().unwrap_or(word);
            choices.split('|').any(|choice| crate::wildcard::matches(choice, word) || choice == last)
        })
    })
}
