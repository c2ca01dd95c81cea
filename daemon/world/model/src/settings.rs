//! The `[model]` table as the person wrote it, and which part of it applies to a session.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::endpoint::{Endpoint, mode_and_timeout};
use crate::route::{Hidden, Problem, Route, length_of_time};
use crate::{Failure, Mode, Relay, SessionOrigin};

const DEFAULT_COOL_DOWN: Duration = Duration::from_secs(10 * 60);

// Serde cannot refuse unknown keys in a flattened table, so the keys of `Route` are repeated here.
/// The `[model]` table of the configuration.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    url: Option<Hidden>,
    api: Option<String>,
    name: Option<String>,
    key_file: Option<Hidden>,
    key_variable: Option<Hidden>,
    headers: BTreeMap<String, Hidden>,
    mode: Option<String>,
    timeout: Option<String>,
    pub(crate) local_only: Vec<String>,
    cool_down: Option<String>,
    /// Use the session's own model, on a host that lends it.
    session: bool,
    routes: BTreeMap<String, Route>,
}

impl Settings {
    /// Whether any session could be sent to a model.
    pub fn is_on(&self) -> bool {
        self.session
            || self.url.is_some()
            || self.routes.values().any(|route| route.is_enabled() && route.url.is_some())
    }

    /// The first mistake: a word on its line, and what is wrong.
    pub fn problem(&self) -> Option<(String, String)> {
        self.check().err()
    }

    fn check(&self) -> Result<(), Problem> {
        self.cool_down()?;
        let is_rooted = |root: &str| root == "~" || root.starts_with("~/") || Path::new(root).is_absolute();
        if let Some(root) = self.local_only.iter().find(|root| !is_rooted(root)) {
            return Err(("local_only".into(), format!("`{root}` must start with `/` or `~/`")));
        }
        Endpoint::of(self.default_route())?;
        for (name, route) in &self.routes {
            let word = format!("routes.{name}");
            if self.routes.keys().any(|other| other != name && other.eq_ignore_ascii_case(name)) {
                return Err((word, format!("there are two routes called `{name}`")));
            }
            if route.is_enabled() && Endpoint::of(self.completed(route))?.is_none() {
                return Err((word, format!("the route `{name}` needs a `url`, or `enabled = false`")));
            }
        }
        Ok(())
    }

    /// A way to the session's own model, if that is wanted and no route is named for the session.
    ///
    /// That model has seen the whole session already, so a local-only root is no obstacle.
    pub fn relay_for(&self, origin: &SessionOrigin) -> Option<(Relay, Mode)> {
        let (mode, timeout) = mode_and_timeout(self.mode.clone(), self.timeout.clone()).ok()?;
        (self.session && self.route_for(origin).is_none()).then(|| (Relay::new(timeout), mode))
    }

    fn route_for(&self, origin: &SessionOrigin) -> Option<&Route> {
        let named = |wanted: &str| self.routes.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        origin.provider.and_then(named).or_else(|| named(origin.host)).map(|(_, route)| route)
    }

    pub(crate) fn endpoint_for(&self, origin: &SessionOrigin) -> Result<Endpoint, Failure> {
        // A mistyped root must not leave its sessions free to go anywhere.
        self.check().map_err(|_| Failure::Misconfigured)?;
        let route = match self.route_for(origin) {
            Some(route) if !route.is_enabled() => return Err(Failure::Off),
            Some(route) => self.completed(route),
            None => self.default_route(),
        };
        Endpoint::of(route).map_err(|_| Failure::Misconfigured)?.ok_or(Failure::Off)
    }

    pub(crate) fn cool_down(&self) -> Result<Duration, Problem> {
        self.cool_down.as_deref().map_or(Ok(DEFAULT_COOL_DOWN), |text| length_of_time("cool_down", text))
    }

    fn default_route(&self) -> Route {
        let Self { url, api, name, key_file, key_variable, headers, mode, timeout, .. } = self.clone();
        Route { enabled: None, url, api, name, key_file, key_variable, headers, mode, timeout }
    }

    /// Fills a route's missing keys from the top of `[model]`. A route with its own `url` inherits no key and no
    /// header, since those were meant for another server.
    fn completed(&self, route: &Route) -> Route {
        let (mut route, default) = (route.clone(), self.default_route());
        route.mode = route.mode.or(default.mode);
        route.timeout = route.timeout.or(default.timeout);
        if route.url.is_none() {
            route.url = default.url;
            route.api = route.api.or(default.api);
            route.name = route.name.or(default.name);
            if route.key_file.is_none() && route.key_variable.is_none() {
                (route.key_file, route.key_variable) = (default.key_file, default.key_variable);
            }
            for (name, value) in default.headers {
                if !route.headers.keys().any(|own| own.eq_ignore_ascii_case(&name)) {
                    route.headers.insert(name, value);
                }
            }
        }
        route
    }
}
