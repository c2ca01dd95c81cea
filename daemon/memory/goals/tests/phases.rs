//! The state machine, and what it takes for a check, a command or a question.

#![cfg(test)]

use std::path::{Path, PathBuf};

use longhaul_goals::{
    Assignee, Blocker, Draft, DraftStep, Goal, LatestRun, Move, Now, Outline, Phase, Review, Role, Settings,
    Status, StepStatus, Tally, Typed, Verdict,
};
use longhaul_record::{Host, Redacted};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn goal(checks: &[&str]) -> Result<Goal, String> {
    let outline = Outline {
        objective: "Add CSV export of the invoices, with the columns that the table shows".into(),
        checks: checks.iter().map(|&check| check.into()).collect(),
        ..Outline::default()
    };
    Goal::new(&outline, PathBuf::from("/"), PathBuf::from("/"), 0).map_err(|refusal| refusal.sentence)
}

fn draft() -> Draft {
    let steps = [
        ("Write the CSV encoder, with quoting", "cargo test csv"),
        ("Add the export command and its flags", "cargo test export"),
        ("Describe it in the manual", "grep -q export README.md"),
    ];
    Draft {
        criteria: vec![
            "Commas, quotes and line ends in a field survive a round trip".into(),
            "The stored format does not change".into(),
            "No dependency is added".into(),
        ],
        risks: vec!["Spreadsheets run a field that starts with =".into()],
        steps: steps.map(|(title, check)| DraftStep { title: title.into(), check: check.into() }).into(),
    }
}

#[derive(Debug, Clone)]
enum Event {
    Move(Move),
    Run(usize, bool),
    RunAll,
    Edit,
    Stop,
    Assignee,
    Drift(bool),
    Restart,
}

fn event() -> impl Strategy<Value = Event> {
    let verdict = |has_passed| {
        Move::Verdict(Verdict {
            has_passed,
            summary: "Looked.".into(),
            defects: Vec::from_iter((!has_passed).then(|| "Wrong.".into())),
            ..Verdict::default()
        })
    };
    let onward = vec![
        Move::Plan(draft()),
        Move::Approve(None),
        Move::Approve(Some(Review::PerStep)),
        Move::Done { evidence: "cargo test csv".into() },
        Move::Done { evidence: "cargo test csv".into() },
        verdict(true),
        Move::Resume,
    ];
    let detail = vec![
        verdict(false),
        Move::Revise("Again.".into()),
        Move::VerifyStep,
        Move::Pause,
        Move::Stuck("Help.".into()),
        Move::Replan { is_confirmed: true },
        Move::Clear { is_confirmed: false },
        Move::Done { evidence: "the tests pass".into() },
    ];
    prop_oneof![
        40 => proptest::sample::select(onward).prop_map(Event::Move),
        4 => proptest::sample::select(detail).prop_map(Event::Move),
        8 => (0..3_usize, any::<bool>()).prop_map(|(check, has_passed)| Event::Run(check, has_passed)),
        8 => Just(Event::RunAll),
        6 => proptest::sample::select(vec![Event::Edit, Event::Stop, Event::Assignee, Event::Restart]),
        2 => proptest::bool::weighted(0.2).prop_map(Event::Drift),
    ]
}

/// Returns whether the goal was completed.
fn play(is_short: bool, events: &[Event]) -> bool {
    let mut goal = goal(if is_short { &["cargo test csv", "make"] } else { &[] }).unwrap();
    let (settings, mut content, mut drifted, mut is_approved) =
        (Settings::default(), 0, Vec::new(), is_short);
    // Kept apart from the goal: the checks that passed on this content, and since the verifier began.
    let (mut fresh, mut by_verifier) = ([false; 3], [false; 3]);
    for (id, event) in (1..).zip(events) {
        let (digest, before) = (content.to_string(), goal.clone());
        let now = Now { content: Some(&digest), drifted: &drifted, event: id, time: 0, settings: &settings };
        let mut run = |goal: &mut Goal, position: usize, has_passed| {
            if let Some(check) = goal.checks.get_mut(position) {
                check.run = Some(LatestRun { event: id, has_passed, content: Some(digest.clone()) });
                (fresh[position], by_verifier[position]) = (has_passed, true);
            }
        };
        match event {
            Event::Move(step) => match goal.apply(step, &now) {
                Ok(()) => {
                    is_approved =
                        goal.phase != Phase::Planning && (is_approved || matches!(step, Move::Approve(_)))
                }
                Err(_) => assert_eq!(goal, before),
            },
            Event::Run(check, has_passed) => run(&mut goal, *check, *has_passed),
            Event::RunAll => (0..3).for_each(|check| run(&mut goal, check, true)),
            Event::Edit => (content, fresh) = (content + 1, [false; 3]),
            Event::Stop => _ = goal.at_stop(None, &now),
            Event::Assignee => goal.assign(Assignee::default(), id),
            Event::Drift(has_drifted) => {
                drifted = Vec::from_iter(has_drifted.then(|| Redacted::new("spec.md")))
            }
            Event::Restart => {
                goal = serde_json::from_str(&serde_json::to_string(&goal).unwrap()).unwrap();
                assert_eq!(goal, before);
            }
        }
        assert!(is_approved || goal.phase != Phase::Executing);
        if goal.phase == Phase::Complete {
            let count = goal.checks.len();
            assert!(count >= 2 && fresh[..count].iter().all(|&is| is) && drifted.is_empty() && is_approved);
            assert!(is_short || before.phase == Phase::Verifying && by_verifier == [true; 3]);
            assert!(goal.steps().iter().all(|step| step.status == StepStatus::Done));
            return true;
        }
        if goal.phase != before.phase {
            by_verifier = [false; 3];
        }
    }
    false
}

#[test]
fn no_order_of_events_completes_a_goal_without_fresh_passing_checks() {
    let completed = [std::cell::Cell::new(0), std::cell::Cell::new(0)];
    let config =
        Config { cases: 600, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() };
    let orders = (proptest::bool::weighted(0.2), proptest::collection::vec(event(), 0..150));
    let test = |(is_short, events): (bool, Vec<Event>)| {
        completed[usize::from(is_short)].update(|count| count + u32::from(play(is_short, &events)));
        Ok(())
    };
    TestRunner::new(config).run(&orders, test).unwrap();
    assert!(completed.iter().all(|count| count.get() >= 50), "too few orders reach the end: {completed:?}");
}

#[test]
fn a_verdict_on_one_step_is_not_shown_under_the_next() {
    let (mut goal, settings) = (goal(&[]).unwrap(), Settings::default());
    let now = Now { content: Some("same"), drifted: &[], event: 1, time: 0, settings: &settings };
    let mut after = |steps: &[Move]| {
        for step in steps {
            let run = LatestRun { event: 2, has_passed: true, content: Some("same".into()) };
            goal.checks.iter_mut().for_each(|check| check.run = Some(run.clone()));
            goal.apply(step, &now).unwrap();
        }
        goal.overview(now.content, &[])
    };
    let done = || Move::Done { evidence: "cargo test csv".into() };
    let verdict =
        Move::Verdict(Verdict { has_passed: true, summary: "Looked.".into(), ..Verdict::default() });
    let first =
        [Move::Plan(draft()), Move::Approve(Some(Review::PerStep)), done(), Move::VerifyStep, verdict];
    assert!(after(&first).contains("Looked."));
    assert!(!after(&[Move::Approve(None), done()]).contains("Looked."));
}

#[test]
fn the_packet_of_a_three_step_plan_is_small() {
    let (mut goal, settings) = (goal(&[]).unwrap(), Settings::default());
    let now = Now { content: None, drifted: &[], event: 1, time: 0, settings: &settings };
    [Move::Plan(draft()), Move::Approve(None)].iter().for_each(|step| goal.apply(step, &now).unwrap());
    let packet = goal.packet(None, "an episode");
    assert!(packet.contains("3. Describe it") && !packet.contains("an episode"));
    println!("{} characters", packet.chars().count());
    assert!(packet.chars().count() < 1500);
    assert_eq!(goal.checks[0].status(None), Status::NotRun);
}

#[test]
fn a_call_counts_only_when_its_status_is_the_checks() {
    let goal = goal(&["./check.sh  'a  b'", "make lint && make docs", "./list | grep -q ok"]).unwrap();
    let counted: [(&str, &[usize]); 6] = [
        ("./check.sh 'a  b'", &[0]),
        (" ./check.sh\t'a  b' 2>&1\n", &[0]),
        ("cd '/' && ./check.sh 'a  b'", &[0]),
        ("make lint && make docs && ./check.sh 'a  b'", &[1, 0]),
        ("./list | grep -q ok", &[2]),
        ("cd /usr/.. && make lint && make docs", &[1]),
    ];
    for (call, checks) in counted {
        assert_eq!(goal.checks_in(call, Path::new("/"), real), checks, "{call}");
    }
    for call in [
        "C || true",
        "C | tail",
        "C; true",
        "C &",
        "! C",
        "echo C",
        "C --list",
        "X=1 C",
        "cd /usr && C",
        "cd $(rm x)/.. && C",
        "C && rm x",
        "C\nrm x",
        "./check.sh 'a b'",
        "make lint",
        "C && ./list | grep -q ok",
    ] {
        assert_eq!(
            goal.checks_in(&call.replace('C', "./check.sh 'a  b'"), Path::new("/"), real),
            [0; 0],
            "{call}"
        );
    }
    assert_eq!(goal.checks_in("./check.sh 'a  b'", Path::new("/usr"), real), [0; 0]);
}

#[test]
fn a_check_must_be_able_to_fail() {
    for check in [
        "",
        "cargo test | tail -5",
        "pytest || true",
        "make test | grep -i error",
        "./t.sh | grep -v warning",
        "sh -c './t.sh | tail'",
        "./t.sh; echo done",
        "./t.sh | tee log",
        "make test; ls",
        "echo 'open",
        "a\nb",
        "a\u{1b}[2J",
    ] {
        assert!(goal(&[check]).is_err(), "{check}");
    }
    for check in [
        "true",
        "false",
        "exit 1",
        "cargo test",
        "test -f a && echo ok",
        "[[ -f a ]]",
        "./list | grep -q ok",
        "! grep -r TODO src",
        "cd web && npm test",
        "sh -c 'a; b'",
        "python3 -c 'import a; a.b()'",
        "set -o pipefail; pytest | tail",
    ] {
        assert!(goal(&[check]).is_ok(), "{check}");
    }
}

#[test]
fn only_a_whole_message_is_a_command() {
    let Some(Typed::Start(outline)) = Typed::read(
        "\u{feff}Goal start Fix Ann's page --check \"npm test -- --check a\" --source 'my spec.md' --check make\r\n",
    ) else {
        panic!()
    };
    assert_eq!(
        (&*outline.objective, outline.checks, outline.sources),
        (
            "Fix Ann's page",
            vec!["npm test -- --check a".to_owned(), "make".to_owned()],
            vec!["my spec.md".to_owned()]
        )
    );
    assert!(matches!(
        Typed::read("longhaulctl goal approve --review per-step"),
        Some(Typed::Move(Move::Approve(Some(Review::PerStep))))
    ));
    assert!(matches!(Typed::read("GOAL CLEAR"), Some(Typed::Move(Move::Clear { is_confirmed: false }))));
    for message in
        ["the goal approve step is odd", "goal clear enough?", "> goal approve", "goal approve later", "goal"]
    {
        assert!(Typed::read(message).is_none(), "{message}");
    }
}

#[test]
fn a_question_is_what_a_message_ends_with() {
    for message in [
        "Done so far.\nWhich database?\n",
        "**Shall I?**",
        "Which?\n1. Postgres\n2. SQLite",
        "どちらですか？",
    ] {
        assert!(Blocker::for_answer_to(message).is_some(), "{message}");
    }
    for message in ["", "Why did it fail? A typo.", "Why?\nA typo.\n- fixed"] {
        assert!(Blocker::for_answer_to(message).is_none(), "{message}");
    }
}

#[test]
fn a_tally_tells_what_became_of_tests() {
    let change = |path, then, now| Tally::of(path, then).change_to(Some(&Tally::of(path, now)));
    assert_eq!(
        change("a.test.js", "it('a', f)", "it.skip('a', f)").unwrap(),
        "changed; tests removed: 1; skips added: 1"
    );
    assert_eq!(
        change("test_a.py", "def test_a():\n assert a", "def test_a():\n pass").unwrap(),
        "changed; assertions removed: 1"
    );
    assert_eq!(
        change("src/a.rs", "fn a() {}\n#[test]\nfn t() {}", "fn b() {}\r\n#[test]\r\nfn t() {}"),
        None
    );
    assert_eq!(change("src/latest.py", "assert a", ""), None);
}

#[test]
fn a_preset_casts_every_role_on_every_host() {
    let settings = Settings { models: Settings::presets().remove("tiered").unwrap(), ..Settings::default() };
    for host in Host::ALL {
        let [executor, fallback] = [Role::Executor, Role::FallbackExecutor]
            .map(|role| settings.model_for(host, role).model.unwrap());
        assert!(executor != fallback && settings.models[&host].len() == 5);
    }
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
