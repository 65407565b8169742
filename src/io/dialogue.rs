//! A child process that stays, and with which lines are exchanged.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::process::{Pipes, Running, drain, timed_out};
use crate::formats::text::excerpt;

pub struct Dialogue {
    _running: Running,
    input: ChildStdin,
    lines: Receiver<String>,
    errors: Receiver<Vec<u8>>,
    /// How long one line may take.
    limit: Duration,
}

impl Dialogue {
    pub fn start(command: &mut Command, limit: Duration) -> io::Result<Self> {
        let (running, Pipes { input, output, errors }) = Running::start(command)?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { _running: running, input, lines, errors: drain(errors), limit })
    }

    /// Sends a line, and gives the child's next one.
    pub fn exchange(&mut self, mut line: String) -> io::Result<String> {
        line.push('\n');
        // A child that has stopped says why below.
        let _ = self.input.write_all(line.as_bytes());
        match self.lines.recv_timeout(self.limit) {
            Ok(answer) => Ok(answer),
            Err(RecvTimeoutError::Timeout) => Err(timed_out(self.limit)),
            Err(RecvTimeoutError::Disconnected) => Err(io::Error::other(self.last_words())),
        }
    }

    fn last_words(&self) -> String {
        let printed = self.errors.recv_timeout(self.limit).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        tracing::debug!("{printed}");
        printed.lines().next().map_or("it was killed, perhaps for lack of memory".into(), excerpt)
    }
}
