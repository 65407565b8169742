//! Changes a go.mod or go.work by byte ranges, so that comments, order and line endings survive.

use std::collections::BTreeMap;

use super::parse::is_indirect;
use super::syntax::{self, Line, Span, Syntax};
use super::{Replacement, Requirement};
use crate::error::SyntaxError;
use crate::formats::text::{line_ending, with_line_endings_of};
use crate::formats::{GoVersion, Module, Name, Set};

/// The directives that the file should end up with.
pub struct Wanted<'a> {
    pub go: Option<GoVersion>,
    pub toolchain: Option<Name>,
    pub tools: &'a [Name],
    pub requires: &'a [Requirement],
    pub replaces: &'a [Replacement],
    pub excludes: &'a [Module],
    /// The comment for a `replace` or `exclude` that is added for this module path.
    pub reason: &'a dyn Fn(&str) -> Option<String>,
}

/// A directive as text: the words that identify it, and the words that may change.
struct Entry {
    verb: &'static str,
    key: String,
    value: String,
    indirect: bool,
}

pub fn rewrite(text: &str, wanted: &Wanted) -> Result<String, SyntaxError> {
    let syntax = syntax::parse(text)?;
    let newline = line_ending(text);
    let mut editor = Editor { text, syntax: &syntax, newline, patches: Vec::new(), removed: Set::default() };
    let mut entries: BTreeMap<(&str, String), Entry> =
        entries(wanted).map(|entry| ((entry.verb, entry.key.clone()), entry)).collect();
    for line in &syntax.lines {
        let Some((verb, key, value)) = identify(line) else { continue };
        match entries.remove(&(verb, key)) {
            Some(entry) => editor.update(line, value, &entry),
            None if verb == "go" => {}
            None => editor.remove(line),
        }
    }
    editor.add(entries.into_values().collect(), wanted);
    editor.drop_emptied_blocks();
    Ok(editor.finish())
}

/// go's own new text for a file, with the line endings of the old, and a reason beside each added directive.
pub fn adopt(old: &str, new: &str, reason: &dyn Fn(&str) -> Option<String>) -> Result<String, SyntaxError> {
    let known: Set<_> = syntax::parse(old)?.lines.iter().filter_map(identify).collect();
    let mut text = new.to_owned();
    for line in syntax::parse(new)?.lines.iter().rev().filter(|line| line.comment.is_none()) {
        if let Some(("replace" | "exclude", ..)) = identify(line).filter(|entry| !known.contains(entry))
            && let Some(reason) = reason(&line.arguments[0].text)
        {
            let end = line.span.start + new[line.span.clone()].trim_end().len();
            text.insert_str(end, &format!(" // {reason}"));
        }
    }
    Ok(with_line_endings_of(old, &text))
}

/// The verb and the arguments of each line of `old` that has no successor in `new`.
pub fn dropped(old: &str, new: &str) -> Result<Vec<(&'static str, String)>, SyntaxError> {
    let kept: Set<_> = syntax::parse(new)?.lines.iter().filter_map(identify).collect();
    let mut dropped = Vec::new();
    for line in &syntax::parse(old)?.lines {
        if let Some((verb, ..)) = identify(line).filter(|entry| !kept.contains(entry)) {
            let words = Vec::from_iter(line.arguments.iter().map(|token| &*token.text));
            dropped.push((verb, words.join(" ")));
        }
    }
    Ok(dropped)
}

fn entries<'a>(wanted: &'a Wanted) -> impl Iterator<Item = Entry> + 'a {
    let entry = |verb, key, value| Entry { verb, key, value, indirect: false };
    let requires = wanted.requires.iter().map(move |Requirement { module, indirect }| Entry {
        indirect: *indirect,
        ..entry("require", module.path.to_string(), module.version.to_string())
    });
    let replaces =
        wanted.replaces.iter().map(move |r| entry("replace", format!("{} =>", r.old), r.new.to_string()));
    let excludes = wanted.excludes.iter().map(move |m| entry("exclude", m.to_string(), String::new()));
    let go = wanted.go.map(|go| entry("go", String::new(), go.to_string()));
    let toolchain = wanted.toolchain.map(|name| entry("toolchain", String::new(), name.to_string()));
    let tools = wanted.tools.iter().map(move |tool| entry("tool", tool.to_string(), String::new()));
    requires.chain(replaces).chain(excludes).chain(go).chain(toolchain).chain(tools)
}

/// The verb and key of a line, and the index of its first argument that may change.
pub(super) fn identify(line: &Line) -> Option<(&'static str, String, usize)> {
    let words: Vec<&str> = line.arguments.iter().map(|token| &*token.text).collect();
    let (verb, length) = match &*line.verb.text {
        "go" => ("go", 0),
        "toolchain" => ("toolchain", 0),
        "tool" => ("tool", 1),
        "require" => ("require", 1),
        "exclude" => ("exclude", words.len()),
        "replace" => ("replace", words.iter().position(|word| *word == "=>")? + 1),
        _ => return None,
    };
    Some((verb, words.get(..length)?.join(" "), length))
}

struct Editor<'a> {
    text: &'a str,
    syntax: &'a Syntax<'a>,
    newline: &'static str,
    patches: Vec<(Span, String)>,
    /// The starts of removed lines.
    removed: Set<usize>,
}

impl<'a> Editor<'a> {
    fn update(&mut self, line: &Line, first_value: usize, entry: &Entry) {
        let values = &line.arguments[first_value..];
        let (Some(first), Some(last)) = (values.first(), values.last()) else { return };
        let words: Vec<String> = values.iter().map(|token| super::quote(&token.text)).collect();
        if words.join(" ") != entry.value {
            self.patches.push((first.span.start..last.span.end, entry.value.clone()));
        }
        if entry.verb == "require" && self.is_indirect(line) != entry.indirect {
            let end = line.comment.as_ref().map_or(last.span.end, |comment| comment.end);
            let comment = self.text[last.span.end..end].trim().trim_start_matches("//").trim();
            let rest = comment.strip_prefix("indirect").filter(|_| !entry.indirect);
            let comment = match (entry.indirect, rest.map_or(comment, |r| r.trim_start_matches(';').trim())) {
                (true, "") => " // indirect".to_owned(),
                (true, note) => format!(" // indirect; {note}"),
                (false, "") => String::new(),
                (false, note) => format!(" // {note}"),
            };
            self.patches.push((last.span.end..end, comment));
        }
    }

    fn is_indirect(&self, line: &Line) -> bool {
        line.comment.clone().is_some_and(|span| is_indirect(&self.text[span]))
    }

    fn remove(&mut self, line: &Line) {
        self.removed.insert(line.span.start);
        // As in go, the comments above it go too. `comments::restore` brings them back.
        let span = line.above.as_ref().unwrap_or(&line.span).start..line.span.end;
        let span = if line.block.is_some() { span } else { self.with_gap(span) };
        self.patches.push((span, String::new()));
    }

    /// Widens a paragraph by the blank line before it, so that removing it leaves one gap.
    fn with_gap(&self, span: Span) -> Span {
        let after = &self.text[span.end..];
        let alone = self.text[..span.start].ends_with(&self.newline.repeat(2))
            && (after.is_empty() || after.starts_with(self.newline));
        span.start - if alone { self.newline.len() } else { 0 }..span.end
    }

    fn add(&mut self, entries: Vec<Entry>, wanted: &Wanted) {
        let newline = self.newline;
        let mut homeless: BTreeMap<(usize, &str, bool), Vec<String>> = BTreeMap::new();
        for entry in entries {
            let comment = match entry.verb {
                "replace" | "exclude" => {
                    let reason = (wanted.reason)(entry.key.split(' ').next().unwrap_or_default());
                    reason.map_or(String::new(), |reason| format!(" // {reason}"))
                }
                _ if entry.indirect => " // indirect".to_owned(),
                _ => String::new(),
            };
            let words = format!("{} {}", entry.key, entry.value);
            let written = format!("{}{comment}", words.trim());
            if let Some((at, indent)) = self.place_in_block(&entry) {
                self.patches.push((at..at, format!("{indent}{written}{newline}")));
            } else {
                let order = ["go", "toolchain", "tool", "require", "replace", "exclude"]
                    .iter()
                    .position(|v| *v == entry.verb);
                homeless.entry((order.unwrap_or(0), entry.verb, entry.indirect)).or_default().push(written);
            }
        }
        let end = self.text.len();
        if !homeless.is_empty() && !self.text.ends_with('\n') {
            self.patches.push((end..end, newline.to_owned()));
        }
        for ((_, verb, _), lines) in homeless {
            let paragraph = match lines.as_slice() {
                [only] => only.clone(),
                _ => format!("({newline}\t{}{newline})", lines.join(&format!("{newline}\t"))),
            };
            self.patches.push((end..end, format!("{newline}{verb} {paragraph}{newline}")));
        }
    }

    /// The sorted position in the last block that holds lines of the same kind, and its indent.
    fn place_in_block(&self, entry: &Entry) -> Option<(usize, &'a str)> {
        let alike = |line: &&Line| line.verb.text == entry.verb && self.is_indirect(line) == entry.indirect;
        let block = self.syntax.lines.iter().rev().filter(alike).find_map(|line| line.block)?;
        let lines = || self.syntax.lines.iter().filter(move |line| line.block == Some(block));
        let last = lines().next_back()?;
        let next = lines().find(|line| identify(line).is_some_and(|(_, key, _)| key > entry.key));
        let at = next.map_or(last.span.end, |line| line.above.as_ref().unwrap_or(&line.span).start);
        Some((at, &self.text[last.span.start..last.arguments.first()?.span.start]))
    }

    fn drop_emptied_blocks(&mut self) {
        let mut emptied: BTreeMap<usize, bool> = BTreeMap::new();
        for line in &self.syntax.lines {
            if let Some(block) = line.block {
                *emptied.entry(block).or_insert(true) &= self.removed.contains(&line.span.start);
            }
        }
        for (block, _) in emptied.into_iter().filter(|(_, emptied)| *emptied) {
            let span = self.syntax.blocks[block].span.clone();
            if !self.patches.iter().any(|(at, new)| span.contains(&at.start) && !new.is_empty()) {
                self.patches.retain(|(at, _)| !span.contains(&at.start));
                self.patches.push((self.with_gap(span), String::new()));
            }
        }
    }

    fn finish(mut self) -> String {
        self.patches.sort_by_key(|(span, _)| (span.start, span.end));
        let mut result = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (span, replacement) in &self.patches {
            result.push_str(&self.text[copied..span.start.max(copied)]);
            result.push_str(replacement);
            copied = copied.max(span.end);
        }
        result + &self.text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Dialect, parse};
    use super::*;

    fn rewritten(text: &str, target: &str) -> String {
        let file = parse(target, Dialect::Dependency).unwrap();
        let wanted = Wanted {
            go: file.go_version(),
            toolchain: file.toolchain,
            tools: &file.tools,
            requires: &file.requires.iter().map(|line| line.value).collect::<Vec<_>>(),
            replaces: &file.replacements().collect::<Vec<_>>(),
            excludes: &file.excludes.iter().map(|line| line.value).collect::<Vec<_>>(),
            reason: &|path| Some(format!("because of {path}")),
        };
        rewrite(text, &wanted).unwrap()
    }

    #[test]
    fn keeps_comments_order_and_line_endings() {
        let text = "module m\n\ngo 1.21\n\ntoolchain go1.22.0\n\nrequire (\n  z.com/z v1.0.0 // pinned\n  \
                    // About a.\n  a.com/a v1.0.0 // indirect; note\n  b.com/b v1.0.0\n)\n\n\
                    exclude (\n\tq.com/q v1.0.0\n)\n";
        let target = "go 1.23.0\nrequire z.com/z v1.1.0 // indirect\nrequire a.com/a v1.0.0\n\
                      require zz.com/n v0.1.0\nreplace a.com/a => ./a";
        let expected = "module m\n\ngo 1.23.0\n\nrequire (\n  z.com/z v1.1.0 // indirect; pinned\n  \
                        // About a.\n  a.com/a v1.0.0 // note\n  zz.com/n v0.1.0\n)\n\n\
                        replace a.com/a => ./a // because of a.com/a\n";
        assert_eq!(rewritten(text, target), expected);
        assert_eq!(rewritten(&text.replace('\n', "\r\n"), target), expected.replace('\n', "\r\n"));
    }

    #[test]
    fn changes_nothing_when_nothing_differs() {
        let text = "module m\ngo 1.21\nrequire \"a.com/a\"   v1.0.0//indirect\nreplace a.com/a => \"./a b\"";
        assert_eq!(rewritten(text, text), text);
    }
}
