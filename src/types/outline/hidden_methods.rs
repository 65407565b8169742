//! The unexported methods that no importer can notice.
//!
//! In the standard library they make a type such as `net.TCPAddr` differ by platform, and with it the
//! fingerprints of most packages. Without them, one verdict serves several builds.

use super::references::{self, Declared};
use crate::formats::Set;
use crate::formats::declarations::Declaration;
use crate::types::parsed::{Parsed, is_exported};

/// Keeps an unexported method only if an interface that exported names lead to may ask for it.
pub fn drop_hidden_methods(files: &mut [Parsed]) {
    let mut asked_for = Set::default();
    // A method that is kept may lead to a further interface.
    loop {
        let words = words_of_interfaces(files, &asked_for);
        if words.len() == asked_for.len() {
            break;
        }
        asked_for = words;
    }
    for file in files {
        file.declarations.retain(|declaration| is_kept(declaration, &asked_for));
    }
}

fn is_kept(declaration: &Declaration, asked_for: &Set<&str>) -> bool {
    declaration.receiver.is_none()
        || declaration.names.iter().any(|name| is_exported(name.text) || asked_for.contains(name.text))
}

fn words_of_interfaces<'a>(files: &[Parsed<'a>], asked_for: &Set<&str>) -> Set<&'a str> {
    let mut kept = Vec::new();
    for (file, parsed) in files.iter().enumerate() {
        let declarations = parsed.declarations.iter().filter(|found| is_kept(found, asked_for));
        kept.extend(declarations.map(|declaration| (file, declaration)));
    }
    let all: Vec<Declared> = kept.iter().map(|&(file, declaration)| Declared { file, declaration }).collect();
    let mut words = Set::default();
    for &position in references::graph(&all).node_weights() {
        let (_, declaration) = kept[position];
        let rest = declaration.tokens.iter().skip_while(|token| token.text != "interface");
        words.extend(rest.map(|token| token.text));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::source::File;

    #[test]
    fn only_an_interface_that_importers_reach_keeps_a_method() {
        let text = "package p\ntype T int\ntype I interface{ a() }\ntype j interface{ b() }\ntype k interface{ c() }\n\
                    func (T) a(j) {}\nfunc (T) b() {}\nfunc (T) c() {}\nfunc (T) D() {}";
        let file = File { name: "a.go".into(), text: text.into(), condition: String::new() };
        let mut files = [Parsed::new(&file)];
        drop_hidden_methods(&mut files);
        let methods = files[0].declarations.iter().filter(|found| found.receiver.is_some());
        assert_eq!(methods.map(|found| found.names[0].text).collect::<Vec<_>>(), ["a", "b", "D"]);
    }
}
