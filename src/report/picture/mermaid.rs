//! Mermaid, which GitHub renders. Fills and text colours are set together, so any theme works.

use std::fmt::Write;

use super::{Picture, Shape, Stroke, wrapped};

const CLASSES: &str = "  classDef project fill:#ddf4ff,stroke:#57606a,color:#1f2328
  classDef plain fill:#ffffff,stroke:#57606a,color:#1f2328
  classDef party fill:#fff8c5,stroke:#9a6700,stroke-width:3px,color:#1f2328
  classDef problem fill:#ffebe9,stroke:#cf222e,color:#1f2328
  classDef crowd fill:#ffffff,stroke:#57606a,stroke-dasharray:4,color:#57606a
";

pub fn render(picture: &Picture) -> String {
    let mut out = String::from("flowchart LR\n");
    let lines = |texts: &mut dyn Iterator<Item = &String>, width| {
        texts
            .flat_map(|text| wrapped(text, width))
            .map(|line| escape(&line))
            .collect::<Vec<_>>()
            .join("<br/>")
    };
    for (index, node) in picture.nodes.iter().enumerate() {
        let (open, close, class) = match node.shape {
            Shape::Project => ("[[", "]]", "project"),
            Shape::Dependency => ("(", ")", "plain"),
            Shape::Party | Shape::Held => ("(", ")", "party"),
            Shape::Problem => ("{{", "}}", "problem"),
            Shape::Reason => ("[", "]", "problem"),
            Shape::Crowd => ("([", "])", "crowd"),
        };
        let label = lines(&mut [&node.heading()].into_iter().chain(&node.lines), node.width(30));
        let _ = writeln!(out, "  n{index}{open}\"{label}\"{close}:::{class}");
    }
    for edge in &picture.edges {
        let arrow = match edge.stroke {
            Stroke::Requires => "-->",
            Stroke::Decides => "==>",
            Stroke::Concerns => "-.->",
        };
        let label = if edge.label.is_empty() {
            String::new()
        } else {
            format!("|\"{}\"|", edge.label.lines().map(escape).collect::<Vec<_>>().join("<br/>"))
        };
        let _ = writeln!(out, "  n{} {arrow}{label} n{}", edge.from, edge.to);
    }
    let caption =
        lines(&mut [&picture.title].into_iter().chain(&picture.caption).chain([&picture.legend()]), 60);
    let _ = writeln!(out, "  caption[\"{caption}\"]:::plain");
    out + CLASSES
}

fn escape(text: &str) -> String {
    let is_plain = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || " ./-,:@+=()'".contains(c);
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}
