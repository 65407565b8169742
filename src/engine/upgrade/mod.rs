//! `modclash upgrade`: the newest versions that compile, or the least change that reaches some floors.

mod hold_patterns;
mod own_code;
mod pins;
mod search;
mod superseded;
mod targets;
mod tested;

use targets::Wildcard;

use super::carry_out::{self, Done, Extent, Mode, Work};
use super::change::{Edits, check_basis};
use super::limits::Limits;
use super::repairs;
use super::repository::{Coverage, Part, Repository};
use super::rounds::Rounds;
use super::security::{self, Ledger, Sources};
use super::session::{Session, TypeCheck};
use super::survey::{self, Requested};
use super::testing;
use crate::error::Result;
use crate::findings::{
    AdvisoryBalance, Answer, Certainty, Command, Draft, Finding, FixPlan, HandEdit, Held, HoldReason, Notice,
    PlanEnd, Rule, Sections, Severity, Superseded,
};
use crate::formats::{Module, Name};
use crate::io::{Miss, progress, threads};
use crate::report::{dropped_lines, holds, misses};
use crate::resolve::Outcome;
use crate::resolve::scenario::repairs::Wanted;
use crate::rules::Analysis;
use crate::rules::api_break::Reach;
use crate::solve::repairs::{starts_at, switched_on};
use crate::solve::upgrade::newest::Hold;
use crate::testing::Ceilings;

pub enum Aim {
    Newest { patterns: Vec<String>, indirect: bool },
    AtLeast(Vec<Module>),
    Security(Sources),
}

/// One run of the command, with all that is known before the search.
struct Upgrade<'a> {
    session: &'a Session,
    aim: &'a Aim,
    repository: Repository,
    /// The projects as they are, with their findings.
    base: Vec<Analysis>,
    /// The modules to take to their newest versions. The other aims have none.
    targets: Vec<Name>,
    limits: Limits,
    unused_holds: Vec<Notice>,
}

/// What the search has found.
struct Found<'a> {
    /// The projects after the plan.
    parts: Vec<Analysis>,
    /// The same as the search has them, without explanations.
    searched: Vec<Analysis>,
    holds: Vec<Hold>,
    ledger: Option<Ledger<'a>>,
    /// These two take the place of the ledger, where the aim is the newest versions and there is a database.
    advisory_balance: Option<AdvisoryBalance>,
    unread_advisories: Option<Finding>,
    superseded: Option<Vec<Superseded>>,
    /// The look-ups that failed during the search.
    misses: Vec<Miss>,
    /// Too much could not be read to write the plan.
    is_unsure: bool,
}

pub fn run(session: &Session, aim: &Aim, flags: &Limits, mode: Mode) -> Result<Draft> {
    carry_out::after_recovery(session, mode, || {
        let upgrade = Upgrade::prepare(session, aim, flags)?;
        let (found, tested) = match testing::setup(session, None)? {
            Some(setup) => tested::search(&upgrade, setup).map(|(found, tested)| (found, Some(tested)))?,
            None => (upgrade.search(Ceilings::default())?, None),
        };
        let extent = if found.is_unsure { Extent::Predict } else { Extent::asked(session, mode) };
        let held = upgrade.held(&found);
        let done = Work::of(&found.parts).carry_out(session, &upgrade.repository, extent)?;
        let end = plan_end(&found, &done.plan, extent, mode);
        let mut draft = upgrade.draft(found, held, done, end);
        if let Some(tested) = tested {
            tested.add_to(session, &mut draft);
        }
        Ok(draft)
    })
}

impl<'a> Upgrade<'a> {
    fn prepare(session: &'a Session, aim: &'a Aim, flags: &Limits) -> Result<Self> {
        let mut repository = open_whole_workspaces(session)?;
        repository.moves_pins = flags.move_pins;
        let config = session.config_for(&session.folder)?;
        if let Aim::Security(sources) = aim {
            repository.advisories = Some(sources.open(session, &repository)?);
            // The rule is what keeps the plan from bringing advisories in, so no configuration may change it.
            for part in &mut repository.parts {
                part.config.policy.severities.remove(&Rule::VulnerableVersion);
            }
        } else if matches!(aim, Aim::Newest { .. }) {
            repository.advisories = security::configured(session, &repository)?;
            // A hold for one new advisory would often keep many old ones.
            repository.allows_advisories = true;
        }
        let present = repository.resolve(session, TypeCheck::Wanted)?;
        repository.check_not_empty()?;
        for part in &present {
            check_basis(&part.outcome)?;
        }
        let targets = match aim {
            Aim::Newest { patterns, indirect } => {
                let wildcard = if *indirect { Wildcard::Listed } else { Wildcard::Direct };
                let matching = targets::matching(&covered(&repository, &present), patterns, wildcard)?;
                pins::with_parents(&present, matching)
            }
            _ => Vec::new(),
        };
        let unused_holds = hold_patterns::check(session, &repository, &present, flags)?;
        let look_up = || session.store.fetch_latest(&targets);
        let base = threads::meanwhile(look_up, || {
            progress::during("checking the project as it is", || {
                Edits::default().analyse(&repository, present, Reach::All)
            })
        })?;
        let mut configured = config.limits;
        for member in repository.parts.iter().flat_map(Part::configs) {
            configured.tighten(&member.limits, &session.store);
        }
        Ok(Self { session, aim, repository, base, targets, limits: flags.or(&configured), unused_holds })
    }

    fn covered(&self) -> Vec<&Outcome> {
        covered(&self.repository, &self.base)
    }

    fn rounds(&self) -> Rounds<'_> {
        Rounds::new(self.session, &self.repository, self.limits.clone(), &self.base)
    }

    fn search(&self, ceilings: Ceilings) -> Result<Found<'_>> {
        let store = &self.session.store;
        let mut rounds = Rounds { ceilings, ..self.rounds() };
        store.forget_misses(|_| true);
        let mut holds = Vec::new();
        let mut ledger = None;
        match self.aim {
            Aim::Newest { patterns, indirect } => {
                holds = self.take_newest(&mut rounds, indirect.then_some(patterns));
                let floors = pins::floors(&rounds, &self.targets, &holds, patterns);
                holds.extend(search::reach_floors(&mut rounds, &floors)?);
            }
            Aim::AtLeast(floors) => holds = search::reach_floors(&mut rounds, floors)?,
            Aim::Security(sources) => ledger = Some(security::search(&mut rounds, sources)?),
        }
        rounds.replace_deprecated();
        let misses = store.misses();
        let (mut superseded, mut advisory_balance, mut unread_advisories) = (None, None, None);
        if matches!(self.aim, Aim::Newest { .. }) {
            superseded = Some(superseded::find(store, &self.covered(), &self.targets));
            advisory_balance = security::balance(&self.repository, &self.base, &rounds.current);
            unread_advisories = security::database_gap(&self.repository)?;
        }
        // Of the look-ups for successors, only an outage casts doubt on the plan.
        let is_unsure = self.repository.has_fatal_gap(&self.base)
            || misses.iter().any(|miss| !miss.failure.is_certain())
            || misses::outage(&store.misses()).is_some();
        Ok(Found {
            parts: rounds.explained(),
            searched: rounds.current,
            holds,
            ledger,
            advisory_balance,
            unread_advisories,
            superseded,
            misses,
            is_unsure,
        })
    }

    fn take_newest(&self, rounds: &mut Rounds, indirect: Option<&[String]>) -> Vec<Hold> {
        let covered = self.covered();
        let look_up = || superseded::read_ahead(&self.session.store, &covered, &self.targets);
        threads::meanwhile(look_up, || {
            let holds = search::take_newest(rounds, &self.targets, indirect);
            if holds.is_empty() || !rounds.start_repairs() {
                return holds;
            }
            search::take_newest(rounds, &self.targets, indirect)
        })
    }

    /// A tool, or an indirect module that was named, stands out. With `--indirect` that would be every module.
    fn requested(&self) -> Requested<'_> {
        match self.aim {
            Aim::Newest { indirect: false, .. } => Requested::Indirect(&self.targets),
            _ => Requested::Indirect(&[]),
        }
    }

    /// The rows of the holds, and the edits that would lift some. It reads the project, so it comes before a write.
    fn held(&self, found: &Found) -> (Vec<Held>, Vec<HandEdit>) {
        // The commands that a row gives then ask for repairs too.
        let base = match self.session.settings.repair {
            Some(least) => switched_on(&self.base, &starts_at(&self.base, &[]), &Wanted::all(least)),
            None => self.base.clone(),
        };
        let covered = covered(&self.repository, &base);
        let mut rows: Vec<Held> = found.holds.iter().map(|hold| holds::row(hold, &covered)).collect();
        let edits = own_code::explain(self, &found.searched, &found.holds, &mut rows);
        (rows, edits)
    }

    fn draft(
        &self,
        found: Found,
        (held, hand_edits): (Vec<Held>, Vec<HandEdit>),
        done: Done,
        end: PlanEnd,
    ) -> Draft {
        let Found {
            parts, ledger, advisory_balance, unread_advisories, superseded, misses, is_unsure, ..
        } = found;
        let mut survey =
            survey::of_repository(self.session, &self.repository, &parts, Command::Upgrade, self.requested());
        survey.findings.extend(unread_advisories);
        let risen: Vec<Finding> =
            survey.findings.extract_if(.., |finding| is_allowed_rise(finding)).collect();
        survey.notices.extend(holds::risen_go_line(&risen).map(Notice::Text));

        let is_repairing = self.session.settings.repair.is_some();
        let has_failed = survey.notices.iter().any(|notice| matches!(notice, Notice::RepairsFailed(_)));
        let mut has_open_questions =
            held.iter().any(|row| row.reason >= HoldReason::Unknown) || (is_repairing && has_failed);
        let mut falls_short = matches!(self.aim, Aim::AtLeast(_)) && !held.is_empty();
        let mut advisories = None;
        if let Some(ledger) = ledger {
            let account = security::settle(self.session, ledger, &parts, &done.plan);
            has_open_questions |= account.has_open_questions;
            falls_short |= account.falls_short;
            survey.findings.extend(account.findings);
            survey.notices.extend(account.notices);
            advisories = Some(account.rows);
        }

        survey.notices.extend(dropped_lines::notices(&done.plan));
        survey.notices.extend(done.notices);
        survey.notices.extend_from_slice(&self.unused_holds);
        survey.notices.extend(misses::in_a_search(&misses));
        survey.notices.push(Notice::PlanEnd(end));
        let plan = Some(FixPlan { complete: !is_unsure, ..done.plan });
        let hand_edits = is_repairing.then_some(hand_edits);
        let mut sections = Sections {
            plan,
            held: Some(held),
            superseded,
            advisories,
            advisory_balance,
            hand_edits,
            ..Sections::default()
        };
        repairs::add_to(self.session, &parts, &mut survey, &mut sections);
        let certainty = if is_unsure {
            Certainty::Unsure
        } else if has_open_questions {
            Certainty::OpenQuestions
        } else {
            Certainty::Sure
        };
        let answer = if falls_short { Answer::FallsShort } else { Answer::Reached };
        Draft { command: Command::Upgrade, survey, sections, certainty, answer }
    }
}

/// The members of a workspace share one build list, so an upgrade covers them all, even from inside one.
fn open_whole_workspaces(session: &Session) -> Result<Repository> {
    let mut repository = Repository::open_for_change(session)?;
    for part in &mut repository.parts {
        if part.role == Coverage::Covered && part.project.work.is_some() {
            repository.is_whole = true;
        }
        part.adopt_bans_of_members();
    }
    Ok(repository)
}

fn covered<'a>(repository: &Repository, parts: &'a [Analysis]) -> Vec<&'a Outcome> {
    repository.covered(parts).into_iter().map(|(_, outcome)| outcome).collect()
}

/// The limits have allowed the higher go line, so it is news and no warning.
fn is_allowed_rise(finding: &Finding) -> bool {
    finding.rule == Rule::GoVersion && finding.severity < Severity::Error && finding.counts()
}

fn plan_end(found: &Found, plan: &FixPlan, extent: Extent, mode: Mode) -> PlanEnd {
    if found.is_unsure {
        return PlanEnd::Unsure;
    }
    let mut changed = found.parts.iter().filter(|part| !part.outcome.scenario.steps.is_empty());
    if extent == Extent::Predict
        && let Some(broken) = changed.find(|part| part.outcome.stops_go())
    {
        let stopping = broken.diagnoses.iter().filter(|found| found.finding.stops_go());
        return PlanEnd::BrokenBefore(stopping.map(|found| found.finding.message.clone()).collect());
    }
    carry_out::end_of(plan, mode)
}
