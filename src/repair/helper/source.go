package main

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A packageSource is the whole text of a dependency's package in one release. Files are parsed on demand.
type packageSource struct {
	path      string
	texts     []sourceText
	trees     map[int]*ast.File
	positions *token.FileSet
	declared  map[symbol]*declaration
	// leftOut has a source for each file of other builds.
	leftOut []*packageSource
	// isUnread says that the release could not be had.
	isUnread bool
}

// A declaration is a symbol as one release has it, with its body and its comment.
type declaration struct {
	symbol  symbol
	release release
	source  *packageSource
	file    *ast.File
	text    string
	// node is a FuncDecl, a TypeSpec, a ValueSpec or a Field.
	node ast.Node
	// value is what a constant, a variable or an alias is set to.
	value ast.Expr
	doc   string
}

func (r *run) sourceOf(at release, path string) *packageSource {
	key := r.Build + " " + string(at) + " " + path
	switch at {
	case oldSide:
		key = r.old.describe(path).Key
	case newSide:
		key = r.new.describe(path).Key
	}
	if key == "" {
		return &packageSource{}
	}
	if r.library.sources[key] == nil {
		texts := r.host.source(at, path)
		source := newPackageSource(path)
		source.isUnread = texts == nil
		for _, text := range texts {
			if text.IsLeftOut {
				source.leftOut = append(source.leftOut, newPackageSource(path, text))
			} else {
				source.texts = append(source.texts, text)
			}
		}
		r.library.sources[key] = source
	}
	return r.library.sources[key]
}

func newPackageSource(path string, texts ...sourceText) *packageSource {
	return &packageSource{path: path, texts: texts, trees: map[int]*ast.File{}, positions: token.NewFileSet(),
		declared: map[symbol]*declaration{}}
}

// readFilesWith adds the declarations of the files that have a word.
func (p *packageSource) readFilesWith(word string) {
	for index, source := range p.texts {
		if p.trees[index] != nil || !strings.Contains(source.Text, word) {
			continue
		}
		mode := parser.ParseComments | parser.SkipObjectResolution
		p.trees[index], _ = parser.ParseFile(p.positions, source.Path, source.Text, mode)
		p.addFile(declaration{source: p, file: p.trees[index], text: source.Text})
	}
}

// declarationOf gives nil if the release does not declare the symbol.
func (r *run) declarationOf(at release, wanted symbol) *declaration {
	source := r.sourceOf(at, wanted.Package)
	source.readFilesWith(wanted.word())
	if source.declared[wanted] == nil {
		return nil
	}
	found := *source.declared[wanted]
	found.release = at
	return &found
}

func (p *packageSource) addFile(in declaration) {
	for _, node := range in.file.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			declared := symbol{Package: p.path, Name: node.Name.Name}
			if node.Recv != nil && len(node.Recv.List) == 1 {
				declared = symbol{p.path, typeNameIn(node.Recv.List[0].Type), node.Name.Name}
			}
			p.add(in, declared, node, nil, node.Doc)
		case *ast.GenDecl:
			for _, spec := range node.Specs {
				p.addSpec(in, spec, node.Doc)
			}
		}
	}
}

func (p *packageSource) addSpec(in declaration, spec ast.Spec, groupDoc *ast.CommentGroup) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for index, name := range spec.Names {
			var value ast.Expr
			if len(spec.Values) == len(spec.Names) {
				value = spec.Values[index]
			}
			p.add(in, symbol{Package: p.path, Name: name.Name}, spec, value, spec.Doc, spec.Comment, groupDoc)
		}
	case *ast.TypeSpec:
		var target ast.Expr
		if spec.Assign.IsValid() {
			target = spec.Type
		}
		p.add(in, symbol{Package: p.path, Name: spec.Name.Name}, spec, target, spec.Doc, spec.Comment, groupDoc)
		for _, field := range memberList(spec.Type) {
			for _, name := range field.Names {
				p.add(in, symbol{p.path, spec.Name.Name, name.Name}, field, nil, field.Doc, field.Comment)
			}
		}
	}
}

func (p *packageSource) add(in declaration, declared symbol, node ast.Node, value ast.Expr, docs ...*ast.CommentGroup) {
	in.symbol, in.node, in.value = declared, node, value
	for _, doc := range docs {
		if doc != nil {
			in.doc += doc.Text() + "\n"
		}
	}
	p.declared[declared] = &in
}

func memberList(t ast.Expr) []*ast.Field {
	switch t := t.(type) {
	case *ast.StructType:
		return t.Fields.List
	case *ast.InterfaceType:
		return t.Methods.List
	}
	return nil
}

// typeNameIn gives the T of `T`, `*T`, `p.T` or `T[A]`.
func typeNameIn(t ast.Expr) string {
	switch t := unparen(t).(type) {
	case *ast.StarExpr:
		return typeNameIn(t.X)
	case *ast.IndexExpr:
		return typeNameIn(t.X)
	case *ast.IndexListExpr:
		return typeNameIn(t.X)
	}
	if name := lastName(t); name != nil {
		return name.Name
	}
	return ""
}

var deprecationNote = regexp.MustCompile(`(?ms)(?:^|\. )(?i:Deprecated): *(.*?)(?:\n\n|\z)`)

// noteIn gives the text of a comment's `Deprecated:` paragraph, in one line.
func noteIn(doc string) (note string, isDeprecated bool) {
	found := deprecationNote.FindStringSubmatch(doc)
	if found == nil {
		return "", false
	}
	return oneLine(found[1]), true
}

func (d *declaration) note() string {
	if d == nil {
		return ""
	}
	note, _ := noteIn(d.doc)
	return note
}

func (d *declaration) function() *ast.FuncDecl {
	if d == nil {
		return nil
	}
	function, _ := d.node.(*ast.FuncDecl)
	if function == nil || function.Body == nil {
		return nil
	}
	return function
}

func (d *declaration) textBetween(start, end token.Pos) string {
	lines := d.source.positions.File(start)
	return d.text[lines.Offset(start):lines.Offset(end)]
}

var majorSuffix = regexp.MustCompile(`[./]v\d+$`)

// importedAs gives the path of the package that the declaration's file knows under this name, or "".
func (r *run) importedAs(in *declaration, qualifier string) string {
	var unnamed []string
	for _, spec := range in.file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name == nil {
			unnamed = append(unnamed, imported)
		} else if spec.Name.Name == qualifier {
			return imported
		}
	}
	for _, imported := range unnamed {
		if strings.Contains(imported, qualifier) && r.packageName(imported) == qualifier {
			return imported
		}
	}
	return ""
}

func (r *run) packageName(imported string) string {
	if name := r.new.describe(imported).Name; name != "" {
		return name
	}
	if name := r.old.describe(imported).Name; name != "" {
		return name
	}
	return path.Base(majorSuffix.ReplaceAllString(imported, ""))
}

// tokens gives the code of a declaration without its comments, and with "·" for its own name.
func (d *declaration) tokens(node ast.Node) []string {
	text := d.textBetween(node.Pos(), node.End())
	var lexer scanner.Scanner
	lexer.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	var list []string
	for {
		_, kind, literal := lexer.Scan()
		switch {
		case kind == token.EOF:
			return list
		case kind == token.SEMICOLON:
		case literal == d.symbol.word():
			list = append(list, "·")
		case literal != "":
			list = append(list, literal)
		default:
			list = append(list, kind.String())
		}
	}
}
