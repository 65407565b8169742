//! Verdicts for the units of a build: looked up where possible, and else asked of the helper.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;

use super::build::Build;
use super::helper::{self, Checked};
use super::linker::Linker;
use super::outline::Outline;
use super::outlines::{Outlines, PackageId, Read};
use super::symbols::{Fingerprint, Symbols};
use super::verdict::{Doubt, ErrorKind, Symbol, TypeError, Verdict};
use super::{imports, loading, source};
use crate::error::Result;
use crate::formats::constraint::{Platform, Target};
use crate::formats::text::count;
use crate::formats::{GoVersion, Map, Module, Name, Set, distinct, lock};
use crate::io::cache::shelves::{Key, Shelves, key_of};
use crate::io::go::program::Program;
use crate::io::{Go, Store, progress};
use crate::resolve::Project;

/// One checker for each target, and for each release of Go that an outcome takes.
#[derive(Default)]
pub struct Checkers {
    pub targets: Vec<Target>,
    by_release: Mutex<Map<GoVersion, Arc<[Checker]>>>,
}

impl Checkers {
    pub fn new(targets: Vec<Target>) -> Self {
        Self { targets, ..Self::default() }
    }

    pub fn of(&self, project: &Project) -> Result<Arc<[Checker]>> {
        let Some(go) = &project.go else { return Ok(Arc::default()) };
        let mut known = lock(&self.by_release);
        if let Some(checkers) = known.get(&go.version) {
            return Ok(checkers.clone());
        }
        let checker =
            |target| Ok(Checker::new(&project.store, go, go.platform(target)?, project.members[0].path));
        let checkers: Arc<[Checker]> = self.targets.iter().map(checker).collect::<Result<_>>()?;
        Ok(known.entry(go.version).or_insert(checkers).clone())
    }
}

pub struct Checker {
    store: Arc<Store>,
    go: Arc<Go>,
    project: Name,
    outlines: Outlines,
    linker: Linker,
    helper: OnceLock<Result<Program, String>>,
    /// Whole verdicts by [`super::Unit::key`], on one shelf for the project. They need no source to be read.
    by_imports: Shelves,
    /// The helper's verdicts by the fingerprint of the unit, on a shelf for each module.
    by_symbols: Shelves,
}

impl Checker {
    fn new(store: &Arc<Store>, go: &Arc<Go>, platform: Platform, project: Name) -> Self {
        let identity = format!("{} {:?} {platform:?}", helper::identity(go), go.settings.root);
        Self {
            store: store.clone(),
            go: go.clone(),
            project,
            linker: Linker::new(go, &store.cache, &platform),
            outlines: Outlines::new(&store.cache, go, platform, &identity),
            helper: OnceLock::new(),
            // The user's flags can tell the linker to look away.
            by_imports: Shelves::new(
                &store.cache,
                format!("verdicts {identity} {}", go.settings.checks_linknames),
            ),
            by_symbols: Shelves::new(&store.cache, format!("verdicts by symbols {identity}")),
        }
    }

    pub fn platform(&self) -> &Platform {
        &self.outlines.platform
    }

    /// One verdict for each of `units`. It fails if the helper cannot be built or stops.
    pub fn verdicts(&self, build: &Build, units: &[usize]) -> Result<Vec<Verdict>, String> {
        let keys: Vec<Key> = units.iter().map(|index| build.units[*index].key).collect();
        let mut verdicts: Vec<Option<Verdict>> = self.by_imports.get_all(self.project, &keys);
        let open: Vec<usize> = (0..units.len()).filter(|position| verdicts[*position].is_none()).collect();
        if !open.is_empty() {
            let indices: Vec<usize> = open.iter().map(|position| units[*position]).collect();
            let activity = format!("type-checking {}", count(open.len(), "package"));
            for (position, verdict) in
                open.into_iter().zip(progress::during(activity, || self.judge(build, &indices))?)
            {
                if verdict.failure.is_none() {
                    self.by_imports.put(self.project, keys[position], &verdict);
                }
                verdicts[position] = Some(verdict);
            }
        }
        Ok(verdicts.into_iter().flatten().collect())
    }

    /// Those of `units` that would get the same verdict in `earlier`, since nothing that they use differs.
    /// A unit that is known to compile is left out, which saves the comparison.
    pub fn unaffected(&self, build: &Build, units: &[usize], earlier: &dyn Fn() -> Build) -> Set<usize> {
        let keys: Vec<Key> = units.iter().map(|index| build.units[*index].key).collect();
        let verdicts = self.by_imports.get_all::<Verdict>(self.project, &keys);
        let open = units
            .iter()
            .zip(verdicts)
            .filter(|(_, known)| known.as_ref().is_none_or(|verdict| !verdict.errors.is_empty()));
        let earlier = LazyCell::new(earlier);
        let pairs = open.filter_map(|(&index, _)| {
            let unit = &build.units[index];
            Some((
                index,
                earlier
                    .position(unit.path, unit.files)
                    .filter(|old| earlier.units[*old].source == unit.source)?,
            ))
        });
        let pairs: Vec<(usize, usize)> = pairs.collect();
        if pairs.is_empty() {
            return Set::default();
        }
        let earlier: &Build = &earlier;
        let key = |&(new, old): &(usize, usize)| {
            key_of(blake3::Hasher::new().update(&build.units[new].key).update(&earlier.units[old].key))
        };
        let known = self.by_imports.get_all::<bool>(self.project, &pairs.iter().map(key).collect::<Vec<_>>());
        let (mut same, mut unknown) = (Set::default(), Vec::new());
        for (pair @ (new, old), known) in pairs.into_iter().zip(known) {
            match known.or((build.units[new].key == earlier.units[old].key).then_some(true)) {
                Some(is_same) => same.extend(is_same.then_some(new)),
                None => unknown.push(pair),
            }
        }
        let prints = |build: &Build, units: Vec<usize>| -> Vec<Key> {
            let mut symbols = Symbols::new(build, &self.outlines);
            units.into_iter().map(|index| symbols.fingerprint_of_unit(index).key).collect()
        };
        let (new, old): (Vec<usize>, Vec<usize>) = unknown.iter().copied().unzip();
        self.read_outlines(build, &new);
        let (new, old) = rayon::join(|| prints(build, new), || prints(earlier, old));
        for (pair, (new, old)) in unknown.iter().zip(new.into_iter().zip(old)) {
            self.by_imports.put(self.project, key(pair), &(new == old));
            same.extend((new == old).then_some(pair.0));
        }
        same
    }

    pub fn keep_those_that_miss_no_name(&self, build: &Build, units: &mut Set<usize>) {
        let (mut symbols, listed) =
            (Symbols::new(build, &self.outlines), Vec::from_iter(units.iter().copied()));
        let key =
            |index: &usize| key_of(blake3::Hasher::new().update(b"names").update(&build.units[*index].key));
        let known =
            self.by_imports.get_all::<bool>(self.project, &listed.iter().map(key).collect::<Vec<_>>());
        for (index, known) in listed.into_iter().zip(known) {
            let look_up = || {
                Some(symbols.misses_a_name(index))
                    .inspect(|misses| self.by_imports.put(self.project, key(&index), misses))
            };
            if known.or_else(look_up) == Some(true) {
                units.remove(&index);
            }
        }
    }

    /// It takes one thread and not the pool, which whoever waits for the network may need at any moment.
    pub fn warm_up(&self, build: impl FnOnce() -> Build) {
        if !helper::is_built(&self.go, &self.store.cache) {
            std::thread::scope(|threads| {
                threads.spawn(|| self.helper());
                let build = build();
                (0..build.units.len())
                    .rev()
                    .for_each(|index| _ = self.outlines.get(&build, PackageId::Unit(index)));
            });
        }
    }

    fn helper(&self) -> Result<&Program, String> {
        self.helper.get_or_init(|| helper::find(&self.go, &self.store.cache)).as_ref().map_err(String::clone)
    }

    /// Reads the units and the standard packages that they import, and meanwhile gets the helper ready.
    fn read_outlines(&self, build: &Build, units: &[usize]) -> Vec<Read> {
        std::thread::scope(|threads| {
            threads.spawn(|| units.first().map(|_| self.helper()));
            let read: Vec<_> =
                units.par_iter().map(|index| self.outlines.get(build, PackageId::Unit(*index))).collect();
            let imports = units.iter().zip(&read).flat_map(|(index, outline)| {
                let paths = outline.iter().flat_map(|outline| &outline.imports);
                paths.filter(|(path, _)| build.units[*index].link(*path).is_none()).map(|(path, _)| *path)
            });
            distinct(imports)
                .par_iter()
                .for_each(|path| _ = self.outlines.get(build, PackageId::Standard(*path)));
            read
        })
    }

    fn judge(&self, build: &Build, units: &[usize]) -> Result<Vec<Verdict>, String> {
        let outlines = self.read_outlines(build, units);
        let mut symbols = Symbols::new(build, &self.outlines);
        let prints: Vec<Fingerprint> =
            units.iter().map(|index| symbols.fingerprint_of_unit(*index)).collect();
        let shelf = |position: usize| build.units[units[position]].module.path;
        let look_up = |position: usize| match &outlines[position] {
            Ok(_) => self.by_symbols.get(shelf(position), prints[position].key),
            Err(why) => Some(Verdict { failure: Some(why.clone()), ..Verdict::default() }),
        };
        let mut verdicts: Vec<Option<Verdict>> = (0..units.len()).into_par_iter().map(look_up).collect();
        let mut open: Vec<usize> =
            (0..units.len()).filter(|position| verdicts[*position].is_none()).collect();
        tracing::debug!(changed = units.len(), looked_up = units.len() - open.len(), "compared symbols");
        if !open.is_empty() {
            // The largest go first, so that no processor is left alone with one at the end.
            open.sort_by_key(|position| {
                Reverse(outlines[*position].as_ref().map_or(0, |outline| outline.size))
            });
            let request = symbols.request(&open.iter().map(|position| units[*position]).collect::<Vec<_>>());
            let answers = request.send(self.helper()?, &self.go)?;
            for (position, answer) in open.into_iter().zip(answers) {
                let verdict = weigh(&mut symbols, build, units[position], prints[position], answer);
                if verdict.failure.is_none() {
                    self.by_symbols.put(shelf(position), prints[position].key, &verdict);
                }
                verdicts[position] = Some(verdict);
            }
        }
        let complete = |((index, outline), verdict): ((&usize, _), Option<Verdict>)| match (outline, verdict)
        {
            (Ok::<Arc<Outline>, _>(outline), Some(verdict)) => {
                self.add_other_faults(build, *index, &outline, verdict)
            }
            (_, verdict) => verdict.ok_or_else(|| "the type checker gave too few answers".to_owned()),
        };
        let verdicts = units.iter().zip(outlines).zip(verdicts).map(complete).collect();
        tracing::debug!("type-checked");
        verdicts
    }

    /// Adds what go refuses without a type error.
    fn add_other_faults(
        &self,
        build: &Build,
        index: usize,
        outline: &Outline,
        mut verdict: Verdict,
    ) -> Result<Verdict, String> {
        imports::explain_exclusions(build, &self.outlines, index, &mut verdict.errors);
        verdict.errors.extend(imports::faults(build, &self.outlines, index, outline));
        verdict.errors.extend(loading::tool_fault(&build.units[index], outline));
        verdict.errors.extend(outline.faults.iter().cloned().chain(self.linker.faults(&outline.pulls)?));
        verdict.errors.sort_by_key(|error| (error.file, error.line, error.column));
        Ok(verdict)
    }

    /// The modules whose declarations the symbols lead to, the nearest first. Without symbols, all the unit's uses.
    pub fn modules_behind(&self, build: &Build, unit: usize, involved: Option<&[Symbol]>) -> Vec<Module> {
        let packages = Symbols::new(build, &self.outlines).packages_behind(unit, involved);
        distinct(packages.into_iter().filter_map(|package| Some(build.unit(package)?.module)))
    }

    /// The declarations that an error rests on without naming them, the nearest first.
    pub fn symbols_behind(&self, build: &Build, unit: usize, error: &TypeError) -> Vec<Symbol> {
        let named: Vec<Symbol> = error.involved.iter().chain(&error.sources).copied().collect();
        let further = Symbols::new(build, &self.outlines).passed_on_to(unit, &named);
        [error.sources.clone(), further].concat()
    }

    /// How a symbol that an error of the unit involves is declared in this build, if it is.
    pub fn declaration(&self, build: &Build, unit: usize, symbol: Symbol) -> Option<String> {
        self.outlines
            .get(build, build.package_for(unit, symbol.package)?)
            .ok()?
            .declaration(symbol.name, symbol.member)
    }
}

/// Makes a verdict of the helper's answer, and says of each error how far it can be trusted.
fn weigh(symbols: &mut Symbols, build: &Build, index: usize, print: Fingerprint, answer: Checked) -> Verdict {
    let unit = &build.units[index];
    let uses_cgo = symbols.uses_cgo(index);
    let is_foreign =
        |symbol: &Symbol| symbol.package.strip_suffix("_test").unwrap_or(&symbol.package) != &*unit.path;
    let mut errors = Vec::new();
    for reported in answer.errors {
        let helper::Reported { kind, file, line, column, text, involved, sources, doubtful, certain } =
            reported;
        let mut error =
            TypeError { kind, file, line, column, text, involved, sources, doubt: None, exclusion: None };
        let is_all_foreign = error.involved.nearest().is_some() && error.involved.iter().all(is_foreign);
        error.doubt = match kind {
            _ if doubtful => print.doubt.or(Some(Doubt::Broken)),
            ErrorKind::Syntax => None,
            // A name is declared or not, whatever its neighbours are.
            _ if error.missing_name().is_some_and(is_foreign) => None,
            // go/types gives false errors of many kinds in a package that imports "C" itself.
            _ if certain && !uses_cgo => None,
            _ if print.doubt.is_some() && is_all_foreign => symbols.doubt_of(index, &error.involved),
            _ => print.doubt,
        };
        errors.push(error);
    }
    let has_changed = unit.tree.extraction.is_none() && source::content_of(&unit.folder()) != unit.content;
    let changed =
        has_changed.then(|| format!("{} changed while it was being checked", unit.folder().path().display()));
    let failure = changed.or(Some(answer.failure).filter(|why| !why.is_empty()));
    Verdict {
        errors,
        is_partial: print.doubt == Some(Doubt::Broken),
        reaches_c: print.doubt == Some(Doubt::Cgo),
        failure,
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        // What is keyed by a copy in the module cache would outlive the repair of that copy.
        if !self.store.has_met_damage() && !std::thread::panicking() {
            rayon::join(
                || self.outlines.shelves.save(),
                || [&self.by_imports, &self.by_symbols].map(Shelves::save),
            );
        }
    }
}
