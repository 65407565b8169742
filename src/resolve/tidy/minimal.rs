//! The shortest `require` list that gives an unpruned module its build list.

use crate::formats::{Module, Name, Set};
use crate::resolve::Graph;

/// The selected versions of `listed`, and of every module that those do not already lead to.
pub fn requirements(graph: &Graph, listed: &[Name]) -> Vec<Module> {
    let mut implied: Set<Module> = Set::default();
    let mut paths: Set<Name> = Set::default();
    let mut roots = Vec::new();
    for module in listed.iter().filter_map(|path| graph.selection(*path)).filter(|module| !module.is_main()) {
        if paths.insert(module.path) {
            roots.push(module);
            postorder(graph, module, &mut implied, &mut Vec::new());
        }
    }
    let (mut visited, mut order) = (Set::default(), Vec::new());
    graph.build_list().into_iter().for_each(|module| postorder(graph, module, &mut visited, &mut order));
    // Requirers come before what they require, so a module is added only if nothing else can imply it.
    for module in order.into_iter().rev().filter(|module| graph.is_selected(*module)) {
        if !implied.contains(&module) {
            roots.push(module);
            postorder(graph, module, &mut implied, &mut Vec::new());
        }
    }
    roots
}

fn postorder(graph: &Graph, start: Module, visited: &mut Set<Module>, order: &mut Vec<Module>) {
    let mut stack = Vec::new();
    if visited.insert(start) {
        stack.push((start, graph.requirements(start)));
    }
    while let Some((module, rest)) = stack.last_mut() {
        match rest.find(|next| visited.insert(*next)) {
            Some(next) => stack.push((next, graph.requirements(next))),
            None => {
                order.push(*module);
                stack.pop();
            }
        }
    }
}
