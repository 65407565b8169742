//! `modclash diff`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::analysis::Analysis;
use super::session::{Session, present, skip_members};
use super::survey::{self, Target};
use crate::error::{Error, Result};
use crate::findings::{Report, Status};
use crate::formats::{Map, Module, header};
use crate::outside::files;
use crate::outside::git::{Blob, Repository};
use crate::outside::process::Scratch;
use crate::resolve::Project;
use crate::rules::{changes, evidence};

const MODULE_FILES: [&str; 6] =
    ["go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt", "modclash.toml"];

struct Base {
    repository: Repository,
    blobs: Vec<Blob>,
    /// The files that differ in a way that can matter to the modules.
    changed: Vec<PathBuf>,
    export: OnceCell<Scratch>,
}

fn is_module_file(path: &str) -> bool {
    MODULE_FILES.contains(&path.rsplit('/').next().unwrap_or(path))
}

pub fn run(session: &Session, revision: &str) -> Result<Report> {
    let base = Base::read(session, revision)?;
    let is_gone = !session.options.recursive
        && !session.folder.join("go.mod").exists()
        && base.had_module(&session.folder);
    let targets = if is_gone { Vec::new() } else { survey::targets(session)? };
    let mut report = survey::cover(session, "diff", &targets, |target| analyse(session, &base, target))?;
    let deleted = base
        .changed
        .iter()
        .filter(|file| file.ends_with("go.mod") && file.starts_with(&session.folder) && !file.exists());
    let deleted = deleted.filter_map(|file| file.parent()).filter(|_| session.options.recursive || is_gone);
    report.notices.extend(deleted.map(|folder| {
        format!("The module in {} is no longer there.", files::relative(folder, &session.folder))
    }));
    report.subject = "This change".into();
    Ok(report)
}

fn analyse(session: &Session, base: &Base, target: &Target) -> Result<Report> {
    let is_untouched = !session.options.deep && !base.touches(&target.project);
    let judge = session.judge(&target.project, &target.config, !is_untouched);
    let head = present(target.project.clone(), &judge)?;
    let earlier = if is_untouched { None } else { base.project_like(target)? };
    let mut analysis = match earlier {
        Some(Ok(project)) => Analysis::compare(&judge, head, present(project, &judge)?),
        other => {
            judge.notice(match other {
                _ if is_untouched => "No module file and no import has changed.".to_owned(),
                Some(Err(error)) => format!(
                    "The base could not be read, so every finding counts as introduced ({}).",
                    error.to_string().lines().next().unwrap_or_default()
                ),
                _ => format!(
                    "{} is new, so every finding counts as introduced.",
                    target.project.members[0].path
                ),
            });
            let mut analysis = Analysis::check(&judge, head);
            for finding in analysis.diagnoses.iter_mut().map(|diagnosis| &mut diagnosis.finding) {
                finding.status = Some(if is_untouched { Status::Inherited } else { Status::Introduced });
            }
            analysis
        }
    };
    point_at_changed_lines(&mut analysis);
    let mut report = super::finish(session, &judge, analysis, "diff")?;
    report.failed &= !is_untouched;
    Ok(report)
}

/// A pull request shows an annotation only on a line that it changes.
fn point_at_changed_lines(analysis: &mut Analysis) {
    let (Some(before), head) = (&analysis.before, &analysis.outcome) else { return };
    let old_lines: Vec<&str> =
        before.project.documents().flat_map(|document| document.text.lines()).map(str::trim).collect();
    let is_changed = |at: &crate::findings::Location| !old_lines.contains(&at.source.trim());
    for finding in analysis
        .diagnoses
        .iter_mut()
        .map(|diagnosis| &mut diagnosis.finding)
        .filter(|finding| finding.counts())
    {
        let causes =
            finding.modules.iter().filter_map(|module| changes::cause(before, head, head.graph(), *module));
        let suspects: Vec<Module> = finding.modules.iter().copied().chain(causes).collect();
        let changed = suspects
            .iter()
            .filter_map(|module| evidence::line_for(&head.project, *module, "changed here"))
            .find(is_changed);
        if !finding.location.as_ref().is_some_and(is_changed) && changed.is_some() {
            finding.location = changed;
        }
    }
}

impl Base {
    fn read(session: &Session, revision: &str) -> Result<Self> {
        let repository = Repository::find(&session.folder, session.options.time_limit())?;
        let commit = repository.merge_base(revision)?;
        let mut blobs = repository.files(&commit)?;
        blobs.retain(|blob| blob.path.ends_with(".go") || is_module_file(&blob.path));
        let by_path: Map<&str, &Blob> = blobs.iter().map(|blob| (blob.path.as_str(), blob)).collect();
        let mut names = repository.changed_since(&commit)?;
        names.retain(|name| name.ends_with(".go") || is_module_file(name));
        let old: Vec<&Blob> = names.iter().filter_map(|name| by_path.get(name.as_str()).copied()).collect();
        let old: Map<&str, Vec<u8>> =
            old.iter().map(|blob| blob.path.as_str()).zip(repository.contents(&old)?).collect();
        let mut changed = Vec::new();
        for name in &names {
            let path = repository.root.join(name);
            let now = files::read_if_present(&path)?;
            let gist = |text: &[u8]| {
                if is_module_file(name) {
                    String::from_utf8_lossy(text).replace("\r\n", "\n")
                } else {
                    imports(text)
                }
            };
            changed.extend(
                (old.get(name.as_str()).map(|text| gist(text)) != now.map(|text| gist(text.as_bytes())))
                    .then_some(path),
            );
        }
        Ok(Self { repository, blobs, changed, export: OnceCell::new() })
    }

    fn had_module(&self, folder: &Path) -> bool {
        let name = files::relative(&folder.join("go.mod"), &self.repository.root);
        self.blobs.iter().any(|blob| blob.path == name)
    }

    fn touches(&self, project: &Project) -> bool {
        let local = project.documents().flat_map(|document| {
            let sources = document.file.replacements().filter(|line| line.new.release().is_none());
            sources.map(|line| files::join_lexically(document.folder(), &line.new.argument()))
        });
        let folders: Vec<PathBuf> =
            project.documents().map(|document| document.folder().to_owned()).chain(local).collect();
        let is_above = |file: &Path| {
            !file.ends_with("go.mod")
                && !file.ends_with("go.sum")
                && file.extension().is_none_or(|kind| kind != "go")
        };
        self.changed
            .iter()
            .any(|file| is_above(file) || folders.iter().any(|folder| file.starts_with(folder)))
    }

    /// The base's Go and module files, in a scratch folder.
    fn exported(&self) -> Result<PathBuf> {
        const TREE: &str = "base";
        if self.export.get().is_none() {
            let scratch = Scratch::new()?;
            self.repository.export(&self.blobs.iter().collect::<Vec<_>>(), &scratch, Path::new(TREE))?;
            let _ = self.export.set(scratch);
        }
        self.export
            .get()
            .map(|scratch| scratch.path().join(TREE))
            .ok_or(Error::Refused("the base could not be exported".into()))
    }

    /// The same project at the base, wherever it was there. `None` if it is new.
    fn project_like(&self, target: &Target) -> Result<Option<Result<Project>>> {
        let (root, head) = (self.exported()?, &target.project);
        let moved = |path: &Path| files::join_lexically(&root, &files::relative(path, &self.repository.root));
        let member = &head.members[head.active.unwrap_or(0)];
        let open = |folder: &Path, work: Option<&Path>| {
            let mut project = Project::open_with(folder, work, head.store.clone())?;
            project.stands_for = Some((root.clone(), self.repository.root.clone()));
            skip_members(&mut project, &target.config);
            Ok(project)
        };
        if let Some(work) = head.work.as_ref().map(|work| moved(&work.path)).filter(|work| work.is_file()) {
            return Ok(Some(open(work.parent().unwrap_or(&root), Some(&work))));
        }
        if moved(&member.document.path).is_file() {
            return Ok(Some(open(&moved(member.folder()), None)));
        }
        let elsewhere = self.blobs.iter().filter(|blob| Path::new(&blob.path).ends_with("go.mod"));
        let mut projects = elsewhere.filter_map(|blob| open(root.join(&blob.path).parent()?, None).ok());
        Ok(projects.find(|project: &Project| project.members[0].path == member.path).map(Ok))
    }
}

/// What of a Go file can affect the modules: its build constraint and its imports.
fn imports(text: &[u8]) -> String {
    let header = header::scan(text);
    let mut paths: Vec<&str> = header.imports.iter().map(|import| import.path.as_str()).collect();
    paths.sort_unstable();
    format!("{}\n{}", header.constraint, paths.join("\n"))
}
