#![no_main]

use modclash_fuzz::formats::modfile::edit::{Wanted, rewrite};
use modclash_fuzz::formats::modfile::{Dialect, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let strict = |text: &str| parse(text, Dialect::Main(&|_, _| Err(String::new())));
    let _ = parse(&text, Dialect::Dependency);
    if let Ok(file) = strict(&text) {
        // Whatever can be read can be edited, and the result says what was wanted.
        let requires: Vec<_> = file.requires.iter().map(|line| line.value).take(1).collect();
        let wanted = Wanted {
            go: None,
            toolchain: None,
            tools: &[],
            requires: &requires,
            replaces: &[],
            excludes: &[],
            reason: &|_| Some(String::new()),
        };
        let edited = strict(&rewrite(&text, &wanted).unwrap()).unwrap();
        assert!(edited.required().eq(requires.iter().map(|line| line.module)));
        assert!(edited.replaces.is_empty() && edited.excludes.is_empty());
    }
});
