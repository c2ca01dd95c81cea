#![cfg(test)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, SystemTime};

use longhaul_evidence::Ecosystem::{Npm, PyPi};
use longhaul_evidence::{Provenance, ProvenanceError, Registries};
use serde_json::json;

/// A loopback server with these replies and 404 for the rest, and the paths that it is asked for.
fn serve(replies: Vec<(&'static str, String)>) -> (Registries, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let registries = Registries::at(&format!("http://{}", listener.local_addr().unwrap()));
    let (sender, asked) = channel();
    thread::spawn(move || {
        // Kept open, so that a reply which is cut short hangs.
        let mut open = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            _ = sender.send(path.to_owned());
            let found = replies.iter().find(|(known, _)| *known == path);
            _ = stream
                .write_all(found.map_or(reply("404 Not Found", ""), |(_, text)| text.clone()).as_bytes());
            open.push(stream);
        }
    });
    (registries, asked)
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn ok(body: impl ToString) -> String {
    reply("200 OK", &body.to_string())
}

#[test]
fn a_well_kept_package_raises_no_concern() {
    let spellings = [
        json!({ "url": "git+https://github.com/o/r.git#main" }),
        json!("git@github.com:o/r.git"),
        json!("github:o/r"),
        json!("o/r"),
    ];
    for repository in spellings {
        let (registries, _) = serve(vec![
            (
                "/npm/@s/a/latest",
                ok(json!({ "version": "1.0.0", "repository": repository, "scripts": { "test": "t" } })),
            ),
            ("/npm/@s/a", ok(json!({ "time": { "created": "2015-03-04T05:06:07.089Z" } }))),
            ("/scorecard/github.com/o/r", ok(json!({ "score": 8 }))),
        ]);
        let found = registries.look_up(Npm, "@s/a").unwrap();
        assert!(found.exists && found.concerns.is_empty(), "{found:?}");
        assert_eq!(
            found.facts,
            [
                "latest version 1.0.0",
                "first published on 2015-03-04",
                "names github.com/o/r as its repository",
                "OpenSSF score 8.0 of 10"
            ]
        );
    }
}

#[test]
fn the_concerns_about_an_npm_package_are_listed() {
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    let (registries, _) = serve(vec![
        (
            "/npm/a/latest",
            ok(json!({ "version": "1", "deprecated": "use b", "scripts": { "postinstall": "x" } })),
        ),
        ("/npm/a", ok(json!({ "time": { "created": now } }))),
    ]);
    let new = format!("very new: first published on {}", &now[..10]);
    assert_eq!(
        registries.look_up(Npm, "a").unwrap().concerns,
        ["deprecated: use b", "runs install scripts: postinstall", &new, "names no source repository"]
    );
}

#[test]
fn the_concerns_about_a_pypi_package_are_listed() {
    let file = json!({ "packagetype": "sdist", "upload_time_iso_8601": "2020-01-02T03:04:05.678901Z" });
    let links =
        json!({ "Funding": "https://github.com/sponsors/o", "Issues": "https://github.com/o/r/issues" });
    let info = json!({ "version": "2", "yanked": true, "yanked_reason": null, "home_page": null, "project_urls": links });
    let (registries, _) = serve(vec![
        ("/pypi/my-pkg/json", ok(json!({ "info": info, "releases": { "2": [file] }, "urls": [file] }))),
        ("/scorecard/github.com/o/r", ok(json!({ "score": 2.5 }))),
    ]);
    let found = registries.look_up(PyPi, "My_.Pkg").unwrap();
    assert_eq!(
        found.concerns,
        [
            "yanked",
            "runs install scripts: it has no wheel, so it is built from source",
            "low OpenSSF score: 2.5 of 10"
        ]
    );
    assert_eq!(found.facts[1], "first published on 2020-01-02");
}

#[test]
fn an_unknown_package_does_not_exist() {
    for ecosystem in [Npm, PyPi] {
        assert_eq!(serve(Vec::new()).0.look_up(ecosystem, "a"), Ok(Provenance::default()));
    }
}

#[test]
fn a_failed_side_question_leaves_the_rest_standing() {
    let (registries, _) = serve(vec![
        ("/npm/a/latest", ok(json!({ "version": "1", "repository": "o/r" }))),
        ("/npm/a", ok(" ".repeat(5 << 20))),
        ("/scorecard/github.com/o/r", reply("503 Down", "")),
    ]);
    let found = registries.look_up(Npm, "a").unwrap();
    assert!(found.exists && found.concerns.is_empty());
    assert_eq!(found.facts[1], "date of first publication unknown");
    assert_eq!(found.facts[3], "OpenSSF score unknown: the registry answered with status 503");
}

#[test]
fn unchecked_text_never_enters_an_address() {
    let manifest = json!({ "version": "1", "repository": "https://github.com/../x" });
    let (registries, asked) = serve(vec![("/npm/a/latest", ok(manifest))]);
    for name in [
        "",
        "..",
        "-",
        "a/b",
        "@s/..",
        "@s",
        "@s/a/b",
        "a?b",
        "a#b",
        "a%2f",
        "a b",
        "a\n",
        "é",
        &"a".repeat(215),
    ] {
        for ecosystem in [Npm, PyPi] {
            assert!(
                matches!(registries.look_up(ecosystem, name), Err(ProvenanceError::InvalidName(_))),
                "{name}"
            );
        }
    }
    registries.look_up(Npm, "a").unwrap();
    assert_eq!(asked.try_iter().collect::<Vec<_>>(), ["/npm/a/latest", "/npm/a"]);
}

#[test]
fn a_bad_reply_is_an_error_and_not_a_missing_package() {
    let look_up = |text| {
        let (registries, asked) = serve(vec![("/npm/a/latest", text)]);
        let error = registries.look_up(Npm, "a").unwrap_err();
        assert_eq!(asked.try_iter().count(), 1);
        error
    };
    assert_eq!(look_up(reply("302 Found\r\nLocation: /npm/b/latest", "")), ProvenanceError::Redirected);
    assert_eq!(look_up(reply("429 Slow Down", "")), ProvenanceError::Status(429));
    assert_eq!(look_up(ok(" ".repeat(5 << 20))), ProvenanceError::TooLarge);
    assert!(matches!(look_up(ok("<html>")), ProvenanceError::Malformed(_)));
}

#[test]
fn a_reply_that_hangs_ends_at_the_time_limit() {
    for text in ["", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"] {
        let registries =
            serve(vec![("/pypi/a/json", text.to_owned())]).0.with_time_limit(Duration::from_millis(200));
        assert_eq!(registries.look_up(PyPi, "a"), Err(ProvenanceError::TooSlow));
    }
}
