#![no_main]

use modclash_fuzz::formats::{constraint, goreleaser};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for release in goreleaser::parse(text, 26).unwrap_or_default() {
        // The tags go into a flag of the go command.
        assert!(release.tags.iter().all(|tag| constraint::is_tag(tag)), "{release:?}");
    }
});
