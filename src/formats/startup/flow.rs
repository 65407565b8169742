//! Which statements of a function are run whenever it is.

use crate::formats::tokens::{self, Kind, Token};

/// Leaves out the functions that are kept for later, the branches that depend on something unknown, and all
/// that follows a `return` which may be taken.
pub fn surely_run<'a>(code: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut run, mut rest) = (Vec::new(), code);
    // What follows each function body that is being read, the innermost last.
    let mut after_bodies: Vec<&[Token]> = Vec::new();
    while let [token, following @ ..] = rest {
        while after_bodies.last().is_some_and(|after| after.len() >= rest.len()) {
            after_bodies.pop();
        }
        let is_assigned = run.last().is_some_and(|last: &Token| last.is(b'=') || last.is(b':'));
        run.push(*token);
        rest = following;
        let after_function = after_bodies.last().copied().unwrap_or_default();
        match token.text {
            "return" | "goto" => {
                run.extend(rest_of_statement(rest));
                rest = after_function;
            }
            "func" => {
                let Some(Block { after, .. }) = Block::next_in(rest) else { continue };
                if is_assigned && !after.first().is_some_and(|next| next.is(b'(')) {
                    rest = after;
                } else {
                    after_bodies.push(after);
                }
            }
            // What follows `&&` or `||` is run only sometimes.
            "&" | "|" if rest.first().is_some_and(|next| next.text == token.text) => {
                rest = &rest[rest_of_statement(rest).len()..];
            }
            "if" | "else" | "switch" | "select" | "for" => {
                let Some(block) = Block::next_in(rest) else { continue };
                // `if name != ""` lets the linker switch the driver off, which it seldom does.
                if token.text == "if" && tests_the_name(block.head, b'!', block.body) {
                    continue;
                }
                if token.text == "if" {
                    run.extend(surely_run(block.head));
                }
                let is_switch_off = token.text == "if" && tests_the_name(block.head, b'=', block.after);
                rest = if may_leave(block.body) && !is_switch_off { after_function } else { block.after };
            }
            _ => {}
        }
    }
    run
}

/// The braces of a statement or a function, with what stands before and after them.
struct Block<'t, 'a> {
    head: &'t [Token<'a>],
    body: &'t [Token<'a>],
    after: &'t [Token<'a>],
}

impl<'t, 'a> Block<'t, 'a> {
    fn next_in(code: &'t [Token<'a>]) -> Option<Self> {
        let mut at = 0;
        while let Some(token) = code.get(at) {
            if token.nesting() < 0 {
                return None;
            }
            let length = if token.nesting() > 0 { tokens::bracketed_length(&code[at..]) } else { 1 };
            let (head, after) = (&code[..at], &code[at + length..]);
            // The braces of a type or a literal in the head are followed by more of the head.
            let is_in_head = after.first().is_some_and(|next| next.is(b'{'));
            if token.is(b'{') && !is_in_head {
                return Some(Self { head, body: &code[at..at + length], after });
            }
            at += length;
        }
        None
    }
}

/// Whether a condition is `name != ""`, or with `operator` `=` is `name == ""`, of a name that `code` passes on.
fn tests_the_name(condition: &[Token], operator: u8, code: &[Token]) -> bool {
    let [name, first, second, empty] = condition else { return false };
    let is_passed = |pair: &[Token]| pair[0].is(b'(') && pair[1].text == name.text;
    first.is(operator) && second.is(b'=') && empty.text == "\"\"" && code.windows(2).any(is_passed)
}

/// Whether a block can end its function, or jump over what follows. A function inside it cannot.
fn may_leave(mut block: &[Token]) -> bool {
    while let [token, rest @ ..] = block {
        block = match token.text {
            "return" | "goto" => return true,
            "func" => Block::next_in(rest).map_or(rest, |inner| inner.after),
            _ => rest,
        };
    }
    false
}

fn rest_of_statement<'t, 'a>(code: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    for (at, token) in code.iter().enumerate() {
        depth += token.nesting();
        if depth < 0 || (depth == 0 && token.kind == Kind::End) || token.text == "func" {
            return &code[..at];
        }
    }
    code
}
