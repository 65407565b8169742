//! go.sum: which checksums a project has.

use super::{Module, Set};

#[derive(Default)]
pub struct GoSum<'a> {
    entries: Set<(&'a str, &'a str, bool)>,
    /// The number of the first line that go cannot read.
    pub malformed_line: Option<usize>,
}

impl<'a> GoSum<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut sums = Self::default();
        for (index, line) in text.lines().enumerate() {
            let mut fields = line.split_ascii_whitespace();
            match [(); 4].map(|()| fields.next()) {
                [None, ..] => {}
                [Some(path), Some(version), Some(_), None] => {
                    let mod_file = version.strip_suffix("/go.mod");
                    sums.entries.insert((path, mod_file.unwrap_or(version), mod_file.is_some()));
                }
                _ => sums.malformed_line = sums.malformed_line.or(Some(index + 1)),
            }
        }
        sums
    }

    pub fn has_contents(&self, module: Module) -> bool {
        self.entries.contains(&(module.path.as_str(), module.version.as_str(), false))
    }

    pub fn has_mod_file(&self, module: Module) -> bool {
        self.entries.contains(&(module.path.as_str(), module.version.as_str(), true))
    }
}
