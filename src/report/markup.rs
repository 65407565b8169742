//! Foreign text in GitHub's Markdown: it stays text, and becomes no markup, link or mention.

use crate::formats::Version;
use crate::formats::text::printable;

/// It is invisible, and ends the patterns that GitHub looks for.
const ZERO_WIDTH_SPACE: &str = "\u{200b}";
/// It does the same, and is not copied with a command.
const EMPTY_COMMENT: &str = "<!-- -->";

/// The fence is longer than any run of backticks inside.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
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
