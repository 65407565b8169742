//! A package as its importers see it: declarations, and the names that each refers to.
//!
//! It is read from the text alone, so it holds in any build. A name that could be a reference is taken for
//! one, which can only make a verdict depend on more than it has to.

use std::ops::Range;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::{Deserialize, Serialize};

use super::source::File;
use super::verdict::{Position, Pull, TypeError};
use crate::formats::declarations::{self, Declaration, Import, Sort};
use crate::formats::tokens::{self, Kind, Token, Tokens};
use crate::formats::{Map, Name, Set, distinct};
use crate::io::cache::shelves::{Key, key_of};

/// A name of an imported package. A dot import refers to all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub import: usize,
    pub name: Option<Name>,
}

/// Declarations that refer to each other, such as a type and its methods.
#[derive(Serialize, Deserialize)]
pub struct Group {
    /// Positions in [`Outline::pieces`].
    pub pieces: Range<usize>,
    /// A hash of its own text.
    pub shape: Key,
    /// The other groups that it refers to, all of which come before it.
    pub local: Vec<usize>,
    pub foreign: Vec<Reference>,
    pub uses_cgo: bool,
}

/// One declaration.
#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub file: usize,
    /// Its place in [`Outline::text`].
    pub text: Range<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    pub name: Name,
    /// Each import line, with its position in [`Outline::imports`] unless it is `unsafe` or `C`.
    pub imports: Vec<(String, Option<usize>)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// A hash of the files as they were read.
    pub content: Key,
    pub size: usize,
    pub files: Vec<SourceFile>,
    pub imports: Vec<(Name, Position)>,
    /// The declarations that exported names lead to.
    pub text: String,
    pub pieces: Vec<Piece>,
    pub groups: Vec<Group>,
    /// The group of each exported name.
    pub exported: Map<Name, usize>,
    /// All that the package uses of its imports, in function bodies too.
    pub uses: Vec<Reference>,
    pub uses_cgo: bool,
    /// It declares `func main`.
    pub has_main: bool,
    /// Errors that need no type check.
    pub faults: Vec<TypeError>,
    pub pulls: Vec<Pull>,
}

pub struct Parsed<'a> {
    pub file: &'a File,
    pub tokens: Tokens<'a>,
    pub imports: Vec<Import<'a>>,
    pub declarations: Vec<Declaration<'a>>,
}

impl<'a> Parsed<'a> {
    pub fn new(file: &'a File) -> Self {
        let tokens = tokens::scan(&file.text);
        let (imports, declarations) = declarations::read(&tokens.list);
        Self { file, tokens, imports, declarations }
    }
}

/// What the imports of one file are called there.
#[derive(Default)]
struct Qualifiers<'a> {
    named: Map<&'a str, usize>,
    dotted: Vec<usize>,
    has_cgo: bool,
}

/// Each word that starts an expression, with the one after its dot if there is one.
fn mentions<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (&'a str, Option<&'a str>)> + 't {
    let starts = (0..tokens.len())
        .filter(|at| tokens[*at].kind == Kind::Word && !tokens[at.saturating_sub(1)].is(b'.'));
    starts.map(|at| match tokens.get(at + 1..at + 3) {
        Some([dot, name]) if dot.is(b'.') && name.kind == Kind::Word => (tokens[at].text, Some(name.text)),
        _ => (tokens[at].text, None),
    })
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

impl Qualifiers<'_> {
    fn references(&self, tokens: &[Token]) -> Vec<Reference> {
        let qualified = mentions(tokens).filter_map(|(word, name)| Some((name?, *self.named.get(word)?)));
        let named = distinct(qualified)
            .into_iter()
            .map(|(name, import)| Reference { import, name: Some(name.into()) });
        named.chain(self.dotted.iter().map(|&import| Reference { import, name: None })).collect()
    }
}

impl Outline {
    /// `name_of` gives the name of an imported package.
    pub fn new(files: &[Parsed], name_of: &dyn Fn(Name) -> Name) -> Self {
        let (mut outline, mut content) = (Self::default(), blake3::Hasher::new());
        let mut positions = Map::default();
        let qualifiers: Vec<Qualifiers> =
            files.iter().map(|file| outline.add_imports(file, &mut positions, name_of)).collect();
        for Parsed { file, .. } in files {
            content
                .update(file.name.as_bytes())
                .update(&file.text.len().to_le_bytes())
                .update(file.text.as_bytes());
            outline.size += file.text.len();
        }
        outline.content = key_of(&content);
        outline.uses = distinct(
            files.iter().zip(&qualifiers).flat_map(|(file, known)| known.references(&file.tokens.list)),
        );
        outline.uses_cgo = qualifiers.iter().any(|known| known.has_cgo);
        let is_main = |found: &Declaration| {
            found.receiver.is_none() && found.names.iter().any(|name| name.text == "main")
        };
        outline.has_main = files.iter().flat_map(|file| &file.declarations).any(is_main);
        outline.add_declarations(files, &qualifiers);
        outline
    }

    fn add_imports<'a>(
        &mut self,
        parsed: &Parsed<'a>,
        positions: &mut Map<Name, usize>,
        name_of: &dyn Fn(Name) -> Name,
    ) -> Qualifiers<'a> {
        let (mut qualifiers, mut lines) = (Qualifiers::default(), Vec::new());
        for import @ Import { name, path: literal } in &parsed.imports {
            let path = import.package();
            let line = format!("import {} {}\n", name.unwrap_or_default(), literal.text);
            if path == "C" || path == "unsafe" {
                qualifiers.has_cgo |= path == "C";
                lines.push((line, None));
                continue;
            }
            let import = *positions.entry(path).or_insert_with(|| {
                self.imports.push((path, Position::of(parsed.file.name, &parsed.file.text, literal.text)));
                self.imports.len() - 1
            });
            match name.unwrap_or_else(|| name_of(path).as_str()) {
                "_" => continue,
                "." => qualifiers.dotted.push(import),
                name => drop(qualifiers.named.insert(name, import)),
            }
            lines.push((line, Some(import)));
        }
        self.files.push(SourceFile { name: parsed.file.name, imports: lines });
        qualifiers
    }

    fn add_declarations(&mut self, files: &[Parsed], qualifiers: &[Qualifiers]) {
        let all = files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| file.declarations.iter().map(move |found| (index, found)));
        let all: Vec<(usize, &Declaration)> = all.collect();
        let graph = reference_graph(&all);
        let mut group_of = vec![usize::MAX; graph.node_count()];
        for mut nodes in kosaraju_scc(&graph) {
            nodes.sort_by_key(|node| graph[*node]);
            nodes.iter().for_each(|node| group_of[node.index()] = self.groups.len());
            let referred =
                nodes.iter().flat_map(|node| graph.neighbors(*node)).map(|node| group_of[node.index()]);
            let local = distinct(referred.filter(|group| *group != self.groups.len()));
            let members: Vec<_> = nodes.iter().map(|node| all[graph[*node]]).collect();
            self.add_group(&members, local, qualifiers);
        }
    }

    fn add_group(&mut self, members: &[(usize, &Declaration)], local: Vec<usize>, qualifiers: &[Qualifiers]) {
        let (first_piece, start) = (self.pieces.len(), self.text.len());
        let (mut foreign, mut uses_cgo, mut shape) = (Vec::new(), false, blake3::Hasher::new());
        for &(file, declaration) in members {
            let before = self.text.len();
            declaration.write_to(&mut self.text);
            self.pieces.push(Piece { file, text: before..self.text.len() });
            let references = qualifiers[file].references(&declaration.tokens);
            // The same qualifier can mean another package in another file.
            references
                .iter()
                .for_each(|used| _ = shape.update(self.imports[used.import].0.as_bytes()).update(b" "));
            foreign.extend(references);
            uses_cgo |= qualifiers[file].has_cgo
                && mentions(&declaration.tokens).any(|(word, name)| word == "C" && name.is_some());
            let names = declaration
                .names
                .iter()
                .filter(|name| declaration.receiver.is_none() && is_exported(name.text));
            self.exported.extend(names.map(|name| (Name::from(name.text), self.groups.len())));
        }
        let shape = key_of(shape.update(&self.text.as_bytes()[start..]));
        self.groups.push(Group {
            pieces: first_piece..self.pieces.len(),
            shape,
            local,
            foreign: distinct(foreign),
            uses_cgo,
        });
    }

    /// Whether the group declares a type with this keyword in it, such as `struct`.
    pub fn declares_type_with(&self, group: usize, keyword: &str) -> bool {
        let pieces = &self.pieces[self.groups[group].pieces.clone()];
        let mut types = pieces
            .iter()
            .map(|piece| &self.text[piece.text.clone()])
            .filter(|text| text.starts_with("type "));
        types.any(|text| tokens::scan(text).list.iter().any(|token| token.text == keyword))
    }

    /// Go source that declares these groups, as one text for each file that has a part in them.
    pub fn slice(&self, package: Name, groups: impl Iterator<Item = usize> + Clone) -> Vec<String> {
        let used: Set<usize> =
            groups.clone().flat_map(|group| &self.groups[group].foreign).map(|used| used.import).collect();
        let mut texts = vec![String::new(); self.files.len()];
        for Piece { file, text } in groups.flat_map(|group| &self.pieces[self.groups[group].pieces.clone()]) {
            if texts[*file].is_empty() {
                let lines = self.files[*file]
                    .imports
                    .iter()
                    .filter(|(_, import)| import.is_none_or(|at| used.contains(&at)));
                texts[*file] = lines.fold(format!("package {package}\n"), |header, (line, _)| header + line);
            }
            texts[*file].push_str(&self.text[text.clone()]);
        }
        texts.retain(|text| !text.is_empty());
        texts
    }

    /// The declaration of an exported name, or of its field or method, in one line.
    pub fn declaration(&self, name: Name, member: Name) -> Option<String> {
        let pieces = &self.pieces[self.groups[*self.exported.get(&name)?].pieces.clone()];
        let one_line =
            |text: &str| text.trim_end().trim_end_matches(" {}").replace('\n', "; ").replace("; }", " }");
        pieces.iter().map(|piece| &self.text[piece.text.clone()]).find_map(|text| {
            let found = declarations::read(&tokens::scan(text).list).1.pop()?;
            let declares = |wanted: Name| found.names.iter().any(|name| wanted == name.text);
            match (found.receiver, member.is_empty()) {
                (Some(receiver), _) => (name == receiver && declares(member)).then(|| one_line(text)),
                (None, true) => declares(name).then(|| one_line(text)),
                (None, false) => {
                    let starts_with_it = |line: &&str| {
                        let names = line.split(['(', ' ']).scan(true, |goes_on, word| {
                            std::mem::replace(goes_on, word.ends_with(','))
                                .then(|| word.trim_end_matches(','))
                        });
                        names.into_iter().any(|name| member == name)
                    };
                    let lines = text
                        .split_once('{')
                        .filter(|_| declares(name))?
                        .1
                        .trim_end()
                        .strip_suffix('}')?
                        .lines();
                    lines.map(str::trim).find(starts_with_it).map(str::to_owned)
                }
            }
        })
    }
}

/// The methods of an alias belong to the type that it names, through any number of further aliases.
/// So each alias on that way counts as one more declaration of the next name.
fn add_aliases_with_methods(all: &[(usize, &Declaration)], by_name: &mut Map<&str, Vec<usize>>) {
    let mut open: Vec<&str> = all.iter().filter_map(|(_, found)| found.receiver).collect();
    let mut seen = Set::default();
    while let Some(name) = open.pop() {
        if !seen.insert(name) {
            continue;
        }
        let mut declared = by_name.get(name).into_iter().flatten().copied();
        let is_its_alias = |index: &usize| {
            let (_, found) = all[*index];
            found.sort == Sort::Alias && found.names.iter().any(|own| own.text == name)
        };
        let Some(alias) = declared.find(is_its_alias) else { continue };
        for (word, _) in mentions(&all[alias].1.tokens).filter(|(word, _)| *word != name) {
            if let Some(declared) = by_name.get_mut(word) {
                declared.push(alias);
                open.push(word);
            }
        }
    }
}

/// Who refers to whom, among the declarations that exported names lead to. A node holds a position in `all`.
fn reference_graph(all: &[(usize, &Declaration)]) -> DiGraph<usize, ()> {
    // A method counts as one more declaration of its type, so that whoever names the type gets it too.
    let mut by_name: Map<&str, Vec<usize>> = Map::default();
    for (index, (_, found)) in all.iter().enumerate() {
        let names = found.names.iter().map(|name| name.text).filter(|_| found.receiver.is_none());
        for name in found.receiver.into_iter().chain(names).filter(|name| !matches!(*name, "_" | "init")) {
            by_name.entry(name).or_default().push(index);
        }
    }
    add_aliases_with_methods(all, &mut by_name);
    let mut rings: Vec<Vec<usize>> = vec![Vec::new(); all.len()];
    for declared in by_name.values().filter(|declared| declared.len() > 1) {
        declared.iter().zip(declared.iter().cycle().skip(1)).for_each(|(one, next)| rings[*one].push(*next));
    }
    let (mut graph, mut nodes) = (DiGraph::new(), vec![NodeIndex::end(); all.len()]);
    let mut node = |graph: &mut DiGraph<usize, ()>, index: usize| {
        if nodes[index] == NodeIndex::end() {
            nodes[index] = graph.add_node(index);
        }
        nodes[index]
    };
    for (index, (_, found)) in all.iter().enumerate() {
        if found.receiver.is_none() && found.names.iter().any(|name| is_exported(name.text)) {
            node(&mut graph, index);
        }
    }
    let mut next = 0;
    while let Some(&index) = graph.node_weight(NodeIndex::new(next)) {
        let (found, own_name) = (all[index].1, all[index].1.names[0].text.as_ptr());
        let words = mentions(&found.tokens).filter(|(word, _)| word.as_ptr() != own_name);
        let named = words.filter_map(|(word, _)| by_name.get(word)).map(|declared| declared[0]);
        for target in distinct(named.chain(rings[index].iter().copied())) {
            let to = node(&mut graph, target);
            graph.add_edge(NodeIndex::new(next), to, ());
        }
        next += 1;
    }
    graph
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(code: &str) -> Outline {
        let file = File { name: "a.go".into(), text: format!("package p\n{code}"), condition: String::new() };
        Outline::new(&[Parsed::new(&file)], &|path| path)
    }

    #[test]
    fn a_type_brings_its_methods_and_nothing_hidden_is_kept() {
        let read = outline(
            "import \"io\"\ntype T struct{ inner }\ntype inner int\ntype a = inner\nfunc (a) M(io.Reader) { io.Copy() }\nfunc f() {}",
        );
        let [inner, outer] = &read.groups[..] else { panic!("{}", read.text) };
        assert_eq!((inner.pieces.len(), &outer.local[..], read.exported.len()), (3, &[0][..], 1));
        assert_eq!((inner.foreign.len(), read.uses.len()), (1, 2));
    }

    #[test]
    fn a_member_is_shown_alone() {
        let read = outline(
            "type T struct {\n\tA, B *int // x\n}\nfunc (t T) M(a int) { return }\ntype I interface{ N() error }",
        );
        let shown = |name: &str, member: &str| read.declaration(name.into(), member.into());
        assert_eq!(shown("T", "B").unwrap(), "A, B *int");
        assert_eq!(shown("T", "M").unwrap(), "func (t T) M(a int)");
        assert_eq!(shown("I", "N").unwrap(), "N() error");
        assert_eq!(shown("T", "").unwrap(), "type T struct { A, B *int }");
        assert_eq!(shown("T", "int"), None);
    }
}
