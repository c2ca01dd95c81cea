//! The requests and responses of each API.

use serde_json::{Value, json};

use crate::model::without_thinking;
use crate::{ChatMessage, ChatRole, Failure};

/// In tokens. Ollama loads a model anew whenever its context changes, so most requests should fit this one.
const OLLAMA_CONTEXT: usize = 16_384;
/// Few texts have fewer bytes than this for each token.
const BYTES_PER_TOKEN: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    OpenAi,
    Anthropic,
    /// Ollama's own API. The two compatible APIs that Ollama also serves cannot ask for more context than its default,
    /// which may be 4,096 tokens.
    Ollama,
}

pub(crate) struct Question<'q> {
    pub(crate) model: Option<&'q str>,
    pub(crate) system: &'q str,
    pub(crate) turns: &'q [ChatMessage],
    pub(crate) max_tokens: u32,
    /// Whether to send `max_completion_tokens`. OpenAI's reasoning models refuse `max_tokens`, while many compatible
    /// servers know nothing else.
    pub(crate) has_newer_limit_key: bool,
}

impl Question<'_> {
    /// How many tokens of context Ollama needs for this question and its answer.
    fn context_needed(&self) -> usize {
        let bytes = self.system.len() + self.turns.iter().map(|turn| turn.text.len()).sum::<usize>();
        (bytes / BYTES_PER_TOKEN + self.max_tokens as usize).next_multiple_of(OLLAMA_CONTEXT)
    }
}

impl Api {
    pub(crate) fn path_under(self, base: &str) -> String {
        let (method, lacks_version) = match self {
            Self::OpenAi => ("/chat/completions", base.is_empty()),
            Self::Anthropic => ("/messages", !base.ends_with("/v1")),
            Self::Ollama => {
                let root = ["/api/chat", "/api", "/v1"].iter().find_map(|ending| base.strip_suffix(ending));
                return format!("{}/api/chat", root.unwrap_or(base));
            }
        };
        match (base.ends_with(method), lacks_version) {
            (true, _) => base.to_owned(),
            (false, true) => format!("{base}/v1{method}"),
            (false, false) => format!("{base}{method}"),
        }
    }

    pub(crate) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers =
            vec![("content-type", "application/json".into()), ("accept", "application/json".into())];
        match self {
            Self::OpenAi | Self::Ollama => {
                headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))))
            }
            Self::Anthropic => {
                headers.push(("anthropic-version", "2023-06-01".into()));
                headers.extend(key.map(|key| ("x-api-key", key.to_owned())));
            }
        }
        headers
    }

    pub(crate) fn request(self, question: &Question) -> String {
        let mut messages: Vec<Value> = (question.turns.iter())
            .map(|turn| {
                let role = if turn.role == ChatRole::User { "user" } else { "assistant" };
                json!({"role": role, "content": turn.text})
            })
            .collect();
        let mut body = json!({"stream": false});
        match self {
            Self::OpenAi | Self::Ollama => {
                messages.insert(0, json!({"role": "system", "content": question.system}))
            }
            Self::Anthropic => body["system"] = question.system.into(),
        }
        if let Some(model) = question.model {
            body["model"] = model.into();
        }
        let limit_key = if question.has_newer_limit_key { "max_completion_tokens" } else { "max_tokens" };
        if self == Self::Ollama {
            body["options"] =
                json!({"num_ctx": question.context_needed(), "num_predict": question.max_tokens});
        } else {
            body[limit_key] = question.max_tokens.into();
        }
        body["messages"] = messages.into();
        body.to_string()
    }

    /// How many tokens of the request the server says that it read, with those from its cache.
    pub(crate) fn input_tokens(self, body: &[u8]) -> Option<u64> {
        let body: Value = serde_json::from_slice(body).ok()?;
        let usage = &body["usage"];
        match self {
            Self::OpenAi => usage["prompt_tokens"].as_u64(),
            Self::Ollama => body["prompt_eval_count"].as_u64(),
            Self::Anthropic => {
                let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"];
                let cached = cached.into_iter().filter_map(|key| usage[key].as_u64());
                Some(cached.fold(usage["input_tokens"].as_u64()?, u64::saturating_add))
            }
        }
    }

    pub(crate) fn completion(self, body: &[u8]) -> Result<String, Failure> {
        let body: Value =
            serde_json::from_str(&String::from_utf8_lossy(body)).map_err(|_| Failure::Malformed)?;
        let (message, stop) = match self {
            Self::OpenAi => (&body["choices"][0]["message"], &body["choices"][0]["finish_reason"]),
            Self::Anthropic => (&body, &body["stop_reason"]),
            Self::Ollama => (&body["message"], &body["done_reason"]),
        };
        let (content, stop) = (&message["content"], stop.as_str().unwrap_or_default());
        if !message.is_object() || self == Self::Anthropic && !content.is_array() {
            return Err(Failure::Malformed);
        }
        let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
        let whole: String = (blocks.iter().filter(|block| block["type"] == "text"))
            .filter_map(|block| block["text"].as_str())
            .chain(content.as_str())
            .collect();
        let text = without_thinking(&whole);
        let calls_tool = matches!(stop, "tool_calls" | "function_call" | "tool_use")
            || !message["tool_calls"][0].is_null()
            || message["function_call"].is_object()
            || blocks
                .iter()
                .any(|block| block["type"].as_str().is_some_and(|kind| kind.ends_with("tool_use")))
            || text.lines().any(|line| line.starts_with("<tool_call>"));
        match stop {
            _ if calls_tool => Err(Failure::CalledTool),
            "length" | "max_tokens" | "model_context_window_exceeded" => Err(Failure::Truncated),
            "content_filter" | "refusal" => Err(Failure::Unusable),
            _ if text.is_empty() => Err(Failure::Unusable),
            _ => Ok(text.to_owned()),
        }
    }
}

pub(crate) fn wants_newer_limit_key(error: &[u8]) -> bool {
    let error = String::from_utf8_lossy(error).to_lowercase();
    error.contains("max_completion_tokens") && error.contains("unsupported")
}

/// Whether an error's body says that the request was too long. Servers share no code for this, only some words.
pub(crate) fn blames_size(error: &[u8]) -> bool {
    let error = String::from_utf8_lossy(error).to_lowercase().replace('_', " ");
    ["context size", "context length", "context window", "context limit", "prompt is too long"]
        .iter()
        .any(|words| error.contains(words))
}
