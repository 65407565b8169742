//! What explains a finding: the responsible line, who requires a module, and how it is imported.

mod builds;
mod consequence;
mod imports;
mod places;
mod requirers;

pub use builds::{built, built_with_tools, chain_in_build, programs, programs_since};
pub use consequence::consequence;
pub use imports::{first_dependency, import_chain, links, own_file};
pub use places::{line_for, location, location_in};
pub use requirers::{pin, requirers};
