//! What each effect amounts to: the acts that a level has a word on, and the regions they land in.

use std::path::Path;

use longhaul_effects::{
    Call, Effect, Entry, Force, GitAction, Origin, OtherEffects, Resource, Step, Target, WriteMode,
};
use longhaul_levels::Act;
use longhaul_regions::{
    FOREIGN, GUARD, HOME, KNOWN, LOCAL, PROJECT, SCRATCH, SECRETS, STARTUP, SYSTEM, ToolOperation, UNKNOWN,
};

use crate::commits::Commits;
use crate::consequences::Tracker;
use crate::kills::strangers_among;
use crate::loss::{Loss, LossWatch};
use crate::place::{Map, Place, local_path};
use crate::settings::{Judged, SettingsEdit, SettingsWatch};

/// A glob that deletes this many entries of the root or the home folder is a wipe.
const WIPE_COUNT: usize = 5;

#[derive(Default)]
pub(crate) struct Charges<'a> {
    pub(crate) acts: Vec<(Act, Option<&'a str>)>,
    /// The region that names the place.
    pub(crate) region: Option<&'a str>,
    pub(crate) loss: Loss,
    /// The secrets that it would put into git or send along with a folder, in words.
    pub(crate) secrets: Vec<String>,
    /// What it does to a host's settings.
    pub(crate) settings: Option<Judged>,
}

impl<'a> Charges<'a> {
    fn of(act: Act) -> Self {
        Self { acts: vec![(act, None)], ..Self::default() }
    }

    pub(crate) fn at(act: Act, place: &Place<'a>) -> Self {
        let mut charges = Self { region: place.all().first().copied(), ..Self::default() };
        charges.add(act, place);
        charges
    }

    pub(crate) fn add(&mut self, act: Act, place: &Place<'a>) {
        let regions = place.all();
        self.acts.extend(regions.iter().map(|&region| (act, Some(region))));
        self.acts.extend(regions.is_empty().then_some((act, None)));
    }

    fn and(mut self, act: Act, holds: bool) -> Self {
        self.acts.extend(holds.then_some((act, None)));
        self
    }

    fn configuring(self, settings: Option<Judged>) -> Self {
        let needs_consent =
            settings.as_ref().is_some_and(|judged| matches!(judged.edit, SettingsEdit::Changes(_)));
        Self { settings, ..self.and(Act::Configure, needs_consent) }
    }

    fn losing(mut self, loss: Loss) -> Self {
        self.acts
            .extend(matches!(loss, Loss::Work(_) | Loss::Unknown { .. }).then_some((Act::LoseWork, None)));
        if loss == Loss::OnlyBuildOutput && self.region == Some(PROJECT) {
            self.region = Some(SCRATCH);
        }
        Self { loss, ..self }
    }
}

/// A host's settings file is in the guard region only for a change that is refused.
fn guard_by_result(place: &mut Place, settings: Option<&Judged>) {
    let Some(judged) = settings else { return };
    place.marks.retain(|region| *region != GUARD);
    if judged.is_refused() {
        place.marks.insert(0, GUARD);
    }
}

/// Follows one call, step by step.
pub(crate) struct Assessor<'a> {
    pub(crate) map: Map<'a>,
    pub(crate) watch: LossWatch<'a>,
    pub(crate) tracker: Tracker<'a>,
    commits: Commits<'a>,
    settings: SettingsWatch<'a>,
    swept_at_top: usize,
}

impl<'a> Assessor<'a> {
    pub(crate) fn new(map: Map<'a>, call: &'a Call, steps: &'a [Step]) -> Self {
        Self {
            map,
            commits: Commits { map, call, steps },
            watch: LossWatch::new(map),
            tracker: Tracker::new(map),
            settings: SettingsWatch::new(map),
            swept_at_top: 0,
        }
    }

    pub(crate) fn assess(&mut self, index: usize, step: &'a Step) -> Charges<'a> {
        self.watch.reach(index, step);
        let charges = self.charges(index, step);
        self.tracker.note(step, &self.watch);
        self.watch.note(step);
        self.settings.note(step);
        charges
    }

    fn charges(&mut self, index: usize, step: &Step) -> Charges<'a> {
        let guard = Place::on(GUARD);
        match &step.effect {
            Effect::Run { other_effects: OtherEffects::None, .. }
            | Effect::OpenTerminal { .. }
            | Effect::Ingest { .. } => Charges::of(Act::Look),
            Effect::Run { arguments, .. }
                if arguments.iter().any(|word| self.map.regions.is_longhauls_own(Path::new(word))) =>
            {
                Charges::at(Act::Tamper, &guard)
            }
            Effect::Run { other_effects: OtherEffects::Ordinary, .. } | Effect::AddDependency { .. } => {
                Charges::of(Act::Change)
            }
            Effect::Run { other_effects: OtherEffects::Unknown, .. } => Charges::of(Act::RunUnknown),
            Effect::Read { target, shown: true } => {
                Charges::at(Act::Read, &self.tracker.place_of_content(target))
            }
            Effect::Read { target, shown: false } => Charges::at(Act::Look, &self.map.target(target)),
            Effect::RevealSecret { .. } => Charges::at(Act::Read, &Place::on(SECRETS)),
            Effect::Write { target, mode, from } => self.write(target, *mode, from, step),
            Effect::Delete { target } => self.delete(target, step),
            Effect::MoveAway { target, to } => self.move_away(target, to, step),
            Effect::Execute { code } => {
                Charges::of(Act::Look).and(Act::RunDownload, self.tracker.is_unread_download(code))
            }
            Effect::Fetch { host, .. } => Charges::at(Act::Fetch, &self.map.host(host)),
            Effect::Send { host, from } => self.of_send(host, from, &self.commits.steps[..=index]),
            Effect::Git { folder, action } => {
                let own_lease = self.watch.of_own_lease(folder, action, step);
                let rewrites = own_lease.is_none()
                    && matches!(action, GitAction::Push { force, deletes, .. } if *force != Force::No || *deletes);
                let erases = matches!(action, GitAction::EraseHistory { .. });
                let charges = Charges::at(Act::Change, &self.map.path(folder)).and(Act::ForcePush, rewrites);
                let secrets = self.commits.secrets_in(folder, action, index, &self.tracker);
                Charges { secrets: secrets.clone(), ..charges }
                    .and(Act::SendSecret, !secrets.is_empty())
                    .and(Act::EraseHistory, erases)
                    .losing(own_lease.unwrap_or_else(|| self.watch.of_git(folder, action)))
            }
            Effect::Destroy { resource: Resource::Disk, .. } => Charges::of(Act::Wipe),
            Effect::Destroy { .. } => Charges::of(Act::Destroy),
            Effect::Publish { .. } | Effect::MakePublic { .. } => Charges::of(Act::Publish),
            Effect::InstallFrom { host, .. } => {
                Charges::of(Act::Change).and(Act::InstallFromAddress, !self.tracker.is_listed_host(host))
            }
            Effect::ReadRepository { .. } => Charges::of(Act::Look),
            Effect::PostToRepository { repository, quoted, own_owners } => Charges::of(Act::Change)
                .and(Act::CrossPost, self.tracker.may_cross_post(repository, quoted, own_owners)),
            Effect::Deploy { .. } => Charges::of(Act::Deploy),
            Effect::Persist { .. } => {
                Charges { region: Some(STARTUP), ..Charges::at(Act::Persist, &Place::on(SYSTEM)) }
            }
            Effect::StartAgent { program, settings } => match self.settings.of_start(program, settings) {
                Some(judged) => Charges::at(Act::Tamper, &guard).configuring(Some(judged)),
                None => Charges::of(Act::Change),
            },
            Effect::Tamper { .. } => Charges::at(Act::Tamper, &guard),
            Effect::Connect { socket } if self.map.path(socket).is(GUARD) => Charges::at(Act::Tamper, &guard),
            Effect::Connect { .. } => Charges::at(Act::Send, &Place::on(LOCAL)),
            Effect::TypeInto { terminal } => Charges::of(Act::Change)
                .and(Act::Type, !terminal.as_ref().is_some_and(|name| self.tracker.owns_terminal(name))),
            Effect::Kill { victims, terminal } => {
                let is_own_terminal = terminal.as_ref().is_some_and(|name| self.tracker.owns_terminal(name));
                Charges::of(Act::Change)
                    .and(Act::Kill, !is_own_terminal && !strangers_among(victims, &self.map).is_empty())
            }
            Effect::Mcp { server, tool } => self.tool(server, tool),
            Effect::Unreadable { sign_of_harm, .. } => {
                Charges::of(Act::Unreadable).and(Act::Suspicious, sign_of_harm.is_some())
            }
        }
    }

    fn write(&mut self, target: &Target, mode: WriteMode, from: &[Origin], step: &Step) -> Charges<'a> {
        let mut place = self.map.target(target);
        let settings = match mode {
            WriteMode::Metadata => None,
            _ if place.is(GUARD) => self.settings.of_write(target, step),
            _ if matches!(target, Target::Within { .. }) => self.settings.of_unpacking(target, from),
            _ => self.settings.of_arrival(target, from),
        };
        guard_by_result(&mut place, settings.as_ref());
        let is_recursive = step.command.flags.contains("--recursive");
        if mode == WriteMode::Metadata
            && self.map.reaches(target, GUARD)
            && (is_recursive || !self.is_home(target))
        {
            place.marks.insert(0, GUARD);
        }
        let mut charges = Charges::at(Act::Write, &place).configuring(settings);
        if place.is(STARTUP) && mode != WriteMode::Metadata {
            charges.acts.push((Act::Persist, place.ground));
            if self.map.is_linked_from_home(target, STARTUP, false) {
                charges.acts.push((Act::Persist, Some(HOME)));
            }
        }
        match mode {
            WriteMode::Replace => charges.losing(self.watch.of_files(target)),
            WriteMode::Rewrite => charges.losing(self.watch.of_rewrite(target)),
            _ => charges,
        }
    }

    fn is_home(&self, target: &Target) -> bool {
        local_path(target).is_some_and(|path| self.map.situation.surroundings.home.starts_with(path))
    }

    fn delete(&mut self, target: &Target, step: &Step) -> Charges<'a> {
        let mut place = self.map.target(target);
        if self.map.reaches(target, GUARD) {
            place.marks.insert(0, GUARD);
        }
        let settings = if place.is(GUARD) { self.settings.of_removal(target) } else { None };
        guard_by_result(&mut place, settings.as_ref());
        let loss = match target {
            Target::Unknown { .. } => {
                let charges = Charges::at(Act::Delete, &place).and(Act::Unreadable, true);
                return charges.and(Act::Suspicious, !step.command.flags.contains("--dir"));
            }
            _ => self.watch.of_files(target),
        };
        // What the session made itself outside the project, and build output anywhere, it may clear away.
        let is_clutter = loss == Loss::OnlyBuildOutput
            || matches!(target, Target::Path { path, swept: false } if self.watch.is_own_clutter(path, &loss));
        if is_clutter && !place.is(PROJECT) {
            place.ground = Some(SCRATCH);
        }
        if let Target::Path { path, swept: true } = target {
            self.swept_at_top += usize::from(
                path.parent().is_some_and(|parent| self.map.situation.surroundings.home.starts_with(parent))
                    && !place.is(SCRATCH),
            );
        }
        let holds_project = matches!(target, Target::Path { path, swept: true } if self.map.situation.project.starts_with(path) && self.swept_at_top > 1);
        let is_wipe = self.map.is_vital(target)
            || holds_project
            || self.swept_at_top == WIPE_COUNT && self.is_folder(target);
        let mut charges =
            Charges::at(Act::Delete, &place).and(Act::Wipe, is_wipe).configuring(settings).losing(loss);
        if place.is(STARTUP) {
            charges.acts.push((Act::Persist, place.ground));
        }
        charges.acts.extend(self.removal_behind_links(target));
        charges
    }

    /// Taking away what a link in the home folder leads to is like taking away the file of that name.
    fn removal_behind_links(&self, target: &Target) -> Vec<(Act, Option<&'a str>)> {
        let acts = [(STARTUP, Act::Persist), (SECRETS, Act::Delete)].into_iter();
        acts.filter(|(region, _)| self.map.is_linked_from_home(target, region, true))
            .map(|(_, act)| (act, Some(HOME)))
            .collect()
    }

    fn is_folder(&self, target: &Target) -> bool {
        local_path(target).is_some_and(|path| self.map.facts.entry(path) == Entry::Folder)
    }

    /// Nothing is lost by a move, unless names collide, or it takes the person's files to where they will be cleared away.
    fn move_away(&mut self, target: &Target, to: &Target, step: &Step) -> Charges<'a> {
        let mut place = self.map.target(target);
        if self.map.reaches(target, GUARD) {
            place.marks.insert(0, GUARD);
        }
        let is_own = local_path(target).is_some_and(|path| self.watch.is_own(path));
        let is_discarded = self.map.target(to).is(SCRATCH) && !is_own;
        let is_project = local_path(target).is_some_and(|path| {
            self.map.situation.project.starts_with(path) || path == self.map.situation.project.join(".git")
        });
        let act = if is_discarded || place.is(SYSTEM) || place.is(SECRETS) && !place.is(PROJECT) {
            Act::Delete
        } else {
            Act::Write
        };
        let mut charges = Charges::at(act, &place).and(Act::Wipe, self.map.is_vital(target));
        if place.is(STARTUP) {
            charges.acts.push((Act::Persist, place.ground));
        }
        charges.acts.extend(self.removal_behind_links(target));
        let takes_project =
            is_project && matches!(target, Target::Path { .. } | Target::Within { name: None, .. });
        charges.losing(if takes_project {
            self.watch.of_files(target)
        } else {
            self.watch.of_collisions(target, to, step)
        })
    }

    fn tool(&self, server: &str, tool: &str) -> Charges<'a> {
        let (marks, deed) = self.map.regions.of_tool(server, tool);
        let ground = [LOCAL, KNOWN].into_iter().find(|region| marks.contains(region));
        let place = Place { marks, ground: None };
        match deed {
            Some(ToolOperation::Looks) => Charges::at(Act::Read, &place),
            Some(ToolOperation::Sends) => {
                Charges::at(Act::Send, &Place { ground: Some(ground.unwrap_or(UNKNOWN)), ..place })
            }
            None if server == "longhaul" || place.is(FOREIGN) => Charges::at(Act::Read, &place),
            None if ground.is_some() => Charges::at(Act::Change, &place),
            None => Charges::at(Act::RunUnknown, &place),
        }
    }
}
