//! One request to a registry, bounded in time and size.

use std::io::ErrorKind;
use std::time::Duration;

use serde::de::DeserializeOwned;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;
use ureq::{Agent, Error};

use super::ProvenanceError;
use crate::diagnostic::brief;

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub(super) struct Client {
    agent: Agent,
    pub(super) time_limit: Duration,
}

impl Client {
    pub(super) fn public() -> Self {
        Self::new(Agent::config_builder().https_only(true))
    }

    pub(super) fn local() -> Self {
        Self::new(Agent::config_builder().proxy(None))
    }

    fn new(config: ConfigBuilder<AgentScope>) -> Self {
        let config = config
            .http_status_as_error(false)
            .max_redirects(0)
            .accept("application/json")
            .user_agent(concat!("longhaul/", env!("CARGO_PKG_VERSION")));
        Self { agent: config.build().new_agent(), time_limit: TIME_LIMIT }
    }

    /// Fetches JSON of at most `limit` bytes. Returns `None` if the registry answers 404.
    pub(super) fn get<T: DeserializeOwned>(
        &self,
        address: &str,
        limit: u64,
    ) -> Result<Option<T>, ProvenanceError> {
        let request = self.agent.get(address).config().timeout_global(Some(self.time_limit)).build();
        let mut response = request.call().map_err(error_of)?;
        match response.status().as_u16() {
            200 => {}
            404 => return Ok(None),
            300..400 => return Err(ProvenanceError::Redirected),
            status => return Err(ProvenanceError::Status(status)),
        }
        let body = response.body_mut().with_config().limit(limit).read_to_vec().map_err(error_of)?;
        serde_json::from_slice(&body)
            .map(Some)
            .map_err(|error| ProvenanceError::Malformed(brief(&error.to_string())))
    }
}

/// Classifies a transport error. Its own text is dropped, because that can hold the address of a proxy.
fn error_of(error: Error) -> ProvenanceError {
    match error {
        Error::Timeout(_) => ProvenanceError::TooSlow,
        Error::Io(error) if error.kind() == ErrorKind::TimedOut => ProvenanceError::TooSlow,
        Error::BodyExceedsLimit(_) | Error::LargeResponseHeader(..) => ProvenanceError::TooLarge,
        Error::Protocol(_) => ProvenanceError::Malformed("it is not HTTP".to_owned()),
        _ => ProvenanceError::Unreachable,
    }
}
