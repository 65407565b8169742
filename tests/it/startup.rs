//! `startup-conflict`, judged by running the programs. Small modules stand in for protobuf and OpenTelemetry.

use std::io::Write;

use crate::support::{World, archive, findings, list, text};

/// Follows the real registry: the path, then the package, then the names from the last to the first.
const REGISTRY: &str = r#"package protoimpl

import "fmt"

var files, names, packages = map[string]bool{}, map[string]bool{}, map[string]bool{}

func fields(message string, tag byte) (found []string) {
	for message != "" {
		start, end := 2, 2+int(message[1])
		if isNumber := message[0]&7 == 0; isNumber {
			start, end = 1, 2
		}
		if message[0]>>3 == tag {
			found = append([]string{message[start:end]}, found...)
		}
		message = message[end:]
	}
	return found
}

func extend(scope string, extensionTag, messageTag byte) {
	for _, extension := range fields(scope, extensionTag) {
		number := fmt.Sprintf("%d is already registered on message %s", fields(extension, 3)[0][0], fields(extension, 2)[0][1:])
		if names[number] {
			panic("proto: extension number " + number)
		}
		names[number] = true
	}
	for _, message := range fields(scope, messageTag) {
		extend(message, 6, 3)
	}
}

func Register(file string) {
	path, scope := fields(file, 1)[0], fields(file, 2)[0]
	refuse := func(is bool, why string) {
		if is && panics {
			panic(fmt.Sprintf("proto: file %q %s", path, why))
		}
	}
	claim := func(descriptor string) {
		name := scope + "." + fields(descriptor, 1)[0]
		refuse(names[name] || packages[name], "has a name conflict over "+name)
		names[name] = true
	}
	refuse(files[path], "is already registered")
	refuse(names[scope], "has a package name conflict over "+scope)
	files[path], packages[scope] = true, true
	for _, enum := range fields(file, 5) {
		claim(enum)
		for _, value := range fields(enum, 2) {
			claim(value)
		}
	}
	for _, message := range append(fields(file, 4), fields(file, 6)...) {
		claim(message)
	}
	extend(file, 7, 4)
}
"#;

const OLD_RUNTIME: &str = r#"package proto

import (
	"bytes"
	"compress/gzip"
	"io"

	"google.golang.org/protobuf/runtime/protoimpl"
)

func RegisterFile(_ string, packed []byte) {
	reader, _ := gzip.NewReader(bytes.NewReader(packed))
	file, _ := io.ReadAll(reader)
	protoimpl.Register(string(file))
}
"#;

const RESOURCE: &str = r#"package resource

import (
	"errors"
	"fmt"

	semconv "go.opentelemetry.io/otel/semconv/RELEASE"
)

type Resource struct{ url string }

var ErrSchemaURLConflict = errors.New("conflicting Schema URL")

func Default() *Resource                                { return &Resource{semconv.SchemaURL} }
func NewWithAttributes(url string, _ ...string) *Resource { return &Resource{url} }
func NewSchemaless(...string) *Resource                 { return &Resource{} }
func WithSchemaURL(url string) *Resource                { return &Resource{url} }
func WithHost() *Resource                               { return Default() }
func WithService() *Resource                            { return Default() }
func DefaultWithContext(any) *Resource                  { return Default() }
func New(_ any, all ...*Resource) (*Resource, error)    { return Merge(all[0], all[1]) }

func Merge(a, b *Resource) (*Resource, error) {
	if a.url != "" && b.url != "" && a.url != b.url {
		return a, fmt.Errorf("%w: %s and %s", ErrSchemaURLConflict, a.url, b.url)
	}
	return a, nil
}
"#;

const REGISTERS: &str = "func init() { sql.Register(\"lite\", conn{}) }";

fn go_mod(path: &str, requires: &[&str]) -> String {
    let lines: String =
        requires.iter().map(|module| format!("require {}\n", module.replace('@', " "))).collect();
    format!("module {path}\n\ngo 1.21\n\n{lines}")
}

/// A release with one Go file, as part of a txtar archive.
fn release(module: &str, requires: &[&str], file: &str, source: &str) -> String {
    let go_mod = go_mod(module.split('@').next().unwrap(), requires);
    format!("-- proxy/{module}/go.mod --\n{go_mod}-- proxy/{module}/{file} --\n{source}\n")
}

fn importing(package: &str, imports: &[&str]) -> String {
    let lines: String = imports.iter().map(|path| format!("import _ \"example.com/{path}\"\n")).collect();
    format!("package {package}\n\n{lines}\nfunc main() {{}}\n")
}

fn project(requires: &[&str], main: &str, more: &str) -> World {
    let go_mod = go_mod("example.com/app", requires);
    let world = World::new(
        &archive::parse(&format!("-- project/go.mod --\n{go_mod}-- project/main.go --\n{main}{more}")).1,
    );
    world.sh("go mod tidy").exits(0);
    world
}

/// The project's program imports the modules a and b.
fn linking_both(more: &str) -> World {
    project(&["example.com/a@v1.0.0", "example.com/b@v1.0.0"], &importing("main", &["a", "b"]), more)
}

/// modclash has a finding exactly if the command fails, and quotes what it prints.
#[track_caller]
fn agrees(world: &World, command: &str, fails: bool) {
    let (done, report) = (world.sh(&format!("{command} 2>&1")), world.report("check --no-fixes"));
    let found = findings(&report, "startup-conflict");
    let context = format!("{}\n{found:#?}\n{}", done.stdout, world.read("main.go"));
    assert_eq!((done.code != 0, found.len()), (fails, usize::from(fails)), "{context}");
    for finding in found {
        let quoted = text(list(&finding["notes"]).last().unwrap()).split('`').nth(1).unwrap();
        assert!(done.stdout.contains(quoted), "{context}");
    }
}

fn field(tag: u8, body: &str) -> String {
    format!("{}{}{body}", char::from(tag << 3 | 2), char::from(body.len() as u8))
}

/// `messages` are names, or `Enum=VALUE`.
fn descriptor(path: &str, package: &str, messages: &[&str]) -> String {
    let one = |name: &&str| match name.split_once('=') {
        Some((name, value)) => field(5, &(field(1, name) + &field(2, &field(1, value)))),
        None => field(4, &field(1, name)),
    };
    field(1, path) + &field(2, package) + &messages.iter().map(one).collect::<String>()
}

#[derive(Clone, Copy)]
enum Form {
    Text,
    Crlf,
    Bytes,
    Gzip,
    /// gogo/protobuf's, which registers with its own runtime only.
    Gogo,
    /// gogo/protobuf's, which registers with both.
    GogoAndGolang,
}

fn generated(package: &str, descriptor: &str, form: Form) -> String {
    let bytes = |bytes: &[u8]| bytes.iter().map(|byte| format!("\t{byte:#04x},\n")).collect::<String>();
    let new = |declaration: String| {
        format!(
            "package {package}\n\nimport protoimpl \"google.golang.org/protobuf/runtime/protoimpl\"\n\n{declaration}\n\n\
             func init() {{ protoimpl.Register(string(file_a_proto_rawDesc)) }}\n\nvar _ = \"not a descriptor\"\n"
        )
    };
    let old = |imports: &str, call: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packer.write_all(descriptor.as_bytes()).unwrap();
        format!(
            "package {package}\n\nimport (\n{imports}\n)\n\nfunc init() {{ proto.RegisterFile(\"\", fileDescriptor_1); {call} }}\n\n\
             var fileDescriptor_1 = []byte{{\n\t// some bytes\n{}}}\n",
            bytes(&packer.finish().unwrap())
        )
    };
    let (golang, gogo) =
        ("\"github.com/golang/protobuf/proto\"", "\tproto \"github.com/gogo/protobuf/proto\"");
    match form {
        Form::Text => new(format!(
            "const file_a_proto_rawDesc = \"\" +\n\t\"{}\"",
            descriptor.as_bytes().escape_ascii()
        )),
        Form::Crlf => generated(package, descriptor, Form::Text).replace('\n', "\r\n"),
        Form::Bytes => {
            new(format!("var file_a_proto_rawDesc = []byte{{\n{}}}", bytes(descriptor.as_bytes())))
        }
        Form::Gzip => old(&format!("\tproto {golang}"), ""),
        Form::Gogo => old(&format!("{gogo}\n\t_ {golang}"), ""),
        Form::GogoAndGolang => old(
            &format!("{gogo}\n\tgolang_proto {golang}"),
            "golang_proto.RegisterFile(\"\", fileDescriptor_1)",
        ),
    }
}

fn protobuf(version: &str, a: &str, b: &str, form: Form) -> World {
    let runtime = format!("google.golang.org/protobuf@{version}");
    let runtimes = [&runtime, "github.com/golang/protobuf@v1.5.0", "github.com/gogo/protobuf@v1.3.2"];
    let registry = format!("{REGISTRY}\nconst panics = {}", version >= "v1.26.0");
    linking_both(
        &[
            release(runtimes[0], &[], "runtime/protoimpl/a.go", &registry),
            release(runtimes[1], &runtimes[..1], "proto/a.go", OLD_RUNTIME),
            release(runtimes[2], &[], "proto/a.go", "package proto\n\nfunc RegisterFile(string, []byte) {}"),
            release("example.com/a@v1.0.0", &runtimes, "a.pb.go", &generated("a", a, form)),
            // The last import makes go initialise a first, whatever its form.
            release("example.com/b@v1.0.0", &runtimes, "b.pb.go", &generated("b", b, Form::Text)),
            format!("-- proxy/example.com/b@v1.0.0/b.go --\n{}", importing("b", &["a"])),
        ]
        .concat()
        .replace("module example.com/b\n", "module example.com/b\nrequire example.com/a v1.0.0\n"),
    )
}

#[test]
fn a_protobuf_file_is_read_in_every_generated_form() {
    let [a, b] = ["one", "two"].map(|package| descriptor("auth.proto", package, &["User"]));
    for form in [Form::Text, Form::Crlf, Form::Bytes, Form::Gzip, Form::GogoAndGolang, Form::Gogo] {
        agrees(&protobuf("v1.36.0", &a, &b, form), "go run .", !matches!(form, Form::Gogo));
    }
}

#[test]
fn protobuf_names_conflict_as_in_the_runtime() {
    let a = descriptor("a.proto", "api", &["User", "Group", "Color=RED"]);
    for (package, names, fails) in [
        ("api", &["User", "Group"][..], true),
        ("api", &["Light=RED"], true),
        ("api.User", &["Other"], true),
        ("api", &["Other", "Light=GREEN"], false),
        ("api.v2", &["User"], false),
    ] {
        agrees(
            &protobuf("v1.36.0", &a, &descriptor("b.proto", package, names), Form::Bytes),
            "go run .",
            fails,
        );
    }
}

#[test]
fn an_extension_number_counts_at_any_depth() {
    let extension = |number: char| format!("{}{}\x18{number}", field(1, "tag"), field(2, ".base.Options"));
    let a = descriptor("a.proto", "one", &[]) + &field(7, &extension('1'));
    for (number, fails) in [('1', true), ('2', false)] {
        let inner = field(1, "Inner") + &field(6, &extension(number));
        let b = descriptor("b.proto", "two", &[]) + &field(4, &(field(1, "Outer") + &field(3, &inner)));
        agrees(&protobuf("v1.36.0", &a, &b, Form::Bytes), "go run .", fails);
    }
}

#[test]
fn only_a_runtime_that_panics_gives_a_finding() {
    let [a, b] = ["one", "two"].map(|package| descriptor("auth.proto", package, &["User"]));
    for (version, fails) in [("v1.25.0", false), ("v1.26.0", true), ("v1.27.0", true)] {
        agrees(&protobuf(version, &a, &b, Form::Bytes), "go run .", fails);
    }
}

fn driver(module: &str, code: &str) -> String {
    let source = format!(
        "package driver\n\nimport (\n\t\"database/sql\"\n\t\"database/sql/driver\"\n)\n\n\
         type conn struct{{ driver.Driver }}\n\nvar _ sql.DB\n\nfunc Open() {{}}\n\n{code}"
    );
    release(&format!("example.com/{module}"), &[], "a.go", &source)
}

#[test]
fn a_driver_counts_if_it_is_registered_at_the_start() {
    for (code, fails) in [
        (REGISTERS, true),
        (
            "const name = \"lite\"\n\nfunc init() { register() }\n\nfunc register() { sql.Register(name, conn{}) }",
            true,
        ),
        ("var _ = func() bool { sql.Register(`lite`, conn{}); return true }()", true),
        ("func init() { sql.Register(\"lite\"+\"2\", conn{}) }", false),
        ("const name = \"lite\"\n\nfunc init() { name := name + \"2\"; sql.Register(name, conn{}) }", false),
        (
            "var name string = \"lite\"\n\nfunc init() { if name != \"\" { sql.Register(name, conn{}) } }",
            true,
        ),
        ("const on = false\n\nfunc init() { if on { sql.Register(\"lite\", conn{}) } }", false),
        ("func init() { defer func() { recover() }(); sql.Register(\"lite\", conn{}) }", false),
        ("var on bool\n\nfunc init() { if !on { return }; sql.Register(\"lite\", conn{}) }", false),
        ("func init() { return; sql.Register(\"lite\", conn{}) }", false),
        (
            "func init() { switch { default: return }; register() }\n\nfunc register() { sql.Register(\"lite\", conn{}) }",
            false,
        ),
        ("func init() { for range []int{} { sql.Register(\"lite\", conn{}) } }", false),
        (
            "var name = \"lite\"\n\nfunc init() { if name == \"\" { return }; sql.Register(name, conn{}) }",
            true,
        ),
        (
            "func init() { func() { return }(); if true { _ = func() { return } }; sql.Register(\"lite\", conn{}) }",
            true,
        ),
        ("func init() { sql.Register(\"lite\", conn{}); return }", true),
        ("var on = \"\"\n\nfunc init() { if on != \"\" { sql.Register(\"lite\", conn{}) } }", false),
        (
            "var on bool\n\nvar _ = on && add()\n\nfunc add() bool { sql.Register(\"lite\", conn{}); return true }",
            false,
        ),
        ("func calm() { recover() }\n\nfunc init() { defer calm(); sql.Register(\"lite\", conn{}) }", false),
        (
            "const name = \"lite\"\n\nfunc init() { add(\"x\") }\n\nfunc add(name string) { sql.Register(name, conn{}) }",
            false,
        ),
        (
            "var name = \"lite\"\n\nfunc init() { name = \"x\" }\n\nfunc init() { sql.Register(name, conn{}) }",
            false,
        ),
        ("func Register() { sql.Register(\"lite\", conn{}) }", false),
        ("var Register = func() { sql.Register(\"lite\", conn{}) }", false),
        ("var Later func()\n\nfunc init() { Later = func() { sql.Register(\"lite\", conn{}) } }", false),
        ("func init() {\n\tif len(sql.Drivers()) == 0 {\n\t\tsql.Register(\"lite\", conn{})\n\t}\n}", false),
    ] {
        agrees(
            &linking_both(&(driver("a@v1.0.0", REGISTERS) + &driver("b@v1.0.0", code))),
            "go run .",
            fails,
        );
    }
}

#[test]
fn of_several_conflicts_the_first_to_happen_is_quoted() {
    let module = |name: &str| {
        let inner = format!(
            "package base\n\nimport \"database/sql\"\nimport \"database/sql/driver\"\n\ntype conn struct{{ driver.Driver }}\n\n{}",
            REGISTERS.replace("lite", "base")
        );
        driver(&format!("{name}@v1.0.0"), REGISTERS)
            .replace("import (", &format!("import (\n\t_ \"example.com/{name}/base\""))
            + &release(&format!("example.com/{name}@v1.0.0"), &[], "base/a.go", &inner)
    };
    agrees(&linking_both(&(module("a") + &module("b"))), "go run .", true);
}

#[test]
fn each_binary_is_judged_alone() {
    let drivers = driver("a@v1.0.0", REGISTERS) + &driver("b@v1.0.0", REGISTERS);
    let other = format!("{drivers}-- project/other/main.go --\n{}", importing("main", &["b"]));
    let world = project(&[], &importing("main", &["a"]), &other);
    agrees(&world, "(go run . && go run ./other)", false);
    world.write("b_plan9.go", "package main\n\nimport _ \"example.com/b\"\n");
    world.modclash("check --fail-on warning").exits(1).says("(for plan9/amd64)");
    world.modclash("check --fail-on warning --platform linux/amd64").exits(0);
    world.sh("rm b_plan9.go").exits(0);
    world.write("other/a_test.go", "package main\n\nimport _ \"example.com/a\"\n");
    agrees(&world, "go test ./other", true);
    world.modclash("check").exits(0).says("the tests of example.com/app/other");
}

#[test]
fn a_conflict_that_spreads_to_another_binary_is_a_new_one() {
    let releases = [
        driver("a@v1.0.0", REGISTERS),
        driver("b@v1.0.0", REGISTERS),
        release("example.com/c@v1.0.0", &[], "c.go", "package c"),
        release("example.com/c@v1.1.0", &[], "c.go", "package c"),
        release("example.com/c@v1.2.0", &["example.com/b@v1.0.0"], "c.go", &importing("c", &["b"])),
        format!("-- project/aged/main.go --\n{}", importing("main", &["a", "b"])),
    ];
    let world = project(&["example.com/c@v1.0.0"], &importing("main", &["a", "c"]), &releases.concat());
    world
        .modclash("audit example.com/c@v1.2.0 --fail-on warning")
        .exits(1)
        .says("the program example.com/app would stop");
    world.sh("modclash upgrade --write").exits(0);
    world.sh("go run . && go list -m all").exits(0).says("example.com/c v1.1.0");
}

/// The SDK has schema 1.26.0 in v1.0.0 and v1.1.0, and 1.34.0 in v1.2.0.
fn telemetry(sdk: &str, call: &str) -> World {
    let mut modules = String::new();
    for (version, own) in [("v1.0.0", "v1.26.0"), ("v1.1.0", "v1.26.0"), ("v1.2.0", "v1.34.0")] {
        let otel = format!("go.opentelemetry.io/otel@{version}");
        for schema in ["1.26.0", "1.34.0"] {
            let source = format!(
                "package semconv\n\nconst SchemaURL, Key = \"https://opentelemetry.io/schemas/{schema}\", \"\""
            );
            modules += &release(&otel, &[], &format!("semconv/v{schema}/a.go"), &source);
        }
        modules += &release(
            &otel.replace('@', "/sdk@"),
            &[&otel],
            "resource/a.go",
            &RESOURCE.replace("RELEASE", own),
        );
    }
    let main = format!(
        "package main\n\nimport (\n\t\"errors\"\n\n\t\"go.opentelemetry.io/otel/sdk/resource\"\n\tsemconv \"go.opentelemetry.io/otel/semconv/v1.26.0\"\n)\n\n\
         func main() {{\n\tif _, err := resource.{call}; err != nil {{\n\t\tpanic(errors.Join(err))\n\t}}\n}}\n"
    );
    project(&[&format!("go.opentelemetry.io/otel/sdk@{sdk}")], &main, &modules)
}

const MADE: &str = "resource.NewWithAttributes";
const MERGE: &str = "Merge(resource.Default(), resource.NewWithAttributes(semconv.SchemaURL))";

#[test]
fn a_schema_url_counts_if_it_is_merged_with_another() {
    for (sdk, call, fails) in [
        ("v1.2.0", MERGE, true),
        ("v1.2.0", "New(nil, resource.WithHost(), resource.WithSchemaURL(semconv.SchemaURL))", true),
        ("v1.2.0", "New(nil, resource.WithService(), resource.WithSchemaURL(semconv.SchemaURL))", true),
        ("v1.2.0", &MERGE.replace("Default()", "DefaultWithContext(nil)"), true),
        ("v1.0.0", MERGE, false),
        (
            "v1.2.0",
            &format!(
                "Merge(resource.Default(), func() *resource.Resource {{ const url = semconv.SchemaURL; return {MADE}(url) }}())"
            ),
            true,
        ),
        (
            "v1.2.0",
            &format!(
                "Merge(resource.NewSchemaless(), {MADE}(semconv.SchemaURL)); err != nil {{\nresource.Default()\n}} else if _ = 0"
            ),
            false,
        ),
        (
            "v1.2.0",
            "Merge(resource.Default(), resource.Default()); err != nil {\n} else if all := ([]*resource.Resource{resource.WithHost(), resource.WithSchemaURL(semconv.SchemaURL)}); false {\n} else if _, err := resource.New(nil, all...)",
            true,
        ),
        ("v1.2.0", "Merge(resource.Default(), resource.NewSchemaless(semconv.Key))", false),
        ("v1.2.0", "Merge(resource.Default(), resource.NewWithAttributes(\"\", semconv.Key))", false),
        (
            "v1.2.0",
            &format!("{MERGE}; errors.Is(err, resource.ErrSchemaURLConflict) {{\n}} else if _ = 0"),
            false,
        ),
    ] {
        agrees(&telemetry(sdk, call), "go run .", fails);
    }
}

#[test]
fn the_edit_for_a_schema_url_names_its_line_and_works() {
    let world = telemetry("v1.2.0", MERGE);
    world.modclash("check").says("at main.go:7, import go.opentelemetry.io/otel/semconv/v1.34.0");
    world.write("main.go", world.read("main.go").replace("v1.26.0", "v1.34.0"));
    agrees(&world, "go run .", false);
}

#[test]
fn the_releases_of_a_driver_are_sampled_only_while_there_is_another_way() {
    let releases_of_b = |quiet: usize| -> String {
        let code = |minor| if minor == quiet { "" } else { REGISTERS };
        (0..12).map(|minor| driver(&format!("b@v1.{minor}.0"), code(minor))).collect()
    };
    let a = driver("a@v1.0.0", REGISTERS);
    let world = linking_both(&(a.clone() + &driver("a@v1.20.0", "") + &releases_of_b(12)));
    world.modclash("check").exits(0).says("fix: raise example.com/a to v1.20.0");
    let downloaded = world.sh("ls $GOMODCACHE/example.com").stdout;
    assert!(downloaded.matches("b@").count() <= 3, "{downloaded}");

    let world = linking_both(&(a.clone() + &releases_of_b(7)));
    world.modclash("check").exits(0).says("fix: raise example.com/b to v1.7.0");
    let world = linking_both(&(a + &releases_of_b(12)));
    world.modclash("check").exits(0).says("fix: stop importing example.com/b (1 file)");
}

#[test]
fn upgrade_stops_before_a_conflict() {
    let releases = [("a@v1.0.0", REGISTERS), ("b@v1.0.0", ""), ("b@v1.1.0", ""), ("b@v1.2.0", REGISTERS)];
    let drivers = linking_both(&releases.map(|(module, code)| driver(module, code)).concat());
    for (world, module) in
        [(drivers, "example.com/b"), (telemetry("v1.0.0", MERGE), "go.opentelemetry.io/otel/sdk")]
    {
        world.modclash(&format!("audit {module}@v1.2.0")).says("warning[startup-conflict]");
        world.sh("modclash upgrade --write").says("Held back");
        world.sh("go run . && go list -m all").exits(0).says(&format!("{module} v1.1.0"));
    }
}

#[test]
fn fix_passes_over_a_release_that_brings_a_conflict() {
    let user = |version: &str, code: &str| {
        driver(&format!("b@{version}"), code).replace("import (", "import (\n\tc \"example.com/c\"")
    };
    let more = [
        driver("a@v1.0.0", REGISTERS),
        release("example.com/c@v1.0.0", &[], "c.go", "package c\n\nconst New = 1"),
        user("v1.0.0", "var _ = c.Old"),
        user("v1.1.0", &format!("var _ = c.New\n\n{REGISTERS}")),
        user("v1.2.0", "var _ = c.New"),
    ];
    let world = linking_both(&more.concat());
    world.sh("modclash fix --write").exits(0);
    world.sh("go run . && go list -m all").exits(0).says("example.com/b v1.2.0");
}

#[test]
fn migrate_mends_a_conflict_that_it_opens_or_writes_nothing() {
    let library = |version: &str, module: &str| {
        let path = module.split('@').next().unwrap();
        release(
            &format!("example.com/b@{version}"),
            &[&format!("example.com/{module}")],
            "b.go",
            &importing("b", &[path]),
        )
    };
    let majors =
        driver("a@v1.0.0", REGISTERS) + &driver("a/v2@v2.0.0", REGISTERS) + &library("v1.0.0", "a@v1.0.0");
    let world = linking_both(&(majors.clone() + &library("v1.1.0", "a/v2@v2.0.0")));
    world.sh("modclash migrate example.com/a --write").exits(0);
    world.sh("go run . && go list -m all").exits(0).says("example.com/b v1.1.0");

    let world = linking_both(&majors);
    world
        .modclash("migrate example.com/a --write")
        .exits(1)
        .says("Register called twice")
        .says("leaves 1 conflict at start-up");
    world.sh("modclash migrate example.com/a --write --partial").exits(1);
    agrees(&world, "go run .", true);
}

#[test]
fn explain_gives_the_finding_and_the_fix_of_the_project() {
    let explained =
        |world: &World, command: &str| world.sh(&format!("{command} 2>&1 | modclash explain -")).exits(0);
    let world = World::case("startup/driver-twice");
    explained(&world, "go run .").says("warning[startup-conflict]").says("go get example.com/orm@v1.1.0");
    explained(&world, "cd .. && echo 'panic: sql: Register called twice for driver lite'").says("Run next");
    explained(&telemetry("v1.2.0", MERGE), "go run .").says("at main.go:7");
    let file = descriptor("auth.proto", "api", &["User"]);
    explained(&protobuf("v1.36.0", &file, &file, Form::Text), "go run .")
        .says("both register the protobuf file auth.proto");
    explained(&World::case("check/split-imported"), "go mod tidy")
        .says("error[ambiguous-package]")
        .says("go get example.com/box@");
    world.sh("echo 'panic: something else' | modclash explain -").exits(2);
}
