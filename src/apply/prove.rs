//! Has the real go command carry a scenario out, on copies of the project's module files.

use std::fmt::Write;

use crate::error::{Error, Result};
use crate::findings::{Build, Finding, Status};
use crate::formats::modfile::{Source, quote};
use crate::formats::target::BuildSpec;
use crate::formats::{Module, Name, Version};
use crate::io::files;
use crate::io::go::dry_run::{DryRun, Said, Workspace};
use crate::resolve::scenario::commands;
use crate::resolve::{Edit, MAX_TIDIES, Outcome, Project, State};
use crate::rules::evidence;

pub struct Proved<'a> {
    pub outcome: &'a Outcome,
    pub dry_run: DryRun<'a>,
    /// The build list, or the error of the first command that failed.
    pub result: std::result::Result<Vec<Module>, String>,
}

/// Runs the edits, tidy until it changes nothing, and a load of all packages, in each project in turn.
pub fn prove<'a>(outcomes: &[&'a Outcome]) -> Result<Vec<Proved<'a>>> {
    let mut all = outcomes.iter().map(|outcome| prepare(outcome)).collect::<Result<Vec<_>>>()?;
    let rewritten = |proved: &Proved| {
        commands::rewritten(proved.outcome)
            .into_iter()
            .map(|member| proved.dry_run.copy_of(member))
            .collect::<Vec<_>>()
    };
    let copies: Vec<_> = all.iter().flat_map(rewritten).collect();
    for proved in &mut all {
        proved.dry_run.see(&copies);
        proved.take(edit)?;
    }
    let texts = || copies.iter().map(|(_, copy)| files::read_mod_file(copy)).collect::<Result<Vec<_>>>();
    for round in 0..MAX_TIDIES {
        let before = texts()?;
        all.iter_mut().try_for_each(|proved| proved.take(tidy))?;
        if round > 0 && texts()? == before {
            break;
        }
    }
    all.iter_mut().try_for_each(|proved| proved.take(load))?;
    Ok(all)
}

/// The project as it is on the disk.
pub(super) fn copy_of(project: &Project) -> Result<DryRun<'_>> {
    let (Some(go), None) = (&project.go, project.saved()) else {
        return Err(Error::Refused("proving needs the go command and the project itself".into()));
    };
    let mut dry_run = DryRun::new(go)?;
    for member in &project.members {
        dry_run.add_module(
            member.folder(),
            &member.document.text,
            member.document.sums.as_deref().unwrap_or_default(),
        )?;
    }
    Ok(dry_run)
}

fn prepare<'a>(outcome: &'a Outcome) -> Result<Proved<'a>> {
    let project = &outcome.project;
    let mut dry_run = copy_of(project)?;
    for (index, assumption) in outcome.scenario.assumed.iter().enumerate() {
        let imports: String =
            assumption.packages.iter().map(|path| format!("import _ \"{path}\"\n")).collect();
        let file =
            project.members[assumption.member].folder().join(format!("modclash_assumed/imports{index}.go"));
        dry_run.pretend(file, &format!("package assumed\n\n{imports}"))?;
    }
    for file in outcome.scenario.sources.files() {
        dry_run.pretend(file.path.clone(), &file.new)?;
    }
    Ok(Proved { outcome, dry_run, result: Ok(Vec::new()) })
}

impl Proved<'_> {
    /// Takes one more step, unless an earlier one has failed. The last one prints the build list.
    fn take(&mut self, step: fn(&Outcome, &DryRun) -> Result<Said>) -> Result<()> {
        let module = |line: &str| {
            line.split_once(' ')
                .and_then(|(path, version)| Some(Module::new(path.into(), Version::parse(version)?)))
        };
        if self.result.is_ok() {
            self.result = step(self.outcome, &self.dry_run)?
                .map(|listing| listing.lines().filter_map(module).collect());
        }
        Ok(())
    }

    /// What go says against tidying the project as it is on the disk, if anything.
    pub fn earlier_tidy_error(&self) -> Result<Option<String>> {
        let unchanged = copy_of(&self.outcome.project)?;
        Ok(tidy(self.outcome, &unchanged)?.err())
    }

    /// What the compiler and the linker say against the project and its tests, if anything. In a lenient build,
    /// that is about what compiled `before` the change, and about the packages that `findings` call broken there.
    pub fn compile(
        &self,
        builds: &[BuildSpec],
        before: Option<&Project>,
        findings: &[Finding],
    ) -> Result<Option<String>> {
        for build in builds {
            let printed = if build.is_lenient() {
                self.regressions(&build.target, before, &broken_in(build, findings))?
            } else {
                self.compile_all(build)?
            };
            if printed.is_some() {
                return Ok(printed);
            }
        }
        Ok(None)
    }

    fn compile_all(&self, build: &BuildSpec) -> Result<Option<String>> {
        let (outcome, project) = (self.outcome, &self.outcome.project);
        let is_as_written = outcome.scenario.steps.is_empty() && !outcome.is_untidy(0);
        let reads_vendor = project.vendor.is_some() && project.work.is_none() && is_as_written;
        let mut arguments = vec![format!("-mod={}", if reads_vendor { "vendor" } else { "readonly" })];
        arguments.extend(own_patterns(project));
        arguments.extend(other_packages(outcome).iter().map(Name::to_string));
        arguments.extend(evidence::programs(outcome.view(), build).iter().map(Name::to_string));
        let has_packages = arguments.len() > 1;
        if !has_packages {
            return Ok(None);
        }
        let work = workspace(project, &outcome.state);
        Ok(self.dry_run.compile(work.as_ref(), &build.target, &arguments)?.err())
    }
}

/// The packages that do not compile in a build, by the findings.
fn broken_in(build: &BuildSpec, findings: &[Finding]) -> Vec<Name> {
    let build = Build::of(build);
    let mut packages = Vec::new();
    for finding in findings.iter().filter(|finding| finding.status != Some(Status::Resolved)) {
        if finding.builds.is_empty() || finding.builds.iter().any(|known| known.is_like(&build)) {
            packages.extend(finding.compile_errors.iter().map(|error| error.package));
        }
    }
    packages
}

/// The patterns that match the project's own packages.
pub(super) fn own_patterns(project: &Project) -> Vec<String> {
    let members = project.members.iter();
    let with_packages =
        members.filter(|member| !member.is_skipped && !member.packages(&project.store).is_empty());
    with_packages.map(|member| member.folder().join("...").to_string_lossy().into_owned()).collect()
}

/// The tools, and the packages that are taken as imported.
fn other_packages(outcome: &Outcome) -> Vec<Name> {
    let tools = outcome.state.manifests.iter().flat_map(|manifest| &manifest.tools);
    let assumed = outcome.scenario.assumed.iter().flat_map(|assumption| &assumption.packages);
    tools.chain(assumed).copied().collect()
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

fn edit(outcome: &Outcome, dry_run: &DryRun) -> Result<Said> {
    let project = &outcome.project;
    for group in commands::grouped(&outcome.scenario.steps) {
        let step = &group[0];
        let Some(member) = step.member else { continue };
        let is_inside =
            project.active == Some(member) && project.folder.starts_with(project.members[member].folder());
        let inside = is_inside.then_some(project.folder.as_path());
        let verb: &[&str] = if matches!(step.edit, Edit::Get(_)) { &["get"] } else { &["mod", "edit"] };
        let arguments: Vec<String> = group.iter().flat_map(|step| step.edit.arguments()).collect();
        passes!(dry_run.run(member, inside, verb, &arguments));
    }
    Ok(Ok(String::new()))
}

fn tidy(outcome: &Outcome, dry_run: &DryRun) -> Result<Said> {
    for member in commands::rewritten(outcome).into_iter().filter(|member| !outcome.untidied.contains(member))
    {
        passes!(dry_run.run(member, None, &["mod", "tidy"], &[]));
    }
    Ok(Ok(String::new()))
}

fn load(outcome: &Outcome, dry_run: &DryRun) -> Result<Said> {
    let work = workspace(&outcome.project, &outcome.state);
    // A package that is there may have an error that no module is to blame for, such as an embedded file that is
    // not generated yet. `load_errors` tells those from the new ones.
    let format = "{{if and .Error (not .Dir)}}{{.Error.Err}}{{end}}";
    let arguments = ["-mod=readonly", "-e", "-f", format, "all"].map(str::to_owned);
    let errors = passes!(match &work {
        Some(work) => dry_run.run_in_workspace(work, &["list"], &arguments),
        None => dry_run.run(0, None, &["list"], &arguments),
    });
    if let Some(first) = errors.lines().find(|line| !line.is_empty()) {
        return Ok(Err(format!("go list all: {first}")));
    }
    dry_run.build_list(work.as_ref())
}

/// The workspace in this state, with absolute folders so that it can live elsewhere.
pub(super) fn workspace<'a>(project: &'a Project, state: &State) -> Option<Workspace<'a>> {
    let (work, document) = (state.work.as_ref()?, project.work.as_ref()?);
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
    Some(Workspace { text, sums: document.sums.as_deref().unwrap_or_default() })
}
