#![no_main]

use modclash_fuzz::formats::{saved_graph, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = text::decode(bytes) {
        let _ = saved_graph::parse(&text);
    }
});
