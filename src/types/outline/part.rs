//! The part of a package that can break when some of the names that it imports change.

use super::extents::{self, Extent};
use super::make::Qualifiers;
use super::references::{self, Declared};
use super::{Outline, Reference};
use crate::formats::tokens::Token;
use crate::formats::{Name, Set, distinct};
use crate::types::parsed::{Parsed, mentions};

/// Go source with each declaration that leads to a changed name, and the heads of those that they need.
/// A head has empty braces for its body or its elements.
pub struct Part {
    pub files: Vec<(Name, String)>,
    /// All that the source uses of its imports.
    pub uses: Vec<Reference>,
}

/// What the part has of one file.
#[derive(Clone, Default)]
struct Kept<'a> {
    declarations: String,
    /// The words with a dot behind them.
    qualifiers: Set<&'a str>,
}

impl Part {
    /// `name_of` gives the name of an imported package.
    pub fn new(files: &[Parsed], name_of: &dyn Fn(Name) -> Name, changed: &[Reference]) -> Self {
        let all = references::declarations_of(files);
        let qualifiers: Vec<Qualifiers> = Outline::default().add_files(files, name_of);
        let changed = Set::from_iter(changed);
        let uses_changed = |file: usize, tokens: &[Token]| {
            qualifiers[file].references(tokens).iter().any(|reference| changed.contains(reference))
        };

        let mut kept = vec![Kept::default(); files.len()];
        let mut uses = Vec::new();
        for (&Declared { file, declaration }, extent) in
            all.iter().zip(extents::of(files, &all, &uses_changed))
        {
            let text = &mut kept[file].declarations;
            let tokens = match extent {
                Extent::Nothing => continue,
                Extent::Head => {
                    declaration.write_to(text);
                    &declaration.tokens
                }
                Extent::Whole => {
                    declaration.write_whole_to(&files[file].file.text, text);
                    files[file].tokens_of(declaration)
                }
            };
            uses.extend(qualifiers[file].references(tokens));
            let selectors = mentions(tokens).filter(|mention| mention.selected.is_some());
            kept[file].qualifiers.extend(selectors.map(|mention| mention.word));
        }

        let mut texts = Vec::new();
        for (parsed, kept) in files.iter().zip(kept) {
            if !kept.declarations.is_empty() {
                texts.push((parsed.file.name, kept.text(parsed, name_of)));
            }
        }
        Self { files: texts, uses: distinct(uses) }
    }
}

impl Kept<'_> {
    /// An import that only seems to be used gives an error, which costs no more than a check of the whole package.
    fn text(self, parsed: &Parsed, name_of: &dyn Fn(Name) -> Name) -> String {
        // A `//go:build` line above the package clause can set the language version.
        let mut text = format!("{}\n", parsed.up_to_package_name());
        for import in &parsed.imports {
            let name = import.name.unwrap_or_else(|| name_of(import.package()).as_str());
            if name == "." || self.qualifiers.contains(name) {
                text.push_str(&import.line());
            }
        }
        text + &self.declarations
    }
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

    #[test]
    fn what_could_close_a_cycle_keeps_its_body() {
        let generic =
            "func f[T any](t T) { g(lib.New(t)) }\nfunc g[T any](t T) { h(t) }\nfunc h[T any](t T) { f(t) }";
        let at_start = "var v int = f()\nfunc f() int { return lib.New().m() }\ntype T int\nfunc (T) m() int { return v }";
        for code in [generic, at_start] {
            assert_eq!(part_of(code), Vec::from_iter(code.lines()));
        }
    }
}
