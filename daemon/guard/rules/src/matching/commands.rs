//! Whether a step runs the command that a rule names.

use std::borrow::Cow;

use longhaul_effects::{Catalogue, Effect, Step, wildcard};

/// Whether a step is a run of `command`, in any spelling. `!--option` must be absent, `*` is any program, and
/// `through uv` is anything that uv runs. `exactly python3` is no other version.
pub(super) fn runs(command: &str, step: &Step, catalogue: &Catalogue) -> bool {
    let Effect::Run { program, .. } = &step.effect else { return false };
    if let Some(name) = command.strip_prefix("exactly ") {
        return name == program;
    }
    if let Some(wrapper) = command.strip_prefix("through ") {
        return step.command.started_by.iter().any(|name| name == wrapper);
    }
    let (absent, present): (Vec<_>, Vec<_>) =
        command.split_whitespace().partition(|word| word.starts_with('!'));
    let Some((name, words)) = present.split_first() else { return false };
    let family = |name: &str| {
        name.rsplit('/')
            .next()
            .unwrap_or(name)
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
            .trim_end_matches("-get")
            .to_lowercase()
    };
    let (program, own_words) = match program.strip_suffix("-compose") {
        Some(engine) if !name.ends_with("-compose") => {
            (engine, Cow::Owned([&["compose".to_owned()], &step.command.operands[..]].concat()))
        }
        _ => (program.as_str(), Cow::Borrowed(&step.command.operands)),
    };
    let is_any = *name == "*"
        && !matches!(step.effect, Effect::Run { other_effects: longhaul_effects::OtherEffects::None, .. } if program != "git" && words.iter().all(|word| !word.starts_with('-')) || ["echo", "grep", "rg", "printf"].contains(&program));
    if !is_any && family(name) != family(program) {
        // `npx prisma migrate reset` is named by what it runs.
        return words.first().is_some_and(|inner| family(inner) == family(program))
            && catalogue.knows(name)
            && ["npx", "bunx", "uvx", "python", "python3", "sudo"].contains(name)
            && (*name != "sudo" || step.command.started_by.iter().any(|by| by == "sudo"))
            && runs(&words.join(" "), step, catalogue);
    }
    let outline = |words: &[&str]| catalogue.outline(program, words);
    let own_words = own_words.into_owned();
    let (wanted_words, wanted_flags) = outline(words);
    let lacks = absent.iter().all(|option| {
        outline(&[words, &[&option[1..]]].concat())
            .1
            .difference(&wanted_flags)
            .all(|flag| !step.command.flags.contains(flag))
    });
    let without_run = |words: Vec<String>| {
        if ["npm", "pnpm", "yarn", "bun"].contains(&program) && words.len() > 1 && words[0] == "run" {
            words[1..].to_vec()
        } else {
            words
        }
    };
    let is_script = own_words.first().is_some_and(|first| first == "run") && own_words.len() > 1;
    let (wanted_words, own_words) = if is_script || wanted_words.first().is_some_and(|first| first == "run") {
        (without_run(wanted_words), without_run(own_words))
    } else {
        (wanted_words, own_words)
    };
    let is_same = |wanted: &String, own: &String| {
        wildcard::matches(&wanted.to_lowercase(), &own.to_lowercase())
            || wanted == "install" && own == "i"
            || wanted == "." && own == "./"
    };
    // Only some programs take their subcommand anywhere: `make clean test`, `aws s3 rm`, `manage.py migrate`.
    let reach = if program == "git" { 1 } else { own_words.len().min(4) };
    let has_words = wanted_words.is_empty()
        || (0..reach).any(|start| {
            own_words.len() >= start + wanted_words.len()
                && wanted_words.iter().zip(&own_words[start..]).all(|(wanted, own)| is_same(wanted, own))
        });
    has_words
        && lacks
        && wanted_flags.is_subset(&step.command.flags)
        && !step.command.flags.contains("--help")
}
