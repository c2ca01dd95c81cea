//! One call, against servers that answer well and badly.

use longhaul_model::{Failure, ModelPort};
use serde_json::json;

use crate::server::{Reply, Server};
use crate::{APIS, complete, origin};

/// What both APIs make of a script, and after how many requests.
#[track_caller]
fn check(script: &[Reply], expected: Result<&str, Failure>, requests: usize) {
    for api in APIS {
        let server = Server::start(script);
        let result = complete(&ModelPort::default(), &server.settings(api, ""), &origin());
        assert_eq!((result, server.requests().len()), (expected.map(str::to_owned), requests), "{api}");
    }
}

#[test]
fn each_api_is_asked_in_its_own_form() {
    let server = Server::start([Reply::text("<think>Hm.</think> Hi")]);
    for api in ["OpenAI", "ANTHROPIC"] {
        assert_eq!(complete(&ModelPort::default(), &server.settings(api, ""), &origin()).unwrap(), "Hi");
    }
    let (requests, user) = (server.requests(), json!({"role": "user", "content": "Hello there"}));
    assert_eq!([&requests[0].path, &requests[1].path], ["/v1/chat/completions", "/v1/messages"]);
    let system = json!({"role": "system", "content": "Be brief."});
    assert_eq!(
        requests[0].body,
        json!({"model": "small", "stream": false, "max_tokens": 100, "messages": [system, user]})
    );
    assert_eq!(
        requests[1].body,
        json!({"model": "small", "stream": false, "max_tokens": 100, "system": "Be brief.", "messages": [user]})
    );
    assert_eq!(requests[1].header("anthropic-version"), ["2023-06-01"]);
    assert!(requests[0].header("authorization").is_empty());
}

#[test]
fn passing_failures_are_retried_twice_and_others_never() {
    check(&[Reply::status(429, ""), Reply::status(529, ""), Reply::text("Hi")], Ok("Hi"), 3);
    check(&[Reply::status(429, "")], Err(Failure::RateLimited), 3);
    check(&[Reply::status(503, "")], Err(Failure::Status(503)), 3);
    check(&[Reply::status(401, "")], Err(Failure::Unauthorized), 1);
    check(&[Reply::status(404, "")], Err(Failure::Status(404)), 1);
    check(&[Reply::status(400, "exceeds the available context size")], Err(Failure::RequestTooLarge), 1);
}

#[test]
fn a_wait_that_would_pass_the_deadline_is_not_begun() {
    let server = Server::start([Reply::Http(429, "Retry-After: 3600\r\n".into(), String::new())]);
    let result = complete(&ModelPort::default(), &server.settings("openai", "timeout = '25s'"), &origin());
    assert_eq!((result, server.requests().len()), (Err(Failure::RateLimited), 1));
}

#[test]
fn a_stall_ends_at_the_deadline() {
    for sent in ["", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"] {
        let settings = Server::start([Reply::Stall(sent)]).settings("openai", "timeout = '200ms'");
        assert_eq!(complete(&ModelPort::default(), &settings, &origin()), Err(Failure::TimedOut));
    }
}

#[test]
fn a_cut_off_answer_is_asked_for_once_more_with_twice_the_tokens() {
    check(&[Reply::CutOff], Err(Failure::Truncated), 2);
    let server = Server::start([Reply::CutOff, Reply::text("Hi")]);
    complete(&ModelPort::default(), &server.settings("openai", ""), &origin()).unwrap();
    assert_eq!(server.requests()[1].body["max_tokens"], 200);
}

#[test]
fn a_body_that_breaks_off_is_fetched_again() {
    check(&[Reply::Bytes("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"), Reply::text("Hi")], Ok("Hi"), 2);
}

#[test]
fn huge_and_malformed_responses_are_no_answers() {
    check(&[Reply::Flood], Err(Failure::ResponseTooLarge), 1);
    check(&[Reply::Bytes("SSH-2.0\r\n\r\n")], Err(Failure::Malformed), 1);
    for body in ["", "<html>", "[]", r#"{"choices": []}"#, r#"{"error": "no"}"#, &"[".repeat(100_000)] {
        check(&[Reply::status(200, body)], Err(Failure::Malformed), 1);
    }
    check(&[Reply::text("<think>and so on")], Err(Failure::Unusable), 1);
}

#[test]
fn an_answer_that_calls_a_tool_is_none() {
    check(&[Reply::ToolCall], Err(Failure::CalledTool), 1);
    check(&[Reply::text("{}\n<tool_call>{}</tool_call>")], Err(Failure::CalledTool), 1);
}

#[test]
fn no_redirect_is_followed() {
    let elsewhere = Server::start([Reply::text("Hi")]);
    for status in [302, 307] {
        let location = format!("Location: {}/messages\r\n", elsewhere.url());
        check(&[Reply::Http(status, location, String::new())], Err(Failure::Redirected), 1);
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_server_that_refuses_max_tokens_gets_the_newer_key() {
    let refusal =
        Reply::status(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
    let server = Server::start([refusal, Reply::text("Hi")]);
    complete(&ModelPort::default(), &server.settings("openai", ""), &origin()).unwrap();
    let body = &server.requests()[1].body;
    assert_eq!((&body["max_completion_tokens"], body.get("max_tokens")), (&json!(100), None));
}

#[test]
fn the_breaker_opens_for_the_failing_endpoint_alone() {
    let (port, server) = (ModelPort::default(), Server::start([Reply::status(404, "")]));
    let failing = server.settings("openai", "cool_down = '1h'");
    let results: Vec<_> = (0..3).map(|_| complete(&port, &failing, &origin()).unwrap_err()).collect();
    assert_eq!(results, [Failure::Status(404), Failure::Status(404), Failure::BreakerOpen]);
    assert_eq!(server.requests().len(), 2);
    assert!(complete(&port, &Server::start([Reply::text("Hi")]).settings("openai", ""), &origin()).is_ok());
}

#[test]
fn bad_answers_and_lone_failures_leave_the_breaker_closed() {
    let missing = Reply::status(404, "");
    let server =
        Server::start([missing.clone(), Reply::ToolCall, Reply::ToolCall, missing, Reply::text("Hi")]);
    let (port, settings) = (ModelPort::default(), server.settings("openai", ""));
    let results: Vec<_> = (0..5).map(|_| complete(&port, &settings, &origin()).is_ok()).collect();
    assert_eq!(results, [false, false, false, false, true]);
}

/// Runs another test in a process of its own, since the environment cannot be changed safely in this one.
#[test]
fn loopback_is_never_reached_through_a_proxy() {
    let proxy = Server::start([Reply::status(502, "")]);
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "transport::each_api_is_asked_in_its_own_form"])
        .env_clear()
        .env("ALL_PROXY", proxy.url().trim_end_matches("/v1"))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
    assert!(proxy.requests().is_empty());
}

#[test]
fn an_https_address_gets_a_tls_handshake_and_no_text_before_it() {
    const HANDSHAKE_RECORD: u8 = 22;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let settings =
        crate::settings(&format!("url = 'https://{}/v1'\nname = 'small'", listener.local_addr().unwrap()));
    let first_byte = std::thread::spawn(move || {
        let mut byte = [0];
        std::io::Read::read_exact(&mut listener.accept().unwrap().0, &mut byte).unwrap();
        byte[0]
    });
    assert!(complete(&ModelPort::default(), &settings, &origin()).is_err());
    assert_eq!(first_byte.join().unwrap(), HANDSHAKE_RECORD);
}
