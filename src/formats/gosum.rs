//! go.sum: which checksums a project has.

use super::{Map, Module};

/// What of a release a checksum covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Covers {
    Contents,
    ModFile,
}

#[derive(Default)]
pub struct GoSum<'a> {
    /// Each checksum with the number of its line.
    entries: Map<(&'a str, &'a str, Covers), (&'a str, usize)>,
    /// The number of the first line that go cannot read.
    pub malformed_line: Option<usize>,
}

impl<'a> GoSum<'a> {
    pub fn parse(text: &'a str) -> Self {
        const SHORT_LINE: usize = 80;
        let mut sums = Self::default();
        sums.entries.reserve(text.len() / SHORT_LINE);
        for (index, line) in text.lines().enumerate() {
            let mut fields = line.split_ascii_whitespace();
            match [(); 4].map(|()| fields.next()) {
                [None, ..] => {}
                [Some(path), Some(version), Some(sum), None] if sum.starts_with("h1:") => {
                    let key = match version.strip_suffix("/go.mod") {
                        Some(version) => (path, version, Covers::ModFile),
                        None => (path, version, Covers::Contents),
                    };
                    sums.entries.entry(key).or_insert((sum, index + 1));
                }
                [.., Some(_), None] => {}
                _ => sums.malformed_line = sums.malformed_line.or(Some(index + 1)),
            }
        }
        sums
    }

    /// The checksum that go compares with, and the number of its line.
    pub fn get(&self, module: Module, covers: Covers) -> Option<(&'a str, usize)> {
        self.entries.get(&(module.path.as_str(), module.version.as_str(), covers)).copied()
    }
}
