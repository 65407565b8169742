//! Makes the outline of a package from its parsed files.

use petgraph::algo::kosaraju_scc;

use super::references::{self, Declared};
use super::{Group, Outline, Piece, Reference, SourceFile};
use crate::formats::declarations::Declaration;
use crate::formats::tokens::Token;
use crate::formats::{Map, Name, distinct};
use crate::io::cache::shelves::{Key, key_of};
use crate::types::parsed::{Parsed, declares, is_exported, mentions, top_level_names};

/// What the imports of one file are called there. Each is a position in [`Outline::imports`].
#[derive(Default)]
pub(super) struct Qualifiers<'a> {
    named: Map<&'a str, usize>,
    dotted: Vec<usize>,
    has_cgo: bool,
}

impl Qualifiers<'_> {
    pub fn references(&self, tokens: &[Token]) -> Vec<Reference> {
        let qualified =
            mentions(tokens).filter_map(|mention| Some((mention.selected?, *self.named.get(mention.word)?)));
        let mut references = Vec::new();
        for (name, import) in distinct(qualified) {
            references.push(Reference { import, name: Some(name.into()) });
        }
        for &import in &self.dotted {
            references.push(Reference { import, name: None });
        }
        references
    }

    fn refers_to_c(&self, tokens: &[Token]) -> bool {
        self.has_cgo && mentions(tokens).any(|mention| mention.word == "C" && mention.selected.is_some())
    }
}

impl Outline {
    /// `name_of` gives the name of an imported package.
    pub fn new(files: &[Parsed], name_of: &dyn Fn(Name) -> Name) -> Self {
        let mut outline = Self::default();
        let qualifiers = outline.add_files(files, name_of);
        outline.content = content_of(files);
        outline.size = files.iter().map(|parsed| parsed.file.text.len()).sum();
        let uses =
            files.iter().zip(&qualifiers).flat_map(|(file, known)| known.references(&file.tokens.list));
        outline.uses = distinct(uses);
        outline.uses_cgo = qualifiers.iter().any(|known| known.has_cgo);
        outline.has_main =
            files.iter().flat_map(|file| &file.declarations).any(|found| declares(found, "main"));
        outline.has_generic_function =
            files.iter().flat_map(|file| &file.declarations).any(Declaration::is_generic_function);
        outline.add_declarations(files, &qualifiers);
        outline
    }

    /// Lists the files and their imports, and returns what those are called in each.
    pub(super) fn add_files<'a>(
        &mut self,
        files: &[Parsed<'a>],
        name_of: &dyn Fn(Name) -> Name,
    ) -> Vec<Qualifiers<'a>> {
        let mut positions = Map::default();
        files.iter().map(|file| self.add_imports(file, &mut positions, name_of)).collect()
    }

    /// `positions` has the position in `imports` of each path that an earlier file imports.
    fn add_imports<'a>(
        &mut self,
        parsed: &Parsed<'a>,
        positions: &mut Map<Name, usize>,
        name_of: &dyn Fn(Name) -> Name,
    ) -> Qualifiers<'a> {
        let mut qualifiers = Qualifiers::default();
        let mut lines = Vec::new();
        for import in &parsed.imports {
            let path = import.package();
            let line = import.line();
            if path == "C" || path == "unsafe" {
                qualifiers.has_cgo |= path == "C";
                lines.push((line, None));
                continue;
            }
            let position = *positions.entry(path).or_insert_with(|| {
                self.imports.push((path, parsed.position(import.path.text)));
                self.imports.len() - 1
            });
            match import.name.unwrap_or_else(|| name_of(path).as_str()) {
                "_" => continue,
                "." => qualifiers.dotted.push(position),
                name => {
                    qualifiers.named.insert(name, position);
                }
            }
            lines.push((line, Some(position)));
        }
        self.files.push(SourceFile { name: parsed.file.name, imports: lines });
        qualifiers
    }

    /// Each cycle of references becomes one group. A group comes after those that it refers to.
    fn add_declarations(&mut self, files: &[Parsed], qualifiers: &[Qualifiers]) {
        let all = references::declarations_of(files);
        let graph = references::graph(&all);
        let mut group_of = vec![usize::MAX; graph.node_count()];
        for mut nodes in kosaraju_scc(&graph) {
            let group = self.groups.len();
            nodes.sort_by_key(|node| graph[*node]);
            for node in &nodes {
                group_of[node.index()] = group;
            }
            let referred = nodes.iter().flat_map(|node| graph.neighbors(*node));
            let local = distinct(referred.map(|node| group_of[node.index()]).filter(|other| *other != group));
            let members: Vec<Declared> = nodes.iter().map(|node| all[graph[*node]]).collect();
            self.add_group(&members, local, qualifiers);
        }
    }

    fn add_group(&mut self, members: &[Declared], local: Vec<usize>, qualifiers: &[Qualifiers]) {
        let first_piece = self.pieces.len();
        let text_start = self.text.len();
        let mut foreign = Vec::new();
        let mut uses_cgo = false;
        for &Declared { file, declaration } in members {
            let piece_start = self.text.len();
            declaration.write_to(&mut self.text);
            self.pieces.push(Piece { file, text: piece_start..self.text.len() });
            foreign.extend(qualifiers[file].references(&declaration.tokens));
            uses_cgo |= qualifiers[file].refers_to_c(&declaration.tokens);
            for name in top_level_names(declaration).filter(|name| is_exported(name)) {
                self.exported.insert(name.into(), self.groups.len());
            }
        }
        let mut shape = blake3::Hasher::new();
        // The same qualifier can mean another package in another file, so the text alone is not enough.
        for reference in &foreign {
            let (path, _) = self.imports[reference.import];
            shape.update(path.as_bytes()).update(b" ");
        }
        shape.update(&self.text.as_bytes()[text_start..]);
        self.groups.push(Group {
            pieces: first_piece..self.pieces.len(),
            shape: key_of(&shape),
            local,
            foreign: distinct(foreign),
            uses_cgo,
            has_generic_function: members.iter().any(|member| member.declaration.is_generic_function()),
        });
    }
}

/// A hash of the files, with their names.
pub fn content_of(files: &[Parsed]) -> Key {
    let mut hasher = blake3::Hasher::new();
    for Parsed { file, .. } in files {
        hasher.update(file.name.as_bytes());
        hasher.update(&file.text.len().to_le_bytes());
        hasher.update(file.text.as_bytes());
    }
    key_of(&hasher)
}
