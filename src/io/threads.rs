//! Work that runs beside other work.

use super::crash;

/// The first may wait for the network or for a process, so it gets a thread of its own and not one of the pool.
pub fn side_by_side<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|threads| {
        let (first, second) = (threads.spawn(first), second());
        (crash::pass_on(first.join()), second)
    })
}

/// Like `side_by_side`, where `preparation` only fills caches.
pub fn meanwhile<T>(preparation: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    side_by_side(preparation, work).1
}
