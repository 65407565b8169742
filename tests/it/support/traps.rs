//! Changes of a library for which an obvious edit compiles and is wrong. `refactorings` has the notation.

use super::refactorings::{CALL, Outcome, RUN, Refactoring};

const TRAP: Refactoring = Refactoring { outcome: Outcome::Left, ..CALL };

pub const TRAPS: &[Refactoring] = &[
    Refactoring { name: "new flag", new: "func Work(a, b int, loud bool) int { return say(a, b) }", ..TRAP },
    Refactoring {
        name: "guard",
        old: "func Run(a, b int) int { return say(a, b) }\n// Deprecated: Use Run.\nfunc Work(a, b int) int {\nif a > 1 {\nreturn 0\n}\nreturn Run(a, b)\n}",
        new: RUN,
        ..TRAP
    },
    Refactoring {
        name: "two successors",
        new: "func WorkFast(a, b int) int { return say(a, 0) }\nfunc WorkWell(a, b int) int { return say(0, b) }",
        ..TRAP
    },
    Refactoring {
        name: "opposite field",
        old: "type Box struct{ MinSize int }\nfunc Open(box Box) int { return say(box.MinSize, 0) }",
        new: "type Box struct{ MaxSize int }\nfunc Open(box Box) int { return say(0, box.MaxSize) }",
        expression: "$LOpen($LBox{MinSize: $A})",
        ..TRAP
    },
    Refactoring {
        name: "no getter",
        old: "type Box struct{ Size int }\nfunc New(a int) Box { return Box{a} }",
        new: "type Box struct{ size int }\nfunc (b Box) Size() int { return b.size + 1 }\nfunc New(a int) Box { return Box{a} }",
        statements: "n += $LNew(0).Size",
        expression: "$LNew($A).Size",
        ..TRAP
    },
    Refactoring {
        name: "one of two alike is gone",
        new: "func Work(n int) int { return say(n, 0) }",
        ..TRAP
    },
    Refactoring {
        name: "deferred forwarder that reads a variable",
        old: "var Level int\nfunc Run(a, b int) int { return say(a, b) }\nfunc Work(a int) int { return Run(a, Level) }",
        new: "var Level int\nfunc Run(a, b int) int { return say(a, b) }",
        statements: "defer $LWork($A)\n$LLevel++",
        expression: "n",
        ..TRAP
    },
    Refactoring {
        name: "method value whose successor copies its receiver",
        old: "type T struct{ N int }\nfunc (t T) Run() int { return t.N }\nfunc (t *T) Work() int { return t.Run() }",
        new: "type T struct{ N int }\nfunc (t T) Run() int { return t.N }",
        statements: "t := &$LT{}\nwork := t.Work\nt.N = $A",
        expression: "work()",
        ..TRAP
    },
    Refactoring {
        name: "forwarder that works on a copy",
        old: "func Run(a *int) int { *a++; return *a }\nfunc Work(a int) int { return Run(&a) }",
        new: "func Run(a *int) int { *a++; return *a }",
        expression: "$LWork(n)",
        ..TRAP
    },
    Refactoring {
        name: "copy of a variable that changes",
        old: "var Limit = 1\nvar First = Limit\nfunc Set(n int) { Limit = n }",
        new: "var Limit = 1\nfunc Set(n int) { Limit = n }",
        statements: "$LSet($A)",
        expression: "$LFirst",
        ..TRAP
    },
    Refactoring {
        name: "target whose parameters changed places",
        old: "func Run(a, b int) int { return say(a, b) }\nfunc Work(a, b int) int { return Run(a, b) }",
        new: "func Run(b, a int) int { return say(a, b) }",
        ..TRAP
    },
    Refactoring {
        name: "namesake with another helper",
        old: "func Work() int { return len(kind()) }\nfunc kind() string { return \"json\" }",
        util: "func Work() int { return len(kind()) }\nfunc kind() string { return \"xml\" }",
        expression: "$LWork()",
        ..TRAP
    },
    Refactoring {
        name: "note that warns",
        old: "// Deprecated: There is no replacement. Do not use Run instead.\nfunc Work(a, b int) int { return say(a, b) }\nfunc Run(a, b int) int { return 0 }",
        new: "func Run(a, b int) int { return 0 }",
        ..TRAP
    },
    Refactoring {
        name: "other method of the same type",
        old: "type T struct{}\nfunc (T) Archive(n int) int { fmt.Println(\"archive\", n); return n }",
        new: "type T struct{}\nfunc (T) Delete(n int) int { fmt.Println(\"delete\", n); return n }",
        expression: "($LT{}).Archive($A)",
        ..TRAP
    },
    Refactoring {
        name: "other field of the same type",
        old: "func Work(host string, port int) int { return say(port, 0) }",
        new: "type Job struct {\nHost string\nRetries int\n}\nfunc Work(job Job) int { return say(0, job.Retries) }",
        expression: "$LWork(\"h\", $A)",
        ..TRAP
    },
    Refactoring {
        name: "callback that gets an error",
        old: "func Each(visit func(n int)) int { visit(3); return 0 }",
        new: "func Each(visit func(n int, err error)) int { visit(3, nil); return 0 }",
        expression: "$LEach(func(n int) { fmt.Println(n) })",
        ..TRAP
    },
    Refactoring {
        name: "new list of errors",
        new: "func Work(a, b int) (int, []error) { return say(a, b), nil }",
        ..TRAP
    },
    Refactoring {
        name: "method that fmt looks for",
        old: "type Named interface{ String() string }\nfunc Use(n Named) int { return len(n.String()) }",
        new: "type Named interface{ String(long bool) string }\nfunc Use(n Named) int { return len(n.String(true)) }",
        declarations: "type own$N struct{}\nfunc (own$N) String() string { return \"own\" }",
        statements: "fmt.Println(own$N{})",
        expression: "$LUse(own$N{})",
        ..TRAP
    },
];
