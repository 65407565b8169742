//! Go's formats: pure parsers and value types that touch no file and start no process.

pub mod advisory;
pub mod build_log;
pub mod constraint;
pub mod declarations;
pub mod embed;
pub mod go_version;
pub mod goreleaser;
pub mod gosum;
pub mod header;
pub mod language;
mod lexer;
pub mod modfile;
pub mod module;
pub mod name;
pub mod osv;
pub mod pattern;
pub mod repository;
pub mod saved_graph;
pub mod saved_list;
pub mod skim;
pub mod startup;
pub mod target;
pub mod test_log;
pub mod text;
pub mod tokens;
pub mod vendor;
pub mod version;

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use go_version::GoVersion;
pub use module::Module;
pub use name::Name;
pub use version::Version;

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;

/// Locks a mutex whose data stays valid even if another thread panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each item once, in the order of first appearance.
pub fn distinct<T: Copy + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Set::default();
    items.into_iter().filter(|item| seen.insert(*item)).collect()
}
