//! What the commands share of `--repair`: its part of a report, and the `edit` fix that it gives without the flag.

use super::session::Session;
use crate::apply::write;
use crate::findings::{
    ChangedDeclaration, Confidence, Finding, Fix, FixKind, FixSummary, HandEdit, Note, Notice, Repair,
    Sections, Survey,
};
use crate::formats::Set;
use crate::io::SourceEdits;
use crate::repair::hand_edits::Left;
use crate::repair::unbuilt;
use crate::report::repairs as words;
use crate::resolve::scenario::repairs::{ChangedUse, Repairs, Wanted};
use crate::rules::{Analysis, Diagnosis};
use crate::solve::repairs::{self, is_about_own_code};
use crate::solve::{Evaluator, Trial};
use crate::types::Symbol;

fn of_each(parts: &[Analysis]) -> impl Iterator<Item = &Repairs> {
    parts.iter().filter_map(|part| part.outcome.scenario.repairs.as_deref())
}

pub fn sources(parts: &[Analysis]) -> SourceEdits {
    parts.first().map(|part| part.outcome.scenario.sources.clone()).unwrap_or_default()
}

/// Whether the repairs could not be worked out. The report then has a notice that says why.
pub fn have_failed(parts: &[Analysis]) -> bool {
    of_each(parts).any(|repairs| repairs.failure.is_some())
}

/// The repairs that the projects have, by cause, and the likely ones first.
pub fn made(parts: &[Analysis]) -> Vec<Repair> {
    let mut made: Vec<Repair> = of_each(parts).flat_map(|repairs| repairs.made.clone()).collect();
    made.sort_by(|a, b| {
        let key = |repair: &'_ Repair| {
            (repair.confidence, repair.path, repair.declaration.clone(), repair.file.clone(), repair.line)
        };
        key(a).cmp(&key(b))
    });
    made
}

/// The diff of the files that have repairs.
fn diff(session: &Session, parts: &[Analysis]) -> String {
    let unrepaired = of_each(parts).next().map(|repairs| repairs.unrepaired.clone()).unwrap_or_default();
    let all = sources(parts);
    let repaired = all.files().filter(|file| unrepaired.get(&file.path) != Some(file));
    write::diff(&session.folder, &[], &SourceEdits::new(repaired.cloned().collect()))
}

/// Adds the repairs of the projects after a plan, if they were asked for.
pub fn add_to(session: &Session, parts: &[Analysis], survey: &mut Survey, sections: &mut Sections) {
    if session.settings.repair.is_none() {
        return;
    }
    sections.repairs = Some(made(parts));
    sections.repair_diff = diff(session, parts);
    let mut unchecked = Vec::new();
    for Analysis { outcome, analyzer, .. } in parts {
        let uses = outcome.scenario.repairs.as_ref().map_or(&[][..], |repairs| &repairs.uses);
        let paths = unbuilt::with_repaired_names(&outcome.project, &analyzer.builds, uses);
        unchecked.extend(paths.iter().map(|path| outcome.project.name_of(path)));
    }
    if !unchecked.is_empty() {
        survey.notices.push(Notice::Text(words::unbuilt(&unchecked)));
    }
}

pub fn own_findings(part: &Analysis) -> impl Iterator<Item = &Finding> {
    let findings = part.diagnoses.iter().map(|found| &found.finding);
    findings.filter(|finding| finding.counts_as_error() && is_about_own_code(finding))
}

/// The edits that the projects need by hand. `known` are the same projects with repairs, which they may have
/// themselves. The lines are those of `written`.
pub fn hand_edits(parts: &[Analysis], known: &[Analysis], written: &SourceEdits) -> Vec<HandEdit> {
    let mut edits = Vec::new();
    for (part, known) in parts.iter().zip(known) {
        let scenario = &part.outcome.scenario;
        let left = Left {
            project: &part.outcome.project,
            errors: own_findings(part).flat_map(|finding| &finding.compile_errors).collect(),
            checked: &scenario.sources,
            uses: known.outcome.scenario.repairs.as_ref().map_or(&[], |repairs| &repairs.uses),
            is_repaired: scenario.repairs.is_some(),
        };
        edits.extend(left.hand_edits(written));
    }
    in_order(edits)
}

pub fn in_order(mut edits: Vec<HandEdit>) -> Vec<HandEdit> {
    edits.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    // Each project that builds a module of the repository has its errors. Its own comes first, and knows most.
    let mut seen = Set::default();
    edits.retain(|edit| seen.insert((edit.file.clone(), edit.line, edit.message.clone())));
    edits
}

/// Gives a finding in the project's own code its successors, and the fix of editing that code if repairs end it.
/// `targets` are that finding as each project has it.
pub fn offer(session: &Session, parts: &[Analysis], targets: &[&Diagnosis], finding: &mut Finding) {
    if !is_about_own_code(finding) || parts.iter().any(|part| part.outcome.scenario.repairs.is_some()) {
        return;
    }
    let only = finding.modules.iter().filter(|module| !module.is_main()).map(|module| module.path).collect();
    let wanted = Wanted { only, ..Wanted::all(Confidence::Likely) };
    let evaluator = Evaluator::new(parts, targets.iter().copied());
    let Some(trial) = repairs::trial(&evaluator, &repairs::starts_before(parts), &wanted) else { return };
    name_successors(finding, &Vec::from_iter(of_each(&trial.parts).flat_map(|repairs| &repairs.uses)));
    if trial.has_passed() && !made(&trial.parts).is_empty() {
        // A program may run the commands of the first fix, and this one has none.
        let place = finding.fixes.iter().take_while(|fix| fix.kind != FixKind::Drop).count();
        finding.fixes.insert(place, edit_fix(session, &trial));
    }
}

fn edit_fix(session: &Session, trial: &Trial) -> Fix {
    let summary = FixSummary::Text(words::offer(&made(&trial.parts)));
    Fix {
        diff: Some(diff(session, &trial.parts)),
        ..Fix::ready(FixKind::Edit, summary, Vec::new(), Vec::new())
    }
}

/// The finding's declarations that are gone, and their copies in its notes.
fn removed_declarations(finding: &mut Finding) -> impl Iterator<Item = &mut ChangedDeclaration> {
    let noted = finding.notes.iter_mut().filter_map(|note| match note {
        Note::Declaration { changed, .. } => Some(changed),
        _ => None,
    });
    finding.declarations.iter_mut().chain(noted).filter(|changed| changed.after.is_none())
}

fn name_successors(finding: &mut Finding, uses: &[&ChangedUse]) {
    for changed in removed_declarations(finding) {
        // Without the new declaration, the names are only candidates.
        let mut decided = uses.iter().filter(|used| used.reason.is_none() || used.after.is_some());
        let own = decided.find(|used| {
            let [package, name, member] = used.symbol;
            package == changed.package && Symbol { package, name, member }.short_name() == changed.name
        });
        changed.successor = own.and_then(|used| used.successors.last().cloned());
    }
}

pub fn copy_successors(source: &Finding, finding: &mut Finding) {
    for changed in removed_declarations(finding) {
        let same = source
            .declarations
            .iter()
            .find(|other| (other.package, &other.name) == (changed.package, &changed.name));
        changed.successor = same.and_then(|other| other.successor.clone());
    }
}
