//! Progress on standard error. A terminal gets a spinner while something is slow. A log gets a line now and then,
//! once the run has turned out to be long. Both get a line for each step that can take minutes.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::ci_log;
use crate::formats::lock;
use crate::formats::text::printable;

const FIRST_LOG_LINE: Duration = Duration::from_secs(10);
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(20);
const TICK: Duration = Duration::from_millis(500);

static IS_ENABLED: AtomicBool = AtomicBool::new(false);
static SPINNER: OnceLock<ProgressBar> = OnceLock::new();
static STATUS: Mutex<Status> = Mutex::new(Status { activities: Vec::new(), gauge: None });

struct Status {
    /// What is running, the oldest first.
    activities: Vec<Activity>,
    gauge: Option<Gauge>,
}

#[derive(Clone, PartialEq, Eq)]
struct Activity {
    text: String,
    /// One that starts later on the same thread is a part of it.
    thread: ThreadId,
}

/// Tells how far a batch is.
struct Gauge {
    total: usize,
    done: Box<dyn Fn() -> usize + Send>,
}

impl Status {
    /// The first two activities say how far the run is, and the last one what it waits for.
    fn line(&self) -> Option<String> {
        let (latest, outer) = self.activities.split_last()?;
        let mut shown = Vec::from_iter(outer.iter().take(2).chain([latest]));
        shown.dedup_by_key(|activity| activity.text.clone());
        let mut line = shown[0].text.clone();
        for pair in shown.windows(2) {
            line += if pair[0].thread == pair[1].thread { ": " } else { ", and " };
            line += &pair[1].text;
        }
        if let Some(Gauge { total, done }) = &self.gauge {
            line += &format!(" ({} of {total} downloaded)", done());
        }
        Some(line)
    }
}

pub fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
    if std::io::stderr().is_terminal() {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
        let spinner = SPINNER.get_or_init(|| ProgressBar::new_spinner().with_style(style));
        thread::spawn(|| follow_gauge(spinner));
    } else {
        thread::spawn(write_log);
    }
}

fn follow_gauge(spinner: &ProgressBar) {
    loop {
        thread::sleep(TICK);
        let status = lock(&STATUS);
        if status.gauge.is_some()
            && let Some(line) = status.line()
        {
            spinner.set_message(line);
        }
    }
}

fn write_log() {
    let started = Instant::now();
    thread::sleep(FIRST_LOG_LINE);
    loop {
        // The lock keeps the line from coming after the last activity has ended, in the midst of the report.
        let status = lock(&STATUS);
        let line = status.line();
        if let Some(line) = &line {
            let _ =
                writeln!(std::io::stderr(), "[{} s] {}", started.elapsed().as_secs(), ci_log::inert(line));
        }
        drop(status);
        thread::sleep(if line.is_some() { BETWEEN_LOG_LINES } else { TICK });
    }
}

/// Shows `activity` while `work` runs.
pub fn during<T>(activity: impl Into<String>, work: impl FnOnce() -> T) -> T {
    if !IS_ENABLED.load(Ordering::Relaxed) {
        return work();
    }
    let activity =
        Activity { text: printable(&activity.into()).replace('\n', " "), thread: thread::current().id() };
    update(|status| status.activities.push(activity.clone()));
    let result = work();
    update(|status| {
        if let Some(position) = status.activities.iter().rposition(|other| *other == activity) {
            status.activities.remove(position);
        }
    });
    result
}

/// Shows how many of `total` downloads are `done` while `work` runs.
pub fn counting<T>(total: usize, done: impl Fn() -> usize + Send + 'static, work: impl FnOnce() -> T) -> T {
    lock(&STATUS).gauge = Some(Gauge { total, done: Box::new(done) });
    let result = work();
    lock(&STATUS).gauge = None;
    result
}

/// Prints a line that stays, in a CI log too. The text is not to come from a dependency.
pub fn announce(line: &str) {
    if !IS_ENABLED.load(Ordering::Relaxed) {
        return;
    }
    let print = || _ = writeln!(std::io::stderr(), "{}", printable(line));
    match SPINNER.get() {
        Some(spinner) => spinner.suspend(print),
        None => print(),
    }
}

/// Removes the spinner, which is still there after a panic.
pub fn clear() {
    update(|status| status.activities.clear());
}

fn update(change: impl FnOnce(&mut Status)) {
    let mut status = lock(&STATUS);
    let was_idle = status.activities.is_empty();
    change(&mut status);
    let Some(spinner) = SPINNER.get() else { return };
    let Some(line) = status.line() else {
        spinner.disable_steady_tick();
        return spinner.finish_and_clear();
    };
    if was_idle {
        // The time is that of the whole run.
        let elapsed = spinner.elapsed();
        spinner.reset();
        spinner.set_elapsed(elapsed);
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner.set_message(line);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_on_another_thread_is_no_part_of_the_activity_before_it() {
        let (own, other) = (thread::current().id(), thread::spawn(|| {}).thread().id());
        let running = [("trial 2", own), ("type-checking", own), ("looking up", other)];
        let activities = running.map(|(text, thread)| Activity { text: text.into(), thread }).into();
        let line = Status { activities, gauge: None }.line();
        assert_eq!(line.unwrap(), "trial 2: type-checking, and looking up");
    }
}
