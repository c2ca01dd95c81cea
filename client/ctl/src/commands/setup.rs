//! `setup` and `uninstall`: connect Longhaul to the hosts and prove that it works, and take it out again.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, bail};
use longhaul_config::Config;
use longhaul_hosts::Problem;
use longhaul_record::Host;
use longhaul_setup::{
    Installation, Proof, ServiceManager, SetupPlan, Templates, plan_setup, plan_uninstall, prove,
};
use longhaul_system::private;
use serde_json::json;

use crate::link::Link;
use crate::screen::{self, counted, lines};
use crate::{Ending, Outcome, access, health};

/// The named hosts, each once and in the usual order.
fn in_order(named: &[Host]) -> Vec<Host> {
    Host::ALL.into_iter().filter(|host| named.contains(host)).collect()
}

/// Shows the plans, and says whether to go ahead.
fn agreed<'p>(
    link: &Link,
    plans: impl Iterator<Item = &'p SetupPlan>,
    yes: bool,
    question: &str,
) -> anyhow::Result<bool> {
    let changing: Vec<_> = plans.filter(|plan| !plan.is_empty()).collect();
    for plan in &changing {
        writeln!(link.progress(), "{}\n", lines(plan.to_string().trim_end()))?;
    }
    if yes || changing.is_empty() {
        return Ok(true);
    }
    match screen::ask(&format!("{question} [Y/n]"))? {
        Some(answer) => Ok(answer.is_empty() && io::stdin().is_terminal() || screen::is_yes(&answer)),
        None => bail!("nobody is there to ask, so nothing was changed; add --yes to go ahead"),
    }
}

/// Connects the named hosts, or else those that are present. Without `templates`, no service is installed.
pub(crate) fn setup(link: &Link, named: &[Host], yes: bool, templates: Option<Templates>) -> Outcome {
    let installation = link.installation()?;
    let mut out = link.progress();
    if !installation.shim.is_file() {
        bail!("{} is missing; install Longhaul again", installation.shim.display());
    }
    let mut hosts = if named.is_empty() { installation.hosts_present() } else { in_order(named) };
    if hosts.is_empty() {
        hosts.push(Host::ClaudeCode);
    }
    let (mut planned, mut problems) = (Vec::new(), Vec::new());
    for &host in &hosts {
        match plan_setup(host, &installation) {
            Ok(plan) => planned.push((host, plan)),
            Err(error) if hosts.len() == 1 => return Err(error.into()),
            Err(error) => problems.push(Problem::new(
                format!("{host} is not connected: {error}"),
                format!("mend that file, and run `longhaulctl setup {host}`"),
            )),
        }
    }
    let (hosts, plans): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
    let manager = templates.and_then(|templates| Some((ServiceManager::of(&installation)?, templates)));
    let service = manager.map(|(manager, templates)| manager.plan(&installation, templates)).transpose()?;
    writeln!(out, "{}\n", what_is_kept(link))?;
    if !agreed(link, plans.iter().chain(&service), yes, "Make these changes?")? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Ending::No);
    }
    link.folders().create().context("cannot make Longhaul's folders")?;
    for (host, plan) in hosts.iter().zip(&plans) {
        plan.apply()?;
        _ = std::fs::remove_file(link.folders().uninstalled_mark(host.name()));
        let done = if plan.is_empty() { "was already connected" } else { "is connected" };
        let is_on_path = installation.program(*host).is_some();
        let absent = if is_on_path { "" } else { ", though its program is not on the PATH" };
        writeln!(out, "{host} {done}{absent}.")?;
    }
    if let Some(((manager, _), plan)) = manager.zip(service) {
        writeln!(out, "{}", lines(&install_service(link, &installation, manager, &plan)))?;
    }

    if let Err(error) = access::share_search_path(link) {
        writeln!(out, "Note: {}", lines(&error.to_string()))?;
    }
    match access::ask(link) {
        Ok(found) => {
            problems.extend(access::git_problems(&found).into_iter().chain(access::folder_problems(&found)))
        }
        Err(error) => problems.push(Problem::new(error, "put that right, and run `longhaulctl doctor`")),
    }

    write!(out, "{}", proofs(&hosts, &installation)?)?;
    let health = health::of_hosts(&installation).into_iter().filter(|health| hosts.contains(&health.host));
    problems.extend(health.flat_map(|health| health.problems));
    link.show_if_json(json!({ "connected": hosts, "ok": problems.is_empty() }))?;
    for problem in &problems {
        writeln!(out, "\nWarning: {}. To mend it, {}.", lines(&problem.what), problem.fix)?;
    }
    if !problems.is_empty() {
        return Ok(Ending::No);
    }
    writeln!(
        out,
        "\nLonghaul works, in each session that you start from now on. To answer what it stops, run\n`longhaulctl approve` in another terminal."
    )?;
    Ok(Ending::Done)
}

/// Installs the service, and returns what to tell the person.
/// A service that fails is no reason to fail, since hooks can start the daemon.
fn install_service(
    link: &Link,
    installation: &Installation,
    manager: ServiceManager,
    plan: &SetupPlan,
) -> String {
    let start = || {
        link.daemon.stop();
        manager.start(installation)
    };
    match plan.apply().and_then(|()| if plan.is_empty() && manager.is_listening() { Ok(()) } else { start() })
    {
        Ok(()) => format!("{manager} starts the daemon when it is needed."),
        Err(error) => format!("Warning: {error}. Hooks will start the daemon themselves."),
    }
}

/// Proves each host, and returns what to show. Only the first host's calls are listed, since the others' say the same.
fn proofs(hosts: &[Host], installation: &Installation) -> anyhow::Result<String> {
    let mut text = "\nReal hook calls, in a scratch project (no command is run):\n".to_owned();
    for (position, &host) in hosts.iter().enumerate() {
        let mut shown = String::new();
        prove(&installation.shim, host, |proof| shown += &format!("{}\n", proof_text(proof)))
            .with_context(|| format!("{host} is connected, but does not work"))?;
        text += &if position == 0 { shown } else { format!("  The same holds for {host}.\n") };
    }
    Ok(text)
}

/// Tells the person, before they agree, what Longhaul will store.
fn what_is_kept(link: &Link) -> String {
    let folders = link.folders();
    let (retention, checkpoints) =
        Config::read(folders).map(|config| (config.archive, config.checkpoints)).unwrap_or_default();
    let days = |age: Duration| counted(age.as_secs().div_ceil(86_400) as usize, "day");
    let of_checkpoints = if checkpoints.is_enabled {
        format!(
            "So that you can undo what an agent does, it also keeps checkpoints: encrypted copies of the files in your projects that git could not bring back, secret ones such as .env included, for {} and up to {} MB, in {}. Their key is {}.\nTo keep none, set enabled = false under [checkpoints].",
            days(checkpoints.bounds.max_age),
            checkpoints.bounds.max_size >> 20,
            folders.checkpoints().display(),
            folders.checkpoint_key().display()
        )
    } else {
        "Checkpoints are switched off, so nothing that an agent does can be undone.".to_owned()
    };
    let (what, switch) = if retention.keeps_output {
        (
            "messages, commands and tool output",
            "To keep no output, set keep_output = false under [archive] in",
        )
    } else {
        ("messages and commands", "The settings are under [archive] in")
    };
    lines(&format!(
        "Longhaul keeps each session's {what}, with secrets removed, for {} and up to {} MB, in {}.\n{switch} {}.\n{of_checkpoints}",
        days(retention.max_age),
        retention.max_size >> 20,
        folders.archive().display(),
        folders.config_file().display()
    ))
}

fn proof_text(proof: &Proof) -> String {
    let detail = lines(&proof.detail).replace('\n', "\n         ");
    format!("  {:<6} {}\n         {detail}", proof.label, proof.call)
}

/// Disconnects the named hosts. With none named it disconnects all, removes the service and stops the daemon.
pub(crate) fn uninstall(link: &Link, named: &[Host], yes: bool) -> Outcome {
    let installation = link.installation()?;
    let mut out = link.progress();
    let hosts = if named.is_empty() { Host::ALL.to_vec() } else { in_order(named) };
    let plans =
        hosts.iter().map(|&host| plan_uninstall(host, &installation)).collect::<Result<Vec<_>, _>>()?;
    let service = named.is_empty().then(|| ServiceManager::plan_removal(&installation)).transpose()?;
    if !agreed(link, plans.iter().chain(&service), yes, "Take Longhaul out?")? {
        writeln!(out, "Nothing was changed.")?;
        return Ok(Ending::No);
    }
    for (host, plan) in hosts.iter().zip(&plans) {
        if plan.is_empty() {
            plan.apply()?;
            if !named.is_empty() {
                writeln!(out, "{host} was not connected.")?;
            }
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
    if let Some(service) = service {
        if !service.is_empty() {
            if let Some(manager) = ServiceManager::of(&installation) {
                manager.stop();
            }
            service.apply()?;
        }
        link.daemon.stop();
        let mut roots = link.folders().roots().map(|root| root.display().to_string()).to_vec();
        roots.dedup();
        writeln!(out, "Your record and configuration stay in {}.", lines(&roots.join(" and ")))?;
    }
    let disconnected: Vec<_> =
        hosts.iter().zip(&plans).filter(|(_, plan)| !plan.is_empty()).map(|(host, _)| host).collect();
    link.show_if_json(json!({ "disconnected": disconnected }))?;
    Ok(Ending::Done)
}
