//! How much of each declaration a [`super::Part`] needs.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::references::{Declared, Index};
use crate::formats::Map;
use crate::formats::tokens::{Kind, Token};
use crate::types::parsed::Parsed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Nothing,
    Head,
    Whole,
}

/// Whether these tokens of a file use an imported name that has changed.
type UsesChanged<'a> = &'a dyn Fn(usize, &[Token]) -> bool;

/// How the declarations of a package refer to each other. Each is a position in `all`, and has an entry in each list.
struct Links<'a> {
    all: &'a [Declared<'a>],
    tokens: Vec<&'a [Token<'a>]>,
    /// What it leads to without its body. A type leads to its methods.
    of_head: Vec<Vec<usize>>,
    /// What it names anywhere.
    of_whole: Vec<Vec<usize>>,
}

/// One entry for each of `all`.
pub(super) fn of(files: &[Parsed], all: &[Declared], uses_changed: UsesChanged) -> Vec<Extent> {
    let links = Links::new(files, all);
    let mut is_whole = links.affected(uses_changed);
    links.add_initialization_cycles(&mut is_whole);
    links.with_what_they_need(&is_whole)
}

impl<'a> Links<'a> {
    fn new(files: &'a [Parsed], all: &'a [Declared]) -> Self {
        let index = Index::new(all);
        let mut links = Self { all, tokens: Vec::new(), of_head: Vec::new(), of_whole: Vec::new() };
        for (position, &Declared { file, declaration }) in all.iter().enumerate() {
            let tokens = files[file].tokens_of(declaration);
            links.tokens.push(tokens);
            links.of_head.push(index.targets(position));
            links.of_whole.push(index.named_in(declaration, tokens).collect());
        }
        links
    }

    /// Whether each declaration has a word in it that may mean something else now.
    fn affected(&self, uses_changed: UsesChanged) -> Vec<bool> {
        let may_differ = self.with_other_meaning(uses_changed);
        let mut affected = Vec::new();
        for (position, declared) in self.all.iter().enumerate() {
            let names_another = self.of_whole[position].iter().any(|named| may_differ[*named]);
            affected.push(
                may_differ[position] || names_another || uses_changed(declared.file, self.tokens[position]),
            );
        }
        affected
    }

    /// What a name means follows from its head, and from the heads that this leads to.
    fn with_other_meaning(&self, uses_changed: UsesChanged) -> Vec<bool> {
        let mut users = vec![Vec::new(); self.all.len()];
        let mut open = Vec::new();
        for (position, Declared { file, declaration }) in self.all.iter().enumerate() {
            for &target in &self.of_head[position] {
                users[target].push(position);
            }
            if uses_changed(*file, &declaration.tokens) {
                open.push(position);
            }
        }
        let mut may_differ = vec![false; self.all.len()];
        while let Some(position) = open.pop() {
            if !may_differ[position] {
                may_differ[position] = true;
                open.extend(&users[position]);
            }
        }
        may_differ
    }

    /// An affected `x.M` can come to mean a method of the package, and so close a cycle among the initial values of
    /// variables. That shows only with all the bodies on the way.
    fn add_initialization_cycles(&self, is_whole: &mut [bool]) {
        for nodes in kosaraju_scc(&self.graph_of_calls()) {
            let mut members = Vec::from_iter(nodes.into_iter().map(NodeIndex::index));
            members.retain(|position| *position < self.all.len());
            let has_variable = members.iter().any(|position| !self.all[*position].declaration.is_function());
            if has_variable && members.iter().any(|position| is_whole[*position]) {
                members.into_iter().for_each(|position| is_whole[position] = true);
            }
        }
    }

    /// A word behind a dot leads to each method of that name. The first nodes are those of `all`, in order.
    fn graph_of_calls(&self) -> DiGraph<(), ()> {
        let mut graph = DiGraph::new();
        let nodes: Vec<NodeIndex> = self.all.iter().map(|_| graph.add_node(())).collect();
        // Many types have a method of one name, so each name has a node in between.
        let mut methods: Map<&str, NodeIndex> = Map::default();
        for (position, Declared { declaration, .. }) in self.all.iter().enumerate() {
            if declaration.receiver.is_some() {
                let name = *methods.entry(declaration.names[0].text).or_insert_with(|| graph.add_node(()));
                graph.add_edge(name, nodes[position], ());
            }
        }
        for (position, &node) in nodes.iter().enumerate() {
            for &named in &self.of_whole[position] {
                if self.all[named].declaration.receiver.is_none() {
                    graph.add_edge(node, nodes[named], ());
                }
            }
            for word in selected_words(self.tokens[position]) {
                if let Some(&name) = methods.get(word) {
                    graph.add_edge(node, name, ());
                }
            }
        }
        graph
    }

    /// A generic function comes whole, since its body may close a cycle of instantiations.
    fn with_what_they_need(&self, is_whole: &[bool]) -> Vec<Extent> {
        let mut extents = vec![Extent::Nothing; self.all.len()];
        let mut open = Vec::from_iter((0..self.all.len()).filter(|position| is_whole[*position]));
        while let Some(position) = open.pop() {
            if extents[position] != Extent::Nothing {
                continue;
            }
            open.extend(&self.of_head[position]);
            if is_whole[position] || self.all[position].declaration.is_generic_function() {
                extents[position] = Extent::Whole;
                open.extend(&self.of_whole[position]);
            } else {
                extents[position] = Extent::Head;
            }
        }
        extents
    }
}

fn selected_words<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.windows(2).filter_map(|pair| match pair {
        [dot, word] if dot.is(b'.') && word.kind == Kind::Word => Some(word.text),
        _ => None,
    })
}
