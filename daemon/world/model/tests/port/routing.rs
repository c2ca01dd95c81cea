//! Settings, and where they let a session's text go. No test connects to an address that is not loopback.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use longhaul_model::{Failure, Mode, ModelPort, SessionOrigin, Settings};

use crate::server::{Reply, Server};
use crate::{APIS, complete, origin, settings};

#[test]
fn without_an_address_it_is_off() {
    for settings in [Settings::default(), settings("name = 'small'\nroutes.pi.enabled = false")] {
        assert_eq!((settings.is_on(), settings.problem()), (false, None));
        assert_eq!(ModelPort::default().open(&settings, &origin()).unwrap_err(), Failure::Off);
    }
    assert!(settings("routes.pi.url = 'http://localhost:1'").is_on());
}

#[test]
fn each_mistake_is_placed_on_its_line_and_shows_no_credential() {
    for line in [
        "url = 'localhost:8080'",
        "url = 'ftp://models.invalid'",
        "url = 'http://localhost:99999'",
        "url = 'https://me:hunter2@models.invalid'",
        "url = ''",
        "api = \"gemini\"",
        "mode = \"chat\"",
        "api = 'gemini'",
        "timeout = 'soon'",
        "timeout = '0s'",
        "cool_down = '500000years'",
        "key_file = 'hunter2'",
        "key_variable = 'sk-hunter2'",
        "local_only = ['work']",
        "headers.'X Team' = 'a'",
        "headers.X-Team = \"hunter2\\r\\nHost: b\"",
        "headers.Content-Length = '1'",
        "[routes.pi]",
        "routes.pi = { url = 'http://localhost:1', api = 'anthropic' }",
    ] {
        let settings = settings(line);
        let (word, problem) = settings.problem().unwrap();
        assert!(!word.is_empty() && line.contains(&word), "{line}: {word}");
        assert!(!format!("{word} {problem} {settings:?}").contains("hunter2"), "{line}");
        assert_eq!(ModelPort::default().open(&settings, &origin()).unwrap_err(), Failure::Misconfigured);
    }
    for unknown in ["key = 'a'", "routes.pi.local_only = []"] {
        assert!(toml::from_str::<Settings>(unknown).is_err());
    }
}

#[test]
fn the_provider_chooses_the_route_and_then_the_host() {
    let (default, other) = (Server::start([Reply::text("default")]), Server::start([Reply::text("other")]));
    let routes = format!(
        "key_variable = 'CARGO_PKG_NAME'\nheaders.X-Team = 'a'\nroutes.Anthropic.url = '{}'\n\
         routes.pi.enabled = false\nroutes.gemini = {{ name = 'tiny', mode = 'Turns' }}",
        other.url()
    );
    let (port, settings) = (ModelPort::default(), default.settings("openai", &routes));
    let ask = |host, provider| complete(&port, &settings, &SessionOrigin { host, provider, ..origin() });
    assert_eq!(ask("pi", Some("anthropic")).unwrap(), "other");
    assert_eq!(ask("pi", Some("google")), Err(Failure::Off));
    assert_eq!(ask("codex", Some("openai")).unwrap(), "default");
    assert_eq!(ask("gemini", None).unwrap(), "default");
    assert_eq!(
        port.open(&settings, &SessionOrigin { host: "gemini", ..origin() }).unwrap().mode(),
        Mode::Turns
    );

    let (same_server, own_server) = (&default.requests()[1], &other.requests()[0]);
    assert_eq!(same_server.body["model"], "tiny");
    assert_eq!(same_server.header("authorization"), ["Bearer longhaul-model"]);
    assert_eq!(same_server.header("x-team"), ["a"]);
    assert!(own_server.header("authorization").is_empty() && own_server.header("x-team").is_empty());
}

#[test]
fn the_key_comes_from_its_file_and_no_header_replaces_ours() {
    let home = tempfile::tempdir().unwrap();
    let (port, origin) = (ModelPort::default(), SessionOrigin { home: home.path(), ..origin() });
    let more = "key_file = '~/key'\n[headers]\nAuthorization = 'mine'\nX-Api-Key = 'mine'\nContent-Type = 'text/plain'";
    let server = Server::start([Reply::text("Hi")]);
    assert_eq!(complete(&port, &server.settings("openai", more), &origin), Err(Failure::NoKey));
    fs::write(home.path().join("key"), "two\nlines").unwrap();
    assert_eq!(complete(&port, &server.settings("openai", more), &origin), Err(Failure::NoKey));

    fs::write(home.path().join("key"), "\u{feff}hunter2\r\n").unwrap();
    for api in APIS {
        let settings = server.settings(api, more);
        complete(&port, &settings, &origin).unwrap();
        assert!(!format!("{:?}", port.open(&settings, &origin)).contains("hunter2"));
    }
    let requests = server.requests();
    let sent = |at: usize| {
        ["authorization", "x-api-key", "content-type"].map(|name| requests[at].header(name).join(","))
    };
    assert_eq!(sent(0), ["Bearer hunter2", "mine", "application/json"]);
    assert_eq!(sent(1), ["mine", "hunter2", "application/json"]);
}

#[test]
fn no_spelling_leads_out_of_a_local_only_root_or_into_one() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    for folder in ["private/app", "private-not", "open"] {
        fs::create_dir_all(home.join(folder)).unwrap();
    }
    for (link, target) in [
        ("root", "private"),
        ("open/in", "private/app"),
        ("private/out", "open"),
        ("open/broken", "private/gone"),
    ] {
        symlink(home.join(target), home.join(link)).unwrap();
    }
    let settings = settings("url = 'https://models.invalid/v1'\nlocal_only = ['~/root/']");
    let refuses = |folders: &[&Path]| {
        ModelPort::default().open(&settings, &SessionOrigin { folders, home, ..origin() }).err()
            == Some(Failure::LocalOnly)
    };
    for inside in [
        "private",
        "private/new/er",
        "open/../private",
        "open/in",
        "open/in/..",
        "open/new/../in",
        "open/broken",
    ] {
        assert!(refuses(&[&home.join(inside)]), "{inside}");
    }
    for outside in ["open", "open/new", "private-not", "private/../open", "private/out"] {
        assert!(!refuses(&[&home.join(outside)]), "{outside}");
    }
    assert!(refuses(&[&home.join("open"), &home.join("private")]));
    assert!(refuses(&[Path::new("open")]) && refuses(&[]));
}

#[test]
fn only_loopback_serves_a_local_only_session() {
    let opens = |host| {
        ModelPort::default()
            .open(&settings(&format!("url = 'http://{host}'\nlocal_only = ['/']")), &origin())
            .is_ok()
    };
    assert_eq!(["127.0.0.1:1", "127.8.8.8", "LocalHost", "[::1]:1"].map(opens), [true; 4]);
    assert_eq!(
        ["localhost.invalid", "127.0.0.1.invalid", "192.0.2.1", "[2001:db8::1]"].map(opens),
        [false; 4]
    );
}
