//! Runs the binary against the real go command, with module proxies on the disk and no network.
#![allow(dead_code)]

mod cases;
mod properties;
mod support;
