//! Graphviz's language. The background is white, so that a picture reads on a dark page too.

use std::fmt::Write;

use super::{Node, Picture, Shape, Stroke, wrapped};
use crate::formats::Module;
use crate::formats::text::printable;

const NODE_WIDTH: usize = 24;
const CAPTION_WIDTH: usize = 140;
/// Beyond this, the best layout takes Graphviz minutes.
const MANY_EDGES: usize = 500;

pub fn render(picture: &Picture, is_public: &dyn Fn(Module) -> bool) -> String {
    let mut out = String::from("digraph modclash {\n");
    let hurry = if picture.edges.len() > MANY_EDGES {
        ", splines=line, nslimit=1, nslimit1=1, mclimit=0.1"
    } else {
        ""
    };
    let _ = writeln!(
        out,
        "  graph [rankdir=LR, bgcolor=white, fontname=Helvetica, pad=0.25, nodesep=0.25, ranksep=0.2, fontsize=16{hurry}];"
    );
    let _ = writeln!(
        out,
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, color=\"#57606a\", fontname=Helvetica, fontsize=15];"
    );
    let _ = writeln!(out, "  edge [color=\"#6e7781\", fontname=Helvetica, fontsize=14];");
    let _ = writeln!(out, "  label=<{}>;", caption(picture));
    for (index, node) in picture.nodes.iter().enumerate() {
        let link = node.module.filter(|module| is_public(*module));
        let link = link.map_or(String::new(), |module| {
            format!(", URL=\"https://pkg.go.dev/{0}\", tooltip=\"{0}\"", module.argument())
        });
        let _ = writeln!(out, "  n{index} [label=<{}>{}{link}];", label(node), style(node));
    }
    let problems = picture.nodes.iter().enumerate().filter(|(_, node)| node.shape == Shape::Problem);
    let problems: String = problems.map(|(index, _)| format!(" n{index};")).collect();
    out.extend((!problems.is_empty()).then(|| format!("  {{ rank=sink;{problems} }}\n")));
    for edge in &picture.edges {
        let style = match edge.stroke {
            Stroke::Requires => "",
            Stroke::Decides => ", penwidth=3, color=\"#1f2328\"",
            Stroke::Concerns => ", style=dashed, color=\"#cf222e\", fontcolor=\"#a40e26\", penwidth=1.5",
        };
        let text = if edge.label.is_empty() {
            "\"\"".to_owned()
        } else {
            format!(
                "<{}>",
                edge.label.lines().map(|line| escape(&printable(line))).collect::<Vec<_>>().join("<BR/>")
            )
        };
        let _ = writeln!(out, "  n{} -> n{} [label={text}{style}];", edge.from, edge.to);
    }
    out + "}\n"
}

fn style(node: &Node) -> &'static str {
    match node.shape {
        Shape::Project => ", fillcolor=\"#ddf4ff\", peripheries=2",
        Shape::Party | Shape::Held => ", fillcolor=\"#fff8c5\", penwidth=3, color=\"#9a6700\"",
        Shape::Problem | Shape::Reason => {
            ", shape=note, style=filled, fillcolor=\"#ffebe9\", color=\"#cf222e\""
        }
        Shape::Crowd => ", style=\"rounded,dashed\", fontcolor=\"#57606a\"",
        Shape::Dependency if node.dropped => ", fillcolor=\"#eaeef2\"",
        Shape::Dependency => "",
    }
}

fn label(node: &Node) -> String {
    let lines = |text: &str| {
        wrapped(text, node.width(NODE_WIDTH))
            .iter()
            .map(|line| escape(line))
            .collect::<Vec<_>>()
            .join("<BR/>")
    };
    let title = if node.shape == Shape::Crowd {
        lines(&node.title)
    } else {
        format!("<B>{}</B>", lines(&node.heading()))
    };
    node.lines.iter().fold(title, |label, line| format!("{label}<BR/>{}", lines(line)))
}

fn caption(picture: &Picture) -> String {
    let rows = |text: &str, open: &str, close: &str| -> String {
        // Graphviz refuses an element without text.
        wrapped(text, CAPTION_WIDTH)
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| format!("<TR><TD ALIGN=\"LEFT\">{open}{}{close}</TD></TR>", escape(line)))
            .collect()
    };
    let body: String = picture.caption.iter().map(|line| rows(line, "", "")).collect();
    let legend = rows(&picture.legend(), "<FONT POINT-SIZE=\"14\" COLOR=\"#57606a\">", "</FONT>");
    format!(
        "<TABLE BORDER=\"0\" CELLSPACING=\"1\"><TR><TD> </TD></TR>{}{body}{legend}</TABLE>",
        rows(&picture.title, "<B>", "</B>")
    )
}

/// Graphviz reads `\N` and its kin even in an HTML label.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\\', "\\\\")
}
