//! Proof with the real go command, and writing.

mod lenient;
mod load_errors;
pub mod prove;
pub mod vendor;
pub mod write;
