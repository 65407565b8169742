//! The top-level declarations of a Go file, without the function bodies and the values that no importer sees.

use std::ops::Range;

use super::Name;
use super::module::split_major;
use super::text::unquote;
use super::tokens::{Kind, Token, bracketed_length, statements};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Function { has_body: bool },
    Alias,
    Other,
}

pub struct Declaration<'a> {
    pub sort: Sort,
    pub names: Vec<Token<'a>>,
    /// The name of a method's type.
    pub receiver: Option<&'a str>,
    /// `const`, `var` or `type` for one line of a group, whose tokens lack it.
    keyword: &'a str,
    pub tokens: Vec<Token<'a>>,
}

/// An import line. The name is absent unless the file gives one.
pub struct Import<'a> {
    pub name: Option<&'a str>,
    pub path: Token<'a>,
}

impl Import<'_> {
    pub fn package(&self) -> Name {
        let body = self.path.text.trim_matches(['"', '`']);
        Name::from(&unquote(body).unwrap_or(body.into()))
    }

    pub fn line(&self) -> String {
        format!("import {} {}\n", self.name.unwrap_or_default(), self.path.text)
    }

    /// What the file calls the package, if its name is the last element of its path as usual.
    pub fn qualifier(&self) -> &str {
        self.name
            .unwrap_or_else(|| split_major(self.package().as_str()).0.rsplit('/').next().unwrap_or_default())
    }
}

pub fn read<'a>(tokens: &[Token<'a>]) -> (Vec<Import<'a>>, Vec<Declaration<'a>>) {
    let (mut imports, mut declarations) = (Vec::new(), Vec::new());
    for statement in statements(tokens) {
        let keyword = statement[0].text;
        let lines: Vec<&[Token]> = match &statement[1..] {
            [open, group @ .., _] if open.is(b'(') && keyword != "func" => statements(group).collect(),
            [] => continue,
            line => vec![line],
        };
        // Such constants get their values from their place in the group.
        let is_counted =
            |line: &&[Token]| line.iter().all(|t| !t.is(b'=')) || line.iter().any(|t| t.text == "iota");
        match keyword {
            "import" => imports.extend(lines.iter().map(|line| Import {
                name: (line.len() > 1).then_some(line[0].text),
                path: line[line.len() - 1],
            })),
            "func" => declarations.extend(function(statement)),
            "const" if lines.iter().any(is_counted) => {
                let names = lines.iter().flat_map(|line| leading_names(line)).collect();
                declarations.push(Declaration::new("", names, statement));
            }
            "const" | "var" | "type" => {
                declarations
                    .extend(lines.iter().map(|line| Declaration::new(keyword, leading_names(line), line)));
            }
            _ => {}
        }
    }
    (imports, declarations)
}

fn leading_names<'a>(line: &[Token<'a>]) -> Vec<Token<'a>> {
    let more = line.chunks(2).take_while(|pair| pair.get(1).is_some_and(|next| next.is(b','))).count();
    line.iter().step_by(2).take(more + 1).copied().collect()
}

fn function<'a>(statement: &[Token<'a>]) -> Option<Declaration<'a>> {
    let receiver =
        &statement[1..][..if statement[1].is(b'(') { bracketed_length(&statement[1..]) } else { 0 }];
    let words = receiver.iter().take_while(|token| !token.is(b'[')).filter(|token| token.kind == Kind::Word);
    let declaration = Declaration::new("", vec![*statement.get(1 + receiver.len())?], statement);
    let has_body =
        matches!(&declaration.tokens[..], [.., before, open, _] if open.is(b'{') && !opens_a_type(before));
    Some(Declaration {
        sort: Sort::Function { has_body },
        receiver: words.last().map(|word| word.text),
        ..declaration
    })
}

pub(super) fn opens_a_type(token: &Token) -> bool {
    matches!(token.text, "struct" | "interface")
}

impl<'a> Declaration<'a> {
    fn new(keyword: &'a str, names: Vec<Token<'a>>, mut rest: &[Token<'a>]) -> Self {
        let mut tokens = Vec::<Token>::new();
        let mut depth = 0;
        // The elements of `[...]T{}` give the array its length. This has the depth of each such `T` that is open.
        let mut counted = Vec::new();
        while let Some(&token) = rest.first() {
            let before = tokens.last().copied().unwrap_or(token);
            let opens_a_value = token.is(b'{') && !opens_a_type(&before);
            let is_hidden = opens_a_value && counted.pop_if(|of_type| *of_type == depth).is_none();
            depth += token.nesting();
            if token.is(b']') && before.kind == Kind::Ellipsis {
                counted.push(depth);
            }
            tokens.push(token);
            rest = &rest[if is_hidden { (bracketed_length(rest) - 1).max(1) } else { 1 }..];
        }
        let is_alias = keyword == "type" && tokens.iter().any(|token| token.is(b'='));
        Self {
            sort: if is_alias { Sort::Alias } else { Sort::Other },
            names,
            receiver: None,
            keyword,
            tokens,
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.sort, Sort::Function { .. })
    }

    /// Whether it is a function with type parameters, or a method of a type with some.
    pub fn is_generic_function(&self) -> bool {
        match &self.tokens[..] {
            _ if !self.is_function() => false,
            [_, receiver @ ..] if self.receiver.is_some() => {
                receiver[..bracketed_length(receiver)].iter().any(|token| token.is(b'['))
            }
            tokens => tokens.get(2).is_some_and(|after_name| after_name.is(b'[')),
        }
    }

    /// Its place in the source that it was read from, without the keyword of its group.
    pub fn span(&self, source: &str) -> Range<usize> {
        let (Some(first), Some(last)) = (self.tokens.first(), self.tokens.last()) else { return 0..0 };
        first.offset(source)..last.offset(source) + last.text.len()
    }

    fn write_keyword_to(&self, text: &mut String) {
        if !self.keyword.is_empty() {
            text.extend([self.keyword, " "]);
        }
    }

    /// Appends it as the source has it, with its body and its values.
    pub fn write_whole_to(&self, source: &str, text: &mut String) {
        self.write_keyword_to(text);
        text.extend([&source[self.span(source)], "\n"]);
    }

    /// Appends it as Go source, with one space wherever the file has a gap.
    pub fn write_to(&self, text: &mut String) {
        self.write_keyword_to(text);
        let mut previous: Option<Token> = None;
        for &token in &self.tokens {
            let is_apart = |previous: Token| {
                previous.text.as_bytes().as_ptr_range().end != token.text.as_ptr()
                    && previous.kind != Kind::End
                    && !(previous.is(b'{') && token.is(b'}'))
            };
            match token.kind {
                Kind::End => text.push('\n'),
                _ if previous.is_some_and(is_apart) => text.extend([" ", token.text]),
                _ => text.push_str(token.text),
            }
            previous = Some(token);
        }
        text.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::super::tokens::scan;
    use super::*;

    fn outlines(source: &str) -> Vec<String> {
        let describe = |declaration: &Declaration| {
            let names: Vec<&str> =
                declaration.receiver.into_iter().chain(declaration.names.iter().map(|n| n.text)).collect();
            let mut text = format!("{}: ", names.join(","));
            declaration.write_to(&mut text);
            text.trim_end().to_owned()
        };
        read(&scan(source).list).1.iter().map(describe).collect()
    }

    #[test]
    fn bodies_and_elements_go_and_types_stay() {
        let source = "package p\nfunc (t *T[K, V]) M() struct{ a int } { return x }\nvar (\na, b = T{1}, func() { c() } // d\n\
                      e = [...]T{{1}, {2}}\n)\nconst (\nF = iota\nG\n)\nconst (H = 1; I = 2)";
        let expected = [
            "T,M: func (t *T[K, V]) M() struct{ a int } {}",
            "a,b: var a, b = T{}, func() {}",
            "e: var e = [...]T{{}, {}}",
            "F,G: const ( F = iota\nG\n)",
            "H: const H = 1",
            "I: const I = 2",
        ];
        assert_eq!(outlines(source), expected);
    }

    #[test]
    fn a_literal_in_the_type_of_a_counted_array_does_not_take_its_place() {
        let source = "package p\nvar a = [...][len([1]int{7})]int{{1}, {2}}";
        assert_eq!(outlines(source), ["a: var a = [...][len([1]int{})]int{{}, {}}"]);
    }

    #[test]
    fn a_cut_file_gives_no_panic() {
        let source =
            "package p; import (a \"b\"); func (r R) F() interface{} {}; type (A = B); var c, d = [...]E{{}}";
        assert_eq!(outlines(source).len(), 3);
        (0..source.len()).for_each(|length| assert!(outlines(&source[..length]).len() <= 3));
    }
}
