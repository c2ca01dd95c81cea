//! Follows `cd`, `pushd` and `popd`.

use std::rc::Rc;

/// A longer path is not kept, because it would be copied into every check.
const LONGEST_PATH: usize = 4096;

/// A path as shell text. Empty is the folder in which the call started.
#[derive(Clone, Default)]
pub(super) struct Folder {
    current: Rc<str>,
    previous: Rc<str>,
}

impl Folder {
    pub(super) fn enter(&mut self, target: &str) {
        let path = if target == "-" { self.previous.clone() } else { self.joined(target).into() };
        self.previous = std::mem::replace(&mut self.current, path);
    }

    fn joined(&self, target: &str) -> String {
        let is_absolute = target.trim_start_matches(['"', '\'']).starts_with(['/', '~', '$']);
        let mut path = if is_absolute { String::new() } else { self.current.to_string() };
        if target.starts_with('/') {
            path.push('/');
        }
        if target.contains(['"', '\'', '$']) {
            push(&mut path, target.trim_start_matches('/'));
        } else {
            target.split('/').for_each(|step| step_into(&mut path, step));
        }
        if path.len() > LONGEST_PATH { "…".to_owned() } else { path }
    }

    pub(super) fn prefix(&self) -> String {
        if self.current.is_empty() { String::new() } else { format!("cd {} && ", self.current) }
    }
}

fn step_into(path: &mut String, step: &str) {
    if step == ".." {
        let last = path.rfind('/').map_or(0, |slash| slash + 1);
        let is_plain = |name: &str| !["", ".."].contains(&name) && !name.contains(['"', '\'', '$', '~', ')']);
        if path.len() <= LONGEST_PATH && is_plain(&path[last..]) {
            return path.truncate(if last > 1 { last - 1 } else { last });
        }
    }
    if !["", "."].contains(&step) && path.len() <= LONGEST_PATH {
        push(path, step);
    }
}

fn push(path: &mut String, step: &str) {
    if !path.is_empty() && !path.ends_with('/') {
        path.push('/');
    }
    path.push_str(step);
}
