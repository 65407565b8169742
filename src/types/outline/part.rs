//! The part of a package that can break when some of the names that it imports change.

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};

use super::make::Qualifiers;
use super::references::{self, Declared, Index};
use super::{Outline, Reference};
use crate::formats::tokens::Token;
use crate::formats::{Name, Set, distinct};
use crate::types::parsed::Parsed;

/// Go source with each declaration that leads to a changed name, and the heads of those that they need.
/// A head has empty braces for its body or its elements.
#[derive(Default)]
pub struct Part {
    pub files: Vec<(Name, String)>,
    /// All that the source uses of its imports.
    pub uses: Vec<Reference>,
}

/// How much of a declaration is in the part.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Nothing,
    Head,
    Whole,
}

/// A package's declarations, of which each is a position in `all`.
struct Package<'a> {
    files: &'a [Parsed<'a>],
    qualifiers: Vec<Qualifiers<'a>>,
    all: &'a [Declared<'a>],
}

impl Part {
    /// `name_of` gives the name of an imported package.
    pub fn new(files: &[Parsed], name_of: &dyn Fn(Name) -> Name, changed: &[Reference]) -> Self {
        let all = references::declarations_of(files);
        let package = Package { files, qualifiers: Outline::default().add_files(files, name_of), all: &all };
        let extents = package.extents(&Set::from_iter(changed.iter().copied()));

        let mut texts = vec![String::new(); files.len()];
        let mut uses = Vec::new();
        for (&Declared { file, declaration }, extent) in all.iter().zip(extents) {
            if extent == Extent::Nothing {
                continue;
            }
            if texts[file].is_empty() {
                texts[file] = start_of(&files[file]);
            }
            if extent == Extent::Whole {
                declaration.write_whole_to(&files[file].file.text, &mut texts[file]);
                uses.extend(package.qualifiers[file].references(files[file].tokens_of(declaration)));
            } else {
                declaration.write_to(&mut texts[file]);
                uses.extend(package.qualifiers[file].references(&declaration.tokens));
            }
        }
        let names = files.iter().map(|parsed| parsed.file.name);
        Self { files: names.zip(texts).filter(|(_, text)| !text.is_empty()).collect(), uses: distinct(uses) }
    }
}

impl Package<'_> {
    /// One entry for each declaration.
    fn extents(&self, changed: &Set<Reference>) -> Vec<Extent> {
        let index = Index::new(self.all);
        let heads = index.graph_of_all();
        let mut with_changed_heads = Vec::new();
        for (position, Declared { file, declaration }) in self.all.iter().enumerate() {
            if self.uses_any(*file, &declaration.tokens, changed) {
                with_changed_heads.push(position);
            }
        }
        // What a name means follows from its head, and from those that the head leads to.
        let may_differ = reached(&heads, with_changed_heads, Incoming);

        let mut extents = vec![Extent::Nothing; self.all.len()];
        let mut needed = Vec::new();
        for (position, &Declared { file, declaration }) in self.all.iter().enumerate() {
            let tokens = self.files[file].tokens_of(declaration);
            let mut named = vec![position];
            named.extend(index.named_in(declaration, tokens));
            if named.iter().any(|other| may_differ[*other]) || self.uses_any(file, tokens, changed) {
                extents[position] = Extent::Whole;
                needed.extend(named);
            }
        }
        for (extent, is_needed) in extents.iter_mut().zip(reached(&heads, needed, Outgoing)) {
            if is_needed && *extent == Extent::Nothing {
                *extent = Extent::Head;
            }
        }
        extents
    }

    fn uses_any(&self, file: usize, tokens: &[Token], changed: &Set<Reference>) -> bool {
        self.qualifiers[file].references(tokens).iter().any(|reference| changed.contains(reference))
    }
}

/// For each node, whether it is one of `open` or the edges lead there from one.
fn reached(graph: &DiGraph<(), ()>, mut open: Vec<usize>, direction: Direction) -> Vec<bool> {
    let mut is_reached = vec![false; graph.node_count()];
    while let Some(position) = open.pop() {
        if !is_reached[position] {
            is_reached[position] = true;
            open.extend(graph.neighbors_directed(NodeIndex::new(position), direction).map(NodeIndex::index));
        }
    }
    is_reached
}

/// The package clause and the imports. What is above them stays, since a `//go:build` line sets the language version.
fn start_of(parsed: &Parsed) -> String {
    let mut text = format!("{}\n", parsed.up_to_package_name());
    text.extend(parsed.imports.iter().map(|import| import.line()));
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::source::File;

    /// The declarations in the part of a file for which `lib.New` has changed.
    fn part_of(code: &str) -> Vec<String> {
        let start = "//go:build go1.22\n\npackage p\nimport  \"lib\"\n";
        let file = File { name: "a.go".into(), text: format!("{start}{code}"), condition: String::new() };
        let changed = [Reference { import: 0, name: Some("New".into()) }];
        let part = Part::new(&[Parsed::new(&file)], &|path| path, &changed);
        let texts = part.files.iter().map(|(_, text)| text.strip_prefix(start).unwrap());
        texts.flat_map(str::lines).map(str::to_owned).collect()
    }

    #[test]
    fn a_body_that_uses_the_name_comes_with_the_heads_that_it_needs() {
        let code = "func a() { b(lib.New()) }\nfunc b(T) { c() }\nfunc c() { a(); lib.Old() }\ntype T int\nfunc (T) m() { c() }";
        assert_eq!(
            part_of(code),
            ["func a() { b(lib.New()) }", "func b(T) {}", "type T int", "func (T) m() {}"]
        );
        assert_eq!(part_of("func c() { lib.Old() }"), [""; 0]);
    }

    #[test]
    fn a_change_goes_on_through_heads() {
        let code = "var (\n\tv = lib.New()\n\tw = []int{v.N}\n)\nvar x = v\nfunc f() { x.Close() }\nfunc g() { _ = w }";
        assert_eq!(
            part_of(code),
            ["var v = lib.New()", "var w = []int{v.N}", "var x = v", "func f() { x.Close() }"]
        );
    }

    #[test]
    fn a_method_changes_its_type_also_through_an_alias() {
        let code = "type T int\ntype a = T\nfunc (a) M() lib.New { panic(1) }\nfunc f(t T) { t.M().Close() }";
        assert_eq!(part_of(code), Vec::from_iter(code.lines()));
    }
}
