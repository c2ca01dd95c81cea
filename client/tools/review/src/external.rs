//! Adds what other tools say to a scan. They can add findings of their own, and only lower ours.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use longhaul_evidence::{Diagnostic, Ecosystem, LanguageServer, Registries, ServerError, read_report};
use longhaul_record::Redacted;
use longhaul_runners::is_test_path;

use crate::graph::function_of;
use crate::scan::{FINDING_LIMIT, identify};
use crate::syntax::digest_of;
use crate::{Finding, Grade, Language, ReviewError, Rule, Scan, Settings};

const SERVER_PATIENCE: Duration = Duration::from_secs(120);
const FILES_ASKED: usize = 200;
const PACKAGES_ASKED: usize = 50;

fn line(text: &str) -> String {
    Redacted::new(text).one_line(500).into_string()
}

impl Scan {
    /// Adds the diagnostics and the coverage from another tool's report.
    pub fn import(&mut self, file: &Path) -> Result<(), ReviewError> {
        let report = read_report(file, self.root())
            .map_err(|error| ReviewError::Misuse(format!("cannot import `{}`: {error}", file.display())))?;
        let written = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
        let root = self.root().to_owned();
        let is_outdated = |path: &str| written(&root.join(path)) > written(file);
        let files = &self.files;
        self.findings.retain_mut(|finding| {
            let hits = report.coverage.get(&finding.path).filter(|_| !is_outdated(&finding.path));
            let (Some(hits), Some(function)) = (hits, function_of(files, finding)) else { return true };
            // The line that defines a function runs when its file is loaded.
            let has_run = hits
                .range((function.line + 1).min(function.last_line)..=function.last_line)
                .any(|(_, count)| *count > 0);
            if !has_run {
                finding.evidence.push(format!("By {}, no test runs this function.", report.tool));
            }
            !(has_run && finding.rule == Rule::UNTESTED.id)
        });
        if report.left_out > 0 {
            let (count, tool) = (report.left_out, line(&report.tool));
            self.gaps.push(format!("{count} entries of {tool} are outside the project or past the limit"));
        }
        self.take(report.diagnostics, &is_outdated);
        Ok(())
    }

    /// Turns diagnostics into findings. One on the line of a finding of ours also becomes evidence for that.
    fn take(&mut self, diagnostics: Vec<Diagnostic>, is_outdated: &dyn Fn(&str) -> bool) {
        let in_scope: BTreeSet<_> = self.reviewed.iter().chain(&self.changed).collect();
        let own: BTreeMap<_, _> = self
            .findings
            .iter()
            .enumerate()
            .filter(|(_, finding)| Rule::named(&finding.rule).is_some())
            .map(|(position, finding)| ((finding.path.clone(), finding.line), position))
            .collect();
        for diagnostic in
            diagnostics.into_iter().filter(|diagnostic| self.is_whole || in_scope.contains(&diagnostic.path))
        {
            let rule = line(&format!("{}/{}", diagnostic.tool.to_lowercase(), diagnostic.rule));
            let message = line(&diagnostic.message);
            if let Some(&position) = own.get(&(diagnostic.path.clone(), diagnostic.line)) {
                self.findings[position].evidence.push(format!("{rule} on this line: {message}"));
            }
            let mut finding = Finding::new(
                &Rule::EXTERNAL,
                &diagnostic.path,
                diagnostic.line.max(1),
                &message,
                digest_of([&*message]),
                message.clone(),
            )
            .because(format!("{} says so.", line(&diagnostic.tool)));
            finding.rule = rule;
            finding.risk = if diagnostic.is_error { Grade::Medium } else { Grade::Low };
            if is_outdated(&finding.path) {
                finding.doubt("The file has changed since the report was written.");
            }
            self.findings.push(finding);
        }
        self.findings.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
        identify(self.findings.iter_mut().filter(|finding| Rule::named(&finding.rule).is_none()));
        if self.findings.len() > FINDING_LIMIT {
            let mut listed = own.len();
            self.findings.retain(|finding| {
                let is_own = Rule::named(&finding.rule).is_some();
                listed += usize::from(!is_own);
                is_own || listed <= FINDING_LIMIT
            });
            self.gaps.push(format!("only {FINDING_LIMIT} findings are listed"));
        }
    }

    /// Asks the configured language servers about the reviewed files. A server runs the project's code, so the caller
    /// must know the project to be trusted.
    pub fn ask_language_servers(&mut self, settings: &Settings) {
        let mut by_command = BTreeMap::<_, Vec<_>>::new();
        for (path, language) in self.reviewed.iter().filter_map(|path| Some((path, Language::name_of(path)?)))
        {
            match settings.language_servers.get(language) {
                Some(command) => by_command.entry(command).or_default().push((path.clone(), language)),
                None => self.gaps.push(format!("no language server is configured for {language}")),
            }
        }
        self.gaps.sort();
        self.gaps.dedup();
        for (command, files) in by_command {
            if files.len() > FILES_ASKED {
                self.gaps.push(format!("a language server is asked about {FILES_ASKED} files only"));
            }
            if let Err(error) = self.ask(command, &files[..files.len().min(FILES_ASKED)]) {
                self.gaps.push(line(&format!("{}: {error}", command[0])));
            }
        }
    }

    fn ask(&mut self, command: &[String], files: &[(String, &str)]) -> Result<(), ServerError> {
        let mut server = LanguageServer::start(command, self.root(), Instant::now() + SERVER_PATIENCE)?;
        let mut diagnostics = Vec::new();
        for (path, language) in files {
            let Some(text) = self.files.text(path) else { continue };
            diagnostics.extend(server.diagnostics(path, language, &text)?);
            for finding in self.findings.iter_mut().filter(|finding| {
                finding.path == *path && [Rule::WRAPPER.id, Rule::UNTESTED.id].contains(&&*finding.rule)
            }) {
                let Some(function) = function_of(&self.files, finding) else { continue };
                let references = server.references(path, language, &text, function.offset)?;
                finding.evidence.push(format!("References, by the language server: {}.", references.len()));
                if let Some((other, _)) = references.iter().find(|(other, _)| {
                    if finding.rule == Rule::UNTESTED.id { is_test_path(other) } else { other != path }
                }) {
                    finding.doubt(format!("It is used in {}.", line(other)));
                }
            }
        }
        self.take(diagnostics, &|_| false);
        Ok(())
    }

    /// Looks up the packages that the reviewed code imports, and adds a finding for each concern.
    pub fn ask_registries(&mut self, registries: &Registries) {
        let ecosystem = |language: Option<&str>| match language? {
            "python" => Some(Ecosystem::PyPi),
            "javascript" | "typescript" => Some(Ecosystem::Npm),
            _ => None,
        };
        let packages: Vec<_> = self
            .packages
            .iter()
            .filter_map(|((language, name), place)| Some((ecosystem(*language)?, name, place)))
            .collect();
        if packages.len() > PACKAGES_ASKED {
            self.gaps.push(format!("only {PACKAGES_ASKED} packages are looked up"));
        }
        let mut diagnostics = Vec::new();
        for (ecosystem, name, (path, number)) in packages.into_iter().take(PACKAGES_ASKED) {
            match registries.look_up(ecosystem, name) {
                Ok(mut found) => {
                    if !found.exists {
                        found.concerns.push("the registry has no such package".to_owned());
                    }
                    diagnostics.extend(found.concerns.iter().map(|concern| Diagnostic {
                        tool: "registry".into(),
                        rule: "provenance".into(),
                        path: path.clone(),
                        line: *number,
                        message: format!("`{name}`: {concern}"),
                        is_error: !found.exists,
                    }));
                }
                Err(error) => self.gaps.push(line(&format!("`{name}` was not looked up: {error}"))),
            }
        }
        self.take(diagnostics, &|_| false);
    }
}
