//! Everything that `go env` depends on, so that its answer can be kept. Starting go would otherwise
//! take much of a repeated check.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::bundle::Stamp;
use super::files;

pub struct Inputs {
    /// The go on PATH, with links resolved.
    pub program: PathBuf,
    pub description: String,
}

fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

pub fn gather(folder: &Path) -> Option<Inputs> {
    let program = dunce::canonicalize(on_path("go")?).ok()?;
    let is_read = |name: &str| {
        name.starts_with("GO") || name.starts_with("CGO") || ["CC", "HOME", "USERPROFILE"].contains(&name)
    };
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy())).collect();
    variables.sort();
    // Without a C compiler, go switches cgo off.
    let compilers = ["gcc", "clang"].map(|name| on_path(name).is_some());
    let mut description = format!("{program:?} {:?} {variables:?} {compilers:?}", Stamp::of(&program)?);
    let settings = [
        env::var_os("GOENV").map(PathBuf::from).or_else(user_settings),
        Some(program.parent()?.with_file_name("go.env")),
    ];
    for file in settings.into_iter().flatten() {
        let _ = write!(description, "{:?}", fs::read_to_string(file).ok());
    }
    // These lines can make go switch to another toolchain.
    let nearest = ["go.mod", "go.work"].map(|name| files::find_upward(folder, name));
    for file in nearest.into_iter().chain([env::var_os("GOWORK").map(PathBuf::from)]).flatten() {
        let text = files::read_mod_file(&file).unwrap_or_default();
        description.extend(
            text.lines().filter(|line| matches!(line.split_whitespace().next(), Some("go" | "toolchain"))),
        );
    }
    Some(Inputs { program, description })
}

/// The file that `go env -w` writes.
fn user_settings() -> Option<PathBuf> {
    let folder = match env::consts::OS {
        "windows" => files::path_from_env("AppData"),
        "macos" => Some(files::path_from_env("HOME")?.join("Library/Application Support")),
        _ => files::path_from_env("XDG_CONFIG_HOME")
            .or_else(|| Some(files::path_from_env("HOME")?.join(".config"))),
    };
    Some(folder?.join("go/env"))
}
