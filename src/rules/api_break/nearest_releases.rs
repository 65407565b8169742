//! A heuristic for code that has no record of the release that it was written for.
//!
//! The project calls `lib.New`, which the selected release lacks. That is a mismatch of versions if another
//! release has it, and else the project's own mistake. A name tends to live through many releases in a row, so
//! a few near ones and then ever wider steps find it with the fewest downloads. The order rules nothing out.

use crate::formats::Version;

/// So many releases on each side are tried one after the other, before the steps widen.
const NEAR: usize = 4;

/// The other releases of a module, in the order in which to try them.
pub struct Order {
    /// Older ones first.
    pub likely: Vec<Version>,
    /// Those that the steps pass over.
    pub rest: Vec<Version>,
}

/// `versions` are ascending.
pub fn around(current: Version, mut versions: Vec<Version>) -> Order {
    versions.retain(|version| !version.is_prerelease() && *version != current);
    let later = versions.split_off(versions.partition_point(|version| *version < current));
    versions.reverse();
    let mut order = Order { likely: Vec::new(), rest: Vec::new() };
    for side in [versions, later] {
        for (distance, version) in side.iter().enumerate() {
            if distance < NEAR || distance.is_power_of_two() || distance + 1 == side.len() {
                order.likely.push(*version);
            } else {
                order.rest.push(*version);
            }
        }
    }
    order
}
