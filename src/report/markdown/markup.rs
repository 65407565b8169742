//! Foreign text in GitHub's Markdown: it stays text, and becomes no markup, link or mention.

use crate::formats::Version;
use crate::formats::text::printable;

/// It is invisible, and ends the patterns that GitHub looks for.
const ZERO_WIDTH_SPACE: &str = "\u{200b}";
/// It does the same, and is not copied with a command.
const EMPTY_COMMENT: &str = "<!-- -->";

/// A part of a sentence.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// Without its backticks.
    Code(&'a str),
    /// A word, and its address.
    Link(&'a str, &'a str),
}

/// Finds what stands between backticks, and the words for which `address_of` has a page.
pub fn pieces<'a>(sentence: &'a str, address_of: impl Fn(&str) -> Option<&'a str>) -> Vec<Piece<'a>> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(next) = sentence[at..].chars().next() {
        let (before, rest) = sentence.split_at(at);
        let (piece, length) = if !starts_a_word(before) {
            (None, next.len_utf8())
        } else if let Some(code) = leading_code(rest) {
            (Some(Piece::Code(code)), code.len() + 2)
        } else if let Some(address) = address_of(leading_id(rest)) {
            let id = leading_id(rest);
            (Some(Piece::Link(id, address)), id.len())
        } else {
            (None, next.len_utf8())
        };
        if let Some(piece) = piece {
            pieces.extend([Piece::Text(&sentence[start..at]), piece]);
            start = at + length;
        }
        at += length;
    }
    pieces.push(Piece::Text(&sentence[start..]));
    pieces
}

fn leading_id(text: &str) -> &str {
    leading(text, |c| c.is_ascii_alphanumeric() || "-_:".contains(c)).trim_end_matches(':')
}

fn starts_a_word(before: &str) -> bool {
    before.is_empty() || before.ends_with([' ', '('])
}

/// The code that opens a text. It may have backticks of its own in pairs, as a struct's tags do.
fn leading_code(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('`').filter(|inside| !inside.starts_with(['`', ' ']))?;
    let mut depth = 0;
    for (at, _) in inside.match_indices('`') {
        if starts_a_word(&inside[..at]) {
            depth += 1;
        } else if depth > 0 {
            depth -= 1;
        } else {
            return Some(&inside[..at]);
        }
    }
    None
}

/// Code within a line. It must not stand in a table, where a `|` would end it.
pub fn code(text: &str) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let gap = if text.contains('`') { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// `address` has to be one that modclash has put together from plain names.
pub fn link(label: &str, address: &str) -> String {
    format!("[{}]({address})", escape(label).replace(ZERO_WIDTH_SPACE, ""))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The fence is longer than any run of backticks inside.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", printable(text.trim_end()))
}

/// The text on one line.
pub fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        escaped.push_str(separator(before, rest));
        match c {
            '\n' | '\t' => escaped.push(' '),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// What has to stand between two parts of a text, so that GitHub does not link them.
fn separator(before: &str, rest: &str) -> &'static str {
    if let Some(name) = before.strip_suffix('@') {
        return after_at_sign(name, rest);
    }
    let is_address = (before.ends_with(':') && rest.starts_with('/'))
        || (ends_with_any_case(before, "www") && rest.starts_with('.'));
    let is_issue = before.ends_with('#')
        || (ends_with_any_case(before, "gh-") && rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_address || is_issue || is_inside_a_commit(before, rest) { ZERO_WIDTH_SPACE } else { "" }
}

/// `@` makes a mention or a mail address. It is also in `module@version`, which should stay easy to copy.
fn after_at_sign(name: &str, rest: &str) -> &'static str {
    if !name.ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return ZERO_WIDTH_SPACE;
    }
    let host = leading(rest, |c| c.is_ascii_alphanumeric() || "._-".contains(c));
    match Version::parse(host.trim_end_matches('.')) {
        // The host of a mail address has a dot, and does not end in a digit.
        Some(_) if host.ends_with(|c: char| c.is_ascii_digit()) => "",
        Some(_) => EMPTY_COMMENT,
        None if host.contains('.') => ZERO_WIDTH_SPACE,
        None => "",
    }
}

/// Whether `before` ends with the first digit of a word that could be the hash of a commit.
fn is_inside_a_commit(before: &str, rest: &str) -> bool {
    let Some(earlier) = before.strip_suffix(|c: char| c.is_ascii_hexdigit()) else { return false };
    // The hash in a pseudo-version follows a dash.
    if earlier.ends_with(|c: char| c.is_alphanumeric() || c == '-') {
        return false;
    }
    let word = leading(rest, char::is_alphanumeric);
    // The time in a pseudo-version may follow a dot, and has the hash after it.
    let time = [&before[earlier.len()..], word].concat();
    let is_time = time.len() == 14 && time.bytes().all(|byte| byte.is_ascii_digit());
    if is_time && earlier.ends_with("0.") && rest[word.len()..].starts_with('-') {
        return false;
    }
    (6..40).contains(&word.len()) && word.chars().all(|c| c.is_ascii_hexdigit())
}

fn leading(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())]
}

fn ends_with_any_case(text: &str, ending: &str) -> bool {
    text.get(text.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_is_no_markup() {
        assert_eq!(escape("<b>[a](b)\n|`"), "&lt;b&gt;\\[a\\](b) \\|\\`");
        assert!(fenced("text", "```\n# out").starts_with("````text\n"));
    }

    #[test]
    fn a_command_is_found_whatever_backticks_come_before_it() {
        for (sentence, expected) in [
            ("run `go get a@v1.0.0`, or (`make`)", vec!["go get a@v1.0.0", "make"]),
            ("it wants `x…; `modclash fix` takes it", vec!["modclash fix"]),
            ("`struct{A int `json:\"a\"`}` is now `int`", vec!["struct{A int `json:\"a\"`}", "int"]),
            ("it`s ``` no code ``", vec![]),
        ] {
            let found = pieces(sentence, |_| None).into_iter().filter_map(|piece| match piece {
                Piece::Code(code) => Some(code),
                _ => None,
            });
            assert_eq!(Vec::from_iter(found), expected, "{sentence}");
        }
        assert_eq!(code("a `b`\n<c>"), "`` a `b` <c> ``");
    }

    #[test]
    fn foreign_text_is_no_link() {
        for marked in [
            "see https:^//a.example and (www^.a.example) or WWW^.A.EXAMPLE",
            "write to me@^a.example, mailto:me@^a.example or xmpp:me@^v1.example",
            "@^team, @^v1.0.0, #^12, owner/repo#^12, GH-^12 and gh-^12",
            "10.a^5c3785-x",
            "owner/repo@a^5c3785 and a^5c3785ed8d6a35868bc169f07e40e889087fd2e.",
        ] {
            assert_eq!(escape(&marked.replace('^', "")), marked.replace('^', ZERO_WIDTH_SPACE));
        }
    }

    #[test]
    fn a_module_with_its_version_can_be_copied() {
        for plain in [
            "a.example/b@v1.2.3 and",
            "b v0.0.0-20240101000000-abcdef123456",
            "b v0.2.1-0.20240101000000-abcdef123456",
            "GO-2024-2687",
        ] {
            assert_eq!(escape(plain), plain);
        }
        assert_eq!(escape("b@v1.0.0-beta or b@v1.0.0."), "b@<!-- -->v1.0.0-beta or b@<!-- -->v1.0.0.");
    }
}
