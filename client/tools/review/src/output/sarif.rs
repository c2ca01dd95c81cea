//! SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::summary;
use crate::{Authority, Finding, Grade, Rule, Scan};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The scan as a SARIF log. `scope` says in words what was reviewed.
pub fn sarif(scan: &Scan, scope: &str) -> Value {
    let ids = Rule::ALL.iter().map(|rule| rule.id).chain(scan.findings.iter().map(|finding| &*finding.rule));
    let ids = Vec::from_iter(BTreeSet::from_iter(ids));
    let summary_of = |id| plain(Rule::named(id).map_or(id, |rule| rule.summary));
    let rules: Vec<_> = ids.iter().map(|&id| json!({"id": id, "shortDescription": summary_of(id)})).collect();
    let result = |finding: &Finding| {
        let level = match finding.risk {
            _ if finding.authority() == Authority::Observe => "note",
            Grade::High => "error",
            _ => "warning",
        };
        let Finding { id, rule, risk, evidence, counter_evidence, unknowns, .. } = finding;
        let file =
            json!({"uri": utf8_percent_encode(&finding.path, IN_PATH).to_string(), "uriBaseId": "%SRCROOT%"});
        json!({
            "ruleId": rule, "ruleIndex": ids.binary_search(&&**rule).ok(), "level": level, "message": plain(&finding.message),
            "locations": [{"physicalLocation": {"artifactLocation": file, "region": {"startLine": finding.line.max(1)}}}],
            "partialFingerprints": {"longhaul/v1": id},
            "properties": {
                "risk": risk, "confidence": finding.confidence(), "evidence": evidence,
                "counterEvidence": counter_evidence, "unknowns": unknowns,
            },
        })
    };
    let notice = json!({"level": "note", "message": plain(&summary(scan, scope))});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Longhaul", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [notice]}],
            "results": scan.findings.iter().map(result).collect::<Vec<_>>(),
            "properties": {"status": scan.coverage().0.to_string()},
        }],
    })
}

/// In a message, square brackets would make a link, and braces a placeholder.
fn plain(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}
