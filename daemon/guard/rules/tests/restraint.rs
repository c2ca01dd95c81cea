//! A rule that its author would disown stalls a night's work, so words with a qualifier are not enforced.
#![cfg(test)]

use longhaul_rules::{Found, Lasts, read, read_instructions};

fn enforced(found: Vec<Found>) -> Vec<String> {
    let lasting = found.into_iter().filter(|found| found.lasts == Lasts::UntilLifted);
    lasting.filter_map(|found| Some(found.restriction?.to_string())).collect()
}

#[test]
fn a_remark_on_the_task_enforces_nothing() {
    let messages = [
        "Don't just edit src/a.py, update the tests too.",
        "Don't make changes to package.json that break node 18.",
        "Write a pre-commit hook. It should never commit on its own. Never modify files, only report.",
        "Don't read config.json on every request, cache it.",
        "No, don't delete it, rename it.",
        "Don't publish events twice.",
        "Stop editing README.md and look at the actual bug.",
        "No more edits to src/a.py needed, it looks good.",
        "Don't use grep for parsing JSON in that script.",
        "no revert those changes, I think it was right before",
        "Never commit broken code.",
        "Never push on Fridays.",
        "never use docker in production",
    ];
    let wrong: Vec<_> = messages
        .iter()
        .map(|message| (message, enforced(read(message).rules)))
        .filter(|(_, rules)| !rules.is_empty())
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_instruction_file_gives_only_its_clear_prohibitions() {
    let file = "# Guide\n\nOn Windows, do not use `make`.\nDo not use `python` 2 syntax.\nOnly edit `.proto` files; the Go code is generated.\n\
        Do not use `bash` features.\nDo not edit `CHANGELOG.md` for internal refactors.\nDo not rebase once review has started.\n\
        Never use `git` from library code; call the wrapper.\nNo `eval` or `exec`.\n\n\
        ### Reviewing pull requests\n\n- Do not edit any files.\n- Never commit or push.\n\n\
        ## If you are working on docs\n\n- Do not modify `src/`.\n\n\
        ## Don't\n\n- Use `pip` directly\n\n## Git\n\nNever force-push.\n";
    assert_eq!(enforced(read_instructions(file)), ["blocks running `pip`", "blocks force-pushing"]);
}

#[test]
fn a_rule_never_blocks_what_it_asks_for() {
    assert_eq!(
        enforced(read("Always use python3, not python.").rules),
        ["blocks running `python`, except `exactly python3`"]
    );
    assert_eq!(
        enforced(read("Always use `uv run pytest`, not bare `pytest`.").rules),
        ["blocks running `pytest`, except `through uv`"]
    );
}

#[test]
fn it_never_stands_for_what_was_just_asked_for() {
    let only_python3 = "blocks running `python`, except `exactly python3`";
    let cases: [(_, &[&str]); 9] = [
        ("Always use python3, plain python is broken here, never use it.", &[only_python3]),
        ("always python3, python is 2.7 on this box. never run it", &[only_python3]),
        ("Use python3. Never run python.", &[only_python3]),
        ("Use rsync, scp drops our links, so never use it.", &["blocks running `scp`"]),
        ("Always use python3, the system interpreter is ancient, never use it.", &[]),
        ("Use npm. Actually no, never use npm.", &["blocks running `npm`"]),
        ("I use terraform, never run it.", &["blocks running `terraform`"]),
        ("scp drops our links (rsync is fine), never use it.", &["blocks running `scp`"]),
        ("Use terraform, but never run it without asking.", &["asks before running `terraform`"]),
    ];
    let read = cases.map(|(message, _)| (message, enforced(read(message).rules)));
    assert_eq!(
        read,
        cases.map(|(message, rules)| (message, rules.iter().map(|&rule| rule.into()).collect()))
    );
}

#[test]
fn a_rule_is_found_after_endless_blanks_or_an_endless_heading() {
    let (blanks, heading) = (" ".repeat(1 << 17), "x".repeat(1 << 17));
    for before in [format!("Hello.{blanks}Good."), format!("# {heading}\n{}", "Good.\n".repeat(200))] {
        assert_eq!(enforced(read(&format!("{before}\nNever force-push.")).rules), ["blocks force-pushing"]);
    }
}

#[test]
fn a_folder_may_start_with_an_at_sign_and_a_mail_address_is_no_path() {
    assert!(enforced(read("Never edit src/@types/.").rules).concat().contains("src/@types"));
    assert_eq!(enforced(read("Never edit me@example.com.").rules), [""; 0]);
}
