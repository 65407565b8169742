#![no_main]

use modclash_fuzz::formats::modfile::{Dialect, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = parse(&String::from_utf8_lossy(bytes), Dialect::Workspace(&|_, _| Err(String::new())));
});
