//! Which of the type checker's errors are real, which of those are new, and which are not modclash's business.

use std::cell::OnceCell;

use super::earlier::Earlier;
use super::{Break, Check, Failing};
use crate::formats::{Name, Set};
use crate::types::{Doubt, ErrorKind, Exclusion, Files, Symbol, TypeError, Unit, UnitId};

/// The errors of a build, by what they mean.
#[derive(Default)]
pub(super) struct Weighed {
    pub breaks: Vec<Break>,
    /// The packages that need other tags or another platform.
    pub left_out: Vec<Name>,
    /// The packages with errors that may come only from the C types which a change brings to them.
    pub near_new_c_types: Vec<Name>,
}

enum Weight {
    Real,
    /// Real if another release of a dependency ends it.
    Unproven,
    /// The error is there for lack of a tag or on this platform, and was so before.
    NeedsTags,
    /// The error is near C types, which the package did not reach before.
    Unknown,
    Ignored,
}

/// An error as the variants of one package, with and without its tests, have it in common.
#[derive(PartialEq, Eq, Hash)]
struct Occurrence<'a> {
    package: Name,
    file: Name,
    line: u32,
    text: &'a str,
}

impl<'a> Occurrence<'a> {
    fn of(unit: &Unit, error: &'a TypeError) -> Self {
        Self { package: unit.path, file: error.file, line: error.line, text: &error.text }
    }
}

/// A failing unit, with what bears on all of its errors.
struct Case<'a> {
    id: UnitId,
    unit: &'a Unit,
    earlier: Earlier,
    has_syntax_error: bool,
    /// The unit imports a dependency's package that go cannot parse.
    imports_unparsed: bool,
}

impl Case<'_> {
    fn had(&self, error: &TypeError) -> bool {
        self.earlier.messages.contains(&error.text)
    }
}

struct Weigher<'a> {
    check: &'a Check<'a>,
    /// The package and the message of each error that is already known to be real.
    known: Set<(Name, &'a str)>,
    /// The units that the linker sees.
    linked: OnceCell<Set<UnitId>>,
    /// The errors that count so far, so that each counts once.
    counted: Set<Occurrence<'a>>,
    result: Weighed,
}

impl Check<'_> {
    pub(super) fn real_errors(&self, failing: &[Failing]) -> Result<Weighed, String> {
        let unparsed = self.unparsed_dependencies(failing);
        let mut weigher = Weigher {
            check: self,
            known: self
                .comparison
                .known
                .iter()
                .map(|error| (error.package, error.message.as_str()))
                .collect(),
            linked: OnceCell::new(),
            counted: Set::default(),
            result: Weighed::default(),
        };
        for (Failing { unit: id, verdict }, earlier) in failing.iter().zip(self.earlier(failing)?) {
            let unit = &self.build.units[*id];
            let case = Case {
                id: *id,
                unit,
                earlier,
                has_syntax_error: verdict.errors.iter().any(|error| error.kind == ErrorKind::Syntax),
                imports_unparsed: unit.imports.iter().any(|(path, _)| unparsed.contains(path)),
            };
            weigher.add(&case, &verdict.errors);
        }
        Ok(weigher.result)
    }

    fn unparsed_dependencies(&self, failing: &[Failing]) -> Set<Name> {
        let unparsed = failing.iter().filter(|failing| failing.verdict.is_unparsed());
        let units = unparsed.map(|failing| &self.build.units[failing.unit]);
        units.filter(|unit| !unit.module.is_main()).map(|unit| unit.path).collect()
    }

    /// The linker sees only what is in a program or in a test.
    fn linked_units(&self) -> Set<UnitId> {
        let is_linked = |unit: &Unit| unit.name == "main" || unit.files != Files::Library;
        let programs = self.build.ids().filter(|id| is_linked(&self.build.units[*id]));
        self.build.closure(programs).into_iter().collect()
    }
}

impl<'a> Weigher<'a> {
    fn add(&mut self, case: &Case, errors: &'a [TypeError]) {
        let unit = case.unit;
        let mut real = Vec::new();
        let mut unproven = Vec::new();
        for error in errors {
            if self.counted.contains(&Occurrence::of(unit, error)) {
                continue;
            }
            match self.weigh(case, error) {
                Weight::Real => real.push(error),
                Weight::Unproven => unproven.push(error),
                Weight::NeedsTags => self.result.left_out.push(package_left_out(unit, error)),
                Weight::Unknown => self.result.near_new_c_types.push(unit.path),
                Weight::Ignored => {}
            }
        }
        if real.is_empty() && unproven.is_empty() {
            return;
        }
        self.counted.extend(real.iter().chain(&unproven).map(|error| Occurrence::of(unit, error)));
        self.result.breaks.push(Break {
            unit: case.id,
            is_inherited: real.iter().chain(&unproven).all(|error| case.had(error)),
            is_mere_mismatch: false,
            errors: real.into_iter().cloned().collect(),
            unproven: unproven.into_iter().cloned().collect(),
        });
    }

    fn weigh(&self, case: &Case, error: &TypeError) -> Weight {
        if self.known.contains(&(case.unit.path, error.text.as_str())) {
            return Weight::Real;
        }
        if error.kind == ErrorKind::Link && !self.is_linked(case.id) {
            return Weight::Ignored;
        }
        if case.imports_unparsed && is_in_code(error) {
            return Weight::Ignored;
        }
        let has_new_c_types = case.earlier.is_same && !case.earlier.reaches_c;
        if error.doubt == Some(Doubt::Cgo) && has_new_c_types && !case.had(error) {
            return Weight::Unknown;
        }
        if case.unit.module.is_main() {
            return self.in_own_code(case, error);
        }
        if case.has_syntax_error && error.kind != ErrorKind::Syntax {
            return Weight::Ignored;
        }
        self.in_dependency(case, error)
    }

    fn is_linked(&self, unit: UnitId) -> bool {
        self.linked.get_or_init(|| self.check.linked_units()).contains(&unit)
    }

    fn in_dependency(&self, case: &Case, error: &TypeError) -> Weight {
        let is_brought = self.check.comparison.baseline.is_some() && !case.had(error);
        match (error.exclusion, error.doubt) {
            (_, Some(Doubt::Broken)) => Weight::Ignored,
            (Some(Exclusion::Tags), _) if !is_brought => Weight::NeedsTags,
            (Some(_), _) | (None, None) => Weight::Real,
            // The same files gave no such error before, with the same C types unknown.
            (None, Some(Doubt::Cgo)) if is_brought && case.earlier.is_same => Weight::Real,
            (None, Some(Doubt::Cgo)) => Weight::Ignored,
        }
    }

    /// The project's own mistakes are left to the compiler, and so is its absent generated code.
    fn in_own_code(&self, case: &Case, error: &TypeError) -> Weight {
        let check = self.check;
        let is_about_import = matches!(error.kind, ErrorKind::NoFiles | ErrorKind::Import);
        let is_foreign = error.involved.nearest().is_some_and(|symbol| self.is_foreign(symbol));
        if is_foreign && (is_about_import || error.exclusion.is_some()) {
            return self.in_dependency(case, error);
        }
        if error.kind == ErrorKind::NoFiles && error.exclusion.is_some() {
            return Weight::NeedsTags;
        }
        if error.kind == ErrorKind::Syntax || error.doubt == Some(Doubt::Broken) || case.had(error) {
            return Weight::Ignored;
        }
        if case.earlier.is_same || check.subject.edits_source() {
            return Weight::Real;
        }
        let is_sure = error.doubt.is_none();
        if check.comparison.baseline.is_some() && is_in_code(error) {
            let involves_dependency = check.dependencies_in(case.unit, error).next().is_some();
            let is_real = is_sure && error.kind != ErrorKind::Local && involves_dependency;
            return if is_real { Weight::Real } else { Weight::Unproven };
        }
        if is_sure && check.dependencies_behind(case.unit, error).next().is_some() {
            return Weight::Unproven;
        }
        Weight::Ignored
    }

    /// Whether the symbol is declared outside the project and its tests.
    fn is_foreign(&self, symbol: &Symbol) -> bool {
        self.check.owner(symbol).is_none_or(|owner| !owner.is_main()) && !symbol.package.ends_with("_test")
    }
}

/// Whether the error is about what the code means, and not about its syntax, its imports or its linking.
fn is_in_code(error: &TypeError) -> bool {
    matches!(error.kind, ErrorKind::Missing | ErrorKind::Mismatch | ErrorKind::Local)
}

/// The package to name for an error that a tag would end.
fn package_left_out(unit: &Unit, error: &TypeError) -> Name {
    match error.involved.nearest() {
        Some(symbol) if error.kind == ErrorKind::NoFiles || unit.module.is_main() => symbol.package,
        _ => unit.path,
    }
}
