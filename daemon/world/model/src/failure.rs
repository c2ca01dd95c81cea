//! Why a model gave no answer.

/// Why a model gave no answer. It holds nothing that a server or a session wrote, so it is safe to log and to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Failure {
    #[error("no model is configured for this session")]
    Off,
    #[error("the session is local-only and the model's endpoint is not on this machine")]
    LocalOnly,
    #[error("the model's endpoint failed repeatedly and is left alone for a while")]
    BreakerOpen,
    #[error("the `[model]` table has a mistake")]
    Misconfigured,
    #[error("the model's key could not be read from `key_file` or `key_variable`")]
    NoKey,
    #[error("the connection to the model's endpoint failed")]
    Unreachable,
    #[error("the model did not answer in time")]
    TimedOut,
    #[error("the model's endpoint is limiting requests")]
    RateLimited,
    #[error("the model's endpoint wants a key, or another one")]
    Unauthorized,
    #[error("the model's endpoint answered with a redirect, which is never followed")]
    Redirected,
    #[error("the model's endpoint answered with HTTP status {0}")]
    Status(u16),
    #[error("the request is too large for the model's context")]
    RequestTooLarge,
    #[error(
        "the endpoint read only a part of the request, since its context is too small; give it 16,384 tokens or \
         more, which for Ollama `api = \"ollama\"` does"
    )]
    RequestCut,
    #[error("the endpoint's response is over the size limit")]
    ResponseTooLarge,
    #[error("the endpoint's response is not in the form of the configured `api`")]
    Malformed,
    #[error("the model's answer was cut off")]
    Truncated,
    #[error("the model called a tool instead of answering")]
    CalledTool,
    #[error("the model's answer held nothing that could be used")]
    Unusable,
}

impl Failure {
    /// A fixed code such as `timed-out`, for counts and logs.
    pub fn code(&self) -> &'static str {
        self.into()
    }

    /// Whether the person's settings ask for this, so that nothing has gone wrong.
    pub fn is_by_choice(&self) -> bool {
        matches!(self, Self::Off | Self::LocalOnly)
    }

    /// Whether the endpoint itself works, so that another question may fare better.
    pub(crate) fn is_about_one_question(self) -> bool {
        self.is_about_size() || matches!(self, Self::Truncated | Self::CalledTool | Self::Unusable)
    }

    /// Whether a shorter question may fit.
    pub(crate) fn is_about_size(self) -> bool {
        matches!(self, Self::RequestTooLarge | Self::RequestCut)
    }
}
