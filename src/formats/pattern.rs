//! Package patterns as go takes them, in which `...` stands for any text.

use super::module::is_within;

/// `a/...` also matches `a`, and no wildcard reaches into a vendor folder.
pub fn matches(pattern: &str, path: &str) -> bool {
    let is_vendored = |path: &str| format!("/{path}").contains("/vendor/");
    let fits = |pattern: &str| {
        let Some((head, rest)) = pattern.split_once("...") else { return pattern == path };
        let (middle, tail) = rest.rsplit_once("...").unwrap_or(("", rest));
        let inner = path.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
        inner
            .and_then(|inner| {
                middle.split("...").try_fold(inner, |left, part| Some(left.split_once(part)?.1))
            })
            .is_some()
    };
    (fits(pattern) || pattern.strip_suffix("/...").is_some_and(fits))
        && (pattern == path || is_vendored(pattern) || !is_vendored(path))
}

/// Whether something at or below `root` could match.
pub fn can_match_below(pattern: &str, root: &str) -> bool {
    match pattern.split_once("...") {
        Some((head, _)) => is_within(head, root) || root.starts_with(head),
        None => is_within(pattern, root),
    }
}

/// The folders before the first wildcard.
pub fn stem(pattern: &str) -> &str {
    match pattern.split_once("...") {
        Some((head, _)) => head.rsplit_once('/').map_or("", |(folders, _)| folders),
        None => pattern,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_may_stand_anywhere() {
        for (pattern, path) in
            [("a/...", "a"), ("a/...", "a/b/c"), ("a.../b", "a.net/x/b"), (".../b/...", "a/b")]
        {
            assert!(matches(pattern, path), "{pattern} {path}");
        }
        for (pattern, path) in
            [("a/...", "ab"), ("a/...", "a/vendor/b"), ("ab...ba", "aba"), ("a...b...c", "ac")]
        {
            assert!(!matches(pattern, path), "{pattern} {path}");
        }
        assert!(can_match_below("a/b/...", "a") && can_match_below("a/b/...", "a/b/c"));
        assert!(!can_match_below("a/b/...", "a/bc"));
        assert_eq!(["a/b/...", "a/b.../c", "a..."].map(stem), ["a/b", "a", ""]);
    }
}
