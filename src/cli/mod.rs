//! The command line: arguments, configuration, progress and the exit status.

mod args;
mod help;
mod invocation;
mod output;
mod reference;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use args::{Cli, Command, FailOn, Format, GraphArgs, Options};
use clap::FromArgMatches;
use output::{Outputs, PICTURES, REPORTS};

use crate::engine;
use crate::engine::diff::Scope;
use crate::engine::draw::Drawing;
use crate::engine::fix::Fixing;
use crate::engine::migrate::Migration;
use crate::engine::{Mode, Session, Settings};
use crate::error::{Error, Result};
use crate::findings::{Answer, Report, Rule, Severity, Verdict};
use crate::formats::test_log;
use crate::formats::text::printable;
use crate::io::web::credentials;
use crate::io::{ci_log, crash, files, process, progress};
use crate::report::{explain, misses, suspects};

#[derive(Clone, Copy)]
enum Exit {
    Passed = 0,
    Found = 1,
    NotDone = 2,
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().map(as_long_flag).collect();
    let matches = help::command().try_get_matches_from(&arguments);
    let Cli { command, mut options } = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Exit::NotDone } else { Exit::Passed } as u8);
        }
    };
    options.arguments = arguments;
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
    if options.test.is_some() && !command.has_a_change_to_test() {
        return Err(Error::advised(
            "--test needs a change whose tests it can run",
            "it works with upgrade, fix, migrate, audit and diff",
        ));
    }
    if options.repair.is_some() && !command.makes_a_plan() {
        return Err(Error::advised(
            "--repair needs a command that makes a plan",
            "it works with upgrade, fix and migrate; check, audit and diff show the edit as a fix without it",
        ));
    }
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
    let printed = files::read_saved(Path::new("-"))?;
    let rule = reference::rule_of_error(&printed)?;
    let session = Session::start(options.settings());
    let text = if rule == Rule::TestFailure {
        let found =
            session.and_then(|session| engine::suspects::find(session, &test_log::failures(&printed)));
        suspects::render(found.ok().as_ref(), options.detail())
    } else {
        let draft = session.and_then(|session| engine::check::check(&session, &[]));
        explain::of_error(rule, draft.ok().map(Report::new), options.detail())
    };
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
    let session =
        &Session::start(Settings { wants_picture: outputs.has(Format::Markdown), ..options.settings() })?;
    let mut draft = match command {
        Command::Graph(args) => return graph(session, args, options, &outputs),
        Command::Why { target } => {
            outputs.write_why(options, &engine::why::run(session, target)?)?;
            tell_troubles(session)?;
            return Ok(Exit::Passed);
        }
        Command::Fix { change, base, partial, .. } => {
            let fixing = Fixing {
                edits: change.edits(),
                revision: base.as_deref(),
                mode: mode(command),
                partial: *partial,
            };
            engine::fix::run(session, &fixing)?
        }
        Command::Upgrade(args) => {
            engine::upgrade::run(session, &args.aim(), &args.limits.limits(), mode(command))?
        }
        Command::Migrate { old, new, map, partial, .. } => {
            let migration = Migration {
                old: *old,
                new: new.clone(),
                map: map.clone(),
                mode: mode(command),
                partial: *partial,
                offers_fixes: !options.no_fixes,
            };
            engine::migrate::run(session, &migration)?
        }
        Command::Diff { base } => {
            // Code scanning closes the alerts that an upload lacks, so SARIF needs every project.
            let scope = if outputs.has(Format::Sarif) { Scope::All } else { Scope::Touched };
            engine::diff::run(session, base.as_deref(), scope)?
        }
        Command::Check { files } => engine::check::check(session, files)?,
        Command::Audit(change) => engine::check::audit(session, &change.edits())?,
        _ => engine::check::check(session, &[])?,
    };
    draft.sections.invocation = invocation::of(options, &session.folder);
    let report = session.report(draft);
    outputs.write_report(session, options, &report)?;
    Ok(status(&report, options))
}

fn mode(command: &Command) -> Mode {
    match command {
        Command::Fix { write: true, .. } | Command::Migrate { write: true, .. } => Mode::Write,
        Command::Upgrade(args) if args.write => Mode::Write,
        _ => Mode::Preview,
    }
}

fn graph(session: &Session, args: &GraphArgs, options: &Options, outputs: &Outputs) -> Result<Exit> {
    let drawn = match args.aim() {
        Some(aim) => engine::draw::held(session, &aim, &args.limits.limits(), args.focus)?,
        None => {
            let drawing =
                Drawing { edits: args.change.edits(), focus: args.focus, depth: args.depth, all: args.all };
            engine::draw::run(session, &drawing)?
        }
    };
    outputs.write_picture(session, options, &drawn.picture)?;
    tell_troubles(session)?;
    Ok(if drawn.verdict == Verdict::Undecided { Exit::NotDone } else { Exit::Passed })
}

/// Warns of an unfinished write and fails after an outage, for a command whose output has no place for either.
fn tell_troubles(session: &Session) -> Result<()> {
    if let Some(notice) = session.unfinished_write() {
        let _ = writeln!(std::io::stderr(), "{}", printable(&notice));
    }
    let Some(outage) = misses::outage(&session.store.misses()) else { return Ok(()) };
    let notes: Vec<String> = outage.notes.iter().map(ToString::to_string).collect();
    Err(Error::Refused(format!("{}: {}", outage.message, notes.join("; "))))
}

fn refuse_misfits(command: &Command, options: &Options) -> Result<()> {
    match command {
        Command::Fix { partial: true, .. } if options.repair.is_none() => Err(Error::advised(
            "fix --partial needs --repair",
            "it writes the repairs that can be made, and lists the rest",
        )),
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
            if options.settings().is_saved() =>
        {
            Err(Error::advised(
                "this command needs the project itself",
                "saved output works with check, why and graph",
            ))
        }
        _ => Ok(()),
    }
}

fn status(report: &Report, options: &Options) -> Exit {
    let threshold = match options.fail_on {
        FailOn::Error => Some(Severity::Error),
        FailOn::Warning => Some(Severity::Warning),
        FailOn::Note => Some(Severity::Note),
        FailOn::Never => None,
    };
    match report.verdict.answer() {
        None => Exit::NotDone,
        Some(Answer::FallsShort) => Exit::Found,
        Some(Answer::ByFindings) if threshold.is_some_and(|severity| report.reaches(severity)) => Exit::Found,
        Some(Answer::ByFindings | Answer::Reached) => Exit::Passed,
    }
}
