//! Reads `eslint --format json`.

use serde::Deserialize;

use super::builder::{Builder, Entry};
use super::{ReportError, from_json};

const ERROR: u8 = 2;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    file_path: String,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    rule_id: Option<String>,
    severity: u8,
    message: String,
    line: Option<u32>,
}

pub(super) fn read(text: &str, builder: &mut Builder) -> Result<(), ReportError> {
    builder.start_tool("eslint");
    for file in from_json::<Vec<File>>("ESLint JSON", text)? {
        for message in file.messages {
            builder.add(Entry {
                rule: &message.rule_id.unwrap_or_default(),
                path: &file.file_path,
                line: message.line,
                message: &message.message,
                is_error: message.severity == ERROR,
            });
        }
    }
    Ok(())
}
