//! Go's formats: pure parsers and value types that touch no file and start no process.

pub mod constraint;
pub mod go_version;
pub mod gosum;
pub mod header;
pub mod modfile;
pub mod module;
pub mod saved_graph;
pub mod saved_list;
pub mod text;
pub mod vendor;
pub mod version;

pub use go_version::GoVersion;
pub use module::Module;
pub use version::Version;

/// An interned module path, import path or file name.
pub type Name = ustr::Ustr;
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;
