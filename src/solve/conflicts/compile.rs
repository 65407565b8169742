//! The conflict behind a compile error.

use std::sync::Mutex;

use super::learn::Lesson;
use super::recheck::Recheck;
use super::{Aspect, Basis, Conflict, Role, Term};
use crate::findings::CompileError;
use crate::formats::constraint::Platform;
use crate::formats::target::Target;
use crate::formats::{Module, Name};
use crate::rules::{BrokenPackage, Provider, TracedError};
use crate::types::{ErrorKind, Excerpt, Symbol, TypeError};

/// One package that does not compile, in one build.
pub(super) struct Breakage<'a> {
    pub lesson: Lesson<'a>,
    pub target: Target,
    pub platform: &'a Platform,
    pub broken: &'a BrokenPackage,
    /// The modules that another release has shown to be to blame.
    pub blamed: &'a [Provider],
}

impl Breakage<'_> {
    pub fn conflict(&self, traced: &TracedError) -> Conflict {
        let own = self.own_aspect(&traced.error);
        let mut terms = self.terms(own, traced);
        let basis = if self.follows_from_terms(own, &traced.error) {
            Basis::Proved
        } else {
            self.add_missed_causes(&mut terms, &traced.error);
            Basis::Guessed(Box::new(self.recheck(&traced.error)))
        };
        let error = self.as_reported(&traced.error);
        Conflict { basis, error, target: self.target, ..self.lesson.conflict(terms) }
    }

    fn package(&self) -> Name {
        self.broken.chain[self.broken.chain.len() - 1]
    }

    fn user(&self) -> Option<Module> {
        self.lesson.provider_of(self.package())
    }

    /// What the broken package does to get the error.
    fn own_aspect(&self, error: &TypeError) -> Aspect {
        let package = self.package();
        if let (ErrorKind::Import | ErrorKind::NoFiles, Some(symbol)) = (error.kind, error.involved.nearest())
        {
            return Aspect::Imports { package, import: symbol.package };
        }
        match Excerpt::behind(error, &self.broken.folder, self.platform) {
            Some(excerpt) => Aspect::Source { package, excerpt },
            None => Aspect::Version,
        }
    }

    /// Only a refused import and a name that another package lacks depend on nothing else.
    fn follows_from_terms(&self, own: Aspect, error: &TypeError) -> bool {
        match own {
            Aspect::Imports { .. } | Aspect::Source { excerpt: Excerpt::Use { .. }, .. } => true,
            _ => {
                let is_own_code = self.user().is_some_and(|user| self.lesson.view.scope().has_own_code(user));
                is_own_code && error.missing_name().is_some_and(|missing| missing.package != self.package())
            }
        }
    }

    fn terms(&self, own: Aspect, TracedError { error, suspects, others }: &TracedError) -> Vec<Term> {
        let lesson = &self.lesson;
        let mut terms = Vec::from_iter(self.user().and_then(|user| lesson.term(user, own, Role::User)));
        terms.extend(error.involved.iter().filter_map(|symbol| self.declaration(symbol, Role::Provider)));
        terms.extend(suspects.iter().filter_map(|symbol| self.declaration(symbol, Role::Bystander)));
        terms.extend(others.iter().filter_map(|symbol| self.declaration(symbol, Role::Remote)));
        for module in &self.broken.cycle {
            terms.extend(lesson.term(*module, Aspect::Version, Role::Provider));
        }
        terms.extend(lesson.imports(&self.broken.chain, Role::Bystander));
        terms
    }

    fn declaration(&self, &Symbol { package, name, member }: &Symbol, role: Role) -> Option<Term> {
        let provider = self.lesson.provider_of(package)?;
        let aspect = if name.is_empty() {
            Aspect::Version
        } else {
            Aspect::Source { package, excerpt: Excerpt::Declaration { name, member } }
        };
        self.lesson.hint_required(self.user(), provider);
        self.lesson.term(provider, aspect, if Some(provider) == self.user() { Role::User } else { role })
    }

    /// Terms that are also true at the start, where the error is absent, have missed its cause. That can then
    /// only be among the moved modules that the package reaches.
    fn add_missed_causes(&self, terms: &mut Vec<Term>, error: &TypeError) {
        if terms.iter().all(|term| self.is_true_at_the_start(term)) {
            let mut moved = self.moved_among(&self.broken.used);
            // An import whose package has got another name is used by no declaration.
            if moved.is_empty() || error.kind == ErrorKind::Local {
                moved = self.moved_among(&self.broken.imported);
            }
            terms.extend(moved);
        }
        for Provider { module, .. } in self.blamed {
            if terms.iter().all(|term| term.module.path != module.path) {
                terms.extend(self.lesson.term(*module, Aspect::Version, Role::Bystander));
            }
        }
    }

    fn moved_among(&self, modules: &[Module]) -> Vec<Term> {
        let terms =
            modules.iter().filter_map(|module| self.lesson.term(*module, Aspect::Version, Role::Bystander));
        terms.filter(|term| term.start != Some(term.module.version)).collect()
    }

    fn is_true_at_the_start(&self, term: &Term) -> bool {
        term.start.is_some_and(|start| self.lesson.catalog.is_alike(term, start, self.target))
    }

    fn recheck(&self, error: &TypeError) -> Recheck {
        let lesson = &self.lesson;
        let needed = self
            .broken
            .imported
            .iter()
            .filter_map(|module| lesson.term(*module, Aspect::Version, Role::Remote));
        Recheck {
            analyzer: lesson.analysis.analyzer.clone(),
            view: lesson.view.clone(),
            target: self.target,
            broken: self.broken.clone(),
            error: error.clone(),
            needed: needed.collect(),
            answers: Mutex::default(),
        }
    }

    fn as_reported(&self, error: &TypeError) -> Option<CompileError> {
        let mut reported =
            self.lesson.finding.compile_errors.iter().filter(|known| known.package == self.package());
        reported.find(|known| known.line == error.line && known.message == error.text).cloned()
    }
}
