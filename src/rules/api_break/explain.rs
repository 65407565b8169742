//! The parts of a finding that only a reader needs: its location, its notes and its chain of imports.

use super::blame::Blame;
use super::{Break, Check};
use crate::findings::{ChangedDeclaration, Finding, Hint, Label, Location, Note};
use crate::formats::modfile::Source;
use crate::formats::{Module, Name, Version};
use crate::resolve::releases::versions;
use crate::rules::evidence;
use crate::types::{ErrorKind, Exclusion, Files, TypeError, Unit, UnitId};

const SHOWN_DECLARATIONS: usize = 2;

impl Check<'_> {
    /// `first` is the first broken package of the finding.
    pub(super) fn explain(&self, first: &Break, blames: &[Blame], finding: &mut Finding) {
        let view = self.units.view;
        let broken = view.scope().reported(self.build.units[first.unit].module);
        finding.location = self.location(first, blames);
        for blame in blames {
            finding.notes.extend(self.notes_on_blame(blame, &finding.declarations));
            let requirers = evidence::requirers(self.subject.outcome, view.graph(), blame.module.path);
            finding.required_by.extend(requirers);
        }
        if blames.is_empty() && view.scope().release(broken).is_some() {
            finding.notes.extend(self.notes_without_blame(broken, &first.errors));
        }
        finding.notes.extend(evidence::pin(view.scope(), broken));
        let project = self.subject.project();
        if view.scope().release(broken).is_some() && project.work.is_none() && project.is_own(broken.path) {
            finding.notes.push(Note::Hint(Hint::OwnRelease(broken)));
        }
        if !broken.is_main() {
            self.add_import_chain(first.unit, finding);
        }
    }

    fn location(&self, first: &Break, blames: &[Blame]) -> Option<Location> {
        let unit = &self.build.units[first.unit];
        if self.units.view.scope().has_own_code(unit.module) {
            return self.source_line(unit, first.errors.first()?);
        }
        let graph = self.units.view.graph();
        match blames.first() {
            Some(blame) => self.subject.locate(graph, blame.module, Label::Breaks(unit.module.path)),
            None => self.subject.locate(graph, unit.module, Label::DoesNotCompile),
        }
    }

    fn source_line(&self, unit: &Unit, error: &TypeError) -> Option<Location> {
        let folder = unit.folder();
        let text = folder.read(&error.file).ok()?;
        let start = error.place().line_start(&text)? + (error.column as usize).saturating_sub(1);
        let width =
            text.get(start..)?.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(0);
        let path = folder.path().join(error.file);
        evidence::location_in(self.subject.project(), &path, &text, &(start..start + width), &Label::None)
    }

    fn notes_on_blame(&self, blame: &Blame, declarations: &[ChangedDeclaration]) -> Vec<Note> {
        let mut notes = vec![self.why_selected(blame.module)];
        let changes = declarations.iter().filter(|changed| changed.module == blame.module);
        for changed in changes.take(SHOWN_DECLARATIONS) {
            notes.push(self.note_on_change(changed, blame.good));
        }
        if let Some(good) = blame.good {
            notes.push(Note::CompilesWith { module: blame.module.at(good), is_partial: blame.is_partial });
        }
        notes
    }

    /// Why the module is at this version: a pin, the change, or those who require it.
    fn why_selected(&self, module: Module) -> Note {
        let view = self.units.view;
        if let Some(pin) = evidence::pin(view.scope(), module) {
            return pin;
        }
        if let Some(movement) = self.subject.movement(view.graph(), module) {
            return movement;
        }
        let requirers = view.graph().requirers(module);
        let named = requirers.map(|requirer| (self.subject.requirer_name(requirer), module.version));
        Note::RequiredBy(module, named.collect())
    }

    fn note_on_change(&self, changed: &ChangedDeclaration, good: Option<Version>) -> Note {
        let module = changed.module;
        let package = match self.build.find(changed.package, Files::Library) {
            Some(unit) => self.build.units[unit].name,
            None => changed.package,
        };
        let now = match self.units.view.scope().replacement(module) {
            Some((_, new)) => new,
            None => Source::Release(module),
        };
        let adjacent = match (good, now.pin_of(module.path)) {
            (Some(good), Some(now)) => self.is_next_release(module.path, good, now),
            _ => false,
        };
        Note::Declaration { changed: changed.clone(), package, now, good, adjacent }
    }

    /// Whether `later` follows `earlier` with only prereleases between them.
    fn is_next_release(&self, path: Name, earlier: Version, later: Version) -> bool {
        if earlier >= later {
            return false;
        }
        let Ok(listed) = versions::usable(self.units.view.scope().store(), path) else { return false };
        !listed.iter().any(|other| earlier < *other && *other < later && !other.is_prerelease())
    }

    /// For a release that does not compile through no fault of another module.
    fn notes_without_blame(&self, broken: Module, errors: &[TypeError]) -> Vec<Note> {
        let mut notes = Vec::new();
        notes.extend(self.subject.movement(self.units.view.graph(), broken));
        if errors.iter().any(|error| error.exclusion == Some(Exclusion::GoRelease)) {
            notes.push(Note::OnlyForOlderGo);
        }
        if errors.iter().any(|error| error.kind == ErrorKind::Link) {
            notes.push(Note::LinknameRefused);
        }
        notes
    }

    /// Takes the shortest chain if this platform builds all of it, and else the one that the build followed.
    fn add_import_chain(&self, unit: UnitId, finding: &mut Finding) {
        let view = self.units.view;
        let followed: Vec<usize> =
            self.build.chain_to(unit).iter().filter_map(|unit| view.packages.position(unit.path)).collect();
        if followed.len() < 2 {
            return;
        }
        let shortest = evidence::import_chain(view, &finding.packages);
        let is_built = !shortest.is_empty()
            && shortest.iter().all(|link| self.build.find(link.package, Files::Library).is_some());
        finding.import_chain =
            if is_built && !finding.assumed { shortest } else { evidence::links(view, &followed) };
    }
}
