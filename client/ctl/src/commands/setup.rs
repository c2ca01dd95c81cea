//! `setup` and `uninstall`

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, bail};
use longhaul_config::Config;
use longhaul_hosts::adapter;
use longhaul_record::Host;
use longhaul_setup::{Installation, Plan, Proof, plan_setup, plan_uninstall, prove};
use longhaul_system::{Program, private};

use crate::link::Link;
use crate::screen::{self, counted, lines};
use crate::{Ending, Misuse, Outcome};

pub(super) fn served_hosts() -> impl Iterator<Item = Host> {
    Host::ALL.into_iter().filter(|&host| adapter(host).is_some())
}

pub(super) fn installation(link: &Link) -> anyhow::Result<Installation> {
    let folders = link.folders();
    let shim = Program::Shim.path().context("cannot tell where Longhaul is installed")?;
    Ok(Installation {
        home: folders.home.clone(),
        shim,
        longhaul_home: folders.chosen.clone(),
        records: folders.setup_records(),
    })
}

fn hosts_named(names: &[String]) -> Result<Vec<Host>, Misuse> {
    let host = |name: &String| {
        let known = Host::named(if name.eq_ignore_ascii_case("claude") { "claude-code" } else { name });
        known.filter(|&host| adapter(host).is_some()).ok_or_else(|| {
            let served: Vec<_> = served_hosts().map(Host::name).collect();
            Misuse(format!("this release cannot connect `{name}`; it serves {}", served.join(", ")))
        })
    };
    if names.is_empty() { Ok(served_hosts().collect()) } else { names.iter().map(host).collect() }
}

/// Shows the plans, and says whether to go ahead.
fn agreed(plans: &[(Host, Plan)], yes: bool, question: &str) -> anyhow::Result<bool> {
    let changing: Vec<_> = plans.iter().filter(|(_, plan)| !plan.is_empty()).collect();
    changing
        .iter()
        .try_for_each(|(_, plan)| writeln!(io::stdout(), "{}\n", lines(plan.to_string().trim_end())))?;
    if yes || changing.is_empty() {
        return Ok(true);
    }
    match screen::ask(&format!("{question} [Y/n]"))? {
        Some(answer) => Ok(answer.is_empty() && io::stdin().is_terminal() || screen::is_yes(&answer)),
        None => bail!("nobody is there to ask, so nothing was changed; add --yes to go ahead"),
    }
}

pub(crate) fn setup(link: &Link, names: &[String], yes: bool) -> Outcome {
    let (installation, mut out) = (installation(link)?, io::stdout());
    if !installation.shim.is_file() {
        bail!("{} is missing; install Longhaul again", installation.shim.display());
    }
    let plans = hosts_named(names)?
        .into_iter()
        .map(|host| Ok((host, plan_setup(host, &installation)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    writeln!(out, "{}\n", what_is_kept(link))?;
    if !agreed(&plans, yes, "Make these changes?")? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Ending::No);
    }
    link.folders().create().context("cannot make Longhaul's folders")?;
    for (host, plan) in &plans {
        plan.apply()?;
        _ = std::fs::remove_file(link.folders().uninstalled_mark(host.name()));
        writeln!(out, "{host} {}.", if plan.is_empty() { "was already connected" } else { "is connected" })?;
    }

    writeln!(out, "\nReal hook calls, in a scratch project (no command is run):")?;
    let mut shown = Ok(());
    prove(&installation.shim, |proof| shown = writeln!(out, "{}", proof_text(proof)))
        .context("Longhaul is connected, but does not work")?;
    shown?;
    let warnings: Vec<_> = plans.iter().flat_map(|(_, plan)| plan.warnings()).collect();
    warnings.iter().try_for_each(|warning| writeln!(out, "\nWarning: {}", lines(warning)))?;
    if !warnings.is_empty() {
        return Ok(Ending::No);
    }
    writeln!(
        out,
        "\nLonghaul works. When it stops a call, `longhaulctl pending` in another terminal shows why."
    )?;
    Ok(Ending::Done)
}

fn what_is_kept(link: &Link) -> String {
    let folders = link.folders();
    let keeping = Config::read(folders, Vec::new()).map(|config| config.archive).unwrap_or_default();
    let (what, switch) = match keeping.keeps_output {
        true => (
            "messages, commands and tool output",
            "To keep no output, set keep_output = false under [archive] in",
        ),
        false => ("messages and commands", "The settings are under [archive] in"),
    };
    lines(&format!(
        "Longhaul keeps each session's {what}, with secrets removed, for {} and up to {} MB, in {}.\n{switch} {}.",
        counted(keeping.max_age.as_secs().div_ceil(86_400) as usize, "day"),
        keeping.max_size >> 20,
        folders.archive().display(),
        folders.config_file().display()
    ))
}

fn proof_text(proof: &Proof) -> String {
    format!(
        "  {:<6} {}\n         {}",
        proof.label,
        proof.call,
        lines(&proof.detail).replace('\n', "\n         ")
    )
}

pub(crate) fn uninstall(link: &Link, names: &[String], yes: bool) -> Outcome {
    let (installation, mut out) = (installation(link)?, io::stdout());
    let plans = hosts_named(names)?
        .into_iter()
        .map(|host| Ok((host, plan_uninstall(host, &installation)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    if !agreed(&plans, yes, "Take Longhaul out?")? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Ending::No);
    }
    for (host, plan) in &plans {
        if plan.is_empty() {
            writeln!(out, "{host} was not connected.")?;
            continue;
        }
        // A live session reports the change at once, and the daemon must already know that it is ours.
        let mark = link.folders().uninstalled_mark(host.name());
        link.folders()
            .create()
            .and_then(|()| private::replace(&mark, b""))
            .context("cannot note the change for live sessions")?;
        plan.apply().inspect_err(|_| _ = std::fs::remove_file(&mark))?;
        writeln!(out, "{host} is disconnected.")?;
    }
    if names.is_empty() {
        link.daemon.stop();
        let mut roots = link.folders().roots().map(|root| root.display().to_string()).to_vec();
        roots.dedup();
        writeln!(out, "Your record and configuration stay in {}.", lines(&roots.join(" and ")))?;
    }
    Ok(Ending::Done)
}
