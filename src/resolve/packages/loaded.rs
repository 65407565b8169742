//! One package, and where it was found.

use std::sync::Arc;

use crate::formats::{Module, Name};
use crate::io::{Failure, Package, Use};

/// What came of looking for a new module to provide a package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lookup {
    NotTried,
    Available(Module),
    Nowhere,
    Failed(Failure),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    Standard,
    In(Module),
    /// Longest path first. With a single module, the other provider is the standard library.
    Ambiguous(Vec<Module>),
    Missing(Lookup),
    /// A module that could provide it cannot be read.
    Unknown(Module, Failure),
    Invalid,
}

#[derive(Clone)]
pub struct Loaded {
    pub path: Name,
    pub found: Found,
    pub package: Option<Arc<Package>>,
    /// The project or its own tests need it, as opposed to the tests of a dependency.
    pub in_all: bool,
    pub imports: Vec<usize>,
    pub test_imports: Vec<usize>,
    /// Modules that were looked at and do not provide it.
    pub passed_over: Vec<Module>,
}

impl Loaded {
    pub(in crate::resolve) fn unresolved(path: Name, found: Found) -> Self {
        Self {
            path,
            found,
            package: None,
            in_all: false,
            imports: Vec::new(),
            test_imports: Vec::new(),
            passed_over: Vec::new(),
        }
    }

    pub fn module(&self) -> Option<Module> {
        match self.found {
            Found::In(module) => Some(module),
            _ => None,
        }
    }

    pub fn dependency(&self) -> Option<Module> {
        self.module().filter(|module| !module.is_main())
    }

    pub fn is_own(&self) -> bool {
        self.module().is_some_and(Module::is_main)
    }

    pub fn providers(&self) -> &[Module] {
        match &self.found {
            Found::In(module) => std::slice::from_ref(module),
            Found::Ambiguous(modules) => modules,
            _ => &[],
        }
    }

    pub fn has_failed(&self) -> bool {
        !matches!(self.found, Found::Standard | Found::In(_))
    }

    pub fn uses(&self) -> &[Use] {
        self.package.as_ref().map_or(&[], |package| &package.uses)
    }

    pub fn all_imports(&self) -> impl Iterator<Item = usize> {
        self.imports.iter().chain(&self.test_imports).copied()
    }
}
