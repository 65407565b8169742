//! Runs the binary against the real go command, with module proxies on the disk and no network.

mod action;
mod cases;
mod commands;
mod docs;
mod faults;
mod formats;
mod inputs;
mod properties;
mod support;
