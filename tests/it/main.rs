//! Runs the binary against the real go command, with module proxies on the disk and no network.

mod action;
mod cases;
mod commands;
mod diff;
mod differing;
mod docs;
mod faults;
mod formats;
mod get;
mod harm;
mod inputs;
mod members;
mod migrate;
mod outages;
mod pictures;
mod properties;
mod refusals;
mod search;
mod security;
mod settings;
mod startup;
mod support;
mod types;
mod upgrade;
mod vendor;
mod writing;
