//! The lines that the index, or commits that no remote has, add to each file.

use std::sync::Arc;

use longhaul_verdict::loss::{Addition, NoAnswer};

use crate::run::Git;

/// A patch of the changed lines alone, for which git starts no program of the repository's.
const PATCH: [&str; 8] = [
    "--patch",
    "--unified=0",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=all",
    "--no-prefix",
];

/// What the index adds to the last commit.
pub fn staged(git: Git<'_>) -> Result<Vec<Addition>, NoAnswer> {
    let diff = ["-c", "core.quotePath=false", "diff", "--cached"];
    Ok(parse(git, &git.run(&[&diff, &PATCH[..], &["--"]].concat())?))
}

/// What each commit adds, of those that these revisions have and no remote does.
pub fn unpushed(git: Git<'_>, revisions: &[&str]) -> Result<Vec<Addition>, NoAnswer> {
    let log = [
        "-c",
        "core.quotePath=false",
        "log",
        "--root",
        "--format=tformat:commit",
        "--no-show-signature",
        "--no-notes",
        "--ignore-missing",
    ];
    Ok(parse(git, &git.run(&[&log, &PATCH[..], revisions, &["--not", "--remotes", "--"]].concat())?))
}

fn parse(git: Git<'_>, patches: &[u8]) -> Vec<Addition> {
    String::from_utf8_lossy(patches).split("\ncommit\n").flat_map(|patch| parse_one(git, patch)).collect()
}

fn parse_one(git: Git<'_>, patch: &str) -> Vec<Addition> {
    let at = |name: &str| git.tree.repository.root.join(name.trim_matches('"'));
    let (mut additions, mut is_in_header) = (Vec::<Addition>::new(), false);
    let mut removed = String::new();
    for line in patch.lines() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            // Unless the file is renamed, the line has its name twice.
            let name = names.get(names.len() / 2 + 1..).unwrap_or(names);
            additions.push(Addition { path: at(name), ..Addition::default() });
            is_in_header = true;
            continue;
        }
        let Some(addition) = additions.last_mut() else { continue };
        is_in_header &= !line.starts_with("@@");
        match line.split_at_checked(1) {
            _ if is_in_header => {
                addition.is_new |= line.starts_with("new file mode 100");
                if let Some(name) = line.strip_prefix("rename to ") {
                    addition.path = at(name);
                }
            }
            Some(("+", text)) => addition.added.extend([text, "\n"]),
            Some(("-", text)) => removed.extend([text, "\n"]),
            _ => {}
        }
    }
    let removed = Arc::<str>::from(removed);
    additions.into_iter().map(|addition| Addition { removed: removed.clone(), ..addition }).collect()
}
