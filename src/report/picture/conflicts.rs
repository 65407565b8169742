//! The picture of the findings: their parties, and who holds each.

use super::canvas::{Canvas, short};
use super::{MAX_NODES, Picture, Shape, Stroke};
use crate::findings::{Finding, Report, Requirer, Rule, Severity};
use crate::formats::module::relative_to;
use crate::formats::text::{count, listing};
use crate::formats::{Module, Name};
use crate::report::{verdict, words};
use crate::resolve::graph::follow;
use crate::rules::{changes, evidence};

/// `fresh` gives an empty canvas, since a picture that is too large is drawn again.
pub fn draw<'a>(report: &Report, fresh: impl Fn() -> Canvas<'a>) -> Picture {
    let is_conflict = |finding: &&Finding| {
        finding.counts()
            && finding.severity > Severity::Note
            && !finding.modules.is_empty()
            && finding.rule != Rule::NotChecked
    };
    let mut findings: Vec<&Finding> = report.findings.iter().filter(is_conflict).collect();
    findings.retain(|finding| finding.severity == Severity::Error || report.summary.errors == 0);
    if findings.is_empty() {
        return fresh().direct_dependencies(report);
    }
    // Fewer requirers for each party first, and only then fewer findings.
    let sizes = [4, 3, 2, 1].map(|requirers| (findings.len(), requirers)).into_iter();
    let sizes = sizes.chain((1..findings.len().min(MAX_NODES / 2)).rev().map(|shown| (shown, 1)));
    let mut pictures = sizes.map(|(shown, requirers)| fresh().conflicts(report, &findings, shown, requirers));
    pictures
        .find(|picture| picture.nodes.len() <= MAX_NODES)
        .unwrap_or_else(|| fresh().conflicts(report, &findings, 1, 1))
}

impl Canvas<'_> {
    fn conflicts(
        mut self,
        report: &Report,
        findings: &[&Finding],
        shown: usize,
        requirers: usize,
    ) -> Picture {
        self.picture.title = verdict::of(report);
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
            self.turn_to_project_of(finding);
            self.conflict(finding, &number, requirers);
            let best = finding.fixes.first().map_or("none was found".into(), |fix| fix.summary.to_string());
            self.picture.caption.push(format!("{number}Fix: {best}"));
            let drop = finding.fixes.iter().skip(1).find(|fix| fix.removal.is_some() && shown == 1);
            self.picture.caption.extend(drop.map(|fix| format!("Or: {}", fix.summary)));
        }
        for broken in findings[..shown].iter().filter(|finding| finding.rule == Rule::ApiBreak) {
            self.turn_to_project_of(broken);
            self.drawn_requirers(broken.modules[0]);
        }
        self.picture.caption.extend(
            (shown < findings.len())
                .then(|| format!("Not drawn: {}", count(findings.len() - shown, "more finding"))),
        );
        self.picture
    }

    /// Of several projects that have a finding, the report knows the first.
    fn turn_to_project_of(&mut self, finding: &Finding) {
        for part in self.parts {
            let project = &part.outcome.project;
            if finding.folder == Some(project.name_of(project.home())) {
                self.turn_to(part);
            }
        }
    }

    fn conflict(&mut self, finding: &Finding, number: &str, requirers: usize) {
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
        let assumed = finding.assumed.then(|| "(once it is imported)".into());
        let lines = [packages, words::within(&finding.members), assumed].into_iter().flatten().collect();
        let problem = self.picture.add(Shape::Problem, format!("{number}{what}"), lines);
        let importer = evidence::first_dependency(self.outcome.view(), &finding.import_chain);
        for (position, &party) in finding.modules.iter().enumerate().take(1 + requirers) {
            let node = self.module(party);
            let (label, is_provider) = match (finding.rule, position) {
                (Rule::AmbiguousPackage, _) => ("provides", true),
                (Rule::MissingPackage, 0) => ("lacks", true),
                (Rule::MissingPackage, _) => ("imports", false),
                (Rule::ApiBreak, 0) => ("its code", false),
                (Rule::ApiBreak, _) => ("to blame", true),
                _ => ("", position == 0),
            };
            let label = match self.folder_of(party) {
                Some(_) => {
                    let members = finding.modules.iter().filter_map(|module| self.folder_of(*module));
                    format!("{label} ({})", listing(members, 1)).trim_start().to_owned()
                }
                None => label.to_owned(),
            };
            self.connect(node, problem, Stroke::Concerns, label);
            if self.picture.nodes[node].shape != Shape::Project {
                self.picture.nodes[node].shape = Shape::Party;
                match is_provider {
                    true => self
                        .requirers(party, if finding.rule == Rule::AmbiguousPackage { requirers } else { 1 }),
                    false => self.anchor(party, importer),
                }
            }
        }
    }

    /// Draws who requires a party: whoever decides its version, the set to drop, and a few more.
    fn requirers(&mut self, party: Module, limit: usize) {
        let cause = self.before.and_then(|before| changes::cause(before, self.outcome, self.graph, party));
        let (own, mut others): (Vec<_>, Vec<_>) = evidence::requirers(self.outcome, self.graph, party.path)
            .into_iter()
            .partition(|r| r.by.is_main());
        // The graph also has a member at the version that its siblings require.
        let is_own =
            |other: &Requirer| own.iter().any(|r| (r.by.path, r.version) == (other.by.path, other.version));
        others.retain(|requirer| {
            (self.graph.is_selected(requirer.by) || requirer.decides) && !is_own(requirer)
        });
        others.sort_by_key(|r| {
            (Some(r.by) != cause, !self.dropped.contains(&r.by.path), !r.decides, !r.direct)
        });
        let matters = |r: &&Requirer| r.direct || r.decides || self.dropped.contains(&r.by.path);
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
                self.picture.add(Shape::Crowd, count(others.len() - shown, "other module"), Vec::new()),
                self.module(party),
            );
            let highest =
                others[shown..].iter().map(|requirer| requirer.version).max().map(short).unwrap_or_default();
            self.connect(crowd, node, Stroke::Requires, format!("≤ {highest}"));
        }
    }

    /// For a module whose code the change moves, connects those of its requirers that are drawn anyway.
    fn drawn_requirers(&mut self, module: Module) {
        let has_moved = self.before.is_some_and(|before| !before.graph().is_selected(module));
        if has_moved && self.outcome.view().scope().replacement(module).is_none() {
            for requirer in evidence::requirers(self.outcome, self.graph, module.path) {
                if requirer.direct && self.nodes.contains_key(&requirer.by.path) {
                    self.require(requirer.by, module.at(requirer.version), true);
                }
            }
        }
    }

    /// Connects a module to the project, through the direct dependency that leads to it.
    fn anchor(&mut self, module: Module, hint: Option<Module>) {
        let main = self.graph.chain_to(module).first().copied().unwrap_or(self.graph.mains[0]);
        if self.outcome.view().scope().has_own_code(module) || self.folder_of(module).is_some() {
            return;
        }
        if self.direct.contains(&module.path) || self.outcome.is_named(module.path) {
            let (from, to) = (self.module(main), self.module(module));
            return self.connect(
                from,
                to,
                Stroke::Requires,
                self.difference(module.path).unwrap_or_default(),
            );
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
            let crowd = self.picture.add(
                Shape::Crowd,
                format!("through {}", count(chain.len() - 2, "module")),
                Vec::new(),
            );
            self.connect(from, crowd, Stroke::Requires, String::new());
            self.connect(crowd, to, Stroke::Requires, short(last.version));
        } else {
            chain.windows(2).for_each(|pair| self.require(pair[0], pair[1], false));
        }
    }
}
