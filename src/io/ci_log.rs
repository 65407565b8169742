//! Keeps foreign text from acting as a command when a CI job prints it.
//!
//! GitHub's runner takes a line that starts with `::` for a command, even after spaces, and `##[` anywhere.

use anstream::adapter::strip_str;

const OLD_COMMAND: &str = "##[";

/// For a whole output that people read. It may have colour codes.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if strip_str(line).to_string().trim_start().starts_with("::") {
            safe.push_str(&line.replacen(':', "\\:", 1));
        } else {
            safe.push_str(line);
        }
    }
    safe.replace(OLD_COMMAND, "## [")
}

/// For JSON, whose values stay the same. Its strings never start a line.
pub fn inert_json(json: &str) -> String {
    json.replace(OLD_COMMAND, "##\\u005b")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_is_a_command() {
        assert_eq!(
            inert("a::b\n \u{a0}::error::x\n\x1b[1m::y ##[z]"),
            "a::b\n \u{a0}\\::error::x\n\x1b[1m\\::y ## [z]"
        );
        let json = inert_json("\"##[error]\"");
        assert!(!json.contains("##["));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "##[error]");
    }
}
