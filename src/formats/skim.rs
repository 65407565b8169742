//! The tokens that an outline needs, which of a function body or a composite literal are only those of each `x.y`.
//!
//! Most of a file lies in such braces, and passing over them takes a fraction of the time of `tokens::scan`.

use super::declarations::opens_a_type;
use super::lexer::{Class, Lexeme, Lexer, is_word_byte};
use super::tokens::{Kind, Tokens};

/// The bytes at which something can start that matters inside braces.
const STOPS: [bool; 256] = {
    let mut table = [false; 256];
    let mut stops = b"{}.\"'`/".as_slice();
    while let [stop, rest @ ..] = stops {
        table[*stop as usize] = true;
        stops = rest;
    }
    table
};

/// The declarations that these tokens give are those of `tokens::scan`.
pub fn scan(source: &str) -> Tokens<'_> {
    let mut tokens = Tokens::with_capacity(source.len() / 16);
    let mut lexer = Lexer::new(source.as_bytes());
    let mut depth = 0;
    // The elements of `[...]T{}` are a part of its type, so a declaration with one is read in full.
    let mut is_counted = false;
    while let Some(lexeme) = lexer.next() {
        let count = tokens.list.len();
        tokens.add(source, lexeme);
        let Some(&token) = tokens.list.get(count) else { continue };
        let before = tokens.list[count.saturating_sub(1)];
        depth += token.nesting();
        match token.kind {
            Kind::Ellipsis if before.is(b'[') => is_counted = true,
            Kind::End if depth <= 0 => is_counted = false,
            Kind::Mark(b'{') if !is_counted && !opens_a_type(&before) => {
                let end = Braces::new(source, &mut tokens).pass_over(lexeme.end);
                lexer = Lexer::starting_at(source.as_bytes(), end);
            }
            _ => {}
        }
    }
    tokens
}

/// The way through one pair of braces.
struct Braces<'t, 'a> {
    source: &'a str,
    tokens: &'t mut Tokens<'a>,
    /// Where the last word ends that has a dot before it. In `a.b.c`, `b` is no qualifier.
    selected_end: usize,
    /// Where the last block comment ends, and where the code before it does.
    comment_end: usize,
    code_end: usize,
}

impl<'t, 'a> Braces<'t, 'a> {
    fn new(source: &'a str, tokens: &'t mut Tokens<'a>) -> Self {
        Self { source, tokens, selected_end: 0, comment_end: 0, code_end: 0 }
    }

    /// Starts behind the opening brace, and returns the place of the closing one or the end of the source.
    fn pass_over(&mut self, mut at: usize) -> usize {
        let bytes = self.source.as_bytes();
        let mut depth = 1;
        while let Some(distance) = bytes[at..].iter().position(|byte| STOPS[usize::from(*byte)]) {
            let Some(lexeme) = Lexer::starting_at(bytes, at + distance).next() else { break };
            at = lexeme.end;
            match lexeme.class {
                Class::Mark(b'{') => depth += 1,
                Class::Mark(b'}') if depth == 1 => return lexeme.start,
                Class::Mark(b'}') => depth -= 1,
                Class::Mark(b'.') => at = self.add_selector(lexeme),
                Class::LineComment => self.tokens.add(self.source, lexeme),
                Class::BlockComment => {
                    self.code_end = self.end_of_code_before(lexeme.start);
                    self.comment_end = lexeme.end;
                }
                _ => {}
            }
        }
        bytes.len()
    }

    /// Adds the dot with the words around it, if the first starts an expression. Returns where to go on.
    fn add_selector(&mut self, dot: Lexeme) -> usize {
        let bytes = self.source.as_bytes();
        let end = self.end_of_code_before(dot.start);
        let start = end - bytes[..end].iter().rev().take_while(|byte| is_word_byte(**byte)).count();
        let is_end_of_number = start < end && bytes[start].is_ascii_digit();
        let is_code = |next: &Lexeme| {
            !matches!(next.class, Class::LineBreak | Class::LineComment | Class::BlockComment)
        };
        let Some(selected) = Lexer::starting_at(bytes, dot.end).find(is_code) else { return dot.end };
        if is_end_of_number || selected.class != Class::Word {
            return dot.end;
        }
        if start < end && end != self.selected_end {
            for lexeme in [Lexeme { class: Class::Word, start, end }, dot, selected] {
                self.tokens.add(self.source, lexeme);
            }
        }
        self.selected_end = selected.end;
        selected.end
    }

    /// Goes back over the spaces and the block comments of a line.
    fn end_of_code_before(&self, at: usize) -> usize {
        let end = self.source[..at].trim_end_matches([' ', '\t', '\r']).len();
        if end == self.comment_end { self.code_end } else { end }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skimmed(source: &str) -> String {
        Vec::from_iter(scan(source).list.iter().map(|token| token.text.trim())).join(" ")
    }

    #[test]
    fn each_qualified_name_is_kept_however_it_is_written() {
        let body = "a.A.x.y(); f().z\n// end.\nb /* } */ /* */ . // {\n B\n_ = 1.\nc.C(\"}.\", '}', `\n}`, .5, v.(T))\n\
                    func(x ...d.D) { é.É / e.E }";
        let expected = "func f ( ) { a . A b . B c . C d . D é . É e . E }";
        assert_eq!(skimmed(&format!("func f() {{{body}}}")), expected);
    }

    #[test]
    fn types_and_counted_elements_stay() {
        let source = "var a = [...]T{1, {x}}\nvar b = struct{ c int }{2}";
        assert_eq!(skimmed(source), "var a = [ ... ] T { 1 , { x } }  var b = struct { c int } { }");
    }
}
