package main

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const library = `package lib
type Grid struct{ Base; Width *int }
type Base struct{}
type Closer interface{ Close(); Flush() }
func (Base) Draw(scale int) {}
func New() *Grid {}
func Take(Closer) {}
func Zero[T any]() T {}
const Limit = 300
`

func errorsOf(t *testing.T, language, code string) []compileError {
	t.Helper()
	text := "package app\nimport \"x/lib\"\nvar _ = lib.New\n" + code
	asked := request{
		Arch:  "amd64",
		APIs:  []*api{{Path: "x/lib", Name: "lib", FileCount: 1}},
		Units: []unit{{Path: "x/app", Language: language, Files: []string{"app.go"}, Imports: imports{"x/lib": 0}}},
	}
	files := fmt.Sprintf("text %d\n%stext %d\n%s", len(library), library, len(text), text)
	verdicts, err := asked.answer(bufio.NewReader(strings.NewReader(files)))
	if err != nil {
		t.Fatal(err)
	}
	return verdicts[0].Errors
}

func TestAnErrorNamesItsDeclarations(t *testing.T) {
	for _, test := range []struct {
		code     string
		kind     kind
		involved symbol
	}{
		{"var _ = lib.Gone", missing, symbol{"x/lib", "Gone", ""}},
		{"var _ = generated", missing, symbol{"x/app", "generated", ""}},
		{"func f() { lib.New().Title() }", missing, symbol{"x/lib", "Grid", "Title"}},
		{"type own struct{ *lib.Grid }\nfunc f(o own) { o.Title() }", missing, symbol{"x/lib", "Base", "Title"}},
		{"func f() { g := lib.New(); g.Draw() }", mismatch, symbol{"x/lib", "Base", "Draw"}},
		{"func f() { lib.New().Width = 1 }", mismatch, symbol{"x/lib", "Grid", "Width"}},
		{"var _ = lib.Grid{Height: 1}", mismatch, symbol{"x/lib", "Grid", "Height"}},
		{"var _ = []lib.Grid{{Width: 1}}", mismatch, symbol{"x/lib", "Grid", "Width"}},
		{"type own int\nfunc (own) Close() {}\nfunc f() { lib.Take(own(0)) }", mismatch, symbol{"x/lib", "Take", ""}},
		{"type own int\nfunc (own) Close() {}\nfunc f() lib.Closer { return own(0) }", mismatch, symbol{"x/lib", "Closer", "Flush"}},
		{"type other struct{}\nfunc (other) Draw() {}\ntype own struct{ lib.Base; other }\nvar _ = own{}.Draw", mismatch, symbol{"x/lib", "Base", "Draw"}},
		{"var _ byte = lib.Limit", mismatch, symbol{"x/lib", "Limit", ""}},
		{"func f() { a, b := lib.New(); _, _ = a, b }", mismatch, symbol{"x/lib", "New", ""}},
	} {
		found := errorsOf(t, "go1.21", test.code)
		if len(found) != 1 || found[0].Kind != test.kind || !slices.Contains(found[0].Involved, test.involved) {
			t.Errorf("%s: got %+v", test.code, found)
		}
	}
}

func TestOwnMistakesInvolveNoDependency(t *testing.T) {
	for _, code := range []string{"func f() { unused := lib.New() }", "func f() { lib.Take(generated) }", "func f( {"} {
		found := errorsOf(t, "go1.21", code)
		isForeign := func(s symbol) bool { return s.Package != "x/app" }
		if len(found) != 1 || slices.ContainsFunc(found[0].Involved, isForeign) {
			t.Errorf("%s: got %+v", code, found)
		}
	}
}

func TestTheLanguageVersionCounts(t *testing.T) {
	const code = "var _ = min(1, 2)"
	if len(errorsOf(t, "go1.20", code)) != 1 || len(errorsOf(t, "go1.21", code)) != 0 {
		t.Error("min is new in go1.21")
	}
}

func TestAMessageDoesNotDependOnWhatElseWasSent(t *testing.T) {
	for code, ending := range map[string]string{"var _ = lib.NEW": "lib.NEW", "var _ = lib.Zero()": "cannot infer T"} {
		if found := errorsOf(t, "go1.21", code); len(found) != 1 || !strings.HasSuffix(found[0].Text, ending) {
			t.Errorf("%s: got %+v", code, found)
		}
	}
}

func TestAFileThatCannotBeReadIsAFailure(t *testing.T) {
	var output bytes.Buffer
	input := `{"Arch": "amd64", "Units": [{"Path": "x", "Files": ["a.go"]}]}` + "\nerror 6\nabsent"
	if err := serve(strings.NewReader(input), &output); err != nil || !strings.Contains(output.String(), `"Failure":"absent"`) {
		t.Errorf("got %v, %s", err, &output)
	}
}
