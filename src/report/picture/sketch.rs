//! Chooses the nodes and edges of a picture.

use super::{Edge, Node, Picture, Shape, Stroke};
use crate::findings::{Finding, Report, Rule, Severity};
use crate::formats::module::relative_to;
use crate::formats::text::{count, listing};
use crate::formats::{Map, Module, Name, Set, Version};
use crate::report::words;
use crate::resolve::graph::follow;
use crate::resolve::{Graph, Outcome};
use crate::rules::{changes, evidence};

/// More than this cannot be read at a glance.
const MAX_NODES: usize = 25;

pub enum Scene<'a> {
    Conflicts(&'a Report),
    /// Who leads to a module, up to this many steps away from it.
    Focus(Name, Option<usize>),
    /// The selected graph, up to this many steps away from the project.
    All(Option<usize>),
}

pub struct Canvas<'a> {
    outcome: &'a Outcome,
    before: Option<&'a Outcome>,
    graph: &'a Graph,
    direct: Set<Name>,
    dropped: Set<Name>,
    picture: Picture,
    nodes: Map<Name, usize>,
    edges: Set<(usize, usize)>,
}

impl<'a> Canvas<'a> {
    pub fn draw(outcome: &'a Outcome, before: Option<&'a Outcome>, scene: &Scene) -> Picture {
        let fresh = || {
            let (picture, nodes, edges, dropped) = Default::default();
            Self {
                outcome,
                before,
                graph: outcome.graph(),
                direct: outcome.direct_paths(),
                dropped,
                picture,
                nodes,
                edges,
            }
        };
        let report = match scene {
            Scene::Focus(path, depth) => return fresh().focus(*path, depth.unwrap_or(usize::MAX)),
            Scene::All(depth) => return fresh().everything(depth.unwrap_or(usize::MAX)),
            Scene::Conflicts(report) => report,
        };
        let is_conflict = |f: &&Finding| {
            f.counts() && f.severity > Severity::Note && !f.modules.is_empty() && f.rule != Rule::NotChecked
        };
        let mut findings: Vec<&Finding> = report.findings.iter().filter(is_conflict).collect();
        findings.retain(|finding| finding.severity == Severity::Error || report.summary.errors == 0);
        if findings.is_empty() {
            return fresh().direct_dependencies(report);
        }
        // Fewer requirers for each party first, and only then fewer findings.
        let sizes = [4, 3, 2, 1].map(|holders| (findings.len(), holders)).into_iter();
        let sizes = sizes.chain((1..findings.len().min(MAX_NODES / 2)).rev().map(|shown| (shown, 1)));
        let mut pictures = sizes.map(|(shown, holders)| fresh().conflicts(report, &findings, shown, holders));
        pictures
            .find(|picture| picture.nodes.len() <= MAX_NODES)
            .unwrap_or_else(|| fresh().conflicts(report, &findings, 1, 1))
    }

    fn add(&mut self, shape: Shape, title: String, lines: Vec<String>) -> usize {
        self.picture.nodes.push(Node { shape, title, lines, dropped: false, module: None });
        self.picture.nodes.len() - 1
    }

    fn module(&mut self, module: Module) -> usize {
        if let Some(known) = self.nodes.get(&module.path) {
            return *known;
        }
        let now = self.graph.selection(module.path);
        let earlier = self.before.map(|before| before.graph().selected(module.path));
        let version = match (earlier, now.map(|module| module.version)) {
            (Some(None), _) => format!("{} (added)", short(module.version)),
            (Some(Some(old)), None) => format!("{} (removed)", short(old)),
            (Some(Some(old)), Some(new)) if old != new => format!("{} → {}", short(old), short(new)),
            (_, version) => short(version.unwrap_or(module.version)),
        };
        let module = now.unwrap_or(module);
        let scope = self.outcome.view().scope();
        let replaced = scope.replacement(module).map(|(_, new)| {
            match new.release().filter(|release| release.path == module.path) {
                Some(pin) => format!("pinned at {}", short(pin.version)),
                None => format!("replaced by {new}"),
            }
        });
        let index = match module.is_main() {
            true => self.add(Shape::Project, module.path.to_string(), Vec::new()),
            false => self.add(
                Shape::Dependency,
                module.path.to_string(),
                [version].into_iter().chain(replaced).collect(),
            ),
        };
        self.picture.nodes[index].module = scope.release(module);
        self.picture.nodes[index].dropped = self.dropped.contains(&module.path);
        *self.nodes.entry(module.path).or_insert(index)
    }

    fn connect(&mut self, from: usize, to: usize, stroke: Stroke, label: String) {
        if from != to && self.edges.insert((from, to)) {
            self.picture.edges.push(Edge { from, to, stroke, label });
        }
    }

    fn require(&mut self, by: Module, required: Module, marks_decision: bool) {
        let (from, to) = (self.module(by), self.module(required));
        let decides = marks_decision && self.graph.is_selected(required);
        self.connect(
            from,
            to,
            if decides { Stroke::Decides } else { Stroke::Requires },
            short(required.version),
        );
    }

    /// Connects a module to the project, through the direct dependency that leads to it.
    fn anchor(&mut self, module: Module, hint: Option<Module>) {
        let main = self.graph.chain_to(module).first().copied().unwrap_or(self.graph.mains[0]);
        if module.is_main() {
            return;
        }
        if self.direct.contains(&module.path) || self.outcome.is_named(module.path) {
            let (from, to) = (self.module(main), self.module(module));
            return self.connect(from, to, Stroke::Requires, String::new());
        }
        let routes = self.graph.routes_to(self.graph.versions_of(module.path));
        let starts = self
            .outcome
            .view()
            .roots
            .list
            .iter()
            .filter(|root| self.direct.contains(&root.path) && routes.contains_key(root));
        let rank = |chain: &Vec<Module>| {
            (Some(chain[0]) != hint, chain.len(), !self.nodes.contains_key(&chain[0].path))
        };
        let chain = starts.map(|start| follow(&routes, *start)).min_by_key(rank);
        let chain = chain.unwrap_or_else(|| self.graph.chain_to(module).into_iter().skip(1).collect());
        let (from, to) = (self.module(main), self.module(chain.first().copied().unwrap_or(module)));
        self.connect(from, to, Stroke::Requires, String::new());
        if let [first, _, _, .., last] = chain[..] {
            let (from, to) = (self.module(first), self.module(last));
            let crowd =
                self.add(Shape::Crowd, format!("through {}", count(chain.len() - 2, "module")), Vec::new());
            self.connect(from, crowd, Stroke::Requires, String::new());
            self.connect(crowd, to, Stroke::Requires, short(last.version));
        } else {
            chain.windows(2).for_each(|pair| self.require(pair[0], pair[1], false));
        }
    }

    fn conflicts(mut self, report: &Report, findings: &[&Finding], shown: usize, holders: usize) -> Picture {
        self.picture.title = words::verdict(report);
        let drops = findings[..shown]
            .iter()
            .flat_map(|finding| &finding.fixes)
            .filter_map(|fix| fix.removal.as_ref());
        self.dropped = drops
            .filter(|_| shown == 1)
            .flat_map(|removal| &removal.dependencies)
            .map(|dropped| dropped.module.path)
            .collect();
        self.module(self.graph.mains[0]);
        for (index, finding) in findings[..shown].iter().enumerate() {
            let number = if shown > 1 { format!("{}. ", index + 1) } else { String::new() };
            self.conflict(finding, &number, holders);
            let best = finding.fixes.first().map_or("none was found", |fix| &fix.summary);
            self.picture.caption.push(format!("{number}Fix: {best}"));
            let drop = finding.fixes.iter().skip(1).find(|fix| fix.removal.is_some() && shown == 1);
            self.picture.caption.extend(drop.map(|fix| format!("Or: {}", fix.summary)));
        }
        let broken = findings[..shown].iter().filter(|finding| finding.rule == Rule::ApiBreak);
        broken.for_each(|finding| self.drawn_holders(finding.modules[0]));
        self.picture.caption.extend(
            (shown < findings.len())
                .then(|| format!("Not drawn: {}", count(findings.len() - shown, "more finding"))),
        );
        self.picture
    }

    fn conflict(&mut self, finding: &Finding, number: &str, holders: usize) {
        let folder = |path: &Name| {
            finding
                .modules
                .iter()
                .find_map(|module| relative_to(path, &module.path))
                .filter(|f| !f.is_empty())
                .unwrap_or(path)
                .to_owned()
        };
        let what = match finding.rule {
            Rule::AmbiguousPackage if finding.packages.is_empty() => "the same packages twice".to_owned(),
            Rule::AmbiguousPackage => format!("{} twice", count(finding.packages.len(), "package")),
            Rule::MissingPackage => "missing".to_owned(),
            Rule::ApiBreak => "does not compile".to_owned(),
            other => other.name().replace('-', " "),
        };
        let packages =
            (!finding.packages.is_empty()).then(|| listing(finding.packages.iter().map(folder), 1));
        let lines =
            packages.into_iter().chain(finding.assumed.then(|| "(once it is imported)".into())).collect();
        let problem = self.add(Shape::Problem, format!("{number}{what}"), lines);
        let packages = &self.outcome.view().packages;
        let importer = finding.import_chain.iter().find_map(|link| packages.get(link.package)?.dependency());
        for (position, &party) in finding.modules.iter().enumerate().take(1 + holders) {
            let node = self.module(party);
            let (label, is_provider) = match (finding.rule, position) {
                (Rule::AmbiguousPackage, _) => ("provides", true),
                (Rule::MissingPackage, 0) => ("lacks", true),
                (Rule::MissingPackage, _) => ("imports", false),
                (Rule::ApiBreak, 0) => ("its code", false),
                (Rule::ApiBreak, _) => ("to blame", true),
                _ => ("", position == 0),
            };
            self.connect(node, problem, Stroke::Concerns, label.into());
            if !party.is_main() {
                self.picture.nodes[node].shape = Shape::Party;
                match is_provider {
                    true => {
                        self.holders(party, if finding.rule == Rule::AmbiguousPackage { holders } else { 1 })
                    }
                    false => self.anchor(party, importer),
                }
            }
        }
    }

    /// Draws who requires a party: whoever decides its version, the set to drop, and a few more.
    fn holders(&mut self, party: Module, limit: usize) {
        let cause = self.before.and_then(|before| changes::cause(before, self.outcome, self.graph, party));
        let (own, mut others): (Vec<_>, Vec<_>) = evidence::requirers(self.outcome, self.graph, party.path)
            .into_iter()
            .partition(|r| r.by.is_main());
        others.retain(|requirer| self.graph.is_selected(requirer.by) || requirer.decides);
        others.sort_by_key(|r| {
            (Some(r.by) != cause, !self.dropped.contains(&r.by.path), !r.decides, !r.direct)
        });
        let matters =
            |r: &&crate::findings::Requirer| r.direct || r.decides || self.dropped.contains(&r.by.path);
        let shown = others.iter().take(limit).take_while(matters).count().max(others.len().min(1));
        let is_decided = others.iter().any(|requirer| requirer.decides) && !self.outcome.is_named(party.path);
        let shows_own = !is_decided || (self.direct.contains(&party.path) && limit > 1);
        for requirer in own.iter().filter(|_| shows_own) {
            self.require(requirer.by, party.at(requirer.version), !is_decided);
        }
        let shown = match limit {
            1 if !is_decided && !own.is_empty() => 0,
            // A crowd of one takes as much room as its name.
            2.. if others.len() == shown + 1 => others.len(),
            _ => shown,
        };
        for requirer in &others[..shown] {
            self.require(requirer.by, party.at(requirer.version), is_decided);
            self.anchor(requirer.by, None);
        }
        if others.len() > shown && limit > 1 {
            let (crowd, node) = (
                self.add(Shape::Crowd, count(others.len() - shown, "other module"), Vec::new()),
                self.module(party),
            );
            let highest =
                others[shown..].iter().map(|requirer| requirer.version).max().map(short).unwrap_or_default();
            self.connect(crowd, node, Stroke::Requires, format!("≤ {highest}"));
        }
    }

    /// For a module whose code the change moves, connects those of its requirers that are drawn anyway.
    fn drawn_holders(&mut self, module: Module) {
        let has_moved = self.before.is_some_and(|before| !before.graph().is_selected(module));
        if has_moved && self.outcome.view().scope().replacement(module).is_none() {
            for requirer in evidence::requirers(self.outcome, self.graph, module.path) {
                if requirer.direct && self.nodes.contains_key(&requirer.by.path) {
                    self.require(requirer.by, module.at(requirer.version), true);
                }
            }
        }
    }

    fn direct_dependencies(mut self, report: &Report) -> Picture {
        self.picture.title = format!("{}. These are its direct dependencies.", words::verdict(report));
        for &main in &self.graph.mains {
            self.module(main);
            let required: Vec<Module> =
                self.graph.requirements(main).filter(|module| self.direct.contains(&module.path)).collect();
            required.into_iter().for_each(|module| self.require(main, module, false));
        }
        for change in report.changes.iter().filter(|change| change.direct && change.to.is_none()) {
            let (from, to) = (
                self.module(self.graph.mains[0]),
                self.module(Module::new(change.path, change.from.unwrap_or(Version::main()))),
            );
            self.connect(from, to, Stroke::Requires, "no longer".into());
        }
        self.picture
    }

    fn focus(mut self, path: Name, depth: usize) -> Picture {
        let Some(target) = self.graph.selection(path) else { return self.picture };
        self.picture.title = format!("Who leads to {target}");
        let node = self.module(target);
        self.picture.nodes[node].shape = Shape::Party;
        let mut requirers: Map<Name, Vec<(Module, Module)>> = Map::default();
        self.selected_edges()
            .into_iter()
            .for_each(|(by, required)| requirers.entry(required.path).or_default().push((by, required)));
        let (mut level, mut seen) = (vec![path], Set::from_iter([path]));
        for _ in 0..depth {
            let edges: Vec<(Module, Module)> =
                level.iter().filter_map(|path| requirers.get(path)).flatten().copied().collect();
            level = edges.iter().map(|(by, _)| by.path).filter(|path| seen.insert(*path)).collect();
            // go.mod lists nearly everything, so its line is drawn only where it means something.
            let is_telling = |(by, required): &(Module, Module)| {
                !by.is_main()
                    || required.path == path
                    || self.direct.contains(&required.path)
                    || requirers[&required.path].len() == 1
            };
            let edges: Vec<_> = edges.into_iter().filter(is_telling).collect();
            edges.into_iter().for_each(|(by, required)| self.require(by, required, required.path == path));
            if level.is_empty() {
                break;
            }
        }
        self.picture
    }

    fn everything(mut self, depth: usize) -> Picture {
        self.picture.title = format!("The selected graph of {}", listing(&self.graph.mains, 2));
        let is_near = |module: Module| depth == usize::MAX || self.graph.chain_to(module).len() <= depth;
        let edges: Vec<_> = self.selected_edges().into_iter().filter(|(by, _)| is_near(*by)).collect();
        let mentioned = self.graph.build_list().into_iter().filter(|_| depth == usize::MAX);
        for module in self.graph.mains.iter().copied().chain(mentioned) {
            self.module(module);
        }
        edges.into_iter().for_each(|(by, required)| self.require(by, required, !by.is_main()));
        self.picture
    }

    /// The requirements of the selected versions, and those of others where they decide a version.
    fn selected_edges(&self) -> Vec<(Module, Module)> {
        let graph = self.graph;
        let mut edges: Vec<_> = graph
            .modules()
            .flat_map(|by| graph.requirements(by).map(move |required| (by, required)))
            .collect();
        let upheld: Set<Module> =
            edges.iter().filter(|(by, _)| graph.is_selected(*by)).map(|(_, required)| *required).collect();
        edges.retain(|(by, required)| {
            graph.is_selected(*by) || (graph.is_selected(*required) && !upheld.contains(required))
        });
        edges.sort_by_key(|(by, _)| !graph.is_selected(*by));
        edges
    }
}

/// A pseudo-version by its date, since the whole of it would be wider than a node.
fn short(version: Version) -> String {
    match version.commit().filter(|_| !version.is_placeholder()) {
        Some((time, _)) => format!("commit of {}-{}-{}", &time[..4], &time[4..6], &time[6..8]),
        None => version.as_str().trim_end_matches("+incompatible").to_owned(),
    }
}
