//! The forms of `go get`, each beside the real command.

use crate::support::{World, for_all, release, versions};

const MODULES: &str = "-- project/go.mod --
module example.com/app
go 1.24.0
require (
\texample.com/a v1.0.0
\texample.com/gen v1.0.0
)
tool example.com/gen
-- project/app.go --
package app
import _ \"example.com/a\"
-- project/app_test.go --
package app
import _ \"example.com/probe\"
-- proxy/example.com/a@v1.1.0/more.go --
package a
import _ \"example.com/b\"
-- proxy/example.com/a@v1.1.0/go.mod --
module example.com/a
go 1.24.0
require example.com/b v1.0.0
-- proxy/example.com/other@v1.0.1/other.go --
package main
-- proxy/example.com/stray@v1.0.0/go.mod --
module example.com/stray
-- proxy/example.com/stray@v1.0.0/bad:name.go --
package stray
";

fn world() -> World {
    let names = ["a", "b", "gen", "probe", "other"];
    let releases =
        names.map(|name| ["v1.0.0", "v1.0.1", "v1.1.0"].map(|v| release(name, v, "1.21")).concat());
    let world = World::new(&crate::support::archive::parse(&(releases.concat() + MODULES)).1);
    world.sh("go get example.com/probe@v1.0.0 && go mod tidy").exits(0);
    world
}

#[test]
fn audit_and_fix_take_what_go_get_takes() {
    let arguments = [
        "-u ./...",
        "-u -t ./...",
        "-u=patch -t work",
        "tool",
        "all",
        "-u=patch all",
        "example.com/...@v1.0.1",
        "example.../a@v1.0.1",
        "example.com/g...",
        "-u=patch example.com/a@v1.1.0",
        "example.com/other@patch",
        "example.com/stray@v1.0.0",
        "-tool example.com/other@v1.0.1",
        "-tool example.com/gen@none",
        "-tool all",
        "tool@none",
        "all@latest",
        "fmt",
        "go@1.24.1",
        "go@1.16",
        "go@1.21.0 example.com/a@v1.1.0",
        "toolchain@none",
    ];
    let world = world();
    for_all(&arguments, |arguments| {
        let [theirs, ours] = [(); 2].map(|()| world.copy());
        let go = world.sh_in(&theirs, &format!("go get {arguments} && go mod tidy"));
        let audit = world.sh(&format!("modclash audit {arguments} --no-types --format json"));
        let agrees = match go.code {
            0 => {
                world.sh_in(&ours, &format!("modclash fix --write --no-types {arguments}")).exits(0);
                audit.code == 0
                    && versions(&audit.json()["modules"]) == world.build_list(&theirs)
                    && world.sh(&format!("diff -r {} {}", theirs.display(), ours.display())).code == 0
            }
            _ => audit.code == 2,
        };
        Vec::from_iter((!agrees).then(|| format!("{arguments}: {go:?}, {audit:?}")))
    });
}

#[test]
fn a_lower_go_line_lowers_what_needs_more() {
    let world = world();
    world.sh("go get example.com/a@v1.1.0 && go mod tidy").exits(0);
    let report = world.report("audit go@1.22.0");
    world.sh("go get go@1.22.0 && go mod tidy").exits(0);
    assert_eq!(versions(&report["modules"]), world.build_list(&world.project));
    assert!(world.read("go.mod").contains("example.com/a v1.0.1"));
}
