//! Progress on standard error: a spinner, shown only on a terminal and only while something is slow, and a
//! line for each step that can take minutes.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::formats::lock;
use crate::formats::text::printable;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);
static SPINNER: OnceLock<ProgressBar> = OnceLock::new();
static RUNNING: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
    if std::io::stderr().is_terminal() {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
        SPINNER.get_or_init(|| ProgressBar::new_spinner().with_style(style));
    }
}

/// Shows `activity` while `work` runs, unless something that started later is running too.
pub fn during<T>(activity: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let Some(spinner) = SPINNER.get() else { return work() };
    let activity = printable(&activity.into()).into_owned();
    update(spinner, |running| running.push(activity.clone()));
    let result = work();
    update(spinner, |running| running.retain(|other| *other != activity));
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
    if let Some(spinner) = SPINNER.get() {
        update(spinner, Vec::clear);
    }
}

fn update(spinner: &ProgressBar, change: impl FnOnce(&mut Vec<String>)) {
    let mut running = lock(&RUNNING);
    if running.is_empty() {
        spinner.reset();
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    change(&mut running);
    match running.last() {
        Some(latest) => spinner.set_message(latest.clone()),
        None => {
            spinner.disable_steady_tick();
            spinner.finish_and_clear();
        }
    }
}
