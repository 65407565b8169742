//! `--test` in each command, and what it must never do to the project or the machine.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::widths::{APP, COMMIT, TEST_LINE, names, project, test_file, usual, widths};
use crate::support::{
    MODCLASH, World, findings, folder_of_module, held, list, module, snapshot, text, versions,
};

#[track_caller]
fn only_failure(report: &Value) -> &Value {
    let [failure] = findings(report, "test-failure")[..] else { panic!("not one failure in {report:#}") };
    failure
}

/// The go.mod after a fix, with which go has to pass the tests.
#[track_caller]
fn after(world: &World, fix: &Value) -> String {
    let project = world.apply(fix).unwrap();
    world.sh_in(&project, "go test ./... && cat go.mod").exits(0).stdout
}

#[test]
fn a_change_that_passes_takes_one_run_and_only_the_affected_packages() {
    let mut world = project(&[72, 72], &[2, 2], &[], TEST_LINE);
    let marks = "package far\n\nimport (\"os\"; \"testing\")\n\nfunc TestFar(t *testing.T) { os.WriteFile(os.Getenv(\"MARK\"), nil, 0o600) }";
    world.write("far/far_test.go", marks);
    let mark = world.root.join("mark");
    let done = world.set("MARK", mark.display()).modclash("upgrade --test").exits(0);
    done.says("The tests pass: 1 in 1 package (1 run in all).").says("test run 1, at 0:00: the whole change");
    assert!(!mark.exists());
    assert_eq!(world.modclash("upgrade --test -q").exits(0).stderr, "");
}

#[test]
fn a_test_that_reads_go_mod_is_run_though_it_imports_no_module() {
    let world = project(&[72, 72], &[2, 2], &[], TEST_LINE);
    let source = "package docs\n\nimport (\"os\"; \"strings\"; \"testing\")\n\nfunc TestDocs(t *testing.T) {\n\
                  \tfile, _ := os.ReadFile(\"../go.mod\")\n\tif !strings.Contains(string(file), \"pad v1.0.0\") { t.Fail() }\n}";
    world.write("docs/docs_test.go", source);
    assert_eq!(held(&world.report("upgrade --test")), ["pad test"]);
}

#[test]
fn audit_names_the_first_release_and_offers_tested_fixes() {
    let world = project(&[72, 72, 80, 80, 72, 80], &[2, 2], &[], TEST_LINE);
    let arguments = "audit example.com/fold@v1.3.0 example.com/pad@v1.1.0 --test";
    let report = world.modclash(&format!("{arguments} --format json")).exits(1).json();
    let failure = only_failure(&report);
    assert_eq!(versions(&failure["modules"]), ["example.com/fold@v1.3.0".into()].into());
    assert!(text(&failure["message"]).ends_with("fails with example.com/fold v1.2.0"), "{failure}");
    assert!(text(&failure["failure"]["output"]).contains("the value has changed"));
    let [raise, hold] = list(&failure["fixes"]) else { panic!("{failure}") };
    for (fix, fold) in [(raise, "fold v1.4.0"), (hold, "fold v1.1.0")] {
        let go_mod = after(&world, fix);
        assert!(go_mod.contains(fold) && go_mod.contains("pad v1.1.0"), "{go_mod}");
    }
    let words: Vec<&str> = list(&failure["failure"]["command"]).iter().map(text).collect();
    let command = format!("go get example.com/fold@v1.3.0 && {}", shlex::try_join(words).unwrap());
    world.sh_in(&world.copy(), &command).exits(1).says("--- FAIL: TestLine");
}

#[test]
fn diff_finds_two_culprits_of_one_test_and_one_hold_for_both() {
    let world = project(&[72, 72, 80], &[2, 2, 3], &[], TEST_LINE);
    world.sh(&format!("{COMMIT} && go get example.com/fold@latest example.com/pad@latest")).exits(0);
    let report = world.report("diff --base main --test");
    let failures = findings(&report, "test-failure");
    assert_eq!(failures.len(), 2, "{report:#}");
    let go_mod = after(&world, &report["advice"]);
    assert!(go_mod.contains("fold v1.1.0") && go_mod.contains("pad v1.1.0"), "{go_mod}");
}

#[test]
fn a_pair_is_named_together() {
    let world = World::case("tests/only-together");
    let report = world.report("audit -u ./... --test");
    let blamed = versions(&only_failure(&report)["modules"]);
    assert_eq!(Vec::from_iter(blamed), ["example.com/head@v1.1.0", "example.com/tail@v1.1.0"]);
}

#[test]
fn a_downgrade_and_a_replace_can_be_culprits() {
    let world = project(&[80, 80, 72, 72], &[2, 2], &[], TEST_LINE);
    world.sh("go get example.com/fold@v1.3.0 && go mod tidy").exits(0);
    let report = world.report("audit example.com/fold@v1.0.0 example.com/pad@v1.1.0 --test");
    assert!(text(&only_failure(&report)["message"]).ends_with("with example.com/fold v1.1.0"));
    assert!(after(&world, &report["advice"]).contains("fold v1.2.0"));

    world.write("../fork/go.mod", "module example.com/pad\n");
    world.write("../fork/lib.go", "package pad\n\nfunc Width() int { return 3 }\n");
    let change = format!(
        "go mod edit -replace example.com/pad={}/fork && go get example.com/fold@v1.2.0",
        world.root.display()
    );
    world.sh(&format!("{COMMIT} && {change}")).exits(0);
    let report = world.report("diff --base main --test");
    assert!(text(&only_failure(&report)["message"]).contains("example.com/pad replaced by"), "{report:#}");
    let go_mod = after(&world, &report["advice"]);
    assert!(go_mod.contains("fold v1.2.0") && !go_mod.contains("replace"), "{go_mod}");
}

#[test]
fn a_failure_of_the_branch_itself_blames_no_module() {
    let world = usual();
    world.write(
        "old/old_test.go",
        "package old\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) { t.Fail() }\n",
    );
    world
        .sh(&format!(
            "{COMMIT} && go get example.com/pad@v1.1.0 && sed -i s/74/75/ app_test.go && touch README"
        ))
        .exits(0);
    let report = world.modclash("diff --base main --test --format json").exits(1).json();
    let failure = only_failure(&report);
    assert!(list(&failure["modules"]).is_empty() && list(&failure["fixes"]).is_empty());
    assert_eq!(names(&failure["failure"]["tests"]), ["TestLine"]);
    assert_eq!(names(&report["tests"]["failed_before"]), ["example.com/app/old TestOld"]);
    world.modclash("fix --base main --test --write").exits(1).says("the project's own");
}

#[test]
fn fix_and_migrate_write_nothing_while_a_test_fails() {
    let world = usual();
    let done = world.modclash("fix example.com/fold@v1.3.0 --test --write").exits(1);
    done.says("error[test-failure]").says("take example.com/fold v1.1.0 instead");
    world.sh("modclash fix example.com/fold@v1.1.0 --test --write").exits(0).says("The tests pass");

    let major = |version: &str, width: u32| {
        let source = format!("package fold\n\nfunc Width() int {{ return {width} }}");
        module(&format!("fold/v2@{version}"), &[], &[("lib.go", &source)])
    };
    let world = World::case_with("tests/one-culprit", &(major("v2.0.0", 72) + &major("v2.1.0", 80)));
    let command = "migrate example.com/fold example.com/fold/v2@v2.1.0 --test --write --partial";
    let report = world.modclash(&format!("{command} --format json")).exits(1).json();
    assert_eq!(versions(&only_failure(&report)["modules"]), ["example.com/fold/v2@v2.1.0".into()].into());
    world.sh(&format!("modclash {} && go test ./...", command.replace("v2.1.0", "v2.0.0"))).exits(0);
}

#[test]
fn a_change_that_does_not_compile_is_not_run() {
    let gone = module("fold@v1.9.0", &[], &[("lib.go", "package fold")]);
    let world = World::case_with("tests/one-culprit", &gone);
    let done = world.modclash("audit example.com/fold@v1.9.0 --test").exits(1);
    done.says("No tests were run, since the result does not compile").never_says("test run 1");
}

#[test]
fn an_advisory_is_blocked_only_if_every_fixed_release_fails() {
    for (fold, status, code) in [(&[72, 80, 80, 72, 80], "fixed", 0), (&[72, 80, 80, 80, 80], "blocked", 1)] {
        let world = project(fold, &[2], &[], TEST_LINE);
        world.write("../db/ID/GO-1.json", crate::support::entry("GO-1", "fold", &["0", "1.1.0"]).to_string());
        let done =
            world.sh("modclash upgrade --security --db ../db/ID --test --write --format json").exits(code);
        assert_eq!(done.json()["advisories"][0]["status"], status);
        assert_eq!(world.read("go.mod").contains("fold v1.3.0"), code == 0);
        world.sh("go test ./...").exits(0);
    }
}

#[test]
fn the_go_line_can_be_the_culprit() {
    let shared = "func TestLoop(t *testing.T) {\n\tvar all []*int\n\tfor i := range [2]int{} {\n\t\tall = append(all, &i)\n\t}\n\
                  \tif all[0] != all[1] {\n\t\tt.Fatal(\"two variables\")\n\t}\n}";
    let go_lines = |text: String, go: &str| text.replace("go 1.24", go);
    let mut releases = vec![go_lines(widths("pad", &[2, 2]), "go 1.20")];
    for (minor, go) in ["go 1.20", "go 1.21.0", "go 1.22.0", "go 1.24.0"].into_iter().enumerate() {
        let source = "package fold\n\nfunc Width() int { return 72 }";
        releases.push(go_lines(module(&format!("fold@v1.{minor}.0"), &[], &[("lib.go", source)]), go));
    }
    let files = [("app.go", APP), ("app_test.go", &test_file(&[], shared))];
    let app = go_lines(folder_of_module("project", "app", &["fold@v1.0.0", "pad@v1.0.0"], &files), "go 1.20");
    let world = World::new(&crate::support::archive::parse(&(app + &releases.concat())).1);
    world.sh(&format!("go mod tidy && {COMMIT}")).exits(0);

    let done = world
        .modclash("upgrade --go local")
        .exits(0)
        .says("From go 1.20 to 1.24")
        .says("GODEBUG")
        .says("vet");
    assert_eq!(done.stdout.matches("loop variables").count(), 1);
    let done =
        world.modclash("upgrade --go local --test --format json").exits(0).never_says("loop variables");
    assert_eq!(held(&done.json()), ["fold test"]);
    done.says("v1.2.0 leads to a go line of 1.22")
        .says("example.com/fold@v1.1.0")
        .says("example.com/pad@v1.1.0");

    world.sh("go get go@1.23.0 example.com/pad@v1.1.0").exits(0);
    let report = world.report("diff --base main --test");
    assert!(text(&only_failure(&report)["message"]).ends_with("a go line of 1.22"), "{report:#}");
    assert!(after(&world, &report["advice"]).contains("pad v1.1.0"));

    world.sh("go get example.com/fold@latest").exits(0);
    let go_mod = after(&world, &world.report("diff --base main --test")["advice"]);
    assert!(go_mod.contains("fold v1.1.0") && go_mod.contains("go 1.21"), "{go_mod}");
}

#[test]
fn a_half_that_fails_for_a_reason_of_its_own_holds_nothing() {
    // fold fails only while pad is old, and tab fails anyway.
    let app = APP
        .replace("\"example.com/pad\"", "\"example.com/pad\"\n\t\"example.com/tab\"")
        .replace(" }", " + tab.Width() }");
    let files = [("app.go", app.as_str()), ("app_test.go", &test_file(&[], TEST_LINE))];
    let releases = [widths("fold", &[71, 70]), widths("pad", &[2, 3]), widths("tab", &[1, 9])];
    let world = World::app(&["fold@v1.0.0", "pad@v1.0.0", "tab@v1.0.0"], &files, &releases);
    assert_eq!(held(&world.report("upgrade --test")), ["tab test"]);
}

#[test]
fn a_spent_budget_leaves_a_state_that_has_passed() {
    for budget in 1..=7 {
        let world = World::case("tests/one-culprit");
        let command = format!("modclash upgrade --test --write --budget {budget} --format json");
        let report = world.sh(&command).exits(0).json();
        assert!(report["tests"]["runs"].as_u64().unwrap() <= budget);
        assert_eq!(report["complete"], false);
        assert!(held(&report).contains(&"fold budget".to_owned()), "{report:#}");
        world.sh("go test ./...").exits(0);
        assert_eq!(world.read("go.mod").contains("trim v1.2.0"), budget >= 6, "{budget}");
    }
    usual().modclash("audit example.com/fold@latest --test --budget 1").exits(2).says("--budget");
    usual().modclash("fix example.com/fold@latest --test --write --budget 2").exits(2).says("--budget");
}

#[test]
fn tests_that_cannot_pass_or_run_give_no_verdict() {
    let world = usual();
    world
        .modclash("upgrade --write --test='echo no tool; exit 3'")
        .exits(2)
        .says("fails without the change too")
        .says("no tool");
    world.modclash("upgrade --test=").exits(2).says("empty");
    world.modclash("check --test").exits(2).says("works with upgrade");
    world.write(
        "more_test.go",
        "package app\n\nimport \"testing\"\n\nfunc TestMain(m *testing.M) { panic(\"no docker\") }\n",
    );
    world.modclash("upgrade --test --write").exits(2).says("the tests cannot be run").says("no docker");
}

#[test]
fn output_is_bounded_and_stays_text() {
    let tests = "func TestLoud(t *testing.T) {\n\tif Line() == 74 {\n\t\treturn\n\t}\n\tfor range 2000 {\n\
                 \t\tfmt.Println(strings.Repeat(\"x\", 1000))\n\t}\n\
                 \tfmt.Println(\"::error::\\x1b[2J ``` <b> @team https://me:s3cret@example.com \\xff\")\n\tt.Fail()\n}";
    let world = project(&[72, 80], &[2], &["fmt", "strings"], tests);
    let also = ["json", "markdown", "github", "sarif"]
        .map(|format| format!("--also {format}=../{format}"))
        .join(" ");
    for command in ["audit example.com/fold@latest", "upgrade -v"] {
        let done = world.modclash(&format!("{command} --test {also}"));
        let files = ["json", "markdown", "github", "sarif"].map(|format| world.read(&format!("../{format}")));
        for output in files.iter().chain([&done.stdout, &done.stderr]) {
            assert!(
                output.len() < 60_000 && !output.contains('\x1b') && !output.contains("s3cret"),
                "{output}"
            );
            assert!(!output.lines().any(|line| line.trim_start().starts_with("::error::")), "{output}");
        }
        assert!(
            files[1].contains("````text\n$ go test -run '^TestLoud$' example.com/app\nxxx"),
            "{}",
            files[1]
        );
    }
}

#[test]
fn each_run_finds_the_copy_as_the_project_is() {
    let world = usual();
    world.write("../shared/data", "kept");
    world.write("data/file", "kept");
    let setup = format!(
        "ln -s $PWD/data inside && ln -s ../shared outside && {COMMIT} && git worktree add -q ../linked"
    );
    world.sh(&setup).exits(0);
    let command = "test ! -e made && grep -q kept inside/file outside/data && git log --oneline | grep -q base \
                   && mkdir -p made/deep && chmod 500 made && echo lost > data/file && git add -A && git commit -qm test \
                   && go test ./...";
    for folder in ["project", "linked"] {
        let before = snapshot(&world.root.join("project"));
        let line = format!("modclash -C ../{folder} upgrade --test='{command}' --format json");
        assert_eq!(held(&world.sh(&line).exits(0).json()), ["fold test"]);
        assert!(before == snapshot(&world.root.join("project")));
        assert!(world.leftovers().is_empty());
    }
}

#[test]
fn the_tests_see_the_patches_in_vendor() {
    let world = project(&[72, 72, 80], &[1], &[], TEST_LINE);
    world.sh("go mod vendor && sed -i s/1/2/ vendor/example.com/pad/lib.go").exits(0);
    let report = world.sh("modclash upgrade --test --write --format json").exits(0).json();
    assert_eq!(held(&report), ["fold test"]);
    assert!(list(&report["tests"]["failed_before"]).is_empty());
    world.sh("go test ./... && grep -q 'fold v1.1.0' vendor/modules.txt").exits(0);
}

#[test]
fn every_module_of_a_repository_is_tested() {
    for layout in ["true", "go work init . ./tool", "go work init $PWD $PWD/tool"] {
        let world = project(&[72, 72, 80], &[2, 2], &[], "");
        world.write("app_test.go", "package app\n");
        world.write("tool/go.mod", "module example.com/tool\n\ngo 1.24\n\nrequire example.com/app v0.0.0\n\nreplace example.com/app => ../\n");
        let test = test_file(&["example.com/app"], &TEST_LINE.replace("Line()", "app.Line()"));
        world.write("tool/tool_test.go", test.replace("package app", "package tool"));
        world.sh(&format!("go -C tool mod tidy && {layout}")).exits(0);
        let report = world.sh("modclash upgrade --recursive --test --write --format json").exits(0).json();
        assert_eq!(held(&report), ["fold test"]);
        world
            .sh("go -C tool test ./... && grep -q 'fold v1.1.0' go.mod && grep -q 'pad v1.1.0' tool/go.mod")
            .exits(0);
    }
}

#[test]
fn a_signal_ends_every_process_of_a_run() {
    let world = usual();
    let beats = world.root.join("beats");
    let before = snapshot(&world.project);
    let flag = format!("--test=(while true; do echo >> {}; sleep 0.05; done) & sleep 600", beats.display());
    let mut command = world.command(&MODCLASH, &world.project);
    let mut child = command
        .args(["upgrade", "--write", &flag])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let started = Instant::now();
    while !beats.exists() && started.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(20));
    }
    world.sh(&format!("kill -INT {}", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let size = world.read("../beats").len();
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(world.read("../beats").len(), size);
    assert!(before == snapshot(&world.project) && world.leftovers().is_empty());
}

#[test]
fn explain_names_the_suspects_and_the_command() {
    let world = World::case("tests/grouped-bump");
    world.write("other/other.go", "package other\n\nimport _ \"example.com/words\"\n");
    world
        .sh(&format!(
            "sed -i /words/d app.go && {COMMIT} && go get example.com/meter@latest example.com/words@latest"
        ))
        .exits(0);
    for flags in ["", "-json", "-v"] {
        let done = world.sh(&format!("go test {flags} ./... 2>&1 | modclash explain -")).exits(0);
        let done = done
            .says("example.com/app (TestRun)")
            .says("example.com/meter v1.0.0 → v1.3.0")
            .never_says("words");
        done.says("example.com/read v0.1.0 → v0.4.0").says("modclash diff --base main --test");
    }
    let committed = "git checkout -qb bump && git commit -qam bump && go test ./... | modclash explain -";
    world.sh(committed).exits(0).says("modclash diff --base main --test");
    let innocent = "go get example.com/words@v1.0.0 && go test ./... | modclash explain -";
    world.sh(innocent).exits(0).says("meter v1.0.0 → v1.3.0").says("--base main");
    let merged = "git checkout -qB main && go test ./... | modclash explain -";
    world.sh(merged).exits(0).says("meter v1.0.0 → v1.3.0").says("--base 'HEAD~1'");
}

#[test]
fn a_nested_module_is_judged_by_its_own_versions() {
    let world = project(&[72, 72, 80], &[2], &[], TEST_LINE);
    let nested = "mkdir sub && cp app* go.* sub && go -C sub mod edit -module example.com/sub";
    world.sh(&format!("{nested} && {COMMIT} && go -C sub get example.com/fold@latest")).exits(0);
    let done = world.sh("go -C sub test ./... | modclash explain -").exits(0);
    done.says("fold v1.0.0 → v1.2.0").says("modclash diff --base main --test --recursive");
    let done = world.modclash("diff --base main --test --recursive").exits(1);
    done.says("v1.1.0 passes").never_says("it also fails with");
}

#[test]
fn a_write_without_the_flag_says_that_no_tests_were_run() {
    let world = usual();
    world.modclash("upgrade").never_says("No tests were run");
    world
        .sh("modclash upgrade --write")
        .exits(0)
        .says("No tests were run. `go test ./...` runs them, and with --test");
}
