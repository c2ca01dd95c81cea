//! The patch format of the `apply_patch` tool, which is also a program.

use crate::{Call, Replacement};

impl Call {
    /// What a patch does to each file. `None` when it names no file.
    pub fn of_patch(patch: &str) -> Option<Self> {
        let mut parts = Vec::new();
        for line in patch.lines() {
            // The tool forgives an indented heading, so one that may only be context counts too.
            let heading = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(": "));
            let heading = heading.map(|(what, path)| (what, path.trim().to_owned()));
            match (heading, parts.last_mut()) {
                (Some(("Add File", path)), last) => {
                    // Deleting a file and adding it again is how a patch rewrites it.
                    if matches!(last, Some(Self::Remove { path: removed }) if *removed == path) {
                        parts.pop();
                    }
                    parts.push(Self::Write { path, content: String::new() });
                }
                (Some(("Delete File", path)), _) => parts.push(Self::Remove { path }),
                (Some(("Update File", path)), _) => parts.push(Self::edit_of(path)),
                (Some(("Move to", to)), Some(Self::Edit { path, .. })) => {
                    let path = std::mem::replace(path, to.clone());
                    parts.insert(parts.len() - 1, Self::Rename { path, to });
                }
                (_, Some(Self::Write { content, .. })) => add_line(content, line.strip_prefix('+')),
                (_, Some(Self::Edit { replacements, .. })) => add_to_hunks(replacements, line),
                _ => {}
            }
        }
        if parts.len() > 1 { Some(Self::Several(parts)) } else { parts.pop() }
    }

    fn edit_of(path: String) -> Self {
        Self::Edit { path, replacements: vec![Replacement { old: String::new(), new: String::new() }] }
    }
}

/// Each hunk is one replacement, with its lines of context in both the old and the new text.
fn add_to_hunks(hunks: &mut Vec<Replacement>, line: &str) {
    let Some(Replacement { old, new }) = hunks.last_mut() else { return };
    if line.starts_with("@@") {
        if !old.is_empty() || !new.is_empty() {
            hunks.push(Replacement { old: String::new(), new: String::new() });
        }
        return;
    }
    let context = if line.is_empty() { Some(line) } else { line.strip_prefix(' ') };
    add_line(old, context.or(line.strip_prefix('-')));
    add_line(new, context.or(line.strip_prefix('+')));
}

fn add_line(text: &mut String, line: Option<&str>) {
    text.extend(line.into_iter().flat_map(|line| [line, "\n"]));
}
