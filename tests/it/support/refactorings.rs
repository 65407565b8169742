//! The ways in which a library changes, each with a use of it. `$L` stands for its qualifier, and `$A` and `$B` for
//! two int arguments. Each function prints what it gets, so that an output shows every call and its order.

pub struct Refactoring {
    pub name: &'static str,
    pub old: &'static str,
    /// A release between the two, if it has evidence.
    pub between: &'static str,
    pub new: &'static str,
    /// The new release's package `util`.
    pub util: &'static str,
    /// Declarations of the client. `$N` makes their names unique.
    pub declarations: &'static str,
    /// Statements that come before the expression.
    pub statements: &'static str,
    /// It has the type int.
    pub expression: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Repaired,
    /// The repair may need a statement of its own, for which not every place has room.
    RepairedWithRoom,
    Left,
}

pub const CALL: Refactoring = Refactoring {
    name: "",
    old: "func Work(a, b int) int { return say(a, b) }",
    between: "",
    new: "",
    util: "",
    declarations: "",
    statements: "",
    expression: "$LWork($A, $B)",
    outcome: Outcome::Repaired,
};

pub const RUN: &str = "func Run(a, b int) int { return say(a, b) }";
const BOX: &str = "type Box struct{ A, B int }\nfunc Open(box Box) int { return say(box.A, box.B) }";

pub const REFACTORINGS: &[Refactoring] = &[
    Refactoring {
        name: "forwarder",
        old: "func Run(a, b int) int { return say(a, b) }\nfunc Work(a, b int) int { return Run(a, b) }",
        new: RUN,
        ..CALL
    },
    Refactoring {
        name: "forwarder that swaps",
        old: "func Run(a, b int) int { return say(a, b) }\n// Deprecated: Use Run.\nfunc Work(a, b int) int { return Run(b, a) }",
        new: RUN,
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "forwarder that repeats and ignores",
        old: "func Run(a, b int) int { return say(a, b) }\nfunc Work(a, b int) int { return Run(b, b) }",
        new: RUN,
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "forwarder that computes",
        old: "func Run(a, b int) int { return say(a, b) }\nfunc Work(a, b int) int { return Run(Run(a*2, 7), -b) }",
        new: RUN,
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "forwarder that converts",
        old: "func Show(v any) int { fmt.Printf(\"%T\\n\", v); return 1 }\nfunc Work(size int64) int { return Show(size) }",
        new: "func Show(v any) int { fmt.Printf(\"%T\\n\", v); return 1 }",
        expression: "$LWork(7)",
        ..CALL
    },
    Refactoring {
        name: "forwarder only in a release between",
        between: "func Run(a, b, c int) int { return say(a, b+c) }\nfunc Work(a, b int) int { return Run(a, b, 0) }",
        new: "func Run(a, b, c int) int { return say(a, b+c) }",
        ..CALL
    },
    Refactoring {
        name: "deprecated forwarder",
        new: "func Run(a, b int) int { return say(a, b) }\n// Deprecated: Use Run.\nfunc Work(a, b int) int { return Run(a, b) }",
        ..CALL
    },
    Refactoring { name: "function in another package", util: CALL.old, ..CALL },
    Refactoring {
        name: "embedded type in another package",
        old: "type Box struct{ A, B int }\nfunc (box Box) Open() int { return say(box.A, box.B) }",
        between: "type Box = Crate\ntype Crate struct{ A, B int }\nfunc (box Crate) Open() int { return say(box.A, box.B) }",
        util: "type Crate struct{ A, B int }\nfunc (box Crate) Open() int { return say(box.A, box.B) }",
        declarations: "type own$N struct{ $LBox }",
        expression: "(own$N{Box: $LBox{A: $A, B: $B}}).Box.Open()",
        ..CALL
    },
    Refactoring {
        name: "method that the client's type hides",
        old: "type T struct{}\nfunc (T) GetUrl(a, b int) int { return say(a, b) }",
        new: "type T struct{}\nfunc (T) GetURL(a, b int) int { return say(a, b) + 0 }",
        declarations: "type own$N struct{ $LT }\nfunc (own$N) GetURL(a, b int) int { return -1 }",
        expression: "(own$N{}).GetUrl($A, $B)",
        ..CALL
    },
    Refactoring {
        name: "note",
        old: "// Deprecated: Use Run instead.\nfunc Work(a, b int) int { return say(a, b) }\nfunc Run(a, b int) int { n := say(a, b); return n }",
        new: "func Run(a, b int) int { n := say(a, b); return n }",
        ..CALL
    },
    Refactoring {
        name: "the one new field",
        old: "type Box struct {\nA int\nOldSize int\n}\nfunc Open(box Box) int { return say(box.A, box.OldSize) }",
        new: "type Box struct {\nA int\nSize int\n}\nfunc Open(box Box) int { return say(box.A, box.Size) }",
        expression: "$LOpen($LBox{A: $A, OldSize: $B})",
        ..CALL
    },
    Refactoring {
        name: "context",
        new: "func Work(ctx context.Context, a, b int) int { _ = ctx.Err(); return say(a, b) }",
        ..CALL
    },
    Refactoring {
        name: "parameter gone",
        old: "func Work(unused, b int) int { return say(0, b) }",
        new: "func Work(b int) int { return say(0, b) }",
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "last parameter gone",
        old: "func Work(a, unused int) int { return say(a, 0) }",
        new: "func Work(a int) int { return say(a, 0) }",
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "error gone",
        old: "func Work(a, b int) (int, error) { return say(a, b), nil }",
        new: CALL.old,
        statements: "got, err := $LWork($A, $B)\nif err != nil {\nreturn 0, fmt.Errorf(\"work: %w\", err)\n}",
        expression: "got",
        ..CALL
    },
    Refactoring {
        name: "error gone where an earlier one is in its variable",
        old: "func Work(a, b int) (int, error) { return say(a, b), nil }",
        new: CALL.old,
        statements: "got, missed := 0, errors.New(\"miss\")\nif missed != nil {\ngot, missed = $LWork($A, $B)\n\
                     if missed != nil { // stays\nreturn 0, missed\n}\n}\nfmt.Println(missed)",
        expression: "got",
        ..CALL
    },
    Refactoring {
        name: "generic forwarder",
        old: "func Run[T any](v T, n int) T { say(n, 0); return v }\nfunc Work[T any](v T) T { return Run(v, 1) }",
        new: "func Run[T any](v T, n int) T { say(n, 0); return v }",
        expression: "$LWork($A)",
        ..CALL
    },
    Refactoring {
        name: "package with code that runs at the start",
        old: "var _ = say(0, 0)\nfunc Work(a, b int) int { return say(a, b) }",
        new: "var _ = say(0, 0)",
        util: CALL.old,
        ..CALL
    },
    Refactoring {
        name: "context that is over",
        new: "func Work(ctx context.Context, a, b int) int { fmt.Print(ctx.Err() == nil); return say(a, b) }",
        old: "func Work(a, b int) int { fmt.Print(true); return say(a, b) }",
        declarations: "func late$N() int {\nctx, stop := context.WithTimeout(context.TODO(), 0)\ndefer stop()\n\
                       select {\ncase <-ctx.Done():\nreturn $LWork(1, 2)\n}\n}",
        expression: "late$N()",
        ..CALL
    },
    Refactoring {
        name: "new error",
        new: "func Work(a, b int) (int, error) { return say(a, b), nil }",
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "new result",
        new: "func Work(a, b int) (string, int) { return \"\", say(a, b) }",
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "struct",
        new: "type Job struct{ B, Other, A int }\nfunc Work(ctx context.Context, job *Job) int { return say(job.A, job.B) }",
        ..CALL
    },
    Refactoring {
        name: "option before a parameter",
        new: "type Option func(*int)\nfunc WithA(a int) Option { return func(to *int) { *to = a } }\n\
              func Work(b int, options ...Option) int { a := 0; options[0](&a); return say(a, b) }",
        outcome: Outcome::RepairedWithRoom,
        ..CALL
    },
    Refactoring {
        name: "embedded struct",
        old: BOX,
        new: "type Inner struct{ A, B int }\ntype Box struct{ Inner }\nfunc Open(box Box) int { return say(box.A, box.B) }",
        expression: "$LOpen($LBox{B: $A, A: $B})",
        ..CALL
    },
    Refactoring {
        name: "getter",
        old: "type Box struct{ Size int }\nfunc New(a, b int) Box { return Box{say(a, b)} }",
        new: "type Box struct{ size int }\nfunc (b Box) Size() int { return b.size }\nfunc New(a, b int) Box { return Box{say(a, b)} }",
        statements: "fmt.Println($LNew(1, 2).Size, n+$LNew(0, 0).Size)",
        expression: "$LNew($A, $B).Size",
        ..CALL
    },
    Refactoring {
        name: "pointer",
        old: "type Inner struct{ A int }\ntype Box struct{ In Inner }\nfunc Open(box Box) int { return say(box.In.A, 0) }",
        new: "type Inner struct{ A int }\ntype Box struct{ In *Inner }\nfunc Open(box Box) int { return say(box.In.A, 0) }",
        statements: "inner := $LInner{A: $A}\nbox := $LBox{In: inner}\ninner.A = $B",
        expression: "$LOpen(box)",
        ..CALL
    },
    Refactoring {
        name: "interface to pointer",
        old: "type Link interface{ Send(a, b int) int }\ntype link struct{}\nfunc (*link) Send(a, b int) int { return say(a, b) }\nfunc Dial() Link { return &link{} }",
        new: "type Conn struct{}\nfunc (*Conn) Send(a, b int) int { return say(a, b) }\nfunc Dial() *Conn { return &Conn{} }",
        statements: "var link $LLink = $LDial()",
        expression: "link.Send($A, $B)",
        ..CALL
    },
    Refactoring {
        name: "width",
        old: "func Work(a int, b int32) int64 { return int64(say(a, int(b))) }",
        new: "func Work(a, b int64) int32 { return int32(say(int(a), int(b))) }",
        expression: "int($LWork($A, int32($B)) << 33 >> 33)",
        ..CALL
    },
    Refactoring {
        name: "callback",
        old: "func Each(visit func(n int) int) int { return visit(3) }",
        new: "func Each(visit func(key string, n int) int) int { return visit(\"\", 3) }",
        expression: "$LEach(func(n int) int { return n + $A })",
        ..CALL
    },
    Refactoring {
        name: "implemented interface",
        old: "type Worker interface{ Work(n int) int }\nfunc Use(w Worker, n int) int { return w.Work(n) }",
        new: "type Worker interface{ Work(ctx context.Context, n int) int }\nfunc Use(w Worker, n int) int { return w.Work(context.TODO(), n) }",
        declarations: "type own$N struct{}\nfunc (own$N) Work(n int) int { return n + 1 }",
        expression: "$LUse(own$N{}, own$N{}.Work($A))",
        ..CALL
    },
];
