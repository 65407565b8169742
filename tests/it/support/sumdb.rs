//! A checksum database on the disk, which go verifies as it does the public one.

use std::fs;
use std::path::Path;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::World;
use super::archive::write;

const NAME: &str = "sum.example.com";
/// The number of hashes in a full tile.
const TILE: usize = 256;

type Hash = [u8; 32];

impl World {
    /// Has go check each release of the project's go.sum against a database. That file lists all of them until
    /// the first tidy.
    pub fn add_checksum_database(&mut self) {
        let sums = self.read("go.sum");
        let lines: Vec<&str> = sums.lines().collect();
        let records: Vec<String> = lines.chunks(2).map(|pair| pair.join("\n") + "\n").collect();
        let folder = self.root.join("sumdb");
        let key = publish(&folder, &records);
        let gopath = self.root.join("gopath");
        self.set("GOSUMDB", format!("{key} file://{}", folder.display())).set("GOPATH", gopath.display());
    }

    /// Removes the module cache, as the next run of a scheduled job finds it.
    pub fn empty_module_cache(&self) {
        fs::remove_dir_all(&self.env["GOMODCACHE"]).unwrap();
    }
}

/// Returns the key with which go verifies the database.
fn publish(folder: &Path, records: &[String]) -> String {
    let pair = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    let public = [&[1], pair.public_key().as_ref()].concat();
    let id = Sha256::digest([NAME.as_bytes(), b"\n", &public].concat())[..4].to_vec();

    let leaves: Vec<Hash> = records.iter().map(|record| hash(0, record.as_bytes())).collect();
    let tree = format!("go.sum database tree\n{}\n{}\n", leaves.len(), STANDARD.encode(root(&leaves)));
    let signature = STANDARD.encode([&id, pair.sign(tree.as_bytes()).as_ref()].concat());
    for (number, record) in records.iter().enumerate() {
        let words: Vec<&str> = record.split(' ').collect();
        let file = folder.join(format!("lookup/{}@{}", words[0], words[1]));
        write(&file, format!("{number}\n{record}\n{tree}\n\u{2014} {NAME} {signature}\n"));
    }
    write_tiles(folder, leaves);
    let id: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{NAME}+{id}+{}", STANDARD.encode(public))
}

fn write_tiles(folder: &Path, mut hashes: Vec<Hash>) {
    let mut level = 0;
    while !hashes.is_empty() {
        for (number, tile) in hashes.chunks(TILE).enumerate() {
            let part = if tile.len() < TILE { format!(".p/{}", tile.len()) } else { String::new() };
            write(&folder.join(format!("tile/8/{level}/{number:03}{part}")), tile.concat());
        }
        hashes = hashes.chunks_exact(TILE).map(root).collect();
        level += 1;
    }
}

fn root(hashes: &[Hash]) -> Hash {
    if let [only] = hashes {
        return *only;
    }
    let (left, right) = hashes.split_at(hashes.len().next_power_of_two() / 2);
    hash(1, &[root(left), root(right)].concat())
}

/// `kind` is 0 for a record and 1 for two hashes.
fn hash(kind: u8, bytes: &[u8]) -> Hash {
    Sha256::digest([&[kind], bytes].concat()).into()
}
