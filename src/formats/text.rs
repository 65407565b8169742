//! Text as people and their shells save it.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::error::SyntaxError;

/// Decodes UTF-8, or the encoding that a byte order mark names.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SyntaxError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    match text.lines().next().and_then(|first| first.find('\0')) {
        Some(offset) => Err(SyntaxError::at(
            &text,
            offset,
            "a zero byte, so this is no text; save it as UTF-8, or as UTF-16 with a byte order mark",
        )),
        None => Ok(text),
    }
}

/// `new` with the line endings of `old`. A line that is new gets the ending that most lines have.
pub fn with_line_endings_of(old: &str, new: &str) -> String {
    let usual = line_ending(old);
    let endings: HashMap<&str, &str> = old
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| (line.trim_end(), line_ending(line)))
        .collect();
    let mut text = String::with_capacity(new.len());
    for line in new.lines() {
        text.push_str(line);
        text.push_str(endings.get(line).copied().unwrap_or(usual));
    }
    text
}

/// The ending that most lines of a text have.
pub fn line_ending(text: &str) -> &'static str {
    if 2 * text.matches("\r\n").count() > text.matches('\n').count() { "\r\n" } else { "\n" }
}

/// Whether a line is go's own progress, or a warning, caught by `2>&1`.
pub fn is_go_chatter(line: &str) -> bool {
    let message = line.trim_start().trim_start_matches("go : ").strip_prefix("go: ");
    let starts = ["downloading ", "finding ", "extracting ", "found ", "warning", "ignoring ", "dropping "];
    message.is_some_and(|message| starts.iter().any(|start| message.starts_with(start)))
}

/// The value of a double-quoted Go string, given what stands between the quotes.
pub fn unquote(body: &str) -> Option<Cow<'_, str>> {
    if !body.contains('\\') {
        return Some(Cow::Borrowed(body));
    }
    let mut value = Vec::new();
    let mut rest = body;
    while let Some((plain, escape)) = rest.split_once('\\') {
        value.extend(plain.as_bytes());
        let number = |digits, radix| u32::from_str_radix(escape.get(digits)?, radix).ok();
        let length = match escape.bytes().next()? {
            kind @ (b'u' | b'U') => {
                let length = if kind == b'u' { 5 } else { 9 };
                value.extend(char::from_u32(number(1..length, 16)?)?.to_string().as_bytes());
                length
            }
            kind @ (b'x' | b'0'..=b'7') => {
                let byte = if kind == b'x' { number(1..3, 16) } else { number(0..3, 8) };
                value.push(u8::try_from(byte?).ok()?);
                3
            }
            letter => {
                value.push(b"\x07\x08\x0c\n\r\t\x0b\\\""[memchr::memchr(letter, b"abfnrtv\\\"")?]);
                1
            }
        };
        rest = &escape[length..];
    }
    value.extend(rest.as_bytes());
    String::from_utf8(value).ok().map(Cow::Owned)
}

/// Foreign text with everything that could steer a terminal replaced by its escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// The start of a long piece of input, for quoting in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 package`, `2 packages`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and 19 more`.
pub fn listing<T: ToString>(items: impl IntoIterator<Item = T>, shown: usize) -> String {
    let mut words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if words.len() > shown.saturating_add(1) {
        let hidden = words.len() - shown;
        words.truncate(shown);
        words.push(format!("{hidden} more"));
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} and {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The names that `wrong` is most likely a slip for, best first.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wrong = wrong.to_lowercase();
    let score = |name: &str| {
        let name = name.to_lowercase();
        let likeness = strsim::normalized_damerau_levenshtein(&wrong, &name);
        if name.contains(&wrong) { 0.8 + likeness / 5.0 } else { likeness }
    };
    let mut scored: Vec<(f64, &str)> = known.into_iter().map(|name| (score(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().filter(|(score, _)| *score >= 0.6).take(3).map(|(_, name)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unquotes_go_escapes() {
        assert_eq!(unquote(r#"a\x2fb\057\u00e9\""#).unwrap(), "a/b/é\"");
        for bad in [r"\q", r"\x2", r"\é", r"\xé0", "\\"] {
            assert_eq!(unquote(bad), None, "{bad}");
        }
    }

    #[test]
    fn each_line_keeps_its_ending() {
        assert_eq!(with_line_endings_of("a\r\nb\nc\r\n", "a\nb\nd\n"), "a\r\nb\nd\r\n");
        assert_eq!(with_line_endings_of("", "a\n"), "a\n");
    }

    #[test]
    fn disarms_terminal_escapes() {
        assert_eq!(printable("a\x1b[2Jb\r"), "a\\u{1b}[2Jb\\r");
    }
}
