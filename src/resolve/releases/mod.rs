//! What a module has published.
//!
//! Start at `versions`, which answers queries such as `latest` and knows the retractions. `successors` finds
//! the module that has taken the place of another.

pub mod successors;
pub mod versions;
