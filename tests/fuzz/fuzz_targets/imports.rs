#![no_main]

use modclash_fuzz::formats::{constraint, header};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = header::scan(bytes);
    constraint::is_true_for_tidy(&whole.constraint);
    assert!(whole.imports.is_sorted_by_key(|import| import.line));
    // A file is read in pieces, until the scan no longer reaches the end of what it has.
    let anywhere = bytes.last().map_or(0, |last| usize::from(*last) % bytes.len());
    for length in [anywhere, bytes.len() / 2, bytes.len().saturating_sub(1)] {
        let part = header::scan(&bytes[..length]);
        assert!(part.reached_end || part == whole, "cut at {length}: {part:?}, and whole: {whole:?}");
    }
});
