//! Whether a step runs the command that a rule names.

use longhaul_effects::{Catalogue, Effect, OtherEffects, Step, wildcard};

/// Whether a step is a run of `command`, in any spelling. `!--option` must be absent, `*` is any program, and
/// `through uv` is anything that uv runs. `exactly python3` is no other version.
pub(super) fn runs(command: &str, step: &Step, catalogue: &Catalogue) -> bool {
    let Effect::Run { program, other_effects, .. } = &step.effect else { return false };
    if let Some(name) = command.strip_prefix("exactly ") {
        return name == program;
    }
    if let Some(wrapper) = command.strip_prefix("through ") {
        return step.command.started_by.iter().any(|name| name == wrapper);
    }
    let (absent, present): (Vec<_>, Vec<_>) =
        command.split_whitespace().partition(|word| word.starts_with('!'));
    let Some((name, words)) = present.split_first() else { return false };
    // `/usr/bin/pip3.12` is `pip`, and `apt-get` is `apt`.
    let family = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name);
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
            .trim_end_matches("-get")
            .to_lowercase()
    };
    let (program, own_words) = match program.strip_suffix("-compose") {
        Some(engine) if !name.ends_with("-compose") => {
            (engine, [&["compose".to_owned()], &step.command.operands[..]].concat())
        }
        _ => (program.as_str(), step.command.operands.clone()),
    };
    // `*` does not stand for a program that only prints or searches for the words.
    let has_only_words = program != "git" && words.iter().all(|word| !word.starts_with('-'));
    let only_mentions = *other_effects == OtherEffects::None
        && (has_only_words || ["echo", "grep", "rg", "printf"].contains(&program));
    let is_any = *name == "*" && !only_mentions;
    if !is_any && family(name) != family(program) {
        // `npx prisma migrate reset` is named by what it runs.
        return words.first().is_some_and(|inner| family(inner) == family(program))
            && catalogue.knows(name)
            && ["npx", "bunx", "uvx", "python", "python3", "sudo"].contains(name)
            && (*name != "sudo" || step.command.started_by.iter().any(|by| by == "sudo"))
            && runs(&words.join(" "), step, catalogue);
    }
    let outline = |words: &[&str]| catalogue.outline(program, words);

    let (wanted_words, wanted_flags) = outline(words);
    let lacks = absent.iter().all(|option| {
        let (_, with_option) = outline(&[words, &[&option[1..]]].concat());
        with_option.difference(&wanted_flags).all(|flag| !step.command.flags.contains(flag))
    });
    // `npm run test` and `npm test` are the same command.
    let without_run = |mut words: Vec<String>| {
        if ["npm", "pnpm", "yarn", "bun"].contains(&program) && words.len() > 1 && words[0] == "run" {
            words.remove(0);
        }
        words
    };
    let (wanted_words, own_words) = (without_run(wanted_words), without_run(own_words));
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
