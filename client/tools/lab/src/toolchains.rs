//! Finds what a command needs beside the system, without running anything.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use longhaul_regions::FolderRole;
use longhaul_system::search_path;

use crate::Lab;

/// The home folder inside the sandbox.
pub(crate) const HOME: &str = "/home/sandbox";
/// The folders of the system, which every sandbox is shown.
pub(crate) const SYSTEM: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/// The programs that a project with such a file may need, whatever its checks start with.
const BY_FILE: [(&str, &[&str]); 4] = [
    ("Cargo.toml", &["cargo", "rustc"]),
    ("package.json", &["node", "npm", "npx", "pnpm", "yarn"]),
    (".py", &["python3", "python", "pytest"]),
    ("go.mod", &["go"]),
];
/// Variables that reach the sandbox, because they choose among a version manager's toolchains.
const PASSED_ON: [&str; 2] = ["RUSTUP_TOOLCHAIN", "PYENV_VERSION"];
pub(crate) const CACHES_IN_MODULES: [&str; 3] = [".cache", ".vite", ".vite-temp"];

/// What the sandbox is shown.
#[derive(Debug, Clone, Default)]
pub(crate) struct Toolchains {
    /// The read-only mounts: each place in the sandbox, and what is put there.
    pub(crate) mounts: BTreeMap<PathBuf, PathBuf>,
    /// The project's folders of dependencies, which are mounted read-only over the copy.
    pub(crate) dependencies: Vec<PathBuf>,
    /// The caches inside those folders, which are empty and writable in the sandbox.
    pub(crate) scratch: Vec<PathBuf>,
    /// A folder of empty mount points for those caches. It is laid under each `node_modules`.
    pub(crate) skeleton: Option<PathBuf>,
    /// Programs that are only links into a mount.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
    pub(crate) search_path: Vec<PathBuf>,
    pub(crate) variables: Vec<(&'static str, OsString)>,
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

impl Lab<'_> {
    /// Finds what `commands` need in a project with these `files`. The error is the name of a program that is not
    /// installed.
    pub(crate) fn toolchains(&self, commands: &[Vec<String>], files: &[&Path]) -> Result<Toolchains, String> {
        let mut tools = Toolchains::default();
        let has = |ending: &str| {
            files.iter().any(|file| file.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
        };
        let manifests = files
            .iter()
            .filter(|file| ["package.json", "pyproject.toml"].iter().any(|name| file.ends_with(name)))
            .filter_map(|file| file.parent());
        for folder in manifests.chain([Path::new("")]).filter(|_| !files.is_empty()).collect::<BTreeSet<_>>()
        {
            for name in FolderRole::ProjectDependencies.names() {
                let programs = if name == "node_modules" { ".bin" } else { "bin" };
                let found = self.root.join(folder).join(name);
                if is_real_folder(&found) {
                    if folder.as_os_str().is_empty() {
                        tools.search_path.push(found.join(programs));
                    }
                    let caches = CACHES_IN_MODULES.map(|cache| found.join(cache));
                    tools.scratch.extend(caches.into_iter().filter(|cache| is_real_folder(cache)));
                    self.add_program(&mut tools, &found.join("bin/python"));
                    tools.dependencies.push(found);
                }
            }
        }

        let own_path: Vec<_> = tools.search_path.iter().cloned().chain(search_path::folders()).collect();
        let find = |name: &str| search_path::find_in(&own_path, name);
        let mut programs = Vec::new();
        for name in commands
            .iter()
            .filter_map(|command| command.first())
            .filter(|name| !name.contains('/') || name.starts_with('/'))
        {
            programs.push(find(name).ok_or_else(|| name.clone())?);
        }
        for (_, names) in BY_FILE.iter().filter(|(ending, _)| has(ending)) {
            programs.extend(names.iter().filter_map(|name| find(name)));
        }
        for program in &programs {
            self.add_program(&mut tools, program);
        }
        // In the person's own order, so that each name finds the same program.
        let is_used = |folder: &&PathBuf| {
            !folder.starts_with(self.root) && programs.iter().any(|program| program.parent() == Some(folder))
        };
        tools.search_path.extend(own_path.iter().filter(is_used).cloned());
        tools.search_path.extend(programs.iter().filter_map(|program| Some(program.parent()?.to_owned())));
        tools.search_path.extend(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from));

        let named = |name: &str| programs.iter().find(|program| program.ends_with(name));
        if let Some(cargo) = named("cargo").or(named("rustc")) {
            self.add_rust(&mut tools, cargo);
        }
        if named("go").is_some() {
            self.add_go(&mut tools);
        }
        if has(".py") {
            for entry in self.home.join(".local/lib").read_dir().into_iter().flatten().flatten() {
                if entry.file_name().as_encoded_bytes().starts_with(b"python") {
                    tools.mount_at(Path::new(HOME).join(".local/lib").join(entry.file_name()), entry.path());
                }
            }
        }
        for path in &self.config.lab.mounts {
            tools.mount(path.strip_prefix("~").map_or(path.clone(), |rest| self.home.join(rest)));
        }
        tools.variables.extend(PASSED_ON.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        let mounts = &tools.mounts;
        tools.links.retain(|link, _| !mounts.keys().any(|mount| link.starts_with(mount)));
        Ok(tools)
    }

    /// Shows the sandbox a program, its interpreter, and its installation if it has a folder of its own.
    fn add_program(&self, tools: &mut Toolchains, program: &Path) {
        let mut waiting = vec![program.to_owned()];
        for _ in 0..16 {
            let Some(file) = waiting.pop() else { return };
            let Ok(real) = file.canonicalize() else { continue };
            let is_outside = |path: &Path| {
                !path.starts_with(self.root) && !SYSTEM.iter().any(|system| path.starts_with(system))
            };
            let installation = self.installation_of(&file);
            match file.read_link() {
                Ok(target) => {
                    // Only one link is followed at a time, since each may lead into another installation.
                    let next = file.parent().unwrap_or(&file).join(&target);
                    let folder = next.parent().and_then(|folder| folder.canonicalize().ok());
                    waiting.push(
                        folder
                            .zip(target.file_name())
                            .map_or(real.clone(), |(folder, name)| folder.join(name)),
                    );
                    if is_outside(&file) {
                        tools.links.insert(file.clone(), real);
                    }
                }
                // A project's symlink must not bring in just any file.
                Err(_) if program.starts_with(self.root) && installation.is_none() => {}
                Err(_) => {
                    waiting.extend(interpreter_of(&real));
                    if is_outside(&file) && installation.is_none() {
                        tools.mount(file.clone());
                    }
                }
            }
            if let Some(installation) = installation.filter(|folder| is_outside(folder)) {
                if installation.join("pyvenv.cfg").exists() && !tools.mounts.contains_key(&installation) {
                    waiting.push(installation.join("bin/python"));
                }
                tools.mount(installation);
            }
        }
    }

    /// The folder that a program was installed into. It is never one that holds the person's other files.
    fn installation_of(&self, program: &Path) -> Option<PathBuf> {
        let folder = program.parent()?;
        let prefix = folder.parent()?;
        let found = match folder.file_name()?.to_str()? {
            _ if let Some(modules) =
                folder.ancestors().filter(|above| above.ends_with("node_modules")).last() =>
            {
                modules
            }
            "shims" => prefix,
            "bin"
                if ["lib", "pkg", "pyvenv.cfg"].iter().any(|name| prefix.join(name).exists())
                    && !prefix.ends_with(".local") =>
            {
                prefix
            }
            _ => return None,
        };
        (!self.home.starts_with(found) && !self.root.starts_with(found)).then(|| found.to_owned())
    }

    /// Cargo's home also holds the person's tokens, so only parts of it are shown.
    fn add_rust(&self, tools: &mut Toolchains, cargo: &Path) {
        let beside = cargo.ancestors().nth(3);
        let home_of = |variable, name: &str| {
            env::var_os(variable)
                .map(PathBuf::from)
                .into_iter()
                .chain([self.home].into_iter().chain(beside).map(|home| home.join(name)))
                .find(|folder| folder.is_dir())
        };
        if let Some(rustup) = home_of("RUSTUP_HOME", ".rustup") {
            tools.variables.push(("RUSTUP_HOME", rustup.clone().into()));
            tools.mount(rustup);
            tools.mount(cargo.parent().unwrap_or(cargo).to_owned());
        }
        for (home, part) in home_of("CARGO_HOME", ".cargo")
            .iter()
            .flat_map(|home| ["registry", "git", "config.toml"].map(|part| (home, part)))
        {
            tools.mount_at(Path::new(HOME).join(".cargo").join(part), home.join(part));
        }
        tools.variables.push(("CARGO_NET_OFFLINE", "true".into()));
    }

    fn add_go(&self, tools: &mut Toolchains) {
        let workspace = env::var_os("GOPATH")
            .and_then(|list| env::split_paths(&list).next())
            .unwrap_or_else(|| self.home.join("go"));
        tools.mount_at(
            Path::new(HOME).join("go/pkg/mod"),
            env::var_os("GOMODCACHE").map_or(workspace.join("pkg/mod"), PathBuf::from),
        );
        tools.variables.push(("GOPROXY", "off".into()));
    }
}

fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut start = [0; 256];
    let count =
        std::io::Read::read(&mut script.is_file().then(|| std::fs::File::open(script))?.ok()?, &mut start)
            .ok()?;
    String::from_utf8_lossy(start[..count].strip_prefix(b"#!")?).split_whitespace().next().map(PathBuf::from)
}

impl Toolchains {
    fn mount(&mut self, path: PathBuf) {
        self.mount_at(path.clone(), path);
    }

    fn mount_at(&mut self, place: PathBuf, source: PathBuf) {
        let is_shown = self.mounts.keys().any(|above| place.starts_with(above))
            || SYSTEM.iter().any(|above| place.starts_with(above));
        if source.exists() && !is_shown {
            self.mounts.retain(|inner, _| !inner.starts_with(&place));
            self.mounts.insert(place, source);
        }
    }
}
