//! Go's imports.

use super::{MODULES, Resolver, Target, is_among};
use crate::language::{folder_of, joined};

/// The path within `module`, if the import is of that.
fn within<'i>(import: &'i str, module: &str) -> Option<&'i str> {
    import.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Resolver<'_> {
    pub(super) fn go(&self, path: &str, import: &str) -> Target {
        let Some(manifest) = self.manifests_above(path, "go.mod").into_iter().next() else {
            return Target::Other;
        };
        let required = manifest
            .dependencies
            .iter()
            .flatten()
            .filter(|module| within(import, module).is_some())
            .max_by_key(|module| module.len());
        let own = self
            .own_packages()
            .iter()
            .filter_map(|(module, folder)| Some((module.len(), joined(folder, within(import, module)?)?)))
            .max();
        match (own, required) {
            (Some((length, folder)), _) if required.is_none_or(|module| module.len() <= length) => {
                let file =
                    self.files.under(&folder).find(|file| folder_of(file) == folder && file.ends_with(".go"));
                file.cloned().map(Target::File).unwrap_or_else(|| {
                    if self.files.has(&folder) {
                        Target::Other
                    } else {
                        Target::Missing("the module has no such package")
                    }
                })
            }
            (_, Some(module)) => Target::Package(module.clone()),
            _ if is_among(&MODULES.go, import.split('/').next().unwrap_or_default())
                || import.starts_with('.') =>
            {
                Target::Other
            }
            _ if joined(&manifest.folder, &format!("vendor/{import}"))
                .is_some_and(|folder| self.files.has(&folder)) =>
            {
                Target::Other
            }
            _ => Target::Missing("go.mod does not require it, and it is not in the standard library"),
        }
    }
}
