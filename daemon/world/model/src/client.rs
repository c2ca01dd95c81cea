//! One call over HTTP, bounded in time, size and retries.

use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::http::{HeaderMap, HeaderValue};

use crate::endpoint::Endpoint;
use crate::wire::{Question, blames_size, wants_newer_limit_key};
use crate::{ChatMessage, Failure, usage};

const RESPONSE_LIMIT: u64 = 1 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) struct Client {
    pub(crate) endpoint: Endpoint,
    headers: HeaderMap,
    agent: Agent,
}

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl Client {
    pub(crate) fn new(endpoint: Endpoint, key: Option<&str>) -> Result<Self, Failure> {
        let mut headers = endpoint.headers.clone();
        for (name, value) in endpoint.api.headers(key) {
            let mut value = HeaderValue::try_from(value).map_err(|_| Failure::NoKey)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // A redirect or a proxy would take the text somewhere that was never checked. No connection is kept,
        // since a server may close one while the next question is being prepared.
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .user_agent(concat!("longhaul/", env!("CARGO_PKG_VERSION")));
        if endpoint.is_loopback() {
            config = config.proxy(None);
        }
        Ok(Self { endpoint, headers, agent: config.build().new_agent() })
    }

    pub(crate) fn complete(
        &self,
        system: &str,
        turns: &[ChatMessage],
        max_tokens: u32,
    ) -> Result<String, Failure> {
        let Endpoint { api, name, timeout, .. } = &self.endpoint;
        let deadline = Instant::now() + *timeout;
        let mut question =
            Question { model: name.as_deref(), system, turns, max_tokens, has_newer_limit_key: false };
        let (mut retries, mut has_doubled) = (0, false);
        loop {
            let (failure, retry_after) = match self.post(&api.request(&question), deadline) {
                Ok(Response { status: 200..300, body, .. })
                    if api.input_tokens(&body).is_some_and(|tokens| usage::was_cut(&question, tokens)) =>
                {
                    return Err(Failure::RequestCut);
                }
                Ok(Response { status: 200..300, body, .. }) => match api.completion(&body) {
                    Err(Failure::Truncated) if !has_doubled => {
                        question.max_tokens = max_tokens.saturating_mul(2);
                        has_doubled = true;
                        continue;
                    }
                    result => return result,
                },
                Ok(Response { status: 400, body, .. })
                    if !question.has_newer_limit_key && wants_newer_limit_key(&body) =>
                {
                    question.has_newer_limit_key = true;
                    continue;
                }
                Ok(response) => (response.failure(), response.retry_after),
                Err(failure) => (failure, None),
            };
            let pause = pause(retries, retry_after);
            if retries == RETRIES || !is_transient(failure) || Instant::now() + pause >= deadline {
                return Err(failure);
            }
            retries += 1;
            std::thread::sleep(pause);
        }
    }

    fn post(&self, body: &str, deadline: Instant) -> Result<Response, Failure> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Failure::TimedOut)?;
        let mut request = self.agent.post(&self.endpoint.address).config().timeout_global(Some(left)).build();
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let mut response = request.send(body).map_err(failure_of)?;
        let status = response.status();
        let retry_after = response.headers().get("retry-after").and_then(seconds);
        let body = match response.body_mut().with_config().limit(RESPONSE_LIMIT).read_to_vec() {
            Ok(body) => body,
            Err(error) if status.is_success() => return Err(failure_of(error)),
            Err(_) => Vec::new(), // The status says enough.
        };
        Ok(Response { status: status.as_u16(), retry_after, body })
    }
}

impl Response {
    fn failure(&self) -> Failure {
        match self.status {
            300..400 => Failure::Redirected,
            401 | 403 => Failure::Unauthorized,
            413 => Failure::RequestTooLarge,
            400 | 422 | 500 if blames_size(&self.body) => Failure::RequestTooLarge,
            429 => Failure::RateLimited,
            status => Failure::Status(status),
        }
    }
}

/// Classifies a transport error. Its own text is dropped, because that can hold the endpoint's address.
fn failure_of(error: ureq::Error) -> Failure {
    match error {
        ureq::Error::Timeout(_) => Failure::TimedOut,
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::TimedOut => Failure::TimedOut,
        ureq::Error::BodyExceedsLimit(_) | ureq::Error::LargeResponseHeader(..) => Failure::ResponseTooLarge,
        ureq::Error::Protocol(_) => Failure::Malformed,
        _ => Failure::Unreachable,
    }
}

fn is_transient(failure: Failure) -> bool {
    matches!(
        failure,
        Failure::Unreachable | Failure::RateLimited | Failure::Status(408 | 500 | 502..=504 | 529)
    )
}

/// Reads a `Retry-After` header. One that gives a date, and not seconds, is ignored.
fn seconds(value: &HeaderValue) -> Option<Duration> {
    Duration::try_from_secs_f64(value.to_str().ok()?.trim().parse().ok()?).ok()
}

fn pause(retries: u32, retry_after: Option<Duration>) -> Duration {
    retry_after.unwrap_or(FIRST_PAUSE * (1 << retries)).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_honoured_up_to_a_cap_and_nonsense_is_ignored() {
        let after = |text| pause(1, seconds(&HeaderValue::from_static(text)));
        assert_eq!(after("7"), Duration::from_secs(7));
        assert_eq!(after("86400"), LONGEST_PAUSE);
        for nonsense in ["-1", "NaN", "1e400", "Wed, 21 Oct 2026 07:28:00 GMT"] {
            assert_eq!(after(nonsense), FIRST_PAUSE * 2);
        }
    }
}
