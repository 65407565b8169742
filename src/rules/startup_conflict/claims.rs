//! Two packages of one binary that register the same protobuf file or name, or the same SQL driver.

use std::collections::{BTreeMap, BTreeSet};

use super::{Deed, Linked, Party, binaries, diagnosis, folder_of};
use crate::findings::{Finding, Headline, Label, Note, Rule, Severity};
use crate::formats::constraint::Platform;
use crate::formats::startup::{Claim, Startup};
use crate::formats::{Module, Name, Set, Version, distinct};
use crate::io;
use crate::resolve::View;
use crate::rules::{Diagnosis, Subject, evidence};

const RUNTIME: &str = "google.golang.org/protobuf";
/// The runtime took these over from google.golang.org/genproto, and has a message of its own for them.
const MOVED_FILES: [&str; 4] = [
    "google/protobuf/api.proto",
    "google/protobuf/field_mask.proto",
    "google/protobuf/source_context.proto",
    "google/protobuf/type.proto",
];

pub fn check(subject: Subject, platform: &Platform) -> Vec<Diagnosis> {
    let (view, mut seen) = (subject.outcome.view(), Set::default());
    let module_of = |index: usize| view.packages.list[index].module().map(|module| module.path);
    let diagnose_once = |pair: [usize; 2]| {
        // A binary stops at its first conflict, so one between the same modules is told once for it.
        let parties = BTreeSet::from(pair.map(module_of));
        let mut binaries = binaries::linking(subject, platform, pair);
        binaries.retain(|linked| !seen.contains(&(parties.clone(), linked.package)));
        let diagnosis = diagnose(subject, platform, pair, &binaries)?;
        seen.extend(binaries.iter().map(|linked| (parties.clone(), linked.package)));
        Some(diagnosis)
    };
    let mut pairs = Vec::from_iter(colliding(view, platform));
    if !pairs.is_empty() {
        // The program stops at the first package that finds its claim taken.
        let places = binaries::order_of_initialisation(view, platform);
        pairs.iter_mut().for_each(|pair| pair.sort_by_key(|index| places[*index]));
        pairs.sort_by_key(|pair| places[pair[1]]);
    }
    pairs.into_iter().filter_map(diagnose_once).collect()
}

/// The pairs of packages whose claims have a key in common. In nearly every build there is none.
fn colliding(view: &View, platform: &Platform) -> BTreeSet<[usize; 2]> {
    let needed = view.packages.list.iter().enumerate().filter(|(_, loaded)| loaded.in_all);
    let files = needed.flat_map(|(index, loaded)| {
        loaded.package.iter().flat_map(|package| &package.startup).map(move |file| (index, file))
    });
    let files: Vec<(usize, &Startup)> = files.filter(|(_, file)| platform.builds(&file.condition)).collect();
    let mut claims: Vec<(u64, usize)> =
        files.iter().flat_map(|(index, file)| file.claims.iter().map(|key| (*key, *index))).collect();
    claims.sort_unstable();
    let claimants = |key: u64| {
        claims[claims.partition_point(|claim| claim.0 < key)..]
            .iter()
            .take_while(move |claim| claim.0 == key)
            .map(|claim| claim.1)
    };
    let repeated = claims.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0]);
    let packages = files.iter().flat_map(|(index, file)| file.packages.iter().map(|key| (*key, *index)));
    let pairs = repeated.chain(packages).flat_map(|(key, index)| {
        claimants(key)
            .filter(move |other| *other != index)
            .map(move |other| [index.min(other), index.max(other)])
    });
    pairs.collect()
}

/// What the program prints, if the selected runtime minds this at all.
fn panic(view: &View, file: &str, claim: &Claim, other: &Claim) -> Option<String> {
    let version =
        |path: &str| view.graph().selection(path.into()).map(|module| view.scope().in_effect(module).version);
    let runtime = version(RUNTIME).filter(|runtime| Some(*runtime) >= Version::parse("v1.26.0"));
    match (claim, other) {
        (Claim::SqlDriver(name), _) => Some(format!("sql: Register called twice for driver {name}")),
        (Claim::ProtoFile(path), _) => runtime.map(|_| match MOVED_FILES.contains(&path.as_str()) {
            true => format!("duplicate registration of {path:?}"),
            false => format!("proto: file {path:?} is already registered"),
        }),
        (Claim::ProtoPackage(_), Claim::ProtoPackage(_)) => None,
        (Claim::ProtoPackage(name), _) => {
            runtime.map(|_| format!("proto: file {file:?} has a package name conflict over {name}"))
        }
        (Claim::ProtoName(name), _) => {
            runtime.map(|_| format!("proto: file {file:?} has a name conflict over {name}"))
        }
        (Claim::ProtoExtension(message, number), _) => runtime
            .map(|_| format!("proto: extension number {number} is already registered on message {message}")),
    }
}

fn diagnose(
    subject: Subject,
    platform: &Platform,
    pair: [usize; 2],
    binaries: &[Linked],
) -> Option<Diagnosis> {
    let view = subject.outcome.view();
    let (linked, packages) = (binaries.first()?, pair.map(|index| &view.packages.list[index]));
    let [first, second] = packages.map(|loaded| {
        folder_of(view, loaded).map(|folder| io::claims(&folder, platform)).unwrap_or_default()
    });
    let taken: BTreeMap<u64, &Claim> = first.iter().flatten().map(|claim| (claim.key(), claim)).collect();
    let (claim, printed) = second.iter().find_map(|claims| {
        let file = if let Some(Claim::ProtoFile(path)) = claims.first() { path } else { "" };
        claims.iter().find_map(|claim| Some((claim, panic(view, file, claim, taken.get(&claim.key())?)?)))
    })?;
    let mut modules: Vec<Module> = distinct(packages.iter().filter_map(|loaded| loaded.module()));
    modules.sort();
    let paths = packages.map(|loaded| loaded.path);
    let headline = Headline::SameClaim { modules: modules.clone(), packages: paths, claim: claim.clone() };
    let chain = |chain: &Vec<usize>| Note::Imports(evidence::links(view, chain));
    let moved = modules.iter().filter_map(|module| subject.movement(view.graph(), *module));
    let finding = Finding {
        location: subject.locate(view.graph(), modules[modules.len() - 1], Label::RegistersToo),
        notes: moved
            .chain(linked.chains.iter().map(chain))
            .chain([Note::Panics { binary: linked.binary, printed, others: binaries.len() - 1 }])
            .collect(),
        packages: paths.to_vec(),
        modules: modules.clone(),
        ..Finding::new(Rule::StartupConflict, Severity::Warning, headline)
    };
    let party = |chain: &Vec<usize>| Party {
        chain: chain.iter().map(|index| view.packages.list[*index].path).collect::<Vec<Name>>(),
        deed: Deed::Claims(claim.key()),
    };
    let between = [modules[0].path, modules[modules.len() - 1].path];
    Some(diagnosis(finding, between, binaries, |linked| linked.chains.iter().map(party).collect()))
}
