//! Puts packages that do not compile, and the modules to blame, into a finding.

use super::groups::{Group, Shared};
use super::{Break, Check};
use crate::findings::{Blamed, CompileError, Finding, Headline, Rule, Severity, Status};
use crate::formats::module::{join, relative_to};
use crate::formats::{Module, Name, distinct};
use crate::rules::{Diagnosis, Problem, Provider, ignored_replace};
use crate::types::{ErrorKind, Exclusion, Symbol, TypeError, Unit};

impl Check<'_> {
    pub(super) fn diagnose(&self, shared: &Shared, group: &Group) -> Diagnosis {
        let Group { breaks, blames } = group;
        let problem = Problem::Compile {
            view: Box::new(self.units.view.clone()),
            target: self.spec.target,
            platform: self.checker.platform().clone(),
            broken: self.broken_packages(breaks),
            providers: blames
                .iter()
                .map(|blame| Provider { module: blame.module, good: blame.good })
                .collect(),
        };
        let diagnosis = Diagnosis::of_compile_errors(self.finding(shared, group), problem);
        match blames.iter().find_map(|blame| blame.fork) {
            Some(fork) => ignored_replace::recast(diagnosis, shared.broken, fork),
            None => diagnosis,
        }
    }

    fn finding(&self, shared: &Shared, group: &Group) -> Finding {
        let Group { breaks, blames } = group;
        let scope = self.units.view.scope();
        let broken = scope.reported(shared.broken);
        let headline = Headline::DoesNotCompile {
            module: scope.in_effect(broken),
            blamed: self.blamed(broken, group),
            is_predicted: self.subject.is_predicted(),
        };
        let mut finding = Finding::new(Rule::ApiBreak, Severity::Error, headline);
        finding.assumed = shared.is_assumed;
        if self.subject.before.is_some() {
            finding.status = Some(if shared.is_inherited { Status::Inherited } else { Status::Introduced });
        }
        finding.modules = vec![broken];
        finding.modules.extend(blames.iter().map(|blame| blame.module));
        finding.packages = distinct(breaks.iter().map(|found| self.build.units[found.unit].path));
        finding.compile_errors = self.compile_errors(breaks);
        for declaration in blames.iter().flat_map(|blame| &blame.declarations) {
            if !finding.declarations.contains(declaration) {
                finding.declarations.push(declaration.clone());
            }
        }
        if self.subject.explains
            && let Some(first) = breaks.first()
        {
            self.explain(first, blames, &mut finding);
        }
        finding
    }

    fn blamed(&self, broken: Module, Group { breaks, blames }: &Group) -> Blamed {
        let scope = self.units.view.scope();
        if !blames.is_empty() {
            return Blamed::Modules(blames.iter().map(|blame| scope.in_effect(blame.module)).collect());
        }
        if let Some(go) = &self.subject.project().go
            && breaks.iter().flat_map(|found| &found.errors).any(|error| self.is_about_go(broken, error))
        {
            return Blamed::Go(go.version);
        }
        if broken.is_main() && self.subject.before.is_some() {
            return Blamed::Change;
        }
        if !broken.is_main() && scope.release(broken).is_none() {
            return Blamed::LocalFolder;
        }
        Blamed::Nothing
    }

    /// Whether the error of a release is of a kind that another release of Go would not have given.
    fn is_about_go(&self, broken: Module, error: &TypeError) -> bool {
        if error.exclusion == Some(Exclusion::GoRelease) {
            return true;
        }
        // On another platform, the likelier cause is that the code is not made for it.
        let go = self.subject.project().go.as_ref();
        if go.is_some_and(|go| go.own_platform.name() != self.spec.platform.name()) {
            return false;
        }
        let is_standard = |symbol: &Symbol| self.subject.project().is_standard(symbol.package);
        let is_released = self.units.view.scope().release(broken).is_some();
        match error.kind {
            ErrorKind::Link | ErrorKind::NoFiles => error.involved.iter().any(is_standard),
            ErrorKind::Mismatch => is_released,
            _ => is_released && error.involved.nearest().is_some_and(is_standard),
        }
    }

    pub(super) fn compile_errors(&self, breaks: &[Break]) -> Vec<CompileError> {
        let mut errors = Vec::new();
        for found in breaks {
            let unit = &self.build.units[found.unit];
            errors.extend(found.errors.iter().map(|error| self.compile_error(unit, error)));
        }
        errors
    }

    fn compile_error(&self, unit: &Unit, error: &TypeError) -> CompileError {
        compile_error(unit, self.file_name(unit, error.file), error)
    }

    /// A file of the project is named from the analysed folder, and one of a dependency from its module.
    fn file_name(&self, unit: &Unit, file: Name) -> String {
        if self.units.view.scope().has_own_code(unit.module) {
            return self.name_in_project(unit, file);
        }
        join(relative_to(&unit.path, &unit.module.path).unwrap_or_default(), &file).to_string()
    }

    pub(super) fn name_in_project(&self, unit: &Unit, file: Name) -> String {
        self.subject.project().name_of(&unit.folder().path().join(file))
    }
}

pub(super) fn compile_error(unit: &Unit, file: String, error: &TypeError) -> CompileError {
    CompileError {
        package: unit.path,
        file,
        line: error.line,
        column: error.column,
        message: error.text.clone(),
        involved: error.symbols().map(|symbol| [symbol.package, symbol.name, symbol.member]).collect(),
    }
}
