//! The command line: arguments, configuration, progress and the exit status.

mod args;
mod help;
mod output;
mod reference;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use args::{Cli, Command, FailOn, Format, GraphArgs, Options};
use clap::FromArgMatches;
use output::{Outputs, PICTURES, REPORTS};

use crate::engine;
use crate::engine::Session;
use crate::engine::draw::Drawing;
use crate::engine::migrate::Migration;
use crate::error::{Error, Result};
use crate::findings::{Report, Severity};
use crate::formats::text::printable;
use crate::io::web::credentials;
use crate::io::{crash, process, progress};
use crate::report::{ci_log, explain, misses};

#[derive(Clone, Copy)]
enum Exit {
    Passed = 0,
    Found = 1,
    NotDone = 2,
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let matches = help::command().try_get_matches_from(arguments.into_iter().map(as_long_flag));
    let Cli { command, options } = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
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
    let command = command.unwrap_or(Command::Check { files: Vec::new() });
    let status = crash::guard(|| dispatch(&command, &options)).unwrap_or_else(|error| {
        progress::clear();
        let red = anstyle::AnsiColor::Red.on_default().bold();
        let mut stderr = anstream::AutoStream::new(std::io::stderr(), options.color_choice());
        let message = printable(&credentials::redact(&error.to_string())).into_owned();
        let _ = writeln!(stderr, "{red}error{red:#}: {}", ci_log::inert(&message));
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
        Command::Explain { rule } if rule.as_deref() == Some("-") => return explain_error(options),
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

/// Inside a project that has the error, its own finding says more than the rule's page.
fn explain_error(options: &Options) -> Result<Exit> {
    let rule = reference::rule_of_piped_error()?;
    let report = Session::start(options.settings(false)).and_then(|session| engine::check::check(&session));
    let text = explain::of_error(rule, report.ok(), options.detail());
    Outputs(vec![(Format::Text, options.output.clone())])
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
    let session = &Session::start(options.settings(outputs.has(Format::Markdown)))?;
    let mut report = match command {
        Command::Graph(args @ GraphArgs { change, focus, depth, all, .. }) => {
            let drawing = Drawing { edits: change.edits(), focus: *focus, depth: *depth, all: *all };
            let (picture, is_done) = match args.aim() {
                Some(aim) => engine::draw::held(session, &aim, &args.limits.limits(), *focus)?,
                None => engine::draw::run(session, &drawing)?,
            };
            outputs.write_picture(session, options, &picture)?;
            return without_report(session, is_done);
        }
        Command::Why { target } => {
            outputs.write_why(options, &engine::why::run(session, target)?)?;
            return without_report(session, true);
        }
        Command::Fix { change, write, base } => {
            engine::fix::run(session, &change.edits(), base.as_deref(), *write)?
        }
        Command::Upgrade(args) => {
            engine::upgrade::run(session, &args.aim(), &args.limits.limits(), args.write)?
        }
        Command::Migrate { old, new, map, write, partial } => engine::migrate::run(
            session,
            &Migration {
                old: *old,
                new: new.clone(),
                map: map.clone(),
                writes: *write,
                partial: *partial,
                offers_fixes: !options.no_fixes,
            },
        )?,
        Command::Diff { base } => engine::diff::run(session, base.as_deref(), outputs.has(Format::Sarif))?,
        Command::Check { files } => engine::check::check_files(session, files)?,
        Command::Audit(change) => engine::check::audit(session, &change.edits())?,
        _ => engine::check::check(session)?,
    };
    session.admit_troubles(&mut report);
    outputs.write_report(session, options, &report)?;
    Ok(status(&report, options, matches!(command, Command::Fix { write: true, .. })))
}

/// The end of a command whose output has no place for these warnings.
fn without_report(session: &Session, is_done: bool) -> Result<Exit> {
    if let Some(notice) = session.unfinished_write() {
        let _ = writeln!(std::io::stderr(), "{}", printable(&notice));
    }
    match misses::outage(&session.store.misses()) {
        Some(outage) => {
            let notes: Vec<String> = outage.notes.iter().map(ToString::to_string).collect();
            Err(Error::Refused(format!("{}: {}", outage.message, notes.join("; "))))
        }
        None => Ok(if is_done { Exit::Passed } else { Exit::NotDone }),
    }
}

fn refuse_misfits(command: &Command, options: &Options) -> Result<()> {
    match command {
        Command::Audit(change) if change.edits().is_empty() => Err(Error::advised(
            "audit needs a change to look at",
            "name one, as in `modclash audit golang.org/x/net@latest` or `modclash audit -u ./...`",
        )),
        Command::Audit(_)
        | Command::Fix { .. }
        | Command::Upgrade(_)
        | Command::Migrate { .. }
        | Command::Diff { .. }
        | Command::Graph(GraphArgs { held: Some(_), .. })
            if options.settings(false).is_saved() =>
        {
            Err(Error::advised(
                "this command needs the project itself",
                "saved output works with check, why and graph",
            ))
        }
        Command::Why { .. } | Command::Graph(GraphArgs { held: None, .. }) if options.recursive => {
            Err(Error::advised(
                "--recursive does not work here, since separate modules have no graph in common",
                "name one module with -C; a go.work workspace is covered as a whole without the flag",
            ))
        }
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
        _ if report.falls_short == Some(true) => Exit::Found,
        _ if report.falls_short == Some(false) => Exit::Passed,
        Some(plan) if has_written && plan.complete => Exit::Passed,
        Some(_) if has_written => Exit::Found,
        _ if threshold.is_some_and(|severity| report.reaches(severity)) => Exit::Found,
        _ => Exit::Passed,
    }
}
