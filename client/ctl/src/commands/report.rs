//! `report`

use std::collections::BTreeMap;

use longhaul_config::Config;
use longhaul_proto::CountsRequest;
use longhaul_record::text::one_line;
use serde_json::json;

use crate::Outcome;
use crate::link::Link;

const LOG_LINES: usize = 40;
const LINE_LENGTH: usize = 240;

/// Prints the digest. It must work when the daemon does not, since that is when it is wanted.
pub(crate) fn report(link: &Link) -> Outcome {
    let folders = link.folders();
    let mut facts = BTreeMap::from([
        ("version", env!("CARGO_PKG_VERSION").to_owned()),
        ("system", format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)),
    ]);
    let settings = Config::read(folders).map(|config| {
        let level =
            Some(&*config.level).filter(|name| ["observe", "standard", "strict", "read-only"].contains(name));
        let (archive, ask) = (config.archive, format!("{:?}", config.ask).to_lowercase());
        format!(
            "level {}, ask {ask}, archive for {} and up to {} MB, output kept: {}, model on: {}",
            level.unwrap_or("of its own"),
            humantime::format_duration(archive.max_age),
            archive.max_size >> 20,
            archive.keeps_output,
            config.model.is_on()
        )
    });
    facts.insert(
        "configuration",
        settings.unwrap_or_else(|error| format!("refused at line {}", error.line.unwrap_or_default())),
    );
    let counts = link.call(async |mut client| client.get_counts(CountsRequest {}).await);
    facts.insert(
        "daemon",
        counts.as_ref().map_or_else(|failure| scrubbed(&failure.to_string()), |_| "answers".to_owned()),
    );
    let counts: BTreeMap<_, _> = counts.map(|reply| reply.counts).unwrap_or_default().into_iter().collect();
    let log = String::from_utf8_lossy(&std::fs::read(folders.log()).unwrap_or_default()).into_owned();
    let mut log: Vec<_> = log.lines().rev().take(LOG_LINES).map(scrubbed).collect();
    log.reverse();

    let mut text = "Longhaul report\n\n".to_owned();
    text.extend(facts.iter().map(|(name, value)| format!("{name}: {value}\n")));
    text.extend(counts.iter().map(|(name, count)| format!("{name}: {count}\n")));
    text += &format!("\nThe end of the log:\n{}", log.join("\n"));
    link.show(json!({ "facts": facts, "counts": counts, "log": log }), &text)
}

/// A line of the log without its secrets, quoted names, paths and addresses.
fn scrubbed(line: &str) -> String {
    let redacted = longhaul_secrets::redact(line);
    // A path may have spaces in it, so all that follows one goes with it.
    let unquoted: Vec<_> = redacted
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { part } else { "…" })
        .collect();
    let unquoted = unquoted.join("`");
    let is_source = |word: &str| word.starts_with("at=") && word.contains(".rs:");
    let is_private = |word: &str| word.contains(['/', '\\', '@', '~']) || word.matches('.').count() >= 3;
    let mut words = Vec::new();
    for word in unquoted.split(' ') {
        match word {
            _ if is_source(word) => words.push(word.rsplit('/').next().unwrap_or(word)),
            _ if is_private(word) => {
                words.push("…");
                break;
            }
            _ => words.push(word),
        }
    }
    one_line(&words.join(" "), LINE_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::scrubbed;

    #[test]
    fn a_line_keeps_its_cause_and_loses_its_places() {
        assert_eq!(scrubbed("WARN refused file=/home/dev/my work/config.toml"), "WARN refused …");
        assert_eq!(scrubbed("cannot use `a b`: no route to 10.1.2.3 today"), "cannot use `…`: no route to …");
        assert_eq!(scrubbed("panicked at=\"/home/dev/src/hook.rs:3:9\""), "panicked hook.rs:3:9\"");
    }
}
