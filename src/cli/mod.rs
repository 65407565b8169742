//! The command line: arguments, configuration, progress and the exit status.

mod analysis;
mod args;
mod base;
mod change;
mod check;
mod config;
mod diff;
mod draw;
mod fix;
mod output;
mod reference;
mod session;
mod survey;
mod verify;
mod why;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use args::{Cli, Command, FailOn, Format, Options};
use clap::Parser;
use output::{Outputs, PICTURES, REPORTS};
use session::Session;

use crate::error::{Error, Result};
use crate::findings::{Report, Severity};
use crate::formats::text::printable;
use crate::outside::{credentials, files, journal, process, progress};
use crate::report::misses;

#[derive(Clone, Copy)]
enum Exit {
    Passed = 0,
    Found = 1,
    NotDone = 2,
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Cli { command, options } = match Cli::try_parse_from(arguments.into_iter().map(as_long_flag)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Exit::NotDone } else { Exit::Passed } as u8);
        }
    };
    process::clean_up_on_signal();
    start_tracing();
    if !options.quiet {
        progress::enable();
    }
    let status = dispatch(&command.unwrap_or(Command::Check), &options).unwrap_or_else(|error| {
        let red = anstyle::AnsiColor::Red.on_default().bold();
        let mut stderr = anstream::AutoStream::new(std::io::stderr(), options.color_choice());
        let _ =
            writeln!(stderr, "{red}error{red:#}: {}", printable(&credentials::redact(&error.to_string())));
        Exit::NotDone
    });
    ExitCode::from(status as u8)
}

/// `MODCLASH_LOG=debug` traces the work on standard error.
fn start_tracing() {
    if let Some(level) =
        std::env::var("MODCLASH_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok())
    {
        let lines = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_level(false);
        // An embedding program may have its own subscriber, which then stays.
        let _ =
            lines.with_timer(tracing_subscriber::fmt::time::uptime()).with_writer(std::io::stderr).try_init();
    }
}

/// `go get` spells this flag with one dash.
fn as_long_flag(argument: OsString) -> OsString {
    if argument == "-tool" { "--tool".into() } else { argument }
}

fn dispatch(command: &Command, options: &Options) -> Result<Exit> {
    let text = match command {
        Command::Explain { rule } => reference::explain(rule.as_deref())?,
        Command::Cache { action } => reference::cache(*action)?,
        Command::Completions { shell } => reference::completions(*shell),
        Command::Man => reference::man()?,
        Command::Schema { of } => reference::schema(*of),
        _ => return analyse(command, options),
    };
    Outputs(vec![(Format::Json, options.output.clone())])
        .write(options, |_| Ok(text.clone().into_bytes()))?;
    Ok(Exit::Passed)
}

fn analyse(command: &Command, options: &Options) -> Result<Exit> {
    refuse_misfits(command, options)?;
    let allowed = match command {
        Command::Graph(_) => PICTURES,
        Command::Why { .. } => &REPORTS[..2],
        _ => REPORTS,
    };
    let outputs = Outputs::choose(options, allowed)?;
    let session = &Session::start(options, outputs.has(Format::Markdown))?;
    let mut report = match command {
        Command::Graph(drawing) => return without_report(session, draw::run(session, drawing, &outputs)?),
        Command::Why { target } => {
            return why::run(session, target, &outputs).and_then(|()| without_report(session, true));
        }
        Command::Fix { change, write, base } => fix::run(session, change, base.as_deref(), *write)?,
        Command::Diff { base } => diff::run(session, base)?,
        Command::Audit(change) => check::audit(session, change)?,
        _ => check::check(session)?,
    };
    report.notices.extend(unfinished_write(session));
    if let Some(outage) = misses::outage(&session.store.misses()) {
        let is_told = report.findings.iter().any(|found| {
            found.leaves_a_gap() && found.notes.iter().any(|note| note.ends_with(&outage.notes[0]))
        });
        report.findings.extend((!is_told).then_some(outage));
        (report.failed, report.is_undecided) = (true, true);
        report.conclude();
    }
    outputs.write_report(session, &report)?;
    Ok(status(&report, options, matches!(command, Command::Fix { write: true, .. })))
}

fn unfinished_write(session: &Session) -> Option<String> {
    let journal = files::relative(&journal::unfinished(&session.folder)?, &session.folder);
    Some(format!(
        "A --write was interrupted or is still running ({journal}), so the module files may not belong together. \
         The next `modclash fix --write` clears that up."
    ))
}

/// The end of a command whose output has no place for these warnings.
fn without_report(session: &Session, is_done: bool) -> Result<Exit> {
    unfinished_write(session).iter().for_each(|notice| eprintln!("{}", printable(notice)));
    match misses::outage(&session.store.misses()) {
        Some(outage) => Err(Error::Refused(format!("{}: {}", outage.message, outage.notes.join("; ")))),
        None => Ok(if is_done { Exit::Passed } else { Exit::NotDone }),
    }
}

fn refuse_misfits(command: &Command, options: &Options) -> Result<()> {
    match command {
        Command::Audit(change) if change.is_empty() => Err(Error::advised(
            "audit needs a change to look at",
            "name one, as in `modclash audit golang.org/x/net@latest` or `modclash audit -u ./...`",
        )),
        Command::Audit(_) | Command::Fix { .. } | Command::Diff { .. } if options.is_saved() => {
            Err(Error::advised(
                "this command needs the project itself",
                "saved output works with check, why and graph",
            ))
        }
        Command::Check | Command::Diff { .. } => Ok(()),
        _ if options.recursive => Err(Error::Refused("--recursive works with check and diff".into())),
        _ => Ok(()),
    }
}

fn status(report: &Report, options: &Options, has_written: bool) -> Exit {
    let threshold = match options.fail_on {
        FailOn::Error => Some(Severity::Error),
        FailOn::Warning => Some(Severity::Warning),
        FailOn::Note => Some(Severity::Note),
        FailOn::Never => None,
    };
    match &report.plan {
        _ if report.is_undecided => Exit::NotDone,
        // An error that was found is an answer, even if more could not be read.
        _ if report.failed && report.summary.errors == 0 => Exit::NotDone,
        Some(plan) if has_written && plan.complete => Exit::Passed,
        Some(_) if has_written => Exit::Found,
        _ if threshold.is_some_and(|severity| report.reaches(severity)) => Exit::Found,
        _ => Exit::Passed,
    }
}
