//! Gives the program a hash of its own source, under which it keeps its cache.
//!
//! The time of the binary would not do: the Action downloads the same build for every run.

use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for input in ["src", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={input}");
        for entry in walkdir::WalkDir::new(input).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(entry.path().as_os_str().as_encoded_bytes());
                hasher.update(blake3::hash(&fs::read(entry.path())?).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=MODCLASH_SOURCE_HASH={}", hasher.finalize());
    Ok(())
}
