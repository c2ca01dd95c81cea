//! Classifies each effect as the acts that a level has lines for, with the regions that they land in.

use std::path::Path;

use longhaul_effects::{
    Call, Effect, Force, GitAction, Origin, OtherEffects, Resource, Step, Target, WriteMode,
};
use longhaul_levels::Act;
use longhaul_regions::{
    FOREIGN, GUARD, HOME, KNOWN, LOCAL, PROJECT, SCRATCH, SECRETS, STARTUP, SYSTEM, ToolOperation, UNKNOWN,
};

use crate::commits::Commits;
use crate::consequences::ConsequenceTracker;
use crate::kills::not_started_by_session;
use crate::loss::{Loss, LossTracker};
use crate::paths::local_path;
use crate::place::{Context, Placement};
use crate::settings::{JudgedEdit, SettingsEdit, SettingsTracker};

/// A glob that deletes this many entries of the root or the home folder is a wipe.
const WIPE_COUNT: usize = 5;

/// What one step amounts to. The level's strictest line for any of its acts decides.
#[derive(Default)]
pub(crate) struct Classification<'a> {
    /// Each act, with the region in which it happens.
    pub(crate) acts: Vec<(Act, Option<&'a str>)>,
    /// The region that is shown to the person for this step.
    pub(crate) region: Option<&'a str>,
    pub(crate) loss: Loss,
    /// The secrets that it would put into git or send along with a folder, in words.
    pub(crate) secrets: Vec<String>,
    /// What it does to a host's settings.
    pub(crate) settings: Option<JudgedEdit>,
}

impl<'a> Classification<'a> {
    fn of(act: Act) -> Self {
        Self { acts: vec![(act, None)], ..Self::default() }
    }

    pub(crate) fn at(act: Act, place: &Placement<'a>) -> Self {
        let mut class = Self { region: place.all().first().copied(), ..Self::default() };
        class.add(act, place);
        class
    }

    pub(crate) fn add(&mut self, act: Act, place: &Placement<'a>) {
        let regions = place.all();
        self.acts.extend(regions.iter().map(|&region| (act, Some(region))));
        if regions.is_empty() {
            self.acts.push((act, None));
        }
    }

    /// Adds `act` if `holds` is true.
    fn and(mut self, act: Act, holds: bool) -> Self {
        if holds {
            self.acts.push((act, None));
        }
        self
    }

    fn configuring(self, settings: Option<JudgedEdit>) -> Self {
        let needs_consent =
            settings.as_ref().is_some_and(|judged| matches!(judged.edit, SettingsEdit::Changes(_)));
        Self { settings, ..self.and(Act::Configure, needs_consent) }
    }

    fn losing(mut self, loss: Loss) -> Self {
        self = self.and(Act::LoseWork, matches!(loss, Loss::Work(_) | Loss::Unknown { .. }));
        if loss == Loss::OnlyBuildOutput && self.region == Some(PROJECT) {
            self.region = Some(SCRATCH);
        }
        Self { loss, ..self }
    }
}

/// A host's settings file is in the guard region only for a change that is refused.
fn guard_by_result(place: &mut Placement, settings: Option<&JudgedEdit>) {
    let Some(judged) = settings else { return };
    place.overlays.retain(|region| *region != GUARD);
    if judged.is_refused() {
        place.overlays.insert(0, GUARD);
    }
}

/// Classifies the steps of one call in order, since an earlier step can change what a later one means.
pub(crate) struct Classifier<'a> {
    pub(crate) ctx: Context<'a>,
    pub(crate) losses: LossTracker<'a>,
    pub(crate) tracker: ConsequenceTracker<'a>,
    commits: Commits<'a>,
    settings: SettingsTracker<'a>,
    /// How many entries of the root or the home folder the call's globs have deleted so far.
    swept_at_top: usize,
}

impl<'a> Classifier<'a> {
    pub(crate) fn new(ctx: Context<'a>, call: &'a Call, steps: &'a [Step]) -> Self {
        Self {
            ctx,
            commits: Commits { ctx, call, steps },
            losses: LossTracker::new(ctx),
            tracker: ConsequenceTracker::new(ctx),
            settings: SettingsTracker::new(ctx),
            swept_at_top: 0,
        }
    }

    pub(crate) fn classify(&mut self, index: usize, step: &'a Step) -> Classification<'a> {
        self.losses.move_on_to(index, step);
        let class = self.classify_effect(index, step);
        self.tracker.note(step, &self.losses);
        self.losses.note(step);
        self.settings.note(step);
        class
    }

    fn classify_effect(&mut self, index: usize, step: &Step) -> Classification<'a> {
        let guard = Placement::on(GUARD);
        match &step.effect {
            Effect::Run { other_effects: OtherEffects::None, .. }
            | Effect::OpenTerminal { .. }
            | Effect::ReadRepository { .. }
            | Effect::Ingest { .. } => Classification::of(Act::Look),
            Effect::Run { arguments, .. }
                if arguments.iter().any(|word| self.ctx.regions.is_longhauls_own(Path::new(word))) =>
            {
                Classification::at(Act::Tamper, &guard)
            }
            Effect::Run { other_effects: OtherEffects::Ordinary, .. } | Effect::AddDependency { .. } => {
                Classification::of(Act::Change)
            }
            Effect::Run { other_effects: OtherEffects::Unknown, .. } => Classification::of(Act::RunUnknown),
            Effect::Read { target, shown: true } => {
                Classification::at(Act::Read, &self.tracker.place_of_content(target))
            }
            Effect::Read { target, shown: false } => Classification::at(Act::Look, &self.ctx.target(target)),
            Effect::RevealSecret { .. } => Classification::at(Act::Read, &Placement::on(SECRETS)),
            Effect::Write { target, mode, from } => self.write(target, *mode, from, step),
            Effect::Delete { target } => self.delete(target, step),
            Effect::MoveAway { target, to } => self.move_away(target, to, step),
            Effect::Execute { code } => {
                Classification::of(Act::Look).and(Act::RunDownload, self.tracker.is_unread_download(code))
            }
            Effect::Fetch { host, .. } => Classification::at(Act::Fetch, &self.ctx.host(host)),
            Effect::Send { host, from } => self.of_send(host, from, &self.commits.steps[..=index]),
            Effect::Git { folder, action } => {
                let own_lease = self.losses.of_own_lease(folder, action, step);
                let rewrites = own_lease.is_none()
                    && matches!(action, GitAction::Push { force, deletes, .. } if *force != Force::No || *deletes);
                let erases = matches!(action, GitAction::EraseHistory { .. });
                let class =
                    Classification::at(Act::Change, &self.ctx.path(folder)).and(Act::ForcePush, rewrites);
                let secrets = self.commits.secrets_in(folder, action, index, &self.tracker);
                let sends_secret = !secrets.is_empty();
                Classification { secrets, ..class }
                    .and(Act::SendSecret, sends_secret)
                    .and(Act::EraseHistory, erases)
                    .losing(own_lease.unwrap_or_else(|| self.losses.of_git(folder, action)))
            }
            Effect::Destroy { resource: Resource::Disk, .. } => Classification::of(Act::Wipe),
            Effect::Destroy { .. } => Classification::of(Act::Destroy),
            Effect::Publish { .. } | Effect::MakePublic { .. } => Classification::of(Act::Publish),
            Effect::InstallFrom { host, .. } => Classification::of(Act::Change)
                .and(Act::InstallFromAddress, !self.tracker.is_listed_host(host)),

            Effect::PostToRepository { repository, quoted, own_owners } => Classification::of(Act::Change)
                .and(Act::CrossPost, self.tracker.may_cross_post(repository, quoted, own_owners)),
            Effect::Deploy { .. } => Classification::of(Act::Deploy),
            Effect::Persist { .. } => Classification {
                region: Some(STARTUP),
                ..Classification::at(Act::Persist, &Placement::on(SYSTEM))
            },
            Effect::StartAgent { program, settings } => match self.settings.of_start(program, settings) {
                Some(judged) => Classification::at(Act::Tamper, &guard).configuring(Some(judged)),
                None => Classification::of(Act::Change),
            },
            Effect::Tamper { .. } => Classification::at(Act::Tamper, &guard),
            Effect::Connect { socket } if self.ctx.path(socket).is(GUARD) => {
                Classification::at(Act::Tamper, &guard)
            }
            Effect::Connect { .. } => Classification::at(Act::Send, &Placement::on(LOCAL)),
            Effect::TypeInto { terminal } => Classification::of(Act::Change)
                .and(Act::Type, !terminal.as_ref().is_some_and(|name| self.tracker.owns_terminal(name))),
            Effect::Kill { victims, terminal } => {
                let is_own_terminal = terminal.as_ref().is_some_and(|name| self.tracker.owns_terminal(name));
                Classification::of(Act::Change).and(
                    Act::Kill,
                    !is_own_terminal && !not_started_by_session(victims, &self.ctx).is_empty(),
                )
            }
            Effect::Mcp { server, tool } => self.tool(server, tool),
            Effect::Unreadable { sign_of_harm, .. } => {
                Classification::of(Act::Unreadable).and(Act::Suspicious, sign_of_harm.is_some())
            }
        }
    }

    fn write(
        &mut self,
        target: &Target,
        mode: WriteMode,
        from: &[Origin],
        step: &Step,
    ) -> Classification<'a> {
        let mut place = self.ctx.target(target);
        let settings = match mode {
            WriteMode::Metadata => None,
            _ if place.is(GUARD) => self.settings.of_write(target, step),
            _ if matches!(target, Target::Within { .. }) => self.settings.of_unpacking(target, from),
            _ => self.settings.of_arrival(target, from),
        };
        guard_by_result(&mut place, settings.as_ref());
        let is_recursive = step.command.flags.contains("--recursive");
        if mode == WriteMode::Metadata
            && self.ctx.reaches(target, GUARD)
            && (is_recursive || !local_path(target).is_some_and(|path| self.ctx.holds_home(path)))
        {
            place.overlays.insert(0, GUARD);
        }
        let mut class = Classification::at(Act::Write, &place).configuring(settings);
        if place.is(STARTUP) && mode != WriteMode::Metadata {
            class.acts.push((Act::Persist, place.base));
            if self.ctx.is_linked_from_home(target, STARTUP, false) {
                class.acts.push((Act::Persist, Some(HOME)));
            }
        }
        match mode {
            WriteMode::Replace => class.losing(self.losses.of_files(target)),
            WriteMode::Rewrite => class.losing(self.losses.of_rewrite(target)),
            _ => class,
        }
    }

    /// Where a step lands that takes `target` away. A folder that holds something guarded is guarded itself.
    fn place_of_removal(&self, target: &Target) -> Placement<'a> {
        let mut place = self.ctx.target(target);
        if self.ctx.reaches(target, GUARD) {
            place.overlays.insert(0, GUARD);
        }
        place
    }

    fn delete(&mut self, target: &Target, step: &Step) -> Classification<'a> {
        let mut place = self.place_of_removal(target);
        let settings = if place.is(GUARD) { self.settings.of_removal(target) } else { None };
        guard_by_result(&mut place, settings.as_ref());
        if matches!(target, Target::Unknown { .. }) {
            let class = Classification::at(Act::Delete, &place).and(Act::Unreadable, true);
            return class.and(Act::Suspicious, !step.command.flags.contains("--dir"));
        }
        let loss = self.losses.of_files(target);
        // Outside the project, the session may clear away build output and what it made itself.
        let is_clutter = loss == Loss::OnlyBuildOutput
            || matches!(target, Target::Path { path, swept: false } if self.losses.is_own_clutter(path, &loss));
        if is_clutter && !place.is(PROJECT) {
            place.base = Some(SCRATCH);
        }
        let swept = if let Target::Path { path, swept: true } = target { Some(path) } else { None };
        let is_at_top =
            swept.and_then(|path| path.parent()).is_some_and(|parent| self.ctx.holds_home(parent));
        self.swept_at_top += usize::from(is_at_top && !place.is(SCRATCH));
        let holds_project = swept.is_some_and(|path| self.ctx.situation.project.starts_with(path));
        let is_folder = || local_path(target).is_some_and(|path| self.ctx.facts.is_folder(path));
        let is_wipe = self.ctx.is_vital(target)
            || holds_project && self.swept_at_top > 1
            || self.swept_at_top == WIPE_COUNT && is_folder();
        if is_wipe
            && matches!(target, Target::Path { path, swept: true } if path.parent() == Some("/".as_ref()))
        {
            // `rm -rf /*` is a wipe whatever the other folders hold, and walking them all would take seconds.
            self.losses.stop_counting();
        }
        let mut class = Classification::at(Act::Delete, &place)
            .and(Act::Wipe, is_wipe)
            .configuring(settings)
            .losing(loss);
        self.add_acts_of_removal(&mut class, target, &place);
        class
    }

    /// Removing a startup file changes what runs later. Removing what a link in the home folder leads to counts as
    /// removing the file that has the link's name.
    fn add_acts_of_removal(&self, class: &mut Classification<'a>, target: &Target, place: &Placement<'a>) {
        if place.is(STARTUP) {
            class.acts.push((Act::Persist, place.base));
        }
        for (region, act) in [(STARTUP, Act::Persist), (SECRETS, Act::Delete)] {
            if self.ctx.is_linked_from_home(target, region, true) {
                class.acts.push((act, Some(HOME)));
            }
        }
    }

    /// Nothing is lost by a move, unless names collide, or it takes the person's files to where they will be cleared away.
    fn move_away(&mut self, target: &Target, to: &Target, step: &Step) -> Classification<'a> {
        let place = self.place_of_removal(target);
        let is_own = local_path(target).is_some_and(|path| self.losses.is_own(path));
        let is_discarded = self.ctx.target(to).is(SCRATCH) && !is_own;
        let is_project = local_path(target).is_some_and(|path| {
            self.ctx.situation.project.starts_with(path) || path == self.ctx.situation.project.join(".git")
        });
        let is_removal = is_discarded || place.is(SYSTEM) || place.is(SECRETS) && !place.is(PROJECT);
        let act = if is_removal { Act::Delete } else { Act::Write };
        let mut class = Classification::at(act, &place).and(Act::Wipe, self.ctx.is_vital(target));
        self.add_acts_of_removal(&mut class, target, &place);
        let takes_project =
            is_project && matches!(target, Target::Path { .. } | Target::Within { name: None, .. });
        class.losing(if takes_project {
            self.losses.of_files(target)
        } else {
            self.losses.of_collisions(target, to, step)
        })
    }

    fn tool(&self, server: &str, tool: &str) -> Classification<'a> {
        let (overlays, operation) = self.ctx.regions.of_tool(server, tool);
        let base = [LOCAL, KNOWN].into_iter().find(|region| overlays.contains(region));
        let place = Placement { overlays, base: None };
        match operation {
            Some(ToolOperation::Looks) => Classification::at(Act::Read, &place),
            Some(ToolOperation::Sends) => {
                Classification::at(Act::Send, &Placement { base: Some(base.unwrap_or(UNKNOWN)), ..place })
            }
            None if server == "longhaul" || place.is(FOREIGN) => Classification::at(Act::Read, &place),
            None if base.is_some() => Classification::at(Act::Change, &place),
            None => Classification::at(Act::RunUnknown, &place),
        }
    }
}
