//! What each command does beyond the verdict that the cases check.

use std::os::unix::fs::PermissionsExt;

use crate::support::{World, findings, list, release, snapshot, text, versions};

#[test]
fn text_reports() {
    for (name, case, arguments) in [
        ("check", "check/split-imported", "check --no-types"),
        ("audit", "audit/new-major-brings-split", "audit example.com/box/v2@v2.0.0 --no-types"),
        ("no_release_helps", "fix/no-release-helps", "audit example.com/box/v2@v2.0.0 --no-types"),
        ("api_break", "types/own-code-breaks", "audit example.com/tool@v1.1.0 --platform linux/amd64"),
        ("fix", "fix/fix-loses-a-package", "fix --no-types"),
        ("why", "check/split-imported", "why example.com/box"),
        ("markdown", "audit/package-removed", "audit example.com/tool@v1.1.0 --no-types --format markdown"),
        ("github", "check/split-imported", "check --no-types --format github"),
        ("help", "check/split-imported", "--help"),
    ] {
        insta::assert_snapshot!(name, World::case(case).modclash(arguments).stdout);
    }
}

#[test]
fn the_fail_level_sets_the_exit_status() {
    let world = World::case("check/overlap-masked");
    world.modclash("check").exits(0);
    world.modclash("check --fail-on warning").exits(1);
    World::case("check/split-imported").modclash("--fail-on never").exits(0);
}

#[test]
fn audit_tries_directives_and_marks_what_was_there_before() {
    let world = World::case("check/split-imported");
    let report = world
        .modclash("audit --replace example.com/box=example.com/box@v1.2.0 --format json")
        .exits(0)
        .json();
    assert_eq!(report["findings"][0]["status"], "resolved");
    let report = world.modclash("audit --exclude example.com/box@v1.3.0 --format json").exits(0).json();
    assert_eq!(report["findings"][0]["status"], "inherited");
    world.sh("go mod edit -replace=example.com/box=example.com/box@v1.2.0 && go mod tidy").exits(0);
    world.modclash("audit example.com/box@v1.3.0").exits(0).says("NO EFFECT");
    world.modclash("audit --drop-replace example.com/box").exits(1).says("ambiguous-package");
}

#[test]
fn an_unimported_module_is_assumed_and_stays_in_go_mod() {
    let world = World::case("audit/new-major-brings-split");
    assert_eq!(world.report("audit example.com/box/v2@v2.0.0")["findings"][0]["assumed"], true);
    world.modclash("audit example.com/box/v2@v2.0.0 --import example.com/box/v2/absent").exits(2);
    world
        .sh("modclash fix --write example.com/box/v2@v2.0.0")
        .exits(0)
        .says("will drop example.com/box/v2 again");
    world.write("next.go", "package app\nimport _ \"example.com/box/v2/client\"\n");
    world.sh("go vet ./...").exits(0);
}

#[test]
fn verify_asks_go() {
    for (case, upgrade, fails) in [
        ("audit/safe-upgrade", "chart@latest", false),
        ("audit/new-major-brings-split", "box/v2@v2.0.0", true),
    ] {
        let report = World::case(case).report(&format!("audit example.com/{upgrade} --verify"));
        assert_eq!(
            (&report["verification"]["agrees"], report["verification"]["go_error"].is_string()),
            (&true.into(), fails)
        );
        assert!(!fails || report["findings"][0]["fixes"][0]["proof"] == "go");
    }
}

#[test]
fn go_wins_where_it_disagrees() {
    let mut world = World::case("audit/safe-upgrade");
    // The model takes a sum that go.sum lacks on trust, and go asks the checksum database.
    world.sh("go mod tidy").exits(0);
    world.report("audit example.com/chart@v1.1.0");
    world.set("GOSUMDB", "unknown.example");
    world.modclash("audit example.com/chart@v1.1.0 --verify").exits(1).says("go disagrees");
}

#[test]
fn an_audit_in_a_workspace_reports_the_other_members() {
    let more = "-- project/go.work --\ngo 1.21\nuse (\n.\n./cli\n)\n-- project/cli/go.mod --\nmodule example.com/cli\ngo 1.21\n\
                -- project/cli/cli.go --\npackage cli\n";
    let world = World::case_with("audit/package-removed", more);
    world
        .modclash("audit -C cli example.com/tool@v1.1.0")
        .exits(1)
        .says("missing-package")
        .says("in the workspace");
    world.sh("cd cli && go get example.com/tool@v1.1.0 && cd .. && go build ./...").exits(1);
}

#[test]
fn fix_keeps_the_file_as_it_was_written() {
    let world = World::case("rules/fork-replace-ignored");
    let original = format!("// Keep me.\n{}", world.read("go.mod")).replace('\n', "\r\n");
    world.write("go.mod", &original);
    world.sh("chmod 640 go.mod && modclash fix --write").exits(0);
    let written = world.read("go.mod");
    assert!(written.starts_with("// Keep me.\r\n") && written.contains("// ignored-replace"), "{written}");
    assert_eq!(written.matches('\n').count(), written.matches("\r\n").count());
    assert_eq!(world.project.join("go.mod").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    world.modclash("fix --write").exits(0).says("nothing to change");
}

#[test]
fn fix_updates_vendor() {
    for (prepare, check) in [("go mod vendor", "go mod verify"), ("go work init . && go work vendor", "true")]
    {
        let world = World::case("audit/minor-brings-split");
        world
            .sh(&format!("go mod tidy && {prepare} && modclash fix --write example.com/tool@v1.1.0"))
            .exits(0);
        assert!(world.read("vendor/modules.txt").contains("example.com/box v1.2.0"));
        world.sh(&format!("go vet ./... && {check}")).exits(0);
    }
}

#[test]
fn fix_takes_no_hold_or_drop_by_itself() {
    let world = World::case("fix/no-release-helps");
    world
        .modclash("fix --write example.com/box/v2@v2.0.0")
        .exits(1)
        .says("nothing was written")
        .says("tried");
    World::case("rules/module-renamed")
        .modclash("fix --write example.com/old/merge@latest")
        .exits(1)
        .says("v0.3.0");
}

#[test]
fn the_search_says_when_its_budget_runs_out() {
    let world = World::case("check/split-imported");
    world.modclash("check --budget 1").exits(1).says("budget of 1");
    assert!(list(&world.report("check --no-fixes")["findings"][0]["fixes"]).is_empty());
}

#[test]
fn why_names_what_has_to_go() {
    let world = World::case("fix/no-release-helps");
    let why = world.report("why example.com/box");
    let dropped: Vec<&str> =
        list(&why["removal"]["dependencies"]).iter().map(|entry| text(&entry["module"]["path"])).collect();
    assert_eq!(dropped, ["example.com/chart", "example.com/shim"]);
    world.modclash("why example.com/bx").exits(2).says("nearest names are example.com/box");
    world.modclash("why example.com/box@v9.0.0").exits(2).says("the graph has");
    world.sh("go mod graph | modclash why example.com/box --graph -").exits(0).says("drop example.com/chart");
    let world = World::case("check/windows-only-import");
    world.modclash("why example.com/box/api/types").exits(0).says("only for windows");
}

#[test]
fn a_break_on_another_platform_is_found_from_here() {
    let more = "-- project/extra.go --\npackage app\nimport _ \"example.com/win\"\n\
                -- proxy/example.com/win@v1.0.0/go.mod --\nmodule example.com/win\ngo 1.21\n\
                -- proxy/example.com/win@v1.0.0/a.go --\npackage win\n\
                -- proxy/example.com/win@v1.0.0/a_windows.go --\npackage win\nvar A int = \"\"\n\
                -- proxy/example.com/win@v1.0.0/b.go --\n//go:build extra\n\npackage win\nfunc B() { for range 3 {} }\n";
    let world = World::case_with("types/change-is-harmless", more);
    world
        .sh("go mod tidy && go build ./... && ! GOOS=windows go build ./... && ! go build -tags extra ./...")
        .exits(0);
    world.modclash("check").exits(0);
    world.modclash("check --platform linux/amd64 --platform windows/amd64").exits(1).says("a_windows.go:2");
    world.modclash("check --tags extra").exits(1).says("go1.22");
    world.sh("GOFLAGS=-tags=extra modclash check").exits(1);
    world.modclash("check --tags extra --no-types").exits(0).says("Compilation was not checked");
}

#[test]
fn out_of_sync_is_mended() {
    for damage in [
        "sed -i.old '/box v/d' go.sum; rm go.sum.old",
        "go mod edit -droprequire=example.com/box",
        "go mod vendor && sed -i.old '/explicit/d' vendor/modules.txt",
    ] {
        let world = World::case("check/nested-but-healthy");
        world.sh(&format!("go mod tidy && {damage}; go build ./...")).exits(1);
        let report = world.report("check");
        assert_eq!(
            world.first_error(
                &world.apply(&findings(&report, "out-of-sync")[0]["fixes"][0]).unwrap(),
                &["go build ./..."]
            ),
            None
        );
        world.sh("modclash fix --write && go build ./...").exits(0);
    }
}

#[test]
fn retractions_of_ordinary_versions_are_looked_up_only_when_asked() {
    let more =
        "-- proxy/example.com/spec@v0.2.0/go.mod --\nmodule example.com/spec\ngo 1.21\nretract v0.1.0\n";
    let world = World::case_with("types/change-is-harmless", more);
    assert!(findings(&world.report("check"), "retracted-version").is_empty());
    assert_eq!(findings(&world.report("check --deep"), "retracted-version").len(), 1);
}

#[test]
fn configuration_changes_severities_and_suppresses() {
    let world = World::case("check/split-imported");
    let with = |config: &str| {
        world.write("modclash.toml", config);
        world.modclash("check")
    };
    with("[rules]\nambiguous-package = 'warning'").exits(0).says("warning[ambiguous-package]");
    with("[[suppress]]\nrule = 'ambiguous-package'\nmodule = 'example.com/box/...'\nreason = 'known'")
        .exits(0)
        .never_says("matches nothing");
    with("[[suppress]]\nrule = 'api-break'\nreason = 'old'")
        .exits(1)
        .says("modclash.toml:2: the suppression of api-break matches nothing");
    with("[rules]\n\nambigous-package = 'off'")
        .exits(2)
        .says("modclash.toml:3:1")
        .says("did you mean ambiguous-package");
    with("\n[[supress]]").exits(2).says("modclash.toml:2:").says("did you mean suppress");
    with("[[suppress]]\nrule = 'api-break'").exits(2).says("reason");
}

#[test]
fn recursive_covers_each_module_and_can_skip_one() {
    let world = World::case("check/split-imported");
    world.sh("mkdir -p tools testdata/x && cp *.go go.* testdata/x && mv *.go go.* tools && printf 'module example.com/root\\ngo 1.21\\n' > go.mod").exits(0);
    let report = world.modclash("check --recursive --format json").exits(1).json();
    assert_eq!(
        (list(&report["findings"]).len(), &report["findings"][0]["location"]["file"]),
        (1, &"tools/go.mod".into())
    );
    assert_eq!(
        world.still_broken(&world.apply(&report["findings"][0]["fixes"][0]).unwrap().join("tools")),
        None
    );
    world.write("modclash.toml", "skip = ['tools']");
    world.modclash("check --recursive").exits(0);
}

fn in_git(case: &str) -> World {
    let world = World::case(case);
    world.sh("git init -qb main && git add -A && git commit -qm base && git switch -qc change").exits(0);
    world
}

#[test]
fn diff_tells_introduced_from_inherited_and_resolved() {
    let world = in_git("types/name-removed");
    world.modclash("diff --base main").exits(0).says("No module file and no import has changed");
    world.sh("go get example.com/tool@v1.1.0 && git commit -qam upgrade && touch go.mod").exits(0);
    let git = snapshot(&world.project.join(".git"));
    let report = world.modclash("diff --base main --format json").exits(1).json();
    assert!(git == snapshot(&world.project.join(".git")));
    assert_eq!(
        (&report["findings"][0]["status"], &report["findings"][0]["rule"]),
        (&"introduced".into(), &"api-break".into())
    );
    assert!(versions(&report["findings"][0]["fixes"][0]["targets"]).contains("example.com/store@v1.1.0"));
    world.write("more.go", "package app\nimport _ \"fmt\"\n");
    assert_eq!(
        world.modclash("diff --base HEAD --format json").exits(0).json()["findings"][0]["status"],
        "inherited"
    );
    world.sh("go get example.com/store@v1.1.0").exits(0);
    assert_eq!(
        world.modclash("diff --base HEAD --format json").exits(0).json()["findings"][0]["status"],
        "resolved"
    );
}

#[test]
fn diff_copes_with_odd_bases() {
    let world = in_git("check/split-imported");
    world.modclash("diff --base nowhere").exits(2).says("git fetch origin nowhere");
    world.sh("mkdir moved && git mv *.go go.* moved && git commit -qm move").exits(0);
    world.modclash("diff --base main -C moved").exits(0).says("there before");
    world.modclash("diff --base main").exits(0).says("no longer there");
    world.sh("git clone -q --depth 1 --no-single-branch file://$PWD ../shallow").exits(0);
    world.modclash("diff --base origin/main -C ../shallow/moved").exits(2).says("git fetch --unshallow");
    world.sh("cd moved && go mod edit -module=example.com/new").exits(0);
    world.modclash("diff --base main --recursive").exits(1).says("is new");
    world
        .sh("echo nonsense > moved/go.mod && git commit -qam broken && git checkout -q HEAD~1 moved")
        .exits(0);
    world.modclash("diff --base HEAD -C moved").exits(1).says("The base could not be read");
}

#[test]
fn a_syntax_error_in_the_project_hides_no_break() {
    let world = World::case_with("types/own-code-breaks", "-- project/draft.go --\npackage app\nfunc f( {\n");
    world
        .modclash("audit example.com/tool@v1.1.0")
        .exits(1)
        .says("undefined: spec.Split")
        .says("draft.go has a syntax error");
}

#[test]
fn a_removal_that_breaks_can_be_held() {
    let world = World::case("types/own-code-breaks");
    world
        .modclash("audit example.com/spec@none")
        .exits(1)
        .says("example.com/spec to v0.1.0")
        .never_says("as you asked");
}

#[test]
fn a_missing_package_names_the_version_that_a_replace_holds() {
    let world = World::case("audit/package-removed");
    world.sh("go mod edit -replace example.com/rpc=example.com/rpc@v1.1.0 && go mod tidy").exits(1);
    world
        .modclash("check")
        .exits(1)
        .says("which example.com/rpc v1.1.0 does not have")
        .says("a replace holds example.com/rpc at v1.1.0")
        .says("the last version that has it is v1.0.0");
}

#[test]
fn an_update_stops_at_a_version_that_needs_a_newer_go() {
    let more = "-- proxy/example.com/spec@v0.3.0/go.mod --\nmodule example.com/spec\ngo 1.999\n\
                -- proxy/example.com/spec@v0.3.0/spec.go --\npackage spec\nfunc Open(string) {}\n";
    let world = World::case_with("types/change-is-harmless", more);
    world.modclash("audit -u ./...").exits(2).says("example.com/spec v0.3.0 needs Go 1.999");
    assert_eq!(world.report("audit -u ./... --verify")["verification"]["agrees"], true);
    world.sh("go get -u ./...").exits(1).says("requires go >= 1.999");
}

#[test]
fn fix_updates_a_vendor_folder_that_go_passes_over() {
    let old = "-- project/go.mod --\nmodule example.com/app\ngo 1.12\nrequire example.com/old v1.0.0\n\
               -- project/app.go --\npackage app\nimport _ \"example.com/old\"\n";
    let files = [
        old,
        &release("old", "v1.0.0", "1.12"),
        &release("old", "v1.1.0", "1.12"),
        &release("old", "v1.2.0", "1.21"),
    ]
    .concat();
    for version in ["v1.1.0", "v1.2.0"] {
        let world = World::case_with("types/change-is-harmless", &files);
        world.sh("go mod tidy && go mod vendor").exits(0);
        let audit = world.modclash(&format!("audit example.com/old@{version}")).stdout;
        assert_eq!(audit.contains("go builds from vendor/"), version == "v1.2.0");
        world
            .sh(&format!(
                "modclash fix --write example.com/old@{version} && go build . && go build -mod=vendor ."
            ))
            .exits(0);
        assert!(world.read("vendor/modules.txt").contains(version));
    }
}

#[test]
fn a_hold_for_a_warning_also_compiles() {
    let world = World::case_with("types/own-code-breaks", &release("spec", "v0.3.0", "1.21.5"));
    let report = world.report("audit example.com/spec@v0.3.0");
    let hold = &findings(&report, "go-version")[0]["fixes"][0];
    assert_eq!(hold["kind"], "hold");
    assert_eq!(world.still_broken(&world.apply(hold).unwrap()), None);
}

#[test]
fn a_hold_of_several_upgrades_lets_the_harmless_one_through() {
    let mut files = "-- project/more.go --\npackage app\n".to_owned();
    files.extend(["a", "b", "c"].map(|name| format!("import _ \"example.com/{name}\"\n")));
    for (name, go) in [("a", "1.21.5"), ("b", "1.21"), ("c", "1.21.5")] {
        files.extend([release(name, "v1.0.0", "1.21"), release(name, "v1.1.0", go)]);
    }
    let world = World::case_with("types/change-is-harmless", &files);
    world.sh("go get example.com/{a,b,c}@v1.0.0").exits(0);
    let report = world.report("audit example.com/a@v1.1.0 example.com/b@v1.1.0 example.com/c@v1.1.0");
    let held = world.apply(&findings(&report, "go-version")[0]["fixes"][0]).unwrap();
    assert!(world.build_list(&held).contains("example.com/b@v1.1.0"));
    world.sh_in(&held, "grep -x 'go 1.21' go.mod").exits(0);
}

#[test]
fn fix_mends_what_a_branch_breaks_in_the_projects_own_code() {
    let world = in_git("types/own-code-breaks");
    world.sh("go get example.com/spec@v0.2.0 && go build .").exits(1);
    let report = world.report("diff --base main");
    let kinds: Vec<&str> =
        list(&report["findings"][0]["fixes"]).iter().map(|fix| text(&fix["kind"])).collect();
    assert_eq!(kinds[..2], ["hold", "replace"]);
    world.modclash("fix").exits(1).says("example.com/spec@v0.1.0");
    world.modclash("fix --base main example.com/spec@v0.1.0").exits(2);
    world.sh("modclash fix --base main --write && go build .").exits(0);
}

#[test]
fn an_edit_in_vendor_is_one_finding_that_go_mod_vendor_mends() {
    let world = World::case("types/change-is-harmless");
    world.sh("go mod vendor && sed -i 's/Open(name string) {}/Shut() { Open() }/' vendor/example.com/spec/spec.go").exits(0);
    let report = world.report("check");
    let [finding] = list(&report["findings"]) else { panic!("{report}") };
    assert_eq!(list(&finding["packages"]).len(), 2);
    assert_eq!(versions(&finding["modules"]), ["example.com/spec@v0.1.0".to_owned()].into());
    world.sh("go build .").exits(1);
    world.sh_in(&world.apply(&finding["fixes"][0]).unwrap(), "go build .").exits(0);
    world.modclash("fix --write").exits(1);
}

#[test]
fn a_module_that_is_only_looked_into_can_need_a_newer_go() {
    let more = "-- proxy/example.com/tool@v1.2.0/go.mod --\nmodule example.com/tool\ngo 1.21\n\
                require example.com/box v1.0.0\nrequire example.com/box/api v1.0.0\n\
                -- proxy/example.com/tool@v1.2.0/tool.go --\npackage tool\nimport _ \"example.com/box/api\"\n\
                -- proxy/example.com/box@v1.0.0/go.mod --\nmodule example.com/box\ngo 1.999\n\
                -- proxy/example.com/box/api@v1.0.0/go.mod --\nmodule example.com/box/api\ngo 1.21\n\
                -- proxy/example.com/box/api@v1.0.0/api.go --\npackage api\n";
    let world = World::case_with("types/change-is-harmless", more);
    world.modclash("audit example.com/tool@v1.2.0").exits(2).says("example.com/box v1.0.0 needs Go 1.999");
    world.sh("go get example.com/tool@v1.2.0").exits(1).says("requires go >= 1.999");
}
