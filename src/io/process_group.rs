//! Runs a command that may start others, and ends them all: when it exits, at its time limit, or at a signal.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::process::{Cleanup, uninterrupted};
use crate::formats::lock;

/// The rest of a longer line is dropped.
const MAX_LINE: u64 = 64 << 10;
/// How many lines may wait to be taken. Beyond that, the command waits.
const WAITING_LINES: usize = 256;
const POLL: Duration = Duration::from_millis(20);
/// How long output is still read after the end. A process that has left the group may keep it open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success,
    Failure,
    TimedOut,
}

type Group = Mutex<Option<Box<dyn ChildWrapper>>>;

/// Hands each line of standard output and standard error to `take`.
pub fn run(mut command: Command, limit: Duration, take: &mut dyn FnMut(&str)) -> io::Result<Exit> {
    let deadline = Instant::now() + limit;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let group: Arc<Group> = Arc::default();
    let shared = group.clone();
    let cleanup = Cleanup::new(move || end(&shared));
    let (sender, lines) = mpsc::sync_channel(WAITING_LINES);
    uninterrupted(|| start(command, &group, sender))?;

    let exit = loop {
        if let Some(exit) = exit_of(&group)? {
            break exit;
        }
        if Instant::now() >= deadline {
            break Exit::TimedOut;
        }
        match lines.recv_timeout(POLL) {
            Ok(line) => take(&line),
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
            Err(RecvTimeoutError::Timeout) => {}
        }
    };
    drop(cleanup);
    let deadline = Instant::now() + LAST_OUTPUT;
    while let Some(left) = deadline.checked_duration_since(Instant::now())
        && let Ok(line) = lines.recv_timeout(left)
    {
        take(&line);
    }
    Ok(exit)
}

fn start(command: Command, group: &Group, lines: SyncSender<String>) -> io::Result<()> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;
    if let Some(output) = child.stdout().take() {
        pass_on(output, lines.clone());
    }
    if let Some(errors) = child.stderr().take() {
        pass_on(errors, lines);
    }
    *lock(group) = Some(child);
    Ok(())
}

fn pass_on(pipe: impl Read + Send + 'static, lines: SyncSender<String>) {
    thread::spawn(move || {
        let mut reader = BufReader::new(pipe);
        loop {
            let mut line = Vec::new();
            if !reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|size| size > 0) {
                return;
            }
            if !line.ends_with(b"\n") {
                let _ = reader.skip_until(b'\n');
            }
            if lines.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                return;
            }
        }
    });
}

/// That of the first process, whatever it has left running.
fn exit_of(group: &Group) -> io::Result<Option<Exit>> {
    let mut group = lock(group);
    let Some(child) = group.as_mut() else { return Ok(Some(Exit::Failure)) };
    let Some(status) = child.inner_mut().try_wait()? else { return Ok(None) };
    Ok(Some(if status.success() { Exit::Success } else { Exit::Failure }))
}

fn end(group: &Group) {
    if let Some(mut child) = lock(group).take() {
        let _ = child.kill();
    }
}
