//! A heuristic for whoever goes through the releases of one module, and may stop at any of them.
//!
//! Each download starts a go command, so a walk through 200 releases of grpc would mostly wait. But most walks
//! end at the first or second release. So the batches start small and grow.

use super::store::Store;
use crate::formats::Module;

const FIRST_MOD_FILE_BATCH: usize = 4;
const LARGEST_MOD_FILE_BATCH: usize = 16;
/// A release that is downloaded in vain can have a hundred megabytes.
const LARGEST_SOURCE_BATCH: usize = 4;

impl Store {
    /// To be called before the go.mod of `releases[position]` is read.
    pub fn read_mod_files_ahead(&self, releases: &[Module], position: usize) {
        let Some(rest) = releases.get(position..) else { return };
        let size = (FIRST_MOD_FILE_BATCH + 2 * position).min(LARGEST_MOD_FILE_BATCH).min(rest.len());
        if size > 0 && !self.read_mod_files(&rest[..1]).is_empty() {
            self.fetch_mod_files(&rest[..size]);
        }
    }

    /// To be called before the source of `releases[position]` is read.
    pub fn read_sources_ahead(&self, releases: &[Module], position: usize) {
        self.fetch_trees(source_batch(releases, position));
    }
}

/// The batch that starts at this position, if one does.
fn source_batch<T>(items: &[T], position: usize) -> &[T] {
    let size = position.min(LARGEST_SOURCE_BATCH);
    if size == 0 || position >= items.len() || !size.is_power_of_two() || !position.is_multiple_of(size) {
        return &[];
    }
    &items[position..items.len().min(position + size)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn batches_double_and_leave_no_gap() {
        let items = Vec::from_iter(0..14);
        let mut batches = Vec::from_iter((0..20).map(|position| super::source_batch(&items, position)));
        batches.retain(|batch| !batch.is_empty());
        assert_eq!(batches, [&items[1..2], &items[2..4], &items[4..8], &items[8..12], &items[12..]]);
    }
}
