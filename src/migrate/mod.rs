//! What only `modclash migrate` needs: the imports of the old module, their successors, and the new source.

pub mod imports;
pub mod leftovers;
pub mod rewrite;
pub mod successors;
