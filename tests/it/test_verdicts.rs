//! Which failures `--test` counts: none is excused that the change has brought about.

use crate::support::widths::{COMMIT, TEST_LINE, names, project, test_file, usual, widths};
use crate::support::{World, held, list, module};

/// fold v1.2.0 has to be held, and just these tests may be excused.
#[track_caller]
fn assert_held(world: &World, flags: &str, failed_before: &[&str]) {
    let report = world.report(&format!("upgrade {flags}"));
    assert_eq!(held(&report), ["fold test"], "{report:#}");
    assert_eq!(report["held"][0]["version"], "v1.1.0");
    assert_eq!(names(&report["tests"]["failed_before"]), failed_before);
    assert!(list(&report["tests"]["flaky"]).is_empty(), "{report:#}");
}

fn with_tests(imports: &[&str], tests: &str) -> World {
    project(&[72, 72, 80], &[2, 2], imports, tests)
}

#[test]
fn an_old_crash_hides_no_later_test_and_an_old_subtest_no_other() {
    let tests = "func TestCrash(t *testing.T) { panic(\"old\") }\n\nfunc TestTable(t *testing.T) {\n\
                 \tt.Run(\"old (1)\", func(t *testing.T) { t.Fail() })\n\
                 \tt.Run(\"new\", func(t *testing.T) {\n\t\tif Line() != 74 {\n\t\t\tt.Fail()\n\t\t}\n\t})\n}";
    let report = with_tests(&[], tests).report("upgrade --test");
    assert_eq!(held(&report), ["fold test"]);
    assert_eq!(names(&report["held"][0]["failure"]["tests"]), ["TestTable/new"]);
    assert_eq!(names(&report["tests"]["failed_before"]), ["TestCrash", "TestTable/old_(1)"]);
}

#[test]
fn a_test_that_fails_only_after_another_is_not_flaky() {
    let tests = "var line = 74\n\nfunc TestFirst(t *testing.T) { line = Line() }\n\n\
                 func TestSecond(t *testing.T) {\n\tif line != 74 {\n\t\tt.Fail()\n\t}\n}";
    let report = with_tests(&[], tests).report("upgrade --test");
    assert_eq!(held(&report), ["fold test"]);
    assert!(list(&report["tests"]["flaky"]).is_empty());
}

#[test]
fn a_failure_that_repeats_a_few_times_is_still_flaky() {
    // It fails the first three times that it meets the new fold.
    let tests = "func TestRace(t *testing.T) {\n\tif Line() == 74 {\n\t\treturn\n\t}\n\
                 \tseen, _ := os.ReadFile(os.Getenv(\"SEEN\"))\n\tos.WriteFile(os.Getenv(\"SEEN\"), append(seen, 1), 0o600)\n\
                 \tif len(seen) < 3 {\n\t\tt.Fail()\n\t}\n}";
    for (flag, flaky) in [("--test", "TestRace"), ("--test='go test -count=1'", "go test -count=1")] {
        let mut world = project(&[72, 80], &[2], &["os"], tests);
        let seen = world.root.join("seen");
        let report = world.set("SEEN", seen.display()).report(&format!("upgrade {flag}"));
        assert!(held(&report).is_empty(), "{report:#}");
        assert_eq!(names(&report["tests"]["flaky"]), [flaky]);
    }
}

#[test]
fn a_test_that_needs_an_earlier_one_has_not_failed_before() {
    let tests = r#"
        var isSetUp bool
        func TestSetUp(t *testing.T) { isSetUp = true }
        func TestUse(t *testing.T) { if !isSetUp || Line() != 74 { t.Fail() } }"#;
    assert_held(&with_tests(&[], tests), "--test", &[]);
}

#[test]
fn one_bad_day_without_the_change_excuses_nothing() {
    let tests = r#"
        func TestLine(t *testing.T) {
            if Line() != 74 || os.Mkdir(os.Getenv("MARK"), 0o700) == nil { t.Fail() }
        }"#;
    let mut world = with_tests(&["os"], tests);
    let mark = world.root.join("mark");
    assert_held(world.set("MARK", mark.display()), "--test", &[]);
}

#[test]
fn what_a_failed_run_leaves_in_the_temporary_folder_is_gone() {
    let tests = r#"
        func TestLine(t *testing.T) {
            lock := os.TempDir() + "/lock"
            if os.Mkdir(lock, 0o700) != nil || Line() != 74 { t.FailNow() }
            os.Remove(lock)
        }"#;
    let world = with_tests(&["os"], tests);
    assert_held(&world, "--test", &[]);
    assert!(world.leftovers().is_empty());
}

#[test]
fn a_test_finds_its_files_beside_the_repository() {
    let tests = r#"
        func TestLine(t *testing.T) {
            for _, name := range []string{"../fixtures/a/data", "../fixtures/b"} {
                if _, err := os.ReadFile(name); err != nil { t.Fatal(err) }
                os.Remove(name)
            }
            if Line() != 74 { t.Fail() }
        }"#;
    let world = with_tests(&["os"], tests);
    world.write("../fixtures/a/data", "kept");
    world.write("../fixtures/b", "kept");
    assert_held(&world, "--test", &[]);
    assert_eq!(world.read("../fixtures/b"), "kept");
}

#[test]
fn a_crash_excuses_no_test_that_runs_beside_it() {
    let tests = r#"
        var started = make(chan bool, 9)
        func pause(done chan bool) { select { case <-done: case <-time.After(time.Second): } }
        func TestDatabase(t *testing.T) { t.Parallel(); pause(started); log.Fatal("no database") }
        func TestLine(t *testing.T) { t.Parallel(); started <- true; pause(nil); if Line() != 74 { t.Fail() } }"#;
    let mut world = with_tests(&["log", "time"], tests);
    assert_held(world.set("GOMAXPROCS", 2), "--test", &["TestDatabase"]);
}

#[test]
fn an_old_failure_hides_neither_its_parent_nor_test_main_nor_a_crash() {
    let parent = r#"
        func TestAll(t *testing.T) {
            t.Run("net", func(t *testing.T) { t.Fail() })
            if Line() != 74 { t.Fail() }
        }"#;
    assert_held(&with_tests(&[], parent), "--test", &["TestAll/net"]);
    let leak_check = r#"
        func TestNet(t *testing.T) { t.Fail() }
        func TestMain(m *testing.M) { if m.Run() != 0 || Line() != 74 { os.Exit(1) } }"#;
    assert_held(&with_tests(&["os"], leak_check), "--test", &["TestNet"]);
    let late_panic = r#"
        var turn = make(chan bool)
        func TestFirst(t *testing.T) { if Line() != 74 { go func() { <-turn; panic("late") }() } }
        func TestNet(t *testing.T) {
            select { case turn <- true: select {}; case <-time.After(200 * time.Millisecond): t.Fail() }
        }"#;
    assert_held(&with_tests(&["time"], late_panic), "--test", &["TestNet"]);
}

#[test]
fn an_old_failure_alone_takes_three_runs() {
    let tests = format!("{TEST_LINE}\nfunc TestNet(t *testing.T) {{ t.Fail() }}");
    let report = project(&[72, 72], &[2], &[], &tests).report("upgrade --test");
    assert_eq!(report["tests"]["runs"], 3);
    assert_eq!(names(&report["tests"]["failed_before"]), ["TestNet"]);
}

#[test]
fn no_pass_under_other_versions_is_taken_from_the_cache_of_go() {
    let runner = r#"package runner
        import "os/exec"
        func Run() error { return exec.Command("go", "run", "../cmd").Run() }"#;
    let program = r#"package main
        import ("os"; "example.com/fold"; "example.com/pad")
        func main() { if fold.Width() != 72 && pad.Width() == 2 { os.Exit(1) } }"#;
    let of_program = "func TestProgram(t *testing.T) { if runner.Run() != nil { t.Fail() } }";
    let of_pad = "func TestPad(t *testing.T) { if pad.Width() != 2 { t.Fail() } }";
    let files = [
        ("cmd/main.go", program),
        ("e2e/e2e_test.go", &test_file(&["example.com/runner"], of_program)),
        ("pad_test.go", &test_file(&["example.com/pad"], of_pad)),
    ];
    // The program passes with all at their newest, and fails once pad is held.
    let releases = [
        widths("fold", &[72, 80]),
        widths("pad", &[2, 3]),
        module("runner@v1.0.0", &[], &[("lib.go", runner)]),
    ];
    for flag in ["--test", "--test='go test ./...'"] {
        let world = World::app(&["fold@v1.0.0", "pad@v1.0.0", "runner@v1.0.0"], &files, &releases);
        let report = world.sh(&format!("modclash upgrade {flag} --write --format json")).exits(0).json();
        assert_eq!(held(&report), ["fold test", "pad test"]);
        world.sh("go test -count=1 ./...").exits(0);
    }
}

#[test]
fn a_command_may_ask_git_whether_the_module_is_tidy() {
    let world = usual();
    world.sh(COMMIT).exits(0);
    assert_held(&world, "--test='go mod tidy && git diff --exit-code && go test ./...'", &[]);
}
