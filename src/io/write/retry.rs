//! Renames and removals that fail for a moment, while a scanner, an indexer or an editor has the file open.

use std::io;
use std::thread;
use std::time::{Duration, Instant};

/// As long as go waits.
const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// The system's codes for such a failure.
const PASSING: &[i32] = if cfg!(windows) {
    // File not found, access denied and a sharing violation.
    &[2, 5, 32]
} else if cfg!(target_os = "macos") {
    // ENOENT
    &[2]
} else {
    // EACCES and EBUSY, which is how a mounted Windows drive passes those on.
    &[13, 16]
};

pub(super) fn retried(mut operation: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let started = Instant::now();
    let mut pause = Duration::from_millis(1);
    loop {
        let Err(error) = operation() else { return Ok(()) };
        let may_pass = error.raw_os_error().is_some_and(|code| PASSING.contains(&code));
        if !may_pass || started.elapsed() >= PATIENCE {
            return Err(error);
        }
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
