//! Brings back the comments that go deletes along with a line of go.mod.

use std::collections::BTreeMap;

use super::edit::identify;
use super::syntax::{self, Line, Syntax};
use crate::error::SyntaxError;
use crate::formats::text::with_line_endings_of;
use crate::formats::{Map, Name, Set};

/// The comments that one line has lost, without their slashes.
#[derive(Default)]
struct Lost<'a> {
    above: Vec<&'a str>,
    beside: Option<&'a str>,
}

/// `new` with every comment of `old`. `successors` pairs a module or a tool with the one that takes its place,
/// whose line gets its comments. The others go to the end of the file, under the name of their line.
pub fn restore(old: &str, new: &str, successors: &[(Name, Name)]) -> Result<String, SyntaxError> {
    let (before, after) = (syntax::parse(old)?, syntax::parse(new)?);
    let lost = lost_comments(old, &before, new, &after);
    if lost.is_empty() {
        return Ok(new.to_owned());
    }
    let (mut insertions, mut ending) = (Vec::new(), String::new());
    for (position, Lost { above, beside }) in lost {
        let line = before.lines.get(position);
        let Some(heir) = line.and_then(|line| heir_of(line, &after, successors)) else {
            let title = line
                .filter(|line| !line.arguments.is_empty())
                .map(|line| format!(" From the removed {} of {}:", line.verb.text, line.arguments[0].text));
            ending.push('\n');
            ending.extend(
                title.as_deref().into_iter().chain(above).chain(beside).map(|text| format!("//{text}\n")),
            );
            continue;
        };
        let indent = if heir.block.is_some() { "\t" } else { "" };
        let mut lines: String = above.iter().map(|text| format!("{indent}//{text}\n")).collect();
        match (beside, &heir.comment) {
            (Some(text), None) => {
                let end = heir.span.start + new[heir.span.clone()].trim_end().len();
                insertions.push((end, format!(" //{text}")));
            }
            (Some(text), Some(_)) => lines.push_str(&format!("{indent}//{text}\n")),
            (None, _) => {}
        }
        insertions.push((heir.span.start, lines));
    }
    let mut text = format!("{}\n{ending}", new.strip_suffix('\n').unwrap_or(new));
    insertions.sort_by_key(|(at, _)| *at);
    for (at, inserted) in insertions.iter().rev() {
        text.insert_str(*at, inserted);
    }
    Ok(with_line_endings_of(old, &text))
}

/// By the position of the line that each stands on or above. That is past the last line for those at the end.
fn lost_comments<'a>(old: &'a str, before: &Syntax, new: &str, after: &Syntax) -> BTreeMap<usize, Lost<'a>> {
    let mut left: Map<&str, usize> = Map::default();
    for span in &after.comments {
        *left.entry(words(&new[span.clone()]).trim()).or_default() += 1;
    }
    let kept: Set<_> = after.lines.iter().filter_map(identify).collect();
    let is_removed = |position: usize| {
        before.lines.get(position).and_then(identify).is_some_and(|line| !kept.contains(&line))
    };
    let mut comments: Vec<_> = before
        .comments
        .iter()
        .map(|span| (before.lines.partition_point(|line| line.span.end <= span.start), span))
        .collect();
    // Of two comments with the same words, the lost one is that of a line which has gone.
    comments.sort_by_key(|(position, _)| is_removed(*position));
    let mut lost: BTreeMap<usize, Lost> = BTreeMap::new();
    for (position, span) in comments {
        let text = words(&old[span.clone()]);
        let is_beside = before.lines.get(position).is_some_and(|line| line.comment.as_ref() == Some(span));
        match left.get_mut(text.trim()) {
            _ if text.is_empty() && (is_beside || !is_removed(position)) => {}
            Some(count) if *count > 0 && !text.is_empty() => *count -= 1,
            _ if is_beside => lost.entry(position).or_default().beside = Some(text),
            _ => lost.entry(position).or_default().above.push(text),
        }
    }
    lost
}

/// A comment without its slashes, and without the mark that go keeps there.
fn words(comment: &str) -> &str {
    let text = comment.strip_prefix("//").unwrap_or(comment).trim_end();
    match text.trim_start().strip_prefix("indirect") {
        Some("") => "",
        Some(rest) => rest.strip_prefix(';').unwrap_or(text),
        None => text,
    }
}

/// The line for the same module, or else the one for its successor.
fn heir_of<'s, 'a>(line: &Line, after: &'s Syntax<'a>, successors: &[(Name, Name)]) -> Option<&'s Line<'a>> {
    let subject = &*line.arguments.first()?.text;
    let later = successors.iter().filter(|(old, _)| *old == subject).map(|(_, new)| new.as_str());
    [subject].into_iter().chain(later).find_map(|wanted| {
        after.lines.iter().find(|other| {
            other.verb.text == line.verb.text
                && other.arguments.first().is_some_and(|first| first.text == wanted)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "module m\n\nrequire (\n\t// Same.\n\ta v1.0.0 // indirect\n\t// Same.\n\t//\n\t// More.\n\tb v1.0.0 // indirect; why\n)\n";

    #[test]
    fn the_successor_of_a_line_gets_its_comments() {
        let new = "module m\n\nrequire (\n\t// Same.\n\ta v1.0.0\n\tb/v2 v2.0.0\n)\n";
        let expected = "module m\n\nrequire (\n\t// Same.\n\ta v1.0.0\n\t// Same.\n\t//\n\t// More.\n\tb/v2 v2.0.0 // why\n)\n";
        let successors = [("b".into(), "b/v2".into())];
        assert_eq!(restore(OLD, new, &successors).unwrap(), expected);
        let [old, new, expected] = [OLD, new, expected].map(|text| text.replace('\n', "\r\n"));
        assert_eq!(restore(&old, &new, &successors).unwrap(), expected);
    }

    #[test]
    fn without_one_they_go_to_the_end() {
        let new = "module m\n\n// Same.\nrequire a v1.0.0\n";
        let ending = "\n// From the removed require of b:\n// Same.\n//\n// More.\n// why\n";
        assert_eq!(restore(OLD, new, &[]).unwrap(), format!("{new}{ending}"));
        assert_eq!(restore(OLD, OLD, &[]).unwrap(), OLD);
    }
}
