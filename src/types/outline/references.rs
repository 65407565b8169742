//! Which declarations of a package refer to which.

use petgraph::graph::{DiGraph, NodeIndex};

use crate::formats::declarations::{Declaration, Sort};
use crate::formats::tokens::Token;
use crate::formats::{Map, Set, distinct};
use crate::types::parsed::{Parsed, is_exported, mentions, top_level_names};

#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    /// A position among the files of the package.
    pub file: usize,
    pub declaration: &'a Declaration<'a>,
}

/// For each name, the positions of its declarations in the list of all.
type ByName<'a> = Map<&'a str, Vec<usize>>;

pub(super) fn declarations_of<'a>(files: &'a [Parsed<'a>]) -> Vec<Declared<'a>> {
    let mut all = Vec::new();
    for (file, parsed) in files.iter().enumerate() {
        all.extend(parsed.declarations.iter().map(|declaration| Declared { file, declaration }));
    }
    all
}

/// Finds the declarations that a name stands for. Each is a position in `all`.
pub(super) struct Index<'a> {
    all: &'a [Declared<'a>],
    by_name: ByName<'a>,
    rings: Vec<Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn new(all: &'a [Declared<'a>]) -> Self {
        let by_name = by_name(all);
        Self { all, rings: rings(all.len(), &by_name), by_name }
    }

    /// The first declaration of each name among these tokens of a declaration. Its own name is no mention.
    pub fn named_in(&self, declaration: &Declaration, tokens: &[Token]) -> impl Iterator<Item = usize> {
        let own_name = declaration.names[0].text.as_ptr();
        mentions(tokens)
            .filter(move |mention| mention.word.as_ptr() != own_name)
            .filter_map(|mention| self.by_name.get(mention.word)?.first().copied())
    }

    /// The declarations that one leads to, without its body.
    pub fn targets(&self, position: usize) -> Vec<usize> {
        let declaration = self.all[position].declaration;
        let named = self.named_in(declaration, &declaration.tokens);
        distinct(named.chain(self.rings[position].iter().copied()))
    }
}

struct Growing {
    graph: DiGraph<usize, ()>,
    /// The node of each declaration that has been reached.
    nodes: Vec<Option<NodeIndex>>,
}

impl Growing {
    fn reach(&mut self, declaration: usize) -> NodeIndex {
        *self.nodes[declaration].get_or_insert_with(|| self.graph.add_node(declaration))
    }
}

/// The references among the declarations that exported names lead to. A node's weight is a position in `all`.
pub(super) fn graph(all: &[Declared]) -> DiGraph<usize, ()> {
    let index = Index::new(all);
    let mut growing = Growing { graph: DiGraph::new(), nodes: vec![None; all.len()] };
    for (position, declared) in all.iter().enumerate() {
        if top_level_names(declared.declaration).any(is_exported) {
            growing.reach(position);
        }
    }
    let mut next = NodeIndex::new(0);
    while let Some(&position) = growing.graph.node_weight(next) {
        for target in index.targets(position) {
            let target = growing.reach(target);
            growing.graph.add_edge(next, target, ());
        }
        next = NodeIndex::new(next.index() + 1);
    }
    growing.graph
}

/// A method counts as one more declaration of its type, so that whoever names the type gets it too.
fn by_name<'a>(all: &[Declared<'a>]) -> ByName<'a> {
    let mut by_name = ByName::default();
    for (position, Declared { declaration, .. }) in all.iter().enumerate() {
        for name in declaration.receiver.into_iter().chain(top_level_names(declaration)) {
            if name != "_" && name != "init" {
                by_name.entry(name).or_default().push(position);
            }
        }
    }
    add_aliases_with_methods(all, &mut by_name);
    by_name
}

/// The methods of an alias belong to the type that it names, through any number of further aliases.
/// So each alias on that way counts as one more declaration of the next name.
fn add_aliases_with_methods(all: &[Declared], by_name: &mut ByName) {
    let mut open: Vec<&str> = all.iter().filter_map(|declared| declared.declaration.receiver).collect();
    let mut seen = Set::default();
    while let Some(name) = open.pop() {
        if !seen.insert(name) {
            continue;
        }
        let Some(positions) = by_name.get(name) else { continue };
        let Some(&alias) = positions.iter().find(|at| is_alias_called(all[**at].declaration, name)) else {
            continue;
        };
        for mention in mentions(&all[alias].declaration.tokens) {
            if mention.word != name
                && let Some(positions) = by_name.get_mut(mention.word)
            {
                positions.push(alias);
                open.push(mention.word);
            }
        }
    }
}

fn is_alias_called(declaration: &Declaration, name: &str) -> bool {
    declaration.sort == Sort::Alias && declaration.names.iter().any(|own| own.text == name)
}

/// Links the declarations of each name in a ring, so that reaching one reaches all. Returns the successors
/// of each declaration.
fn rings(count: usize, by_name: &ByName) -> Vec<Vec<usize>> {
    let mut rings = vec![Vec::new(); count];
    for positions in by_name.values().filter(|positions| positions.len() > 1) {
        for (at, &position) in positions.iter().enumerate() {
            rings[position].push(positions[(at + 1) % positions.len()]);
        }
    }
    rings
}
