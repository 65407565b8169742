//! Keeps the docs, the rule list and the fixtures in step with the program.

use std::collections::BTreeSet;
use std::fs;

use crate::support::archive::Case;
use crate::support::{World, repository, snapshot};

fn read(file: &str) -> String {
    fs::read_to_string(repository(file)).unwrap()
}

/// The fenced blocks of one language in the README and the docs.
fn blocks(language: &str) -> Vec<String> {
    let pages = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repository("README.md")]);
    let pages = pages
        .filter(|page| page.extension().is_some_and(|kind| kind == "md"))
        .map(|page| fs::read_to_string(page).unwrap());
    let of_page = |page: String| {
        page.split(&format!("\n```{language}\n"))
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let blocks: Vec<String> = pages.flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn every_rule_has_a_file_a_page_a_case_and_a_near_miss() {
    let world = World::case("check/nested-but-healthy");
    let listing = world.modclash("explain").stdout;
    let rules: BTreeSet<String> = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|word| word.contains('-'))
        .map(Into::into)
        .collect();
    let pages = fs::read_dir(repository("docs/rules"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_string_lossy().replace(".md", ""));
    assert_eq!(rules, pages.collect());
    let cases = Case::all("");
    for rule in &rules {
        world
            .modclash(&format!("explain {rule}"))
            .exits(0)
            .says(&format!("# {rule}\n"))
            .says("## Usual fixes");
        assert!(repository(&format!("src/rules/{}.rs", rule.replace('-', "_"))).exists(), "{rule}");
        assert!(read("docs/rules.md").contains(&format!("(rules/{rule}.md)")), "{rule}");
        for key in ["finding", "absent"] {
            assert!(
                cases.iter().any(|case| case.values(key).any(|line| line.starts_with(rule))),
                "no case has `{key}: {rule}`"
            );
        }
    }
}

#[test]
fn explain_knows_the_real_errors_of_go() {
    for (case, command, rule) in [
        ("check/split-imported", "go mod tidy", "ambiguous-package"),
        ("audit/package-removed", "go get example.com/tool@v1.1.0 && go mod tidy", "missing-package"),
        ("types/already-in-go-mod", "go build ./...", "api-break"),
        ("rules/module-renamed", "go get example.com/old/merge@latest", "renamed-module"),
        ("rules/staging-replace-ignored", "go mod tidy", "ignored-replace"),
        ("rules/one-version-two-paths", "go mod tidy", "replace-conflict"),
        ("rules/checksum-missing", "go build ./...", "out-of-sync"),
    ] {
        World::case(case)
            .sh(&format!("({command}) 2>&1 | modclash explain -"))
            .exits(0)
            .says(&format!("That is {rule}"));
    }
}

#[test]
fn shown_output_is_real() {
    let world = World::case("check/nested-but-healthy");
    for block in blocks("console") {
        let (command, shown) = block.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let command = command.replace("cargo run -q --", "modclash");
        assert_eq!(world.sh_in(&repository(""), &command).stdout.trim_end(), shown, "{command}");
    }
}

#[test]
fn shown_commands_and_configuration_are_accepted() {
    let world = World::case("check/nested-but-healthy");
    let commands = "check audit fix upgrade migrate why diff graph explain cache completions man schema";
    let page = |command| world.modclash(&format!("{command} --help")).says("Examples:").stdout;
    let help: Vec<String> = commands.split(' ').map(page).collect();
    let shown = blocks("sh").join("\n") + &help.join("\n").replace("\n  modclash", "\nmodclash");
    for line in shown.lines().filter(|line| line.starts_with("modclash ")) {
        let command = line.split(['#', '|', '>']).next().unwrap();
        world.sh(&format!("{command} --help")).exits(0);
    }
    for config in blocks("toml") {
        world.write("modclash.toml", config);
        world.modclash("check --no-types").exits(0);
    }
    world.modclash("completions bash").exits(0).says("--no-types");
    world.modclash("man").exits(0).says("OPTIONS OF AUDIT");
}

#[test]
fn help_shows_the_flags_that_affect_a_command_and_the_others_are_accepted() {
    let world = World::case("check/split-imported");
    for (command, shown, hidden) in [
        ("why", "--graph --offline --format --verbose --recursive", "--budget --no-fixes --fail-on sarif"),
        ("graph", "--held --go --no-types mermaid", "--verify --fail-on sarif"),
        ("check", "--graph --budget --fail-on", "--db mermaid"),
        ("fix", "--budget --build --recursive", "--no-fixes --graph"),
        ("upgrade", "--db --budget --min-age", "--no-fixes --fail-on --list"),
        ("migrate", "--map --build", "--db --fail-on"),
        ("schema", "--output", "--offline --format"),
    ] {
        let page = world.modclash(&format!("{command} --help")).exits(0).stdout;
        shown.split(' ').for_each(|flag| assert!(page.contains(flag), "no {flag} in\n{page}"));
        hidden.split(' ').for_each(|flag| assert!(!page.contains(flag), "{flag} in\n{page}"));
    }
    let plain = world.report("why example.com/box");
    assert_eq!(world.report("--budget 3 why example.com/box --no-fixes --fail-on note"), plain);
    world.modclash("--format json why example.com/box").exits(0).json();
}

#[test]
fn published_schemas_are_current() {
    let world = World::case("check/nested-but-healthy");
    for name in ["report", "why", "config"] {
        let file = format!("docs/{name}.schema.json");
        assert!(
            world.modclash(&format!("schema {name}")).stdout == read(&file),
            "run `modclash schema {name} -o {file}`"
        );
    }
}

#[test]
fn layers_point_one_way() {
    let architecture = read("docs/architecture.md");
    let table = architecture.split("| Folder of `src` |").nth(1).unwrap().split("\n\n").next().unwrap();
    let layers: Vec<&str> = table.lines().filter_map(|row| row.split('`').nth(1)).collect();
    assert_eq!(layers.len(), 15);
    for (position, layer) in layers.iter().enumerate() {
        let mut forbidden: Vec<String> =
            layers[position + 1..].iter().map(|later| format!("crate::{later}")).collect();
        if *layer != "io" {
            forbidden.extend(["process::Command", "fs::"].map(String::from));
        }
        for (file, text) in snapshot(&repository(&format!("src/{layer}"))) {
            let text = String::from_utf8(text).unwrap();
            for name in &forbidden {
                assert!(!text.contains(name), "{layer}/{} uses {name}", file.display());
            }
        }
    }
}
