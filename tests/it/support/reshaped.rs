//! Random worlds in which one declaration of a library takes any other shape that Go allows.

use super::archive::{self, Files};
use super::random::Dice;
use super::{folder_of_module, module};

/// What every release declares. `Conn` reaches a C type, which is unknown to the type check.
const COMMON: &str = "type Item struct{ N int }\nfunc (Item) Get() int { return 0 }\n\
                      type Box[E any] struct{ N E }\nfunc (b Box[E]) Get() E { return b.N }\n\
                      type Getter interface{ Get() int }\ntype Text string\ntype Same = Item\ntype Anything = any\n\
                      type Conn struct{ Item; raw *native.Conn }\n";

/// Each type, with the statements that are valid for a value `v` of it.
const TYPES: [(&str, &[&str]); 18] = [
    ("Item", &["_ = v.Get()", "_ = v.N + 1", "var _ lib.Getter = v", "_ = v == v"]),
    ("*Item", &["_ = v.Get()", "v.N = 1", "_ = *v", "_ = v == nil"]),
    ("Same", &["_ = v.Get()", "var _ lib.Item = v"]),
    ("Conn", &["_ = v.Get()", "var _ lib.Getter = v", "_ = v.N"]),
    ("Box[int]", &["var _ int = v.Get()", "_ = v.N + 1"]),
    ("Box[string]", &["_ = v.Get()", "_ = v.N + \"\""]),
    ("Getter", &["_ = v.Get()", "_, _ = v.(lib.Item)"]),
    ("struct{ N int }", &["_ = v.N"]),
    ("interface{ Get() int }", &["_ = v.Get()"]),
    ("any", &["_, _ = v.(string)", "switch v.(type) {\n}"]),
    ("Anything", &["_ = v == nil"]),
    ("error", &["_ = v.Error()"]),
    ("string", &["_ = v + \"\"", "_ = len(v)"]),
    ("Text", &["_ = v[1:]"]),
    ("int", &["_ = v + 1", "for range v {\n}"]),
    ("[]Item", &["for _, e := range v {\n_ = e.N\n}", "_ = v[0].Get()"]),
    ("map[string]any", &["_ = v[\"\"]", "delete(v, \"\")"]),
    ("func() Item", &["_ = v().N"]),
];

/// Each way to hand out a value of the type `@`, and the code that gets it as `v` for the statement `%`.
const CARRIERS: [(&str, &str); 13] = [
    ("var X @", "v := lib.X\n%"),
    ("func X() (v @) { return }", "v := lib.X()\n%"),
    ("func X() (v @, err error) { return }", "if v, err := lib.X(); err == nil {\n%\n}"),
    ("func X[E any]() (v @) { return }", "v := lib.X[int]()\n%"),
    ("type X struct{ F @ }", "v := lib.X{}.F\n%"),
    ("type X struct{}\nfunc (X) F() (v @) { return }", "v := lib.X{}.F()\n%"),
    ("type X interface{ F() @ }", "_ = func(x lib.X) {\nv := x.F()\n%\n}"),
    ("type X = @", "var v lib.X\n%"),
    ("type X[E any] = @", "var v lib.X[int]\n%"),
    ("var X map[string]@", "v := lib.X[\"\"]\n%"),
    ("var X []@", "for _, v := range lib.X {\n%\n}"),
    ("var X chan @", "select {\ncase v := <-lib.X:\n%\n}"),
    ("func X(yield func(@) bool) {}", "for v := range lib.X {\n%\n}"),
];

/// What the name can become besides.
const OTHER_KINDS: [&str; 4] = ["", "const X = 1", "type X @", "func X(@) {}"];

/// The project has lib at v1.0.0 and compiles. The user of the declaration is the project or a dependency,
/// which may change with it.
pub fn universe(dice: &mut Dice) -> Files {
    let (old_type, statements) = TYPES[dice.below(TYPES.len())];
    let (carrier, access) = CARRIERS[dice.below(CARRIERS.len())];
    let later = match dice.below(10) {
        0 => dice.pick(&OTHER_KINDS),
        1 => CARRIERS[dice.below(CARRIERS.len())].0,
        _ => carrier,
    };
    let new_type = TYPES[dice.below(TYPES.len())].0;
    let library = |version: &str, declaration: String| {
        let source = format!("package lib\nimport \"example.com/native\"\n{COMMON}{declaration}");
        module(&format!("lib@{version}"), &["native@v1.0.0"], &[("lib.go", &source)])
    };
    let mut text = library("v1.0.0", carrier.replace('@', old_type));
    text += &library("v1.1.0", later.replace('@', new_type));
    let native = "package native\n// typedef int handle;\nimport \"C\"\ntype Conn struct{ h C.handle }";
    text += &module("native@v1.0.0", &[], &[("native.go", native)]);

    let reached = if dice.chance(0.5) { "var _ lib.Conn" } else { "" };
    let code = access.replace('%', dice.pick(statements));
    let code = format!("import \"example.com/lib\"\n{reached}\nfunc _() {{\n{code}\n}}");
    if dice.chance(0.4) {
        text += &folder_of_module(
            "project",
            "app",
            &["lib@v1.0.0"],
            &[("app.go", &format!("package app\n{code}"))],
        );
        return archive::parse(&text).1;
    }
    for (version, more) in [("v1.0.0", ""), ("v1.1.0", "func Added() {}")] {
        let source = format!("package user\n{code}\n{more}");
        text += &module(&format!("user@{version}"), &["lib@v1.0.0"], &[("user.go", &source)]);
    }
    let app = "package app\nimport (\n_ \"example.com/lib\"\n_ \"example.com/user\"\n)";
    text += &folder_of_module("project", "app", &["lib@v1.0.0", "user@v1.0.0"], &[("app.go", app)]);
    archive::parse(&text).1
}
