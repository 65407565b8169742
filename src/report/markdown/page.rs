//! The building blocks of a report in Markdown.

use super::markup::{self, Piece, code, escape, fenced};
use crate::formats::text::count;
use crate::report::links::Links;
use crate::report::sections::Section;

/// How much goes in.
#[derive(Clone, Copy)]
pub struct Room {
    pub findings: usize,
    pub fixes: usize,
    /// Of each table, list or diff.
    pub rows: usize,
    pub folded_rows: usize,
    pub picture: bool,
}

pub struct Page<'a> {
    pub text: String,
    pub links: &'a Links,
    pub room: Room,
    /// Something was left out for lack of room.
    pub is_cut: bool,
}

impl<'a> Page<'a> {
    pub fn new(links: &'a Links, room: Room) -> Self {
        Self { text: String::new(), links, room, is_cut: false }
    }

    /// For text that is Markdown already, as is every argument below that is not called a sentence.
    pub fn push(&mut self, markdown: &str) {
        self.text.push_str(markdown);
    }

    /// A sentence of a report, with its commands as code and its advisories as links.
    pub fn prose(&self, sentence: &str) -> String {
        let mut markdown = String::new();
        for piece in markup::pieces(sentence, |word| self.links.advisory(word)) {
            markdown += &match piece {
                Piece::Text(text) => escape(text),
                Piece::Code(text) => code(text),
                Piece::Link(text, address) => markup::link(text, address),
            };
        }
        markdown
    }

    pub fn title(&mut self, title: &str) {
        self.push(&format!("\n#### {title}\n"));
    }

    /// What `write` adds is shown only after a click.
    pub fn folded(&mut self, title: &str, write: impl FnOnce(&mut Self)) {
        let room = self.room;
        self.room.rows = room.folded_rows;
        self.push(&format!("\n<details><summary>{title}</summary>\n"));
        write(self);
        self.push("\n</details>\n");
        self.room = room;
    }

    /// As many of the rows as there is room for.
    pub fn fitting<'r, T>(&mut self, rows: &'r [T]) -> &'r [T] {
        self.is_cut |= rows.len() > self.room.rows;
        &rows[..rows.len().min(self.room.rows)]
    }

    pub fn list(&mut self, items: &[String]) {
        if items.is_empty() {
            return;
        }
        self.push("\n");
        let shown = self.fitting(items);
        for item in shown {
            self.push(&format!("- {item}\n"));
        }
        if shown.len() < items.len() {
            self.push(&format!("- and {} more\n", items.len() - shown.len()));
        }
    }

    pub fn sentences(&mut self, sentences: &[String]) {
        self.list(&Vec::from_iter(sentences.iter().map(|sentence| self.prose(sentence))));
    }

    pub fn lines_of(&mut self, section: &Section) {
        let item =
            |(subject, text): &(String, String)| format!("**{}**: {}", self.prose(subject), self.prose(text));
        self.list(&Vec::from_iter(section.lines.iter().map(item)));
    }

    pub fn section(&mut self, section: &Section) {
        if section.is_minor {
            self.folded(section.topic.title(), |page| page.lines_of(section));
        } else {
            self.title(section.topic.title());
            self.lines_of(section);
        }
    }

    /// Each row has its cells, and the number of modules that it stands for. An empty column is left out.
    pub fn table(&mut self, header: &[&str], rows: &[(Vec<String>, usize)]) {
        let shown = self.fitting(rows);
        let is_used = |column: &usize| shown.iter().any(|(cells, _)| !cells[*column].is_empty());
        let columns = Vec::from_iter((0..header.len()).filter(is_used));
        if !shown.is_empty() {
            let titles = Vec::from_iter(columns.iter().map(|column| header[*column]));
            self.push(&format!("\n| {} |\n|{}\n", titles.join(" | "), "---|".repeat(columns.len())));
        }
        for (cells, _) in shown {
            let cells = Vec::from_iter(columns.iter().map(|column| cells[*column].as_str()));
            self.push(&format!("| {} |\n", cells.join(" | ")));
        }
        let hidden: usize = rows[shown.len()..].iter().map(|(_, modules)| modules).sum();
        if hidden > 0 {
            self.push(&format!("\nand {hidden} more\n"));
        }
    }

    /// They are never cut, since a part of them would do harm.
    pub fn commands(&mut self, lines: &[String]) {
        self.push(&format!("\n{}", fenced("sh", &lines.join("\n"))));
    }

    /// Foreign text as it is.
    pub fn excerpt(&mut self, language: &str, text: &str) {
        let lines = Vec::from_iter(text.lines());
        let shown = self.fitting(&lines);
        let mut excerpt = shown.join("\n");
        if shown.len() < lines.len() {
            excerpt += &format!("\n… and {}", count(lines.len() - shown.len(), "more line"));
        }
        self.push(&format!("\n{}", fenced(language, &excerpt)));
    }

    /// In small print.
    pub fn footer(&mut self, sentences: &[String]) {
        let shown = Vec::from_iter(self.fitting(sentences).iter().map(|sentence| self.prose(sentence)));
        if !shown.is_empty() {
            self.push(&format!("\n<sub>{}</sub>\n", shown.join(" ")));
        }
    }
}
