//! The message for an argument of `go get` that stands for nothing.

use super::query::PatternKind;
use crate::error::Error;
use crate::formats::module::{major_fits, path_for_major};
use crate::formats::text::{listing, nearest};
use crate::formats::{Module, Name, Version};
use crate::io::{Failure, Lack};
use crate::resolve::packages::lookup::module_paths;
use crate::resolve::releases::versions::{self, Selector};
use crate::resolve::{Graph, Query, Scope, Wish};

pub fn explain(scope: &Scope, graph: &Graph, query: &Query, failure: Option<Failure>) -> Error {
    let store = scope.store();
    let wanted = match &query.wish {
        Wish::Version(Selector::Exact(version) | Selector::Compared(_, version)) => Some(*version),
        Wish::Version(Selector::Prefix(prefix)) => Version::parse(prefix),
        _ => None,
    };
    if let Some(error) = slip_in_version(query, wanted) {
        return error;
    }
    let paths = module_paths(scope, query.stem());
    let hostless =
        paths.is_empty().then(|| Failure::new(Lack::Absent, "a module path starts with a host name"));
    let Some(failure) = failure.or(hostless) else {
        return Error::Refused(format!(
            "{query}: no module of that path was found, and no shorter one has such a package"
        ));
    };
    if !failure.is_certain() {
        let help = if failure.lack == Lack::Offline {
            "allow downloads"
        } else {
            "check the path, GOPROXY and GOPRIVATE"
        };
        return Error::advised(format!("cannot look up {query}: {}", failure.message), help);
    }
    if query.wish == Wish::Version(Selector::Patch)
        && paths.iter().all(|path| graph.selected(*path).is_none())
    {
        let problem = format!("{query}: no version of it is required yet, so there is none to patch");
        return Error::advised(problem, "name a version, or @latest");
    }
    if !failure.is_not_served() {
        return Error::Refused(format!("{query}: go cannot use it: {}", failure.message));
    }
    store.fetch_listings(&paths);
    if let Some((path, near)) =
        paths.iter().find_map(|path| Some((path, versions::nearest(store, *path, wanted)?)))
    {
        let why = if wanted.is_some_and(|version| scope.is_excluded(Module::new(*path, version))) {
            failure.message.as_str()
        } else if failure.lack == Lack::Refused {
            "the proxy refused it (403)"
        } else {
            "there is no such version"
        };
        return Error::advised(
            format!("{query}: {why}"),
            format!("the nearest versions of {path} are {near}"),
        );
    }
    let known = graph.build_list();
    let help = match nearest(query.stem(), known.iter().map(|module| module.path.as_str())) {
        _ if query.kind() == PatternKind::Wildcard && query.stem().is_empty() => {
            "a wildcard in the first element matches only modules of the build list".to_owned()
        }
        _ if query.pattern == "patch" => "write -u=patch, with the equals sign".to_owned(),
        near if near.is_empty() => "check the spelling, and GOPRIVATE if the module is private".to_owned(),
        near => format!("the build list has {}", listing(near, 3)),
    };
    let what =
        if failure.lack == Lack::Refused { "the proxy refused it" } else { "no such module was found" };
    Error::advised(format!("{query}: {what} ({})", failure.message), help)
}

/// For a module that go has to look at on its way.
pub fn at(path: Name, failure: Failure) -> Error {
    let what = match failure.lack {
        Lack::Refused => "the proxy refused",
        _ if failure.is_certain() => "go cannot use",
        _ => "cannot look up",
    };
    Error::Refused(format!("{what} {path}: {}", failure.message))
}

/// The mistakes that show without asking a proxy.
fn slip_in_version(query: &Query, wanted: Option<Version>) -> Option<Error> {
    if let Some(version) = wanted.filter(|version| !major_fits(query.stem(), *version)) {
        let right = path_for_major(query.stem(), version.major());
        let problem =
            format!("{query}: versions that start with {} have the module path {right}", version.major());
        return Some(Error::advised(problem, format!("name it as {right}@{version}")));
    }
    if let Wish::Version(Selector::Revision(text)) = &query.wish
        && Version::parse(&format!("v{text}")).is_some()
    {
        let help = format!("versions start with v, as in {}@v{text}", query.pattern);
        return Some(Error::advised(format!("{query}: there is no such commit or branch"), help));
    }
    None
}
