//! The line-and-block syntax that go.mod and go.work share, with byte positions.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::SyntaxError;
use crate::formats::text::unquote;

pub type Span = Range<usize>;

#[derive(Debug, Clone)]
pub struct Token<'a> {
    /// Without quotes.
    pub text: Cow<'a, str>,
    pub span: Span,
}

/// One directive: a line of its own, or a line inside a block.
#[derive(Debug)]
pub struct Line<'a> {
    pub verb: Token<'a>,
    pub arguments: Vec<Token<'a>>,
    /// The whole line, with its line ending.
    pub span: Span,
    /// The trailing comment, from `//` to the end of its text.
    pub comment: Option<Span>,
    /// The comment lines directly above.
    pub above: Option<Span>,
    pub block: Option<usize>,
}

#[derive(Debug)]
pub struct Block {
    /// From the opening line to the end of the closing line.
    pub span: Span,
    pub above: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Syntax<'a> {
    pub lines: Vec<Line<'a>>,
    pub blocks: Vec<Block>,
    /// Every comment, in order.
    pub comments: Vec<Span>,
}

pub fn parse(text: &str) -> Result<Syntax<'_>, SyntaxError> {
    if text.starts_with('\u{feff}') {
        let advice = "go rejects a byte order mark here; save the file as UTF-8 without one";
        return Err(SyntaxError::at(text, 0, advice));
    }
    let mut syntax = Syntax::default();
    let mut open: Option<Token> = None;
    let mut above: Option<Span> = None;
    let mut start = 0;
    for raw in text.split_inclusive('\n') {
        let span = start..start + raw.len();
        start = span.end;
        let (mut tokens, comment) = tokenize(text, span.clone())?;
        syntax.comments.extend(comment.clone());
        if tokens.is_empty() {
            above = comment.map(|_| above.map_or(span.start, |run| run.start)..span.end);
            continue;
        }
        let above = above.take();
        let is = |token: &Token, mark: &str| &text[token.span.clone()] == mark;
        let (verb, block) = match (&open, tokens.as_slice()) {
            (Some(_), [close, rest @ ..]) if is(close, ")") => {
                if let Some(extra) = rest.first() {
                    return Err(SyntaxError::at(text, extra.span.start, "expected a new line after `)`"));
                }
                syntax.blocks.last_mut().expect("a block is open").span.end = span.end;
                open = None;
                continue;
            }
            (Some(verb), _) => (verb.clone(), Some(syntax.blocks.len() - 1)),
            (None, [_, .., left, right]) if is(left, "(") && is(right, ")") => continue,
            (None, [verb, .., left]) if is(left, "(") => {
                open = Some(verb.clone());
                syntax.blocks.push(Block { span, above });
                continue;
            }
            (None, _) => (tokens.remove(0), None),
        };
        syntax.lines.push(Line { verb, arguments: tokens, span, comment, above, block });
    }
    match open {
        Some(verb) => Err(SyntaxError::at(text, verb.span.start, "this block has no closing `)`")),
        None => Ok(syntax),
    }
}

fn tokenize(text: &str, line: Span) -> Result<(Vec<Token<'_>>, Option<Span>), SyntaxError> {
    let bytes = &text.as_bytes()[..line.end];
    let mut tokens = Vec::new();
    let mut at = line.start;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        match (byte, bytes.get(at + 1)) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => {
                at += 1;
                continue;
            }
            (b'/', Some(b'/')) => {
                return Ok((tokens, Some(at..at + text[at..line.end].trim_end().len())));
            }
            (b'/', Some(b'*')) => return Err(SyntaxError::at(text, at, "only // comments are allowed")),
            (b'"', _) => {
                at = closing_quote(bytes, at)
                    .ok_or_else(|| SyntaxError::at(text, start, "this string has no closing quote"))?;
                let value = unquote(&text[start + 1..at - 1])
                    .ok_or_else(|| SyntaxError::at(text, start, "this string has an invalid escape"))?;
                tokens.push(Token { text: value, span: start..at });
                continue;
            }
            _ if is_punctuation(byte) => at += 1,
            _ if byte.is_ascii_control() => {
                return Err(SyntaxError::at(text, at, format!("unexpected character {:?}", byte as char)));
            }
            _ => at = word_end(bytes, at),
        }
        tokens.push(Token { text: Cow::Borrowed(&text[start..at]), span: start..at });
    }
    Ok((tokens, None))
}

fn is_punctuation(byte: u8) -> bool {
    matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',')
}

fn word_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at) {
        let comment = byte == b'/' && matches!(bytes.get(at + 1), Some(b'/' | b'*'));
        if byte <= b' ' || byte == 0x7f || is_punctuation(byte) || comment {
            break;
        }
        at += 1;
    }
    at
}

/// The position after the quote that closes the string at `open`.
fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
