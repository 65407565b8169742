//! A package as its importers see it: declarations, and the names that each refers to.
//!
//! An outline is read from the text alone, so it is valid in any build. A name that could be a reference is
//! taken for one, which can only make a verdict depend on more than it has to.

mod extents;
mod hidden_methods;
mod make;
mod part;
mod references;

use std::ops::Range;

pub use hidden_methods::drop_hidden_methods;
pub use make::content_of;
pub use part::Part;
use serde::{Deserialize, Serialize};

use super::verdict::{Position, Pull, TypeError};
use crate::formats::{Map, Name, Set, declarations, tokens};
use crate::io::cache::shelves::Key;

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
    pub has_generic_function: bool,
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
    pub has_generic_function: bool,
    /// The package declares `func main`.
    pub has_main: bool,
    /// Errors that need no type check.
    pub faults: Vec<TypeError>,
    pub pulls: Vec<Pull>,
}

impl Outline {
    fn pieces_of(&self, group: usize) -> &[Piece] {
        &self.pieces[self.groups[group].pieces.clone()]
    }

    fn text_of(&self, piece: &Piece) -> &str {
        &self.text[piece.text.clone()]
    }

    /// Whether the group declares a type with this keyword in it, such as `struct`.
    pub fn declares_type_with(&self, group: usize, keyword: &str) -> bool {
        let texts = self.pieces_of(group).iter().map(|piece| self.text_of(piece));
        let mut types = texts.filter(|text| text.starts_with("type "));
        types.any(|text| tokens::scan(text).list.iter().any(|token| token.text == keyword))
    }

    /// Go source that declares these groups, as one text for each file that has a part in them.
    pub fn slice(&self, package: Name, groups: impl Iterator<Item = usize> + Clone) -> Vec<String> {
        let references = groups.clone().flat_map(|group| &self.groups[group].foreign);
        let used: Set<usize> = references.map(|reference| reference.import).collect();
        let mut texts = vec![String::new(); self.files.len()];
        for piece in groups.flat_map(|group| self.pieces_of(group)) {
            let text = &mut texts[piece.file];
            if text.is_empty() {
                *text = self.files[piece.file].head(package, &used);
            }
            text.push_str(self.text_of(piece));
        }
        texts.retain(|text| !text.is_empty());
        texts
    }

    /// The declaration of an exported name, or of its field or method, in one line.
    pub fn declaration(&self, name: Name, member: Name) -> Option<String> {
        let group = *self.exported.get(&name)?;
        self.pieces_of(group).iter().find_map(|piece| declaration_in(self.text_of(piece), name, member))
    }
}

impl SourceFile {
    /// The package clause and the import lines, without the imports that are not `used`.
    fn head(&self, package: Name, used: &Set<usize>) -> String {
        let mut head = format!("package {package}\n");
        for (line, import) in &self.imports {
            if import.is_none_or(|import| used.contains(&import)) {
                head.push_str(line);
            }
        }
        head
    }
}

/// What the text of one declaration says about the name or its member, if anything.
fn declaration_in(text: &str, name: Name, member: Name) -> Option<String> {
    let (_, mut found) = declarations::read(&tokens::scan(text).list);
    let found = found.pop()?;
    let declares = |wanted: Name| found.names.iter().any(|name| wanted == name.text);
    if let Some(receiver) = found.receiver {
        return (name == receiver && declares(member)).then(|| one_line(text));
    }
    if !declares(name) {
        return None;
    }
    if member.is_empty() {
        return Some(one_line(text));
    }
    let (_, body) = text.split_once('{')?;
    let lines = body.trim_end().strip_suffix('}')?.lines();
    lines.map(str::trim).find(|line| declares_member(line, member)).map(str::to_owned)
}

fn one_line(text: &str) -> String {
    text.trim_end().trim_end_matches(" {}").replace('\n', "; ").replace("; }", " }")
}

/// Whether the member is among the names that start a line of a struct or an interface, as in `A, B int`.
fn declares_member(line: &str, member: Name) -> bool {
    for word in line.split(['(', ' ']) {
        if member == word.trim_end_matches(',') {
            return true;
        }
        if !word.ends_with(',') {
            break;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::parsed::Parsed;
    use crate::types::source::File;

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
