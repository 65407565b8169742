//! A small project for `--test`, whose test adds up what two modules return.

use serde_json::Value;

use super::{World, list, module, text};

pub const COMMIT: &str = "git init -qb main && git add -A && git commit -qm base";

/// Releases v1.0.0, v1.1.0 and so on of a module whose `Width` returns these values.
pub fn widths(name: &str, values: &[u32]) -> String {
    let release = |(minor, value)| {
        let source =
            format!("package {}\n\nfunc Width() int {{ return {value} }}", name.rsplit('/').next().unwrap());
        module(&format!("{name}@v1.{minor}.0"), &[], &[("lib.go", &source)])
    };
    values.iter().enumerate().map(release).collect()
}

pub const APP: &str = "package app\n\nimport (\n\t\"example.com/fold\"\n\t\"example.com/pad\"\n)\n\n\
                   func Line() int { return fold.Width() + pad.Width() }";
pub const TEST_LINE: &str =
    "func TestLine(t *testing.T) {\n\tif Line() != 74 {\n\t\tt.Fatal(\"the value has changed\")\n\t}\n}";

pub fn test_file(imports: &[&str], body: &str) -> String {
    let imports: String =
        imports.iter().chain(&["testing"]).map(|path| format!("import {path:?}\n")).collect();
    format!("package app\n\n{imports}\n{body}")
}

/// A project whose `Line` is 74 while fold gives 72 and pad gives 2.
pub fn project(fold: &[u32], pad: &[u32], imports: &[&str], tests: &str) -> World {
    let files = [("app.go", APP), ("app_test.go", &test_file(imports, tests))];
    World::app(&["fold@v1.0.0", "pad@v1.0.0"], &files, &[widths("fold", fold), widths("pad", pad)])
}

/// fold fails the test from v1.2.0 on.
pub fn usual() -> World {
    project(&[72, 72, 80, 80], &[2, 2], &[], TEST_LINE)
}

pub fn names(tests: &Value) -> Vec<&str> {
    list(tests).iter().map(|test| text(test).trim_start_matches("example.com/app ")).collect()
}
