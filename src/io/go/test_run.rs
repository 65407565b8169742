//! Runs the project's tests in a copy of it, with the go and the settings that the user would have there.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::settings::{go_on_path, not_started};
use crate::error::{Error, Result};
use crate::formats::test_log::{Tail, TestLog};
use crate::io::mirror::Mirror;
pub use crate::io::process_group::Exit;
use crate::io::{files, process, process_group};

/// What runs a command of the user's.
pub const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };

const TEMPORARY_FOLDERS: &[&str] =
    if cfg!(windows) { &["GOTMPDIR", "TMP", "TEMP"] } else { &["GOTMPDIR", "TMPDIR"] };

/// A folder of the project, whose copy a command runs in.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub mirror: &'a Mirror,
    pub folder: &'a Path,
    /// A go.work above the folder does not have it as a member.
    pub is_outside_workspace: bool,
    pub offline: bool,
}

impl Place<'_> {
    /// Returns how long go has run too.
    pub fn go_test(self, arguments: &[String], limit: Duration) -> Result<(Exit, TestLog, Duration)> {
        let mut go = go_on_path(self.folder, self.offline);
        self.enter(go.args(["test", "-json"]).args(arguments));
        let (started, mut log) = (Instant::now(), TestLog::default());
        let exit = process_group::run(go, limit, &mut |line| log.read_line(line, started.elapsed()));
        Ok((exit.map_err(not_started)?, log, started.elapsed()))
    }

    /// No two runs have the same `number`.
    pub fn shell(self, line: &str, number: usize, limit: Duration) -> Result<(Exit, Tail)> {
        // A Makefile may ask `git diff` whether go.mod is tidy, which has to mean that of this state.
        self.mirror.stage_all();
        let mut shell = shell_command(line);
        self.enter(shell.env("GODEBUG", godebug_of_run(number)));
        let mut tail = Tail::default();
        let exit = process_group::run(shell, limit, &mut |line| tail.push(line)).map_err(|error| {
            Error::Refused(format!("the command of --test could not be started: {error}"))
        })?;
        Ok((exit, tail))
    }

    fn enter(self, command: &mut Command) {
        let copy = self.mirror.place_of(self.folder);
        command.current_dir(&copy).env("PWD", &copy);
        // What a failed or killed run leaves there must not meet the next one.
        for name in TEMPORARY_FOLDERS {
            command.env(name, self.mirror.temporary_folder());
        }
        if self.offline {
            command.envs([("GOPROXY", "off"), ("GONOPROXY", "none")]);
        }
        if self.is_outside_workspace {
            command.env("GOWORK", "off");
        } else if let Some(work) = files::path_from_env("GOWORK").filter(|work| work.is_absolute()) {
            command.env("GOWORK", self.mirror.place_of(&work));
        }
    }
}

/// For a test that starts a program, go's cache would answer with a pass under other versions. It goes by
/// GODEBUG, where an unknown key has no other effect. `-count=1` in GOFLAGS would be lost in many Makefiles.
fn godebug_of_run(number: usize) -> String {
    let own = format!("modclashrun={}.{number}", std::process::id());
    match std::env::var("GODEBUG") {
        Ok(settings) if !settings.is_empty() => format!("{settings},{own}"),
        _ => own,
    }
}

fn shell_command(line: &str) -> Command {
    let mut shell = process::command(SHELL[0]);
    shell.arg(SHELL[1]);
    // cmd has its own rules for quotes, and drops the outermost pair.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!("\"{line}\""));
    #[cfg(not(windows))]
    shell.arg(line);
    shell
}
