#![no_main]

use modclash_fuzz::formats::{constraint, header};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    constraint::holds_for_tidy(&header::scan(bytes).constraint);
});
