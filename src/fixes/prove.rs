//! Has the real go command carry a scenario out, on copies of the project's module files.

use std::fmt::Write;

use super::Remedies;
use crate::error::{Error, Result};
use crate::findings::Proof;
use crate::formats::constraint::Target;
use crate::formats::modfile::{Source, quote};
use crate::formats::{Module, Name, Version};
use crate::outside::files;
use crate::outside::rehearsal::{Rehearsal, Said};
use crate::resolve::{Edit, MAX_TIDIES, Outcome, commands};

pub struct Proved<'a> {
    pub rehearsal: Rehearsal<'a>,
    /// The build list, or the error of the first command that failed.
    pub result: std::result::Result<Vec<Module>, String>,
}

/// Runs the edits, tidy until it changes nothing, and a load of all packages.
pub fn prove(outcome: &Outcome) -> Result<Proved<'_>> {
    let project = &outcome.project;
    let go = project.go.as_ref().filter(|_| project.saved().is_none());
    let mut rehearsal = Rehearsal::new(
        go.ok_or(Error::Refused("proving needs the go command and the project itself".into()))?,
    )?;
    for member in &project.members {
        rehearsal.add_module(
            member.folder(),
            &member.document.text,
            member.document.sums.as_deref().unwrap_or_default(),
        )?;
    }
    for (index, assumption) in outcome.scenario.assumed.iter().enumerate() {
        let imports: String =
            assumption.packages.iter().map(|path| format!("import _ \"{path}\"\n")).collect();
        let file =
            project.members[assumption.member].folder().join(format!("modclash_assumed/imports{index}.go"));
        rehearsal.pretend(file, &format!("package assumed\n\n{imports}"))?;
    }
    let members = commands::rewritten(outcome);
    let result = carry_out(outcome, &rehearsal, &members)?.map(|listing| {
        let module = |line: &str| {
            line.split_once(' ')
                .and_then(|(path, version)| Some(Module::new(path.into(), Version::parse(version)?)))
        };
        listing.lines().filter_map(module).collect()
    });
    Ok(Proved { rehearsal, result })
}

impl Proved<'_> {
    /// What the compiler and the linker say against the project and its tests, if anything.
    pub fn compile(&self, outcome: &Outcome, targets: &[Target]) -> Result<Option<String>> {
        let project = &outcome.project;
        let is_as_written = outcome.scenario.steps.is_empty() && !outcome.is_untidy(0);
        let reads_vendor = project.vendor.is_some() && project.work.is_none() && is_as_written;
        let mut arguments = vec![format!("-mod={}", if reads_vendor { "vendor" } else { "readonly" })];
        for (member, manifest) in project.members.iter().zip(&outcome.state.manifests) {
            if !member.is_skipped && !member.packages(&project.store).is_empty() {
                arguments.push(member.folder().join("...").to_string_lossy().into_owned());
            }
            arguments.extend(manifest.tools.iter().map(Name::to_string));
        }
        let assumed = outcome.scenario.assumed.iter().flat_map(|assumption| &assumption.packages);
        arguments.extend(assumed.map(Name::to_string));
        let text = go_work(outcome);
        let work =
            project.work.as_ref().map(|work| (text.as_str(), work.sums.as_deref().unwrap_or_default()));
        for target in targets.iter().filter(|_| arguments.len() > 1) {
            if let Err(printed) = self.rehearsal.compile(work, target, &arguments)? {
                return Ok(Some(printed));
            }
        }
        Ok(None)
    }
}

/// Keeps the remedies that go accepts. Where another error remains, go would stop at that one.
pub fn remedies(remedies: &mut Remedies) -> Result<()> {
    for mut remedy in std::mem::take(&mut remedies.found) {
        if !remedy.fix.commands.is_empty()
            && !remedy.trial.outcome.stops_go()
            && remedy.trial.outcome.project.has_modules()
        {
            if let Err(why) = prove(&remedy.trial.outcome)?.result {
                remedies.tried.push(format!("{}: {why}", remedy.fix.summary));
                continue;
            }
            remedy.fix.proof = Proof::Go;
        }
        remedies.found.push(remedy);
    }
    Ok(())
}

/// Stops the enclosing function at a go command that fails.
macro_rules! passes {
    ($said:expr) => {
        match $said? {
            Ok(output) => output,
            Err(why) => return Ok(Err(why)),
        }
    };
}

fn carry_out(outcome: &Outcome, rehearsal: &Rehearsal, members: &[usize]) -> Result<Said> {
    let project = &outcome.project;
    for step in &outcome.scenario.steps {
        let Some(member) = step.member else { continue };
        let inside = Some(project.folder.as_path()).filter(|_| {
            project.active == Some(member) && project.folder.starts_with(project.members[member].folder())
        });
        let verb: &[&str] = if matches!(step.edit, Edit::Get(_)) { &["get"] } else { &["mod", "edit"] };
        passes!(rehearsal.run(member, inside, verb, &step.edit.arguments()));
    }
    for &member in members.iter().filter(|member| !outcome.untidied.contains(member)) {
        for round in 0..MAX_TIDIES {
            let before = rehearsal.read(member)?;
            passes!(rehearsal.run(member, None, &["mod", "tidy"], &[]));
            if round > 0 && rehearsal.read(member)? == before {
                break;
            }
        }
    }
    let run = |verb: &[&str], arguments: &[&str]| {
        let arguments: Vec<String> =
            ["-mod=readonly"].iter().chain(arguments).map(|word| (*word).to_owned()).collect();
        match &project.work {
            Some(work) => rehearsal.run_in_workspace(
                &go_work(outcome),
                work.sums.as_deref().unwrap_or_default(),
                verb,
                &arguments,
            ),
            None => rehearsal.run(0, None, verb, &arguments),
        }
    };
    // Without -e, go also stops at what no module is to blame for, such as an embedded file that is not generated yet.
    let errors =
        passes!(run(&["list"], &["-e", "-f", "{{if and .Error (not .Dir)}}{{.Error.Err}}{{end}}", "all"]));
    if let Some(first) = errors.lines().find(|line| !line.is_empty()) {
        return Ok(Err(format!("go list all: {first}")));
    }
    run(&["list"], &["-m", "-e", "-f", "{{if not .Main}}{{.Path}} {{.Version}}{{end}}", "all"])
}

/// The workspace after the scenario, with absolute folders so that it can live elsewhere.
fn go_work(outcome: &Outcome) -> String {
    let project = &outcome.project;
    let (Some(work), Some(document)) = (&outcome.state.work, &project.work) else { return String::new() };
    let mut text = work.go.map_or(String::new(), |go| format!("go {go}\n"));
    for member in &project.members {
        let _ = writeln!(text, "use {}", quote(&member.folder().to_string_lossy()));
    }
    for line in &work.replaces {
        let new = match line.new {
            Source::Folder(folder) => Source::Folder(Name::from(
                &files::join_lexically(document.folder(), &folder).to_string_lossy(),
            )),
            release => release,
        };
        let _ = writeln!(text, "replace {} => {new}", line.old);
    }
    text
}
