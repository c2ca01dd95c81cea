//! One endpoint's settings, checked.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use crate::Mode;
use crate::key::KeySource;
use crate::route::{Hidden, Problem, Route, length_of_time, word_for};
use crate::wire::Api;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2 * 60);
/// These frame the request, so another value would break it.
const FRAMING_HEADERS: [&str; 8] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "expect",
    "host",
    "transfer-encoding",
    "upgrade",
];

pub(crate) struct Endpoint {
    /// Where requests are posted.
    pub(crate) address: Uri,
    pub(crate) api: Api,
    pub(crate) name: Option<String>,
    pub(crate) key: KeySource,
    pub(crate) headers: HeaderMap,
    pub(crate) mode: Mode,
    pub(crate) timeout: Duration,
}

impl Endpoint {
    /// Checks a route's keys. Returns `None` when they are sound but name no address.
    pub(crate) fn of(route: Route) -> Result<Option<Self>, Problem> {
        let apis = [("openai", Api::OpenAi), ("anthropic", Api::Anthropic), ("ollama", Api::Ollama)];
        let api = choice("api", route.api, apis)?;
        let (mode, timeout) = mode_and_timeout(route.mode, route.timeout)?;
        let key = KeySource::new(route.key_file, route.key_variable)?;
        let headers =
            route.headers.iter().map(|(name, value)| header(name, value)).collect::<Result<_, _>>()?;
        let Some(Hidden(url)) = route.url else { return Ok(None) };
        let address = address(url.trim(), api)?;
        let name = route.name.filter(|name| !name.trim().is_empty());
        if api == Api::Anthropic && name.is_none() {
            return Err(("anthropic".into(), "the Anthropic API needs the model's `name`".into()));
        }
        if api == Api::Ollama && name.is_none() {
            return Err(("ollama".into(), "Ollama's API needs the model's `name`".into()));
        }
        Ok(Some(Self { address, api, name, key, headers, mode, timeout }))
    }

    /// Whether the endpoint is on this machine. Only the host's spelling counts, because what another name resolves to
    /// can change.
    pub(crate) fn is_loopback(&self) -> bool {
        let host = self.address.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
    }
}

pub(crate) fn mode_and_timeout(
    mode: Option<String>,
    timeout: Option<String>,
) -> Result<(Mode, Duration), Problem> {
    let mode = choice("mode", mode, [("diff", Mode::Diff), ("turns", Mode::Turns)])?;
    Ok((mode, timeout.map_or(Ok(DEFAULT_TIMEOUT), |text| length_of_time("timeout", &text))?))
}

/// Finds the option that was written for `key`. The first option is the default.
fn choice<T: Copy, const N: usize>(
    key: &str,
    written: Option<String>,
    options: [(&str, T); N],
) -> Result<T, Problem> {
    let Some(written) = written else { return Ok(options[0].1) };
    let names = options.map(|(name, _)| format!("\"{name}\"")).join(" or ");
    let chosen = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(written.trim()));
    chosen
        .map(|&(_, option)| option)
        .ok_or_else(|| (word_for(key, &written), format!("`{key}` must be {names}")))
}

fn header(name: &str, Hidden(value): &Hidden) -> Result<(HeaderName, HeaderValue), Problem> {
    let problem = |what: &str| (name.to_owned(), format!("the header `{}` {what}", name.escape_debug()));
    let name = HeaderName::try_from(name).map_err(|_| problem("has no valid name"))?;
    if FRAMING_HEADERS.contains(&name.as_str()) {
        return Err(problem("cannot be set"));
    }
    let value = HeaderValue::try_from(value).ok().filter(|_| value.is_ascii());
    let mut value = value.ok_or_else(|| problem("must have one line of ASCII as its value"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

fn address(url: &str, api: Api) -> Result<Uri, Problem> {
    // This word only serves to find the offending line. Even so, it leaves out any credential.
    let word = url.split_once('@').map_or(url, |(_, after)| after);
    let word = word.split('?').next().filter(|word| !word.is_empty()).unwrap_or("url");
    let problem = |what: &str| (word.to_owned(), format!("`url` {what}"));
    let unreadable = || problem("must be an address such as \"http://127.0.0.1:8080/v1\"");
    let base: Uri = url.parse().map_err(|_| unreadable())?;
    let (Some(scheme @ ("http" | "https")), Some(authority)) = (base.scheme_str(), base.authority()) else {
        return Err(unreadable());
    };
    if authority.as_str().contains('@') {
        return Err(problem("must hold no user or password; use `key_file` or `headers`"));
    }
    if authority.host().is_empty() || authority.as_str() != authority.host() && authority.port().is_none() {
        return Err(unreadable());
    }
    let path = api.path_under(base.path().trim_end_matches('/'));
    let query = base.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("{scheme}://{authority}{path}{query}").parse().map_err(|_| unreadable())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_is_completed_however_much_of_the_path_it_has() {
        for (base, api, whole) in [
            ("http://h", Api::OpenAi, "http://h/v1/chat/completions"),
            ("http://h/v1/", Api::OpenAi, "http://h/v1/chat/completions"),
            ("http://h/v1/chat/completions", Api::OpenAi, "http://h/v1/chat/completions"),
            ("https://h/x?api-version=1", Api::OpenAi, "https://h/x/chat/completions?api-version=1"),
            ("http://h:11434", Api::Ollama, "http://h:11434/api/chat"),
            ("http://h:11434/v1/", Api::Ollama, "http://h:11434/api/chat"),
            ("http://h/api", Api::Ollama, "http://h/api/chat"),
            ("https://h", Api::Anthropic, "https://h/v1/messages"),
            ("https://h/v1", Api::Anthropic, "https://h/v1/messages"),
            ("https://h/gateway", Api::Anthropic, "https://h/gateway/v1/messages"),
        ] {
            assert_eq!(address(base, api).unwrap().to_string(), whole);
        }
    }
}
