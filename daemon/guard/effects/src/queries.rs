//! Whether a database query destroys data, or only reads.

use crate::destruction::{among, destroying_statement, in_code, statements};
use crate::value::HOLE;

/// The language of a query, as the catalogue names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Sql,
    Redis,
    Mongo,
}

/// The first words of the statements and commands that only read.
const READING: &str = "select show describe desc explain pragma with values table get mget keys scan ping info type \
    ttl exists dbsize hget hgetall lrange smembers zrange llen";

impl Language {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "sql" => Some(Self::Sql),
            "redis" => Some(Self::Redis),
            "mongo" | "code" => Some(Self::Mongo),
            _ => None,
        }
    }

    /// The statements that destroy data.
    pub(crate) fn destruction_in(self, text: &str) -> Option<String> {
        match self {
            Self::Sql => destroying_statement(text),
            Self::Redis => text.lines().find(|line| empties_redis(line)).map(str::to_owned),
            Self::Mongo => in_code(text).map(|(_, what)| what),
        }
    }

    pub(crate) fn only_reads(self, text: &str) -> bool {
        let reads = |words: &Vec<String>| {
            words.first().is_none_or(|first| first.starts_with(['\\', '.']) || among(READING, first))
                && !words.iter().any(|word| among("insert update delete into", word))
        };
        text.trim().is_empty() || self != Self::Mongo && statements(text).iter().all(reads)
    }
}

fn empties_redis(line: &str) -> bool {
    let words: Vec<String> = line.split_whitespace().take(8).map(str::to_lowercase).collect();
    match words.first().map_or("", String::as_str) {
        "flushall" | "flushdb" => true,
        // Keys that a scan found, rather than ones the call names.
        "del" | "unlink" => words.get(1).is_some_and(|key| key.starts_with(HOLE)),
        "eval" => ["flush", "'del'", "\"del\""].iter().any(|call| line.to_lowercase().contains(call)),
        _ => false,
    }
}
