//! The Go files that are in no build, such as a generator under `//go:build ignore`. Nothing checks or repairs them.

use std::path::PathBuf;

use crate::formats::target::BuildSpec;
use crate::formats::{Set, header};
use crate::io::files;
use crate::resolve::Project;
use crate::resolve::scenario::repairs::ChangedUse;

/// Those that import the module of a repaired declaration, and have its name.
pub fn with_repaired_names(project: &Project, builds: &[BuildSpec], uses: &[ChangedUse]) -> Vec<PathBuf> {
    let repaired = uses.iter().filter(|used| used.reason.is_none());
    let names: Set<_> =
        repaired.map(|used| (used.module, used.declaration.rsplit('.').next().unwrap_or_default())).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for path in
        project.members.iter().flat_map(|member| files::files_of_module(member.folder()).unwrap_or_default())
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !name.ends_with(".go") {
            continue;
        }
        let Some(text) = files::read_text(&path) else { continue };
        let condition = header::scan(text.as_bytes()).condition(&name);
        let is_built = builds.iter().any(|build| build.platform.builds(&condition));
        if !is_built && names.iter().any(|(module, word)| text.contains(&**module) && text.contains(word)) {
            found.push(path);
        }
    }
    found.sort();
    found
}
