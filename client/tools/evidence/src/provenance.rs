//! Asks the public registries where a dependency comes from. It only reads descriptions, never a package.

mod client;
mod name;
mod npm;
mod pypi;
mod scorecard;

use std::time::{Duration, SystemTime};

use self::client::Client;

const NEW_FOR: Duration = Duration::from_hours(30 * 24);

/// A registry in which packages can be looked up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    Npm,
    PyPi,
}

/// The addresses of the registries and of OpenSSF Scorecard, with a client for them.
pub struct Registries {
    client: Client,
    npm: String,
    pypi: String,
    scorecard: String,
}

/// What is known of where a package comes from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Provenance {
    pub exists: bool,
    /// Reasons for a closer look. They are about the latest version.
    pub concerns: Vec<String>,
    /// What else was learnt, and what could not be.
    pub facts: Vec<String>,
}

/// Why a package could not be looked up.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ProvenanceError {
    #[error("`{0}` is not a valid package name")]
    InvalidName(String),
    #[error("the registry could not be reached")]
    Unreachable,
    #[error("the registry did not answer in time")]
    TooSlow,
    #[error("the registry answered with a redirect, which is not followed")]
    Redirected,
    #[error("the registry answered with status {0}")]
    Status(u16),
    #[error("the registry's reply is larger than the limit")]
    TooLarge,
    #[error("the registry's reply is not understood: {0}")]
    Malformed(String),
}

/// What a registry says of a package that it has.
#[derive(Default)]
struct Listing {
    concerns: Vec<String>,
    facts: Vec<String>,
    repository: Option<String>,
    first_published: Option<SystemTime>,
}

impl Registries {
    /// The public registries, over HTTPS.
    pub fn public() -> Self {
        Self {
            client: Client::public(),
            npm: "https://registry.npmjs.org".to_owned(),
            pypi: "https://pypi.org/pypi".to_owned(),
            scorecard: "https://api.scorecard.dev/projects".to_owned(),
        }
    }

    /// For tests: a local server that answers under `/npm`, `/pypi` and `/scorecard`.
    #[doc(hidden)]
    pub fn at(base: &str) -> Self {
        let [npm, pypi, scorecard] =
            ["npm", "pypi", "scorecard"].map(|part| format!("{}/{part}", base.trim_end_matches('/')));
        Self { client: Client::local(), npm, pypi, scorecard }
    }

    /// For tests, which should not wait out the real limit.
    #[doc(hidden)]
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.client.time_limit = limit;
        self
    }

    /// Asks the registry about a package, and Scorecard about the repository that it names.
    pub fn look_up(&self, ecosystem: Ecosystem, name: &str) -> Result<Provenance, ProvenanceError> {
        let name = name::for_address(ecosystem, name)?;
        let listing = match ecosystem {
            Ecosystem::Npm => npm::look_up(&self.client, &format!("{}/{name}", self.npm))?,
            Ecosystem::PyPi => pypi::look_up(&self.client, &format!("{}/{name}/json", self.pypi))?,
        };
        let Some(Listing { concerns, facts, repository, first_published }) = listing else {
            return Ok(Provenance::default());
        };
        let mut provenance = Provenance { exists: true, concerns, facts };
        provenance.add_age(first_published);
        match repository {
            Some(repository) => scorecard::add(&self.client, &self.scorecard, &repository, &mut provenance),
            None => provenance.concerns.push("names no source repository".to_owned()),
        }
        Ok(provenance)
    }
}

impl Provenance {
    fn add_age(&mut self, first_published: Option<SystemTime>) {
        let Some(time) = first_published else {
            return self.facts.push("date of first publication unknown".to_owned());
        };
        let date = format!("{:.10}", humantime::format_rfc3339(time).to_string());
        if time.elapsed().unwrap_or_default() < NEW_FOR {
            self.concerns.push(format!("very new: first published on {date}"));
        } else {
            self.facts.push(format!("first published on {date}"));
        }
    }
}
