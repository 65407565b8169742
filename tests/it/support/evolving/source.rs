//! The Go source and the go.mod files of a universe.

use std::collections::BTreeSet;

use super::super::apis::path;
use super::super::archive::Files;
use super::code::{Basic, Decoy, Form, Operand, Package, PackageId, Shape, Use};
use super::{Pins, State, Universe};

impl PackageId {
    pub const PER_MODULE: usize = 5;

    fn name(self) -> String {
        format!("m{}{}", self.module, ["", "a", "b", "c", "relay"][self.index])
    }

    /// Its folder within the module, with a leading slash.
    fn folder(self) -> String {
        if self.index == 0 { String::new() } else { format!("/{}", self.name()) }
    }

    pub fn path(self) -> String {
        path(self.module) + &self.folder()
    }
}

impl Basic {
    fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::String => "string",
            Self::Bool => "bool",
        }
    }

    /// A value that no other of these types takes.
    fn value(self) -> &'static str {
        match self {
            Self::Int => "1",
            Self::String => "\"\"",
            Self::Bool => "true",
        }
    }
}

impl Universe {
    pub fn files(&self) -> Files {
        let mut files = Files::new();
        for (module, releases) in self.modules.iter().enumerate() {
            for (number, release) in releases.iter().enumerate() {
                let root = format!("proxy/{}@{}", path(module), release.version());
                let mut go_mod = self.go_mod(&path(module), &release.requires);
                if number == self.newest(module) {
                    for retracted in releases.iter().filter(|release| release.is_retracted) {
                        go_mod += &format!("retract {}\n", retracted.version());
                    }
                }
                files.insert(format!("{root}/go.mod"), go_mod);
                for (&index, package) in &release.packages {
                    let id = PackageId { module, index };
                    let folder = format!("{root}{}", id.folder());
                    files.insert(format!("{folder}/api.go"), declarations(id, package));
                    files.insert(format!("{folder}/use.go"), user(&id.name(), "user", &package.uses));
                    if let Some(test) = package.test {
                        files.insert(format!("{folder}/use_test.go"), user(&id.name(), "fake", &[test]));
                    }
                }
            }
        }
        let [code, inner, external] = &self.own_uses;
        files.insert("project/go.mod".into(), self.own_go_mod(&self.start, &self.pins));
        files.insert("project/app.go".into(), user("app", "user", code));
        files.insert("project/inner_test.go".into(), user("app", "fake", inner));
        files.insert("project/external_test.go".into(), user("app_test", "fake", external));
        files
    }

    pub fn own_go_mod(&self, state: &State, pins: &Pins) -> String {
        let mut text = self.go_mod("example.com/app", state);
        for (&module, &release) in pins {
            text += &format!("replace {0} => {0} {1}\n", path(module), self.version(module, release));
        }
        text
    }

    fn go_mod(&self, name: &str, requires: &State) -> String {
        let mut text = format!("module {name}\ngo 1.21\n");
        for (&module, &release) in requires {
            text += &format!("require {} {}\n", path(module), self.version(module, release));
        }
        text
    }
}

fn declarations(id: PackageId, package: &Package) -> String {
    let mut text = format!("package {}\n", id.name());
    let imports: BTreeSet<PackageId> = package.declared_uses().iter().map(|used| used.package).collect();
    for import in imports.into_iter().filter(|import| *import != id) {
        text += &format!("import \"{}\"\n", import.path());
    }
    text += &format!("const Here = true\nconst C = {}\n", package.constant);
    if let Some(parameter) = package.function {
        text += &format!("func F({}) {{}}\n", parameter.name());
    }
    let terms: Vec<&str> = package.constraint.iter().map(|basic| basic.name()).collect();
    text += &format!("type Allowed interface{{ {} }}\nfunc G[P Allowed](P) {{}}\n", terms.join(" | "));
    let mut elements: Vec<String> = (0..package.methods).map(|method| format!("N{method}()")).collect();
    elements.extend(package.extends.map(|other| format!("{}.I", other.name())));
    text += &format!("type I interface{{ {} }}\n", elements.join("; "));
    text += &type_declaration(package.shape);
    match package.value {
        Some(other) if other == id => text += "var V T\n",
        Some(other) => text += &format!("var V {}.T\n", other.name()),
        None => {}
    }
    text
}

fn type_declaration(shape: Shape) -> String {
    let members = match shape {
        Shape::Absent => return String::new(),
        Shape::Alias(other) => return format!("type T = {}.T\n", other.name()),
        Shape::Struct(members) => members,
    };
    let mut fields = Vec::new();
    fields.extend(members.embeds.map(|other| format!("{}.T", other.name())));
    fields.extend(members.field.map(|basic| format!("X {}", basic.name())));
    let mut text = format!("type T struct{{ {} }}\n", fields.join("; "));
    if let Some(parameter) = members.method {
        text += &format!("func (T) M({}) {{}}\n", parameter.name());
    }
    text
}

/// A file with these uses. The names of the types that it declares start with `prefix`.
fn user(package: &str, prefix: &str, uses: &[Use]) -> String {
    let (mut imports, mut body) = (BTreeSet::new(), String::new());
    for (number, used) in uses.iter().enumerate() {
        let name = if matches!(used.form, Form::Import) { "_ " } else { "" };
        imports.extend(used.imports().iter().map(|import| format!("import {name}\"{}\"\n", import.path())));
        body += &code_of(*used, &format!("{prefix}{number}"));
    }
    format!("package {package}\n{}{body}", String::from_iter(imports))
}

fn code_of(used: Use, own_type: &str) -> String {
    let name = used.package.name();
    let statement = match used.form {
        Form::Import => return String::new(),
        Form::Implements(methods) => {
            let mut text = format!("type {own_type} struct{{}}\nvar _ {name}.I = {own_type}{{}}\n");
            text.extend((0..methods).map(|method| format!("func ({own_type}) N{method}() {{}}\n")));
            return text;
        }
        Form::Decoy(decoy, argument) => format!("_ = {name}.Here; {}", decoy_code(decoy, &name, argument)),
        Form::Type => format!("var _ {name}.T"),
        Form::Call(argument) => format!("{name}.F({})", argument.value()),
        Form::Constant(value) => format!("var _ [{value}]int = [{name}.C]int{{}}"),
        Form::Instance(argument) => format!("{name}.G({})", argument.value()),
        Form::Field(of, basic) => format!("var _ {} = {name}.{}.X", basic.name(), operand_code(of)),
        Form::Method(of, argument) => format!("{name}.{}.M({})", operand_code(of), argument.value()),
        Form::Assigns(other) => format!("var _ {}.T = {name}.V", other.name()),
    };
    format!("func _() {{ {statement} }}\n")
}

fn operand_code(operand: Operand) -> &'static str {
    match operand {
        Operand::Literal => "T{}",
        Operand::Variable => "V",
    }
}

fn decoy_code(decoy: Decoy, name: &str, argument: Basic) -> String {
    let call = format!("{name}.F({})", argument.value());
    let variable = format!("{name} struct{{ F func({}) }}", argument.name());
    match decoy {
        Decoy::Field => format!("var s struct{{ {variable} }}; s.{call}"),
        Decoy::Parameter => format!("_ = func({variable}) {{ {call} }}"),
        Decoy::Local => format!("var {variable}; {call}"),
        Decoy::Comment => format!("/* {call} */"),
        Decoy::String => format!("_ = `{call}`"),
    }
}
