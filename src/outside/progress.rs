//! A spinner on standard error, shown only on a terminal and only while something is slow.

use std::io::IsTerminal;
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

static SPINNER: OnceLock<ProgressBar> = OnceLock::new();

pub fn enable() {
    if std::io::stderr().is_terminal() {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        SPINNER.get_or_init(|| ProgressBar::new_spinner().with_style(style));
    }
}

/// Shows `activity` while `work` runs, and then what was shown before.
pub fn during<T>(activity: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let Some(spinner) = SPINNER.get() else { return work() };
    let outer = spinner.message();
    if outer.is_empty() {
        spinner.reset();
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner.set_message(activity.into());
    let result = work();
    if outer.is_empty() {
        spinner.disable_steady_tick();
        spinner.finish_and_clear();
    }
    spinner.set_message(outer);
    result
}
