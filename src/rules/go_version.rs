//! `go-version`: a change raises the project's `go` line.

use super::{Diagnosis, Problem, Subject, changes, evidence};
use crate::findings::{Finding, Headline, Label, Note, Rule, Severity};
use crate::formats::{GoVersion, Module};
use crate::resolve::Graph;

pub fn check(subject: Subject) -> Vec<Diagnosis> {
    let Some(before) = subject.before else { return Vec::new() };
    let members = subject.project().members.iter().enumerate();
    let raised = members.filter_map(|(index, member)| {
        let old = before.state.manifests[before.project.member(member.path)?].go?;
        let new = subject.outcome.state.manifests[index].go.filter(|new| *new > old)?;
        let view = subject.outcome.views.iter().rfind(|view| view.scope().members.contains(&index))?;
        let graphs = [view.graph()].into_iter().chain(&subject.outcome.graph_after_get);
        let demands =
            graphs.filter_map(|graph| Some((graph.demanded_go.filter(|(go, _)| *go > old)?, graph)));
        // Without a dependency that demands it, the line was raised on purpose.
        let ((_, culprit), graph) = demands.min_by_key(|((go, _), _)| std::cmp::Reverse(*go))?;
        Some(diagnose(subject, index, graph, culprit, [old, new]))
    });
    raised.collect()
}

fn diagnose(
    subject: Subject,
    member: usize,
    graph: &Graph,
    culprit: Module,
    [old, new]: [GoVersion; 2],
) -> Diagnosis {
    let (project, member) = (subject.project(), &subject.project().members[member]);
    let chain = graph.chain_to(culprit);
    let mut chain: Vec<Module> = chain.into_iter().skip(1).collect();
    // go.mod lists the culprit too by now, so the shortest chain would hide who brought it.
    while let Some(cause) =
        subject.before.and_then(|before| changes::cause(before, subject.outcome, graph, *chain.first()?))
    {
        if chain.contains(&cause) {
            break;
        }
        chain.insert(0, cause);
    }
    let mut notes = vec![Note::ConsumersNeedGo(member.path, new)];
    if chain.len() > 1 {
        notes.insert(0, Note::Requirements(chain));
    }
    let line = member.document.file.go.as_ref();
    let finding = Finding {
        modules: vec![culprit],
        location: line
            .and_then(|line| evidence::location(project, &member.document, &line.span, &Label::HasToBe(new))),
        notes,
        required_by: evidence::requirers(subject.outcome, graph, culprit.path),
        ..Finding::new(
            Rule::GoVersion,
            Severity::Warning,
            Headline::RaisesGoLine { module: culprit, from: old, to: new },
        )
    };
    Diagnosis::about(finding, [member.path], Problem::NeedsGo(old))
}
