//! A random client of libraries that have been refactored. Its arguments have side effects, its locals hide
//! the names that a repair would take, and its imports collide with new ones.

use super::random::Dice;
use super::refactorings::{Outcome, REFACTORINGS, Refactoring};
use super::traps::TRAPS;
use super::{World, module};

const LIBRARIES: usize = 8;
const ARGUMENTS: [&str; 7] = ["next()", "next()", "2", "n", "n + 1", "next() - n", "<-ticks()"];

/// A function body around an expression `$E`, and whether a statement can stand before that in any case.
const PLACES: [(&str, bool); 14] = [
    ("return $E, nil", true),
    ("v := $E // stays\nreturn v, nil", true),
    ("var v = $E\nreturn v, nil", true),
    ("n = $E\nreturn n, nil", true),
    ("if v := $E; v > 3 {\nreturn v, nil\n}\nreturn 0, nil", true),
    ("switch n {\ncase 5:\nfmt.Println(\n$E,\nn,\n)\n}\nreturn n, nil", true),
    ("for i := 0; i < 2; i++ {\nn += $E\n}\nreturn n, nil", true),
    ("kept := errors.New(\"kept\")\n{\nerr := kept\nv := $E\nreturn v, err\n}", true),
    ("v := $E\n{\nerr := errors.New(\"later\")\nreturn v, err\n}", true),
    ("defer fmt.Println($E)\nreturn next(), nil", true),
    ("return next() + $E, nil", false),
    ("if n > 9 && $E > 0 {\nreturn 1, nil\n}\nreturn 0, nil", false),
    ("for i := 0; i < 2 && $E != -7; i++ {\nn++\n}\nreturn n, nil", false),
    ("return func() int { return $E }(), nil", false),
];

const SIGNATURES: [&str; 4] = [
    "(n int, _ context.Context) (int, error)",
    "(n int, ctx context.Context) (_ int, failed error)",
    "(n int, context any) (int, error)",
    "(n int, _ any) (int, error)",
];

const MAIN: &str = "package main

import (
\"context\"
\"fmt\"
)

var background = context.Background()

var count int

func next() int {
count++
fmt.Println(\"next\", count)
return count
}

func ticks() chan int {
ticks := make(chan int, 1)
ticks <- next()
return ticks
}
";

pub struct Library {
    pub name: String,
    pub refactoring: &'static Refactoring,
    /// The client's file that uses it.
    pub file: String,
    /// Whether it has to be upgraded, where that is certain.
    pub is_upgraded: Option<bool>,
}

/// The seeds take the refactorings in turn, so that a few cover all.
pub fn build(seed: u64, dice: &mut Dice) -> (World, Vec<Library>) {
    let (mut libraries, mut releases, mut files) = (Vec::new(), Vec::new(), Vec::new());
    let mut calls = String::new();
    let all: Vec<&Refactoring> = REFACTORINGS.iter().chain(TRAPS).collect();
    for index in 0..LIBRARIES {
        let refactoring = all[(seed as usize * LIBRARIES + index) % all.len()];
        let mut library = Library {
            name: format!("lib{index}"),
            refactoring,
            file: format!("use{index}.go"),
            is_upgraded: None,
        };
        releases.extend(releases_of(&library));
        files.push((library.file.clone(), client(dice, &mut library, &mut calls)));
        libraries.push(library);
    }
    files.push(("main.go".into(), format!("{MAIN}\nfunc main() {{\n{calls}}}")));
    files.push(("util/util.go".into(), "package util\n\nconst Own = 1".into()));
    let requires: Vec<String> = libraries.iter().map(|library| format!("{}@v1.0.0", library.name)).collect();
    let files = Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
    let world = World::app(&Vec::from_iter(requires.iter().map(String::as_str)), &files, &releases);
    (world, libraries)
}

fn releases_of(Library { name, refactoring, .. }: &Library) -> Vec<String> {
    let source = |package: &str, code: &str| {
        format!(
            "package {package}\n\nimport (\n\"context\"\n\"fmt\"\n)\n\nvar _ context.Context\n\nconst Stays = 0\n\n\
             func say(a, b int) int {{ fmt.Println(\"{name}\", a, b); return a*3 + b }}\n\n{code}"
        )
    };
    let release = |version: &str, code: &str, util: &str| {
        let (root, util) = (source(name, code), source("util", util));
        module(&format!("{name}@{version}"), &[], &[("lib.go", &root), ("util/util.go", &util)])
    };
    let mut releases =
        vec![release("v1.0.0", refactoring.old, ""), release("v1.2.0", refactoring.new, refactoring.util)];
    if !refactoring.between.is_empty() {
        releases.push(release("v1.1.0", refactoring.between, ""));
    }
    releases
}

/// A file with a few uses of the library. `calls` gets the statements that run them.
fn client(dice: &mut Dice, library: &mut Library, calls: &mut String) -> String {
    let Library { name, refactoring, .. } = &*library;
    let (alias, qualifier) = match dice.below(4) {
        0 => ("dep ", "dep.".to_owned()),
        1 => (". ", String::new()),
        _ => ("", format!("{name}.")),
    };
    let mut text = format!(
        "package main\n\nimport (\n\"context\"\n\"errors\"\n\"fmt\"\n\n{alias}\"example.com/{name}\"\n"
    );
    if dice.chance(0.4) {
        text += "\"example.com/app/util\"\n)\n\nvar _ = util.Own\n";
    } else {
        text += ")\n";
    }
    text += "\nvar _, _, _ = context.TODO, errors.New, fmt.Sprint\n\n";
    text += refactoring.declarations;
    let mut has_room = true;
    for position in 0..=dice.below(3) {
        let (place, is_roomy) = dice.pick(&PLACES);
        has_room &= is_roomy;
        let hiding = dice.pick(&[
            "",
            "Run := 0\nn += Run\n",
            "util, arg, value := 1, 2, 3\nn += util + arg + value - 6\n",
        ]);
        let body =
            format!("{hiding}{}\n{}", refactoring.statements, place.replace("$E", refactoring.expression));
        let body = body.replace("$A", dice.pick(&ARGUMENTS)).replace("$B", dice.pick(&ARGUMENTS));
        text += &format!("\n\nfunc {name}Use{position}{} {{\n{body}\n}}", dice.pick(&SIGNATURES));
        *calls += &format!("fmt.Println({name}Use{position}(5, background))\n");
    }
    let text = text.replace("$L", &qualifier).replace("$N", name);
    library.is_upgraded = match library.refactoring.outcome {
        Outcome::Repaired => Some(true),
        Outcome::RepairedWithRoom => has_room.then_some(true),
        Outcome::Left => Some(false),
    };
    text
}
