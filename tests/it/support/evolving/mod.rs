//! Random modules with long histories, in which it is known by construction which versions compile together.
//!
//! `Universe::new` draws a world, `Universe::working_builds` tries all of its states, and a `Trial` puts it
//! on the disk for modclash and go.
//!
//! A module imports only later modules, and a package only later packages of its own module, so there is no
//! cycle. The last module is the test kit: only the tests of dependencies import it.

mod build;
mod code;
mod history;
mod plot;
mod source;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

pub use build::Build;
pub use code::PackageId;
use code::{Package, Use};
pub use trial::{Fault, Trial, Written};

pub use super::solvable::State;

/// The modules that a `replace` pins, each with the release that it then has.
pub type Pins = BTreeMap<usize, usize>;

#[derive(Clone, Default)]
pub struct Release {
    minor: usize,
    patch: usize,
    pub is_retracted: bool,
    requires: State,
    /// By `PackageId::index`. The root package is always there.
    packages: BTreeMap<usize, Package>,
}

#[derive(Default)]
pub struct Universe {
    pub modules: Vec<Vec<Release>>,
    /// What the project's code, its inner test and its external test use.
    own_uses: [Vec<Use>; 3],
    /// Where the project is. It compiles there.
    pub start: State,
    pub pins: Pins,
}

impl Release {
    pub fn version(&self) -> String {
        format!("v1.{}.{}", self.minor, self.patch)
    }
}

impl Universe {
    pub fn kit(&self) -> usize {
        self.modules.len() - 1
    }

    pub fn newest(&self, module: usize) -> usize {
        self.modules[module].len() - 1
    }

    pub fn version(&self, module: usize, release: usize) -> String {
        self.modules[module][release].version()
    }

    /// The modules that the project or its tests import.
    pub fn direct(&self) -> BTreeSet<usize> {
        self.own_uses.iter().flatten().flat_map(Use::imports).map(|package| package.module).collect()
    }

    /// Whether a state has a retracted release that the project does not start with.
    pub fn brings_in_retracted(&self, state: &State) -> bool {
        state.iter().any(|(module, release)| {
            self.modules[*module][*release].is_retracted && self.start.get(module) != Some(release)
        })
    }

    /// A state as `m0@v1.2.0 m1@v1.0.3`.
    pub fn describe(&self, state: &State) -> String {
        let mut words = Vec::new();
        for (&module, &release) in state {
            words.push(format!("m{module}@{}", self.version(module, release)));
        }
        format!("[{}]", words.join(" "))
    }
}
