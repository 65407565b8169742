//! The patterns of `//go:embed`.

pub const DIRECTIVE: &str = "//go:embed";

/// The patterns in a comment. There are none unless it is such a directive.
pub fn patterns(comment: &str) -> Vec<String> {
    match comment.strip_prefix(DIRECTIVE) {
        Some(rest) if rest.starts_with([' ', '\t']) => {
            shlex::split(&rest.replace('`', "'")).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// A pattern that matches a folder takes the files in it, and without `all:` not the hidden ones.
pub fn takes(pattern: &str, file: &str) -> bool {
    let plain = pattern.strip_prefix("all:");
    // This crate spells negation as a shell does, and gives `**` a meaning that go does not.
    let Ok(glob) = glob::Pattern::new(&plain.unwrap_or(pattern).replace("[^", "[!").replace("**", "*"))
    else {
        return true;
    };
    let elements: Vec<&str> = file.split('/').collect();
    let Some((head, inside)) = elements.split_at_checked(pattern.split('/').count()) else { return false };
    glob.matches(&head.join("/"))
        && (plain.is_some() || !inside.iter().any(|name| name.starts_with(['.', '_'])))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_embeds_its_visible_files() {
        for (pattern, file, expected) in [
            ("dist", "dist/a/b.js", true),
            ("dist", "dist/.keep", false),
            ("all:dist", "dist/.keep", true),
            ("dist/*", "dist/.keep", true),
            ("*.txt", "a/b.txt", false),
        ] {
            assert_eq!(super::takes(pattern, file), expected, "{pattern} {file}");
        }
    }
}
