//! The parsers, compiled from their source, since they are no part of the library's public interface.

#[path = "../../src/error.rs"]
pub mod error;
#[path = "../../src/formats/mod.rs"]
pub mod formats;
