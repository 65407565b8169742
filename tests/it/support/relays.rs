//! Random packages that hand the types of a library on through their own declarations, and use them far from there.

use std::fmt::Write;

use super::archive::{self, Files};
use super::random::Dice;
use super::{folder_of_module, module};

/// A declaration and the type that it gives. `$` is the type that it takes, and `#` a number of its own.
const TYPE_RELAYS: [(&str, &str); 7] = [
    ("type alias# = $", "alias#"),
    ("type (\n\tother# int\n\tembeds# struct{ $ }\n)", "embeds#"),
    ("type Exported# struct{ $ }", "Exported#"),
    ("type inner# struct{ $ }\ntype outer# struct{ *inner# }", "outer#"),
    ("type wrapped#[T any] = struct{ $ }\ntype named# wrapped#[int]", "named#"),
    ("type generic#[T any] struct{ $; more T }", "generic#[int]"),
    ("type base# struct{ $ }\ntype defined# base#", "defined#"),
];

/// The same for what gives a value of the type.
const VALUES: [(&str, &str); 10] = [
    ("", "(*new($))"),
    ("var zero# $", "zero#"),
    ("func make#() (made $) { return }", "make#()"),
    ("type holder# struct{ field $ }", "new(holder#).field"),
    ("type source# int\nfunc (source#) get() $ { panic(0) }", "source#(0).get()"),
    ("type far# int\ntype near# = far#\nfunc (near#) get() $ { panic(0) }", "far#(0).get()"),
    ("type getter# interface{ Get() $ }\nvar getting# getter#", "getting#.Get()"),
    ("var table# = map[string]${\"a\": {}}", "table#[\"a\"]"),
    ("var array# = [...]${{}, {}}", "array#[1]"),
    ("var call# = func() $ { return ${} }", "call#()"),
];

/// The same for what takes a value and gives it back.
const VALUE_RELAYS: [(&str, &str); 4] = [
    ("var copy# = $", "copy#"),
    ("var (\n\tfirst#, second# = 0, $\n)", "second#"),
    ("func id#[T any](v T) T { return v }\nvar passed# = id#($)", "passed#"),
    (
        "type box#[T any] struct{ v T }\nfunc wrap#[T any](v T) box#[T] { return box#[T]{v} }\nvar boxed# = wrap#($)",
        "boxed#.v",
    ),
];

/// Places for the call, which no other declaration shows.
const USES: [&str; 8] = [
    "func use#() { $.Close() }",
    "func init() { $.Close() }",
    "func _[T any](T) { defer $.Close() }",
    "type user# int\nfunc (user#) run() int { return $.Close() }",
    "var numbers# = []int{1, $.Close()}",
    "var _ = map[int]func(){1: func() { $.Close() }}",
    "var later# = func() { for range $.Close() {} }",
    "func shadows#(lib struct{ T0 int }) int { return lib.T0 }\nfunc _() { var _ interface{ Close() int } = $ }",
];

const TYPES: usize = 4;
/// What each file calls the library.
const QUALIFIERS: [&str; 3] = ["lib", "renamed", "lib"];

struct Writer<'a> {
    dice: &'a mut Dice,
    files: Vec<String>,
    count: usize,
}

impl Writer<'_> {
    /// Puts each of the declarations into any file, and returns what they give.
    fn add(&mut self, (declarations, gives): (&str, &str), taken: &str) -> String {
        self.count += 1;
        let fill = |text: &str| text.replace('#', &self.count.to_string()).replace('$', taken);
        for declaration in
            fill(declarations).replace("\nfunc", "\0func").replace("\ntype", "\0type").split('\0')
        {
            let file = self.dice.below(QUALIFIERS.len());
            writeln!(self.files[file], "{}", declaration.replace("LIB", QUALIFIERS[file])).unwrap();
        }
        fill(gives)
    }

    fn add_chain(&mut self, start: usize) {
        let mut passed = format!("LIB.T{start}");
        for _ in 0..self.dice.below(3) {
            let relay = self.dice.pick(&TYPE_RELAYS);
            passed = self.add(relay, &passed);
        }
        let value = self.dice.pick(&VALUES);
        passed = self.add(value, &passed);
        for _ in 0..self.dice.below(3) {
            let relay = self.dice.pick(&VALUE_RELAYS);
            passed = self.add(relay, &passed);
        }
        if self.dice.chance(0.7) {
            let place = self.dice.pick(&USES);
            self.add((place, ""), &passed);
        }
    }
}

/// The `Close` of the type with the `broken` number takes an argument. One more type changes without harm.
fn library(version: &str, broken: Option<usize>) -> String {
    let mut text = "package lib\nconst Same = 1\n".to_owned();
    for number in 0..TYPES {
        let parameter = if broken == Some(number) { "force bool" } else { "" };
        let field = if broken.is_some_and(|broken| broken % 2 == number % 2) { "added int" } else { "" };
        writeln!(
            text,
            "type T{number} struct{{ {field} }}\nfunc (T{number}) Close({parameter}) int {{ return 0 }}"
        )
        .unwrap();
    }
    module(&format!("lib@{version}"), &[], &[("lib.go", &text)])
}

/// The project imports `mid`, whose two releases have the same code and whose first requires lib v1.0.0.
pub fn universe(dice: &mut Dice) -> Files {
    let start = |qualifier: &&str| {
        format!("package mid\nimport {qualifier} \"example.com/lib\"\nconst _ = {qualifier}.Same\n")
    };
    let mut writer = Writer { dice, files: QUALIFIERS.iter().map(start).collect(), count: 0 };
    for number in 0..TYPES {
        writer.add_chain(number);
    }
    let files = [("a.go", &*writer.files[0]), ("b.go", &writer.files[1]), ("c.go", &writer.files[2])];
    let app = [("app.go", "package app\nimport _ \"example.com/mid\"")];
    let parts = [
        folder_of_module("project", "app", &["mid@v1.0.0"], &app),
        module("mid@v1.0.0", &["lib@v1.0.0"], &files),
        module("mid@v1.1.0", &["lib@v1.1.0"], &files),
        library("v1.0.0", None),
        library("v1.1.0", Some(writer.dice.below(TYPES))),
    ];
    archive::parse(&parts.concat()).1
}
