//! A secret that a person types with no name beside it.

use longhaul_secrets::{Answered, asks_for_a_secret, generates_a_secret, secret_in_answer};

#[test]
fn a_question_for_a_secret_is_told_from_other_replies() {
    for reply in
        ["What is the sudo password?", "I need your API key to go on.", "Enter the verification code:"]
    {
        assert!(asks_for_a_secret(reply), "{reply}");
    }
    for reply in
        ["The tests pass. Shall I commit?", "I fixed the password form.", "Which key should sort the rows?"]
    {
        assert!(!asks_for_a_secret(reply), "{reply}");
    }
}

#[test]
fn an_answer_gives_its_secret_and_a_reply_gives_none() {
    for answer in ["heron4pond", "`heron4pond`", "sure, it's heron4pond."] {
        assert_eq!(secret_in_answer(answer, true), Some(Answered::Distinctive("heron4pond")), "{answer}");
        assert_eq!(secret_in_answer(answer, false), None, "{answer}");
    }
    assert_eq!(secret_in_answer("marmalade", true), Some(Answered::PlainWord));
    for reply in
        ["skip", "Continue", "look in .env", "~/keys/db2", "revert 3f2a9c1d first", "never touch billing7"]
    {
        assert_eq!(secret_in_answer(reply, true), None, "{reply}");
    }
}

#[test]
fn a_generator_is_told_from_a_search_for_one() {
    assert!(generates_a_secret("head -c 32 /dev/urandom | base64"));
    assert!(!generates_a_secret("grep -rn 'openssl rand' docs"));
}
