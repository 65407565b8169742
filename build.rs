//! Gives the program a hash of its own source, under which it keeps its cache.
//!
//! The time of the binary would not do: the Action downloads the same build for every run. It also lists the
//! files of the repairer, so that a new kind of repair is one new file.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    hash_source()?;
    list_repairer()
}

/// Writes an expression with the name and the text of each Go file.
fn list_repairer() -> io::Result<()> {
    let mut list = String::new();
    for entry in walkdir::WalkDir::new("src/repair/helper").sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".go") && !name.ends_with("_test.go") {
            list += &format!("({name:?}, {:?}),\n", fs::read_to_string(&path)?);
        }
    }
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("repair_helper.rs"), format!("&[{list}]"))
}

fn hash_source() -> io::Result<()> {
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
