//! `trust`

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use longhaul_config::{PROJECT_FILE, ProjectFile};
use longhaul_facts::work_tree_root;
use longhaul_proto::TrustRequest;
use serde_json::json;

use crate::link::Link;
use crate::screen::{self, lines};
use crate::{Ending, Outcome};

pub(crate) fn trust(link: &Link, folder: Option<PathBuf>, withdraw: bool, yes: bool) -> Outcome {
    let folder = folder.unwrap_or_else(|| ".".into());
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    let folder =
        if folder.is_file() { folder.parent().map_or(folder.clone(), PathBuf::from) } else { folder };
    let project = work_tree_root(&folder).unwrap_or(folder);
    let path = lines(&project.join(PROJECT_FILE).to_string_lossy());
    let mut sha256 = None;
    if !withdraw {
        link.try_gate()?;
        let file = ProjectFile::read(&project)?.ok_or_else(|| anyhow!("there is no {path}"))?;
        let text = lines(&longhaul_secrets::redact_by_patterns(
            &file.text().replace("\r\n", "\n").replace('\t', "    "),
        ));
        let quoted: String = text.lines().map(|line| format!("  | {line}\n")).collect();
        screen::detail(&format!("{path}\n{quoted}\n"));
        if !yes && !screen::confirm("Let all of it apply, including what lets an agent do more?")? {
            link.show(json!({ "project": project.to_string_lossy(), "trusted": false }), "Not trusted.")?;
            return Ok(Ending::No);
        }
        sha256 = Some(file.hash());
    }
    let request = TrustRequest { project: project.to_string_lossy().into(), sha256: sha256.clone() };
    link.call(async |mut client| client.trust(request.clone()).await)?;
    let text = if withdraw {
        format!("{path} can now only tighten.")
    } else {
        format!("Trusted {path}, until it changes.")
    };
    link.show(json!({ "project": request.project, "trusted": !withdraw, "sha256": sha256 }), &text)
}
