//! Turns a panic on any thread into one error.
//!
//! A panic unwinds as usual, so a write that is under way is taken back and child processes are stopped.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::{Arc, OnceLock};
use std::thread;

use crate::error::{Error, Result};
use crate::formats::text::excerpt;

pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // One panic tends to cause more in the threads that wait for it, and only the first tells anything.
    let first = Arc::new(OnceLock::new());
    let (recorded, earlier_hook) = (first.clone(), panic::take_hook());
    panic::set_hook(Box::new(move |panic| _ = recorded.set(describe(panic))));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(earlier_hook);
    match (first.get(), result) {
        (None, Ok(result)) => result,
        (description, _) => Err(Error::advised(
            format!("modclash stopped at an internal error{}", description.map_or("", String::as_str)),
            "this is a bug in modclash; please report it with the command that you ran",
        )),
    }
}

fn describe(panic: &PanicHookInfo) -> String {
    let payload = panic.payload();
    let message = payload.downcast_ref::<&str>().copied();
    let message = message.or(payload.downcast_ref::<String>().map(String::as_str)).unwrap_or_default();
    let place = panic.location().map_or(String::new(), |at| format!(" in {}:{}", at.file(), at.line()));
    format!("{place}: {}", excerpt(message.lines().next().unwrap_or_default()))
}

/// The result of a joined thread. If that thread panicked, so does this one.
pub fn pass_on<T>(joined: thread::Result<T>) -> T {
    joined.unwrap_or_else(|panic| panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use rayon::prelude::*;

    use super::*;
    use crate::io::write::transaction::Transaction;

    #[test]
    fn a_panic_on_any_thread_is_one_error_and_takes_a_write_back() {
        let on_this_thread = || panic!("index 7\nis out of bounds");
        let in_the_pool = || (0..8).into_par_iter().for_each(|_| on_this_thread());
        let in_a_scope = || thread::scope(|threads| drop(threads.spawn(on_this_thread)));
        let joined = || pass_on(thread::spawn(on_this_thread).join());
        let faults: [&dyn Fn(); 4] = [&on_this_thread, &in_the_pool, &in_a_scope, &joined];
        for fault in faults {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("go.mod");
            fs::write(&file, "old").unwrap();
            let result = guard(|| {
                let mut transaction = Transaction::begin(folder.path(), Duration::from_secs(5))?;
                transaction.write(&file, "new")?;
                transaction.apply()?;
                fault();
                transaction.commit()
            });
            let headline = result.unwrap_err().headline();
            assert!(headline.contains("crash.rs:") && headline.ends_with(": index 7"), "{headline}");
            assert_eq!(fs::read_to_string(&file).unwrap(), "old");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
