//! The end of some output, within a fixed size.

use std::collections::VecDeque;

const MAX_LINES: usize = 20;
const MAX_WIDTH: usize = 300;
/// A crash ends with the stacks of all goroutines, and only its first lines say what happened.
const LINES_OF_A_CRASH: usize = 15;

#[derive(Debug, Default, Clone)]
pub struct Tail {
    lines: VecDeque<String>,
    /// How many lines have been kept of a crash, once there is one.
    crash_lines: Option<usize>,
}

impl Tail {
    pub fn push(&mut self, line: &str) {
        let line = line.trim_end();
        if line.is_empty() || self.crash_lines == Some(LINES_OF_A_CRASH) {
            return;
        }
        match &mut self.crash_lines {
            Some(count) => *count += 1,
            None if is_crash(line) => self.crash_lines = Some(1),
            None => {}
        }
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(match line.char_indices().nth(MAX_WIDTH) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.to_owned(),
        });
    }

    pub fn append(&mut self, more: &Self) {
        for line in &more.lines {
            self.push(line);
        }
    }

    pub fn has_crash(&self) -> bool {
        self.crash_lines.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn text(&self) -> String {
        Vec::from(self.lines.clone()).join("\n")
    }
}

fn is_crash(line: &str) -> bool {
    line.starts_with("panic: ") || line.starts_with("fatal error: ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_last_lines_or_the_start_of_a_crash() {
        let mut tail = Tail::default();
        (0..1000).for_each(|number| tail.push(&format!("line {number}")));
        assert!(tail.text().starts_with("line 980\n") && tail.text().ends_with("line 999"));
        tail.push("panic: no mode");
        (0..1000).for_each(|_| tail.push(&"é".repeat(1000)));
        assert!(tail.text().contains("line 999\npanic: no mode\n"));
        assert!(tail.text().chars().count() < MAX_LINES * MAX_WIDTH);
    }
}
