//! The type check against `go build`, and its cache against a fresh one.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::apis::{self, RELEASES};
use crate::support::random::{Dice, faults, seeds};
use crate::support::{World, findings, for_all, held, list, module, relays, reshaped};

#[test]
fn the_verdict_is_that_of_go_build_with_any_cache() {
    // A cache with the type checker in it, and no verdict on these worlds.
    let mut template = World::case("check/nested-but-healthy");
    let blank = template.root.join("cache").display().to_string();
    template.set("MODCLASH_CACHE", &blank).modclash("check").exits(0);
    let broken = AtomicUsize::new(0);
    for_all(&seeds(30), |&seed| {
        let mut dice = Dice::new(seed);
        let count = if seed % 10 == 9 { 17 + dice.below(24) } else { 2 + dice.below(5) };
        let mut world = World::new(&apis::universe(&mut dice, count, 0.9 / count as f64));
        world.sh("go mod tidy").exits(0);
        // All seeds share one cache and the same module paths, which invites a wrong reuse.
        world.modclash("check").exits(0);
        let required = world.read("go.mod");
        let paths = (0..count).map(apis::path).filter(|path| required.contains(&format!("{path} ")));
        let group: Vec<String> = paths
            .enumerate()
            .filter_map(|(index, path)| (index == 0 || dice.chance(0.7)).then_some(path))
            .collect();
        let mut arguments: String =
            group.iter().map(|path| format!("{path}@{} ", dice.pick(&RELEASES[1..]))).collect();
        let copy = world.copy();
        if world.sh_in(&copy, &format!("go get {arguments}")).code != 0 {
            arguments = group.iter().map(|path| format!("{path}@latest ")).collect();
            world.sh_in(&copy, &format!("go get {arguments}")).exits(0);
        }
        let go = world.sh_in(&copy, "go mod tidy && go build ./...");
        broken.fetch_add(usize::from(go.code != 0), Ordering::Relaxed);

        let audit = format!("audit {arguments} --no-fixes");
        let cached = world.report(&audit);
        let fresh_cache = world.root.join("cache").display().to_string();
        world.sh(&format!("cp -r {blank} {fresh_cache}")).exits(0);
        let fresh = world.set("MODCLASH_CACHE", fresh_cache).report(&audit);

        let breaks = findings(&cached, "api-break");
        let is_told = |package: &&str| {
            breaks.iter().any(|finding| list(&finding["packages"]).iter().any(|told| told == package))
        };
        let untold =
            go.stderr.lines().filter_map(|line| line.strip_prefix("# ")).find(|package| !is_told(package));
        let holds = cached == fresh
            && cached["complete"] == true
            && breaks.is_empty() == (go.code == 0)
            && untold.is_none();
        Vec::from_iter(
            (!holds).then(|| format!("seed {seed}: {audit}: go: {}\n{:#}", go.stderr, cached["findings"])),
        )
    });
    eprintln!("{broken:?} of {} upgrades do not compile", seeds(30).len());
    assert!((1..seeds(30).len()).contains(&broken.into_inner()));
}

#[test]
fn an_api_may_take_any_other_shape() {
    let broken = AtomicUsize::new(0);
    for_all(&seeds(40), |&seed| {
        let files = reshaped::universe(&mut Dice::new(seed));
        let mut world = World::new(&files);
        world.set("CGO_ENABLED", "1").set("GOFLAGS", "-modcacherw -trimpath");
        world.sh("go mod tidy && go build ./...").exits(0);
        let mut change = "example.com/lib@v1.1.0".to_owned();
        if world.read("go.mod").contains("example.com/user") && seed % 2 == 0 {
            change += " example.com/user@v1.1.0";
        }
        let changed = world.copy();
        let go = world.sh_in(&changed, &format!("go get {change} && go mod tidy && go build ./..."));
        let compiles = go.code == 0;
        broken.fetch_add(usize::from(!compiles), Ordering::Relaxed);

        let audit = world.report(&format!("audit {change}"));
        let is_blamed = findings(&audit, "api-break").iter().any(|finding| {
            list(&finding["modules"]).iter().any(|module| module["path"] == "example.com/lib")
        });
        let check = world.sh_in(&changed, "modclash check --no-fixes");
        let upgrade = held(&world.report("upgrade"));
        let is_held = upgrade.iter().any(|row| row.starts_with("lib "));
        let verdicts = [!is_blamed, audit["summary"]["errors"] == 0, check.code == 0, !is_held];
        if verdicts == [compiles; 4] && audit["complete"] == true && check.code < 2 && upgrade.len() <= 1 {
            return Vec::new();
        }
        vec![format!("seed {seed}: {verdicts:?} {upgrade:?}, and go says: {}\n{files:#?}", go.stderr)]
    });
    eprintln!("{broken:?} of {} changes do not compile", seeds(40).len());
    assert!((1..seeds(40).len()).contains(&broken.into_inner()));
}

#[test]
fn the_part_of_a_package_that_a_change_reaches_has_its_errors() {
    let broken = AtomicUsize::new(0);
    for_all(&seeds(40), |&seed| {
        let files = relays::universe(&mut Dice::new(seed));
        let mut world = World::new(&files);
        world.sh("go mod tidy && go build ./...").exits(0);
        let go = world.sh_in(&world.copy(), "go get example.com/mid@v1.1.0 && go build ./...");
        broken.fetch_add(usize::from(go.code != 0), Ordering::Relaxed);

        let audit = world.set("MODCLASH_LOG", "debug").modclash("audit example.com/mid@v1.1.0 --no-fixes");
        let upgrade = world.report("upgrade");
        let mut found = Vec::new();
        if audit.code != go.code || held(&upgrade).is_empty() != (go.code == 0) {
            found.push(format!("{}\n{:?}\ngo says: {}", audit.stdout, held(&upgrade), go.stderr));
        }
        // A part with errors that the package does not have costs a second round, as where a variable hides an import.
        let hides_import = files.values().any(|text| text.contains("shadows"));
        if go.code == 0 && !hides_import && audit.stderr.matches("compared symbols").count() > 1 {
            found.push(audit.stderr);
        }
        faults(seed, &world, found)
    });
    eprintln!("{broken:?} of {} changes do not compile", seeds(40).len());
    assert!((1..seeds(40).len()).contains(&broken.into_inner()));
}

#[test]
fn the_same_text_can_break_by_what_is_around_it() {
    let mid = "package mid\nimport (\n_ \"embed\"\n\"example.com/lib\"\n. \"example.com/lib/dotted\"\n)\n\
               //go:embed data\nvar data string\nvar own = Dotted\nfunc Taken() { for range 3 { lib.F() } }";
    let library = |release: &str, name: &str, more: &str| {
        let (lib, dotted) =
            (format!("package {name}\nfunc F() {{}}"), format!("package dotted\nconst Dotted = 1\n{more}"));
        module(release, &[], &[("lib.go", &lib), ("dotted/dotted.go", &dotted)])
    };
    let more = [
        library("lib@v1.0.0", "lib", ""),
        library("lib@v1.1.0", "renamed", ""),
        library("lib@v1.2.0", "lib", "const Taken = 2"),
        module("mid@v1.0.0", &["lib@v1.0.0"], &[("mid.go", mid), ("data", "")]),
        module("mid@v1.1.0", &["lib@v1.0.0"], &[("mid.go", mid)]),
        module("mid@v1.2.0", &["lib@v1.0.0"], &[("mid.go", mid), ("data", "")]).replace("go 1.24", "go 1.21"),
        module("mid@v1.3.0", &["lib@v1.1.0"], &[("mid.go", mid), ("data", "")]),
        module("mid@v1.4.0", &["lib@v1.2.0"], &[("mid.go", mid), ("data", "")]),
    ];
    let world =
        World::app(&["mid@v1.0.0"], &[("app.go", "package app\nimport _ \"example.com/mid\"")], &more);
    for (minor, error) in [(1, "no matching files"), (2, "go1.22"), (3, "undefined: lib"), (4, "Taken")] {
        let change = format!("example.com/mid@v1.{minor}.0");
        world.sh_in(&world.copy(), &format!("go get {change}; go build ./...")).exits(1).says(error);
        world.modclash(&format!("audit {change} --no-fixes -v")).exits(1).says(error);
    }
}

/// A library before and after, the code of its user, and a part of what go then says. The user's text stays the same.
const QUIET_BREAKS: [(&str, &str, &str, &str); 11] = [
    (
        "type E [10]byte",
        "type E [100000]byte",
        "func F() chan lib.E { return make(chan lib.E) }",
        "channel element type too large",
    ),
    (
        "func New(string) {}",
        "func New(int) {}",
        "func ok() bool { return true }\nfunc f() { if ok() { lib.New(\"invalid operand\") } }",
        "cannot use \"invalid operand\"",
    ),
    (
        "func Errorf(string) {}",
        "func Errorf(int) {}",
        "func f() { lib.Errorf(\"invalid type %T\") }",
        "use \"invalid type %T\"",
    ),
    (
        "func Wrap[T any](t T) any { return t }",
        "func Wrap[T any](t T) []T { return nil }",
        "func done() bool { return true }\nfunc F[T any](t T) { if !done() { G(lib.Wrap(t)) } }\nfunc G[T any](t T) { F(t) }",
        "instantiation cycle",
    ),
    (
        "type Base struct{}\nfunc (Base) Name() string { return \"\" }",
        "type Base struct{}",
        "type inner struct{}\nfunc (inner) Name() string { return name() }\nfunc name() string { return Default }\n\
         type wrap struct{ inner }\ntype T struct{ lib.Base; wrap }\nvar Default string = T{}.Name()",
        "initialization cycle",
    ),
    (
        "type M struct{ K int }",
        "type M map[int]int",
        "var K = f()\nfunc f() int { return g() }\nfunc g() int { _ = v; return 1 }\nvar v = lib.M{K: 1}",
        "initialization cycle",
    ),
    (
        "type M map[int]int",
        "type M struct{ SeekEnd int }",
        "import . \"io\"\nvar X = lib.M{SeekEnd: 1}",
        "imported and not used",
    ),
    (
        "type B[T any] struct{ p *T }",
        "type B[T any] struct{ p T }",
        "type Node struct{ Next lib.B[Node] }",
        "invalid recursive type",
    ),
    (
        "type K[T any] interface{ N() }\nfunc g[T any](K[T]) (t T) { return }\nvar V = g(K[int](nil))",
        "type K[T any] interface{ N() }\nfunc g[T any](K[T]) (t T) { return }\nvar V = g(K[string](nil))",
        "var _ int = lib.V",
        "cannot use lib.V",
    ),
    (
        "var A = [...][len([1]int{})]int{{1}}",
        "var A = [...][len([1]int{})]int{{1}, {2}}",
        "var _ [1][1]int = lib.A",
        "cannot use lib.A",
    ),
    (
        "type E [10]uint64",
        "type E [1 << 20]uint64",
        "var V *[999]lib.E\nfunc F() { _ = V[0][0] }",
        "too large",
    ),
];

#[test]
fn errors_about_which_go_types_is_easily_quiet_are_found() {
    for_all(&QUIET_BREAKS, |&(before, after, code, error)| {
        let user = format!("package mid\nimport \"example.com/lib\"\n{code}");
        let more = [
            module("lib@v1.0.0", &[], &[("lib.go", &format!("package lib\n{before}"))]),
            module("lib@v1.1.0", &[], &[("lib.go", &format!("package lib\n{after}"))]),
            module("mid@v1.0.0", &["lib@v1.0.0"], &[("mid.go", &user)]),
            module("mid@v1.1.0", &["lib@v1.1.0"], &[("mid.go", &user)]),
        ];
        let more = more.map(|release| release.replace("go 1.24", "go 1.20"));
        let mut world =
            World::app(&["mid@v1.0.0"], &[("app.go", "package app\nimport _ \"example.com/mid\"")], &more);
        if error == "too large" {
            world.set("GOARCH", "386");
        }
        world.sh("go build ./... && modclash check").exits(0);
        world.modclash("audit example.com/mid@v1.1.0 --no-fixes -v").exits(1).says(error);
        world.sh("go get example.com/mid@v1.1.0 && go build ./...").exits(1).says(error);
        Vec::new()
    });
}

#[test]
fn the_same_text_can_break_under_the_inference_of_go_1_21() {
    let code = "package mid\ntype Key[T any] interface{ Name() string }\nfunc Get[T any](Key[T]) (t T) { return }\n\
                func F(k Key[int]) int { return Get(k) }";
    let more = [("mid@v1.0.0", "go 1.20"), ("mid@v1.1.0", "go 1.21")]
        .map(|(release, line)| module(release, &[], &[("mid.go", code)]).replace("go 1.24", line));
    let world =
        World::app(&["mid@v1.0.0"], &[("app.go", "package app\nimport _ \"example.com/mid\"")], &more);
    world.modclash("audit example.com/mid@v1.1.0 --no-fixes").exits(1).says("cannot infer T");
    world.sh("go get example.com/mid@v1.1.0 && go build ./...").exits(1).says("cannot infer T");
}

#[test]
fn c_types_cause_no_error_in_a_plain_package() {
    let native = "package native\n// #define N 4\n// typedef int handle; typedef struct { int x; } point;\nimport \"C\"\n\
                  type Handle C.handle\ntype Point C.point\ntype Handles []C.handle\ntype Alias = C.handle\nconst N = C.N\n\
                  type Conn struct{ H C.handle; P *C.point }\ntype Buffer [C.N]byte\n\
                  func (Handle) Close() {}\nfunc Open() (C.handle, error) { return 0, nil }\nfunc Take(C.handle) {}";
    let user = "package user\nimport (\n\"unsafe\"\n\"example.com/native\"\n)\n\
                type wrapped struct{ native.Handle }\ntype holder struct{ conn native.Conn; more [2]int64 }\n\
                const size = unsafe.Sizeof(holder{})\nvar _ [32]byte = [size]byte{}\nvar _ [size - 32]byte\n\
                var _ interface{ Close() } = wrapped{}\nvar _ [4]byte = native.Buffer{}\nvar _ [4]int = [native.N]int{}\n\
                func double[T ~int32](v T) T { return v + v }\n\
                func _(c native.Conn, all native.Handles) int {\nh, err := native.Open()\nif err != nil { return 0 }\n\
                native.Take(h + 1)\nfor _, each := range all { native.Take(each) }\n_ = append(all, native.Alias(1))\n\
                _ = map[native.Handle]bool{1: true, 2: false}\nswitch c.H { case 1, 2: }\n\
                return int(double(native.Handle(c.H)))\n}";
    let more = [
        module("native@v1.0.0", &[], &[("native.go", native)]),
        module("user@v1.0.0", &["native@v1.0.0"], &[("user.go", user)]),
    ];
    let mut world = World::app(&[], &[("app.go", "package app\nimport _ \"example.com/user\"")], &more);
    world.set("CGO_ENABLED", "1").sh("go build ./...").exits(0);
    world.modclash("check --fail-on warning").exits(0);
}

#[test]
fn a_type_that_becomes_a_c_type_is_unknown_and_no_error() {
    let more = [
        module("lib@v1.0.0", &[], &[("lib.go", "package lib\ntype Count int32")]),
        module("lib@v1.1.0", &[], &[("lib.go", "package lib\nimport \"C\"\ntype Count C.int")]),
    ];
    let app = "package app\nimport \"example.com/lib\"\nfunc _(n lib.Count) { n++ }";
    let mut world = World::app(&["lib@v1.0.0"], &[("app.go", app)], &more);
    world.set("CGO_ENABLED", "1");
    let report = world.report("audit example.com/lib@v1.1.0");
    assert!(report["summary"]["errors"] == 0 && report["complete"] == false, "{report:#}");
    world.modclash("upgrade").exits(0).says("whether that compiles is unknown");
    world.sh("go get example.com/lib@v1.1.0 && go build .").exits(0);
}

#[test]
fn another_version_of_a_provider_rechecks_only_the_users_of_what_changed() {
    let mut world = World::case("types/change-is-harmless");
    let cache = world.root.join("cache").display().to_string();
    world.set("MODCLASH_CACHE", cache).modclash("check").exits(0);
    let log = world.set("MODCLASH_LOG", "debug").modclash("audit example.com/spec@latest").exits(0);
    // spec itself and store, which calls it. tool and the project import them, and are only looked up.
    log.says("changed=4 looked_up=2").says("type-checking packages=2 ");
}

const BROKEN_C: &str = "-- proxy/example.com/lib@v1.1.0/c.go --\npackage lib\n// #error no such header\nimport \"C\"\n\
                        -- proxy/example.com/lib@v1.1.0/lib.go --\npackage lib\ntype C struct{}\nfunc New() C { return C{} }\nfunc (C) Do() {}\n";

#[test]
fn build_has_the_last_word() {
    let world = World::case_with("types/break-beside-absent-generated-code", BROKEN_C);
    world.modclash("audit example.com/lib@v1.1.0").exits(0);
    let report = world.report("audit example.com/lib@v1.1.0 --build");
    let status = |package: &str| {
        findings(&report, "api-break").iter().find(|found| found["packages"][0] == package).unwrap()["status"]
            .clone()
    };
    assert_eq!([status("example.com/lib"), status("example.com/app/gen")], ["introduced", "inherited"]);
    world.write("gen/made.go", "package gen\nvar generated = 1\n");
    world.modclash("check --build").exits(0).says("go builds the project and its tests");
    world.modclash("fix --write --build example.com/lib@v1.1.0").exits(2).says("no such header");
    world.write("app_test.go", "package app\nvar _ int = \"\"\n");
    world.modclash("check --build").exits(1).says("app_test.go:2");
    World::case("types/name-removed")
        .modclash("audit example.com/tool@v1.1.0 --build")
        .exits(1)
        .says("fails too");
}

/// A large audit leaves out more of what the change cannot affect.
#[test]
fn a_large_audit_finds_what_a_change_breaks_and_an_older_missing_name() {
    let file = |name: &str, text: &str| format!("-- proxy/example.com/{name} --\n{text}\n");
    let mut files: String =
        (0..1000).map(|number| file(&format!("many@v1.0.0/{number}/p.go"), "package p")).collect();
    let imports: String =
        (0..1000).map(|number| format!("import _ \"example.com/many/{number}\"\n")).collect();
    files += &[
        file("many@v1.0.0/go.mod", "module example.com/many\ngo 1.21\nrequire example.com/lib v1.0.0"),
        file("many@v1.0.0/new/p.go", "package p\nimport \"example.com/lib\"\nfunc F() { lib.F() }"),
        file("many@v1.0.0/old/p.go", "package p\nimport \"example.com/many/0\"\nvar _ = p.Absent"),
        file("many@v1.0.0/p.go", &format!("package p\n{imports}import _ \"example.com/many/new\"\nimport _ \"example.com/many/old\"")),
        file("lib@v1.0.0/go.mod", "module example.com/lib"),
        file("lib@v1.0.0/lib.go", "package lib\nfunc F() {}"),
        file("lib@v1.1.0/go.mod", "module example.com/lib"),
        file("lib@v1.1.0/lib.go", "package lib\nfunc F(int) {}"),
        "-- project/go.mod --\nmodule example.com/app\ngo 1.21\nrequire example.com/many v1.0.0\nrequire example.com/lib v1.0.0\n".to_owned(),
        "-- project/app.go --\npackage app\nimport _ \"example.com/many\"\n".to_owned(),
    ]
    .concat();
    let world = World::new(&crate::support::archive::parse(&files).1);
    let report = world.modclash("audit example.com/lib@v1.1.0 --no-fixes --format json").exits(1).json();
    let found = crate::support::findings(&report, "api-break")
        .into_iter()
        .map(|found| format!("{} {}", found["packages"][0], found["status"]));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [r#""example.com/many/new" "introduced""#, r#""example.com/many/old" "inherited""#]
    );
    let go = world.sh("go get example.com/lib@v1.1.0 && go build example.com/many/new example.com/many/old");
    go.exits(1).says("not enough arguments").says("undefined: p.Absent");
}
