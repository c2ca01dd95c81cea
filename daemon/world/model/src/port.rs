//! Decides whether a session's text may go to a model, and to which endpoint.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use crate::breaker::Breakers;
use crate::client::Client;
use crate::locality::{SessionOrigin, is_local_only};
use crate::model::TIMEOUTS_PER_JOB;
use crate::{ChatMessage, Failure, Mode, Model, Settings};

/// The way to every configured model. It remembers which endpoints keep failing, so a daemon has just one.
#[derive(Debug, Default)]
pub struct ModelPort {
    breakers: Breakers,
}

/// An endpoint that one session's text may be sent to.
pub struct EndpointModel<'p> {
    client: Client,
    breakers: &'p Breakers,
    identity: u64,
    cool_down: Duration,
}

impl ModelPort {
    /// Finds the endpoint for a session. It reads the key and resolves paths, but connects to nothing.
    pub fn open<'p>(
        &'p self,
        settings: &'p Settings,
        origin: &SessionOrigin,
    ) -> Result<EndpointModel<'p>, Failure> {
        let endpoint = settings.endpoint_for(origin)?;
        if !endpoint.is_loopback() && is_local_only(&settings.local_only, origin) {
            return Err(Failure::LocalOnly);
        }
        let key = endpoint.key.read(origin.home)?;
        // The breaker knows an endpoint by every setting that the person might correct, so a correction need not wait
        // for the cool-down.
        let mut identity = DefaultHasher::new();
        (&endpoint.address, &endpoint.name, &key, endpoint.timeout).hash(&mut identity);
        Vec::from_iter(&endpoint.headers).hash(&mut identity);
        let model = EndpointModel {
            client: Client::new(endpoint, key.as_deref())?,
            breakers: &self.breakers,
            identity: identity.finish(),
            cool_down: settings.cool_down().map_err(|_| Failure::Misconfigured)?,
        };
        model.check_breaker()?;
        Ok(model)
    }
}

impl EndpointModel<'_> {
    /// How this endpoint is to be asked for a diff.
    pub fn mode(&self) -> Mode {
        self.client.endpoint.mode
    }

    fn check_breaker(&self) -> Result<(), Failure> {
        let is_open = self.breakers.is_open(self.identity, self.cool_down, Instant::now());
        if is_open { Err(Failure::BreakerOpen) } else { Ok(()) }
    }
}

impl Model for EndpointModel<'_> {
    fn complete(&self, system: &str, turns: &[ChatMessage], max_tokens: u32) -> Result<String, Failure> {
        self.check_breaker()?;
        let result = self.client.complete(system, turns, max_tokens);
        match result {
            Err(failure) if !failure.is_about_one_question() => {
                self.breakers.note_failure(self.identity, Instant::now());
            }
            _ => self.breakers.note_success(self.identity),
        }
        result
    }

    fn time_budget(&self) -> Duration {
        self.client.endpoint.timeout * TIMEOUTS_PER_JOB
    }
}

impl fmt::Debug for EndpointModel<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoint = &self.client.endpoint;
        out.debug_struct("EndpointModel")
            .field("host", &endpoint.address.host().unwrap_or_default())
            .field("name", &endpoint.name)
            .finish_non_exhaustive()
    }
}
