//! Random worlds whose APIs change between releases. With every module at v1.0.0, all of it compiles.

use super::archive::Files;
use super::random::Dice;

/// Each declaration in its first form, and the forms that it can take later. Some of those do no harm.
const DECLARATIONS: [&[&str]; 9] = [
    &[
        "func F(a int) int { return a }",
        "func F(a int, _ ...string) int { return a }",
        "func F(string) int { return 0 }",
        "",
    ],
    &[
        "type T struct{ X int }",
        "type T struct{ X int64 }",
        "type T struct{ X, Z int }",
        "type T struct{ in }\ntype in struct{ X int }",
    ],
    &[
        "func (T) M() int { return 0 }",
        "func (*T) M() int { return 0 }",
        "func (T) M() string { return \"\" }",
        "type t = T\nfunc (t) M() int { return 1 }",
        "",
    ],
    &[
        "type I interface{ A() }",
        "type I interface{ A(); B() }",
        "type I interface{ A(); sealed() }",
        "type I any",
    ],
    &[
        "const C = 4",
        "const C = 300",
        "const (\n_ = iota * 4\nC\n)",
        "const (\n_ = iota * 4\n_\nC\n)",
        "var C = 4",
    ],
    &["type L = int", "type L int", "type L = num\ntype num = int"],
    &[
        "func G[E any](e E) E { return e }",
        "func G[E comparable](e E) E { return e }",
        "func G[E any](e E) []E { return nil }",
    ],
    &["type S struct{ a [4]byte }", "type S struct{ a [8]byte }", "type S struct{ a, b [2]byte }"],
    &[
        "var N = fresh()\nfunc fresh() int { return 0 }",
        "var N = fresh()\nfunc fresh() string { return \"\" }",
        "var N int",
    ],
];

/// What a module declares in terms of its first dependency `@`, so that a change passes through it.
const HANDED_ON: &str = "type W struct{ @.T }\ntype V = @.T\nconst K = @.C\nvar R = @.F\ntype J interface{ @.I }\ntype Big [2]@.S\n";

const USES: [&str; 12] = [
    "var _ int = @.F(1)",
    "var _ int = @.T{}.X",
    "_ = @.T{X: 1}",
    "var _ int = @.T{}.M()",
    "_ = struct{ @.T; own }{}.Z",
    "var _ @.I = own{}",
    "var _ [4]int = [@.C]int{}",
    "var _ byte = @.C",
    "var _ int = @.L(0)",
    "var _ []int = @.G([]int{})",
    "var _ [4]byte = [unsafe.Sizeof(@.S{})]byte{}",
    "var _ int = @.N",
];

const INDIRECT_USES: [&str; 7] = [
    "var _ int = @.W{}.X",
    "var _ int = @.W{}.M()",
    "var _ int = @.V{}.M()",
    "var _ [4]int = [@.K]int{}",
    "var _ int = @.R(1)",
    "var _ @.J = own{}",
    "var _ [8]byte = [unsafe.Sizeof(@.Big{})]byte{}",
];

pub const RELEASES: [&str; 3] = ["v1.0.0", "v1.1.0", "v1.2.0"];

pub fn path(module: usize) -> String {
    format!("example.com/m{module}")
}

fn source(dice: &mut Dice, name: &str, imports: &[usize], needs: &[Vec<usize>]) -> String {
    let mut text = format!("package {name}\nimport \"unsafe\"\n");
    text.extend(imports.iter().map(|module| format!("import \"{}\"\n", path(*module))));
    text += "type own struct{ Z int }\nfunc (own) A() {}\nvar _ unsafe.Pointer\nfunc _() {\n";
    for &module in imports.iter().chain(imports) {
        let is_indirect = !needs[module].is_empty() && dice.chance(0.4);
        text += &(dice
            .pick(if is_indirect { &INDIRECT_USES } else { &USES })
            .replace('@', &format!("m{module}"))
            + "\n");
    }
    text + "}\n"
}

/// Modules import only later ones. `churn` is how often a release changes one declaration.
pub fn universe(dice: &mut Dice, count: usize, churn: f64) -> Files {
    let later = |dice: &mut Dice, module: usize| {
        (module + 1..count).filter(|_| dice.chance((2.0 / (count - module) as f64).min(0.7))).collect()
    };
    let needs: Vec<Vec<usize>> = (0..count).map(|module| later(dice, module)).collect();
    let mut files = Files::new();
    for (module, imports) in needs.iter().enumerate() {
        let name = format!("m{module}");
        let (mut forms, mut code) =
            (DECLARATIONS.map(|forms| forms[0]), source(dice, &name, imports, &needs));
        let mut required = vec![0; imports.len()];
        for (position, release) in RELEASES.iter().enumerate() {
            if position > 0 {
                for (form, all) in forms.iter_mut().zip(DECLARATIONS) {
                    *form = if dice.chance(churn) { dice.pick(all) } else { form };
                }
                code = if dice.chance(0.5) { source(dice, &name, imports, &needs) } else { code };
                required.iter_mut().for_each(|version| *version += usize::from(dice.chance(0.25)));
            }
            let lines = imports
                .iter()
                .zip(&required)
                .map(|(other, at)| format!("require {} {}\n", path(*other), RELEASES[*at]));
            let folder = format!("proxy/{}@{release}", path(module));
            files.insert(
                format!("{folder}/go.mod"),
                format!("module {}\ngo 1.21\n{}", path(module), lines.collect::<String>()),
            );
            let handed_on =
                imports.first().map_or(String::new(), |first| HANDED_ON.replace('@', &format!("m{first}")));
            files.insert(format!("{folder}/p.go"), format!("{code}{handed_on}{}\n", forms.join("\n")));
        }
    }
    let direct: Vec<usize> = (0..count).filter(|module| *module == 0 || dice.chance(0.7)).collect();
    let lines: String = direct.iter().map(|module| format!("require {} v1.0.0\n", path(*module))).collect();
    files.insert("project/go.mod".into(), format!("module example.com/app\ngo 1.21\n{lines}"));
    files.insert("project/app.go".into(), source(dice, "app", &direct, &needs));
    files
}
