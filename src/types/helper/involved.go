package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

type kind string

const (
	syntaxError kind = "syntax"
	// missing means that the first involved symbol does not exist.
	missing kind = "missing"
	// mismatch means that the involved symbols are not used as they are declared.
	mismatch kind = "mismatch"
	// local means that no declaration has a part in it, as with an unused variable.
	local kind = "local"
)

// A symbol is a top-level declaration, or with Member one of its fields or methods.
type symbol struct{ Package, Name, Member string }

type compileError struct {
	Kind         kind
	File         string
	Line, Column int
	Text         string
	// Involved has the nearest first.
	Involved []symbol
	// Sources are further declarations, from which the values in it have their types.
	Sources []symbol `json:",omitempty"`
	// Doubtful means that a type in it is unknown, so that it may only follow from another fault.
	Doubtful bool
	// Certain means that no unknown type or constant can have a part in it.
	Certain bool
}

// maxSources bounds how far a value is followed back through the statements of its function.
const maxSources = 32

var (
	localError  = regexp.MustCompile(`and not used|^missing return|redeclared|already declared|^label `)
	cycleError  = regexp.MustCompile(`^(invalid recursive type|invalid cycle|initialization cycle)`)
	namedMember = regexp.MustCompile(`(?:missing method|wrong type for method|unknown field|has no field or method) (\w+)`)
)

// pathTo lists the nodes around a position, the innermost first.
func pathTo(files []*ast.File, position token.Pos) (path []ast.Node) {
	// The files are in the order of their positions, and a package can have thousands.
	after := sort.Search(len(files), func(index int) bool { return files[index].Pos() > position })
	if after == 0 {
		return nil
	}
	ast.Inspect(files[after-1], func(node ast.Node) bool {
		isAround := node != nil && node.Pos() <= position && position < node.End()
		if isAround {
			path = append(path, node)
		}
		return isAround
	})
	slices.Reverse(path)
	return path
}

// An inquiry gathers the symbols of one error.
type inquiry struct {
	*compileError
	info   *types.Info
	member string
	// sources are the local variables and the operands whose types the error has to do with.
	sources *[]ast.Expr
}

func (e *compileError) explain(own *types.Package, info *types.Info, path []ast.Node) {
	e.Kind, e.Involved, e.Doubtful = mismatch, []symbol{}, strings.Contains(e.Text, "invalid type")
	q := inquiry{e, info, "", new([]ast.Expr)}
	if named := namedMember.FindStringSubmatch(e.Text); named != nil {
		q.member = named[1]
	}
	switch {
	case len(path) < 2 || localError.MatchString(e.Text):
		e.Kind = local
	case isUndefined(e.Text, path):
		e.Kind = q.undefined(own, path)
	default:
		q.surroundings(path)
	}
	// A cycle makes its own declarations invalid, and no unknown type can cause one.
	if cycleError.MatchString(e.Text) {
		e.Doubtful = false
	}
	e.Certain = e.isCertain(info, path)
	q.traceSources(path)
}

// traceSources finds the declarations from which the values in an error have their types. An alias, a field
// or a result can hand on another type in its next release, and then shows in no message.
func (q inquiry) traceSources(path []ast.Node) {
	e, named := q.compileError, len(q.Involved)
	defer func(doubtful bool) {
		e.Involved, e.Sources, e.Doubtful = e.Involved[:named], e.Involved[named:], doubtful
	}(e.Doubtful)
	isAboutMember := q.member != ""
	q.member = ""
	for next := 0; next < len(*q.sources) && next < maxSources; next++ {
		name, isName := (*q.sources)[next].(*ast.Ident)
		if object := q.info.Uses[name]; isName && object != nil && object.Pkg() != nil && object.Parent() != object.Pkg().Scope() {
			q.definition(pathTo([]*ast.File{path[len(path)-1].(*ast.File)}, object.Pos()))
		} else {
			q.expression((*q.sources)[next])
		}
		// A method that a type lacks may come with the next release of a type that it embeds.
		if isAboutMember {
			q.addWithEmbedded(q.info.TypeOf((*q.sources)[next]), map[types.Type]bool{})
		}
	}
}

// definition adds what gives a local variable its type.
func (q inquiry) definition(path []ast.Node) {
	for _, node := range path {
		switch node.(type) {
		case ast.Stmt, ast.Spec, *ast.Field:
			q.children(node)
			return
		}
	}
}

func (q inquiry) note(source ast.Expr) {
	if !slices.Contains(*q.sources, source) {
		*q.sources = append(*q.sources, source)
	}
}

// isUndefined recognises `name`, `package.name` and `value.name` where there is no such name.
func isUndefined(text string, path []ast.Node) bool {
	_, isName := path[0].(*ast.Ident)
	return isName && strings.Contains(text, "undefined")
}

// undefined adds the symbols of such an error, and returns its kind.
func (q inquiry) undefined(own *types.Package, path []ast.Node) kind {
	name := path[0].(*ast.Ident)
	selector, _ := path[1].(*ast.SelectorExpr)
	if selector == nil || selector.Sel != name {
		q.add(symbol{own.Path(), name.Name, ""})
		if selector != nil {
			q.unusedImports(path[len(path)-1].(*ast.File))
		}
		for _, line := range path[len(path)-1].(*ast.File).Imports {
			if imported, _ := strconv.Unquote(line.Path.Value); line.Name != nil && line.Name.Name == "." && name.IsExported() {
				q.add(symbol{imported, name.Name, ""})
			}
		}
		return missing
	}
	if qualifier, isPlain := selector.X.(*ast.Ident); isPlain {
		if imported, isPackage := q.info.Uses[qualifier].(*types.PkgName); isPackage {
			q.add(symbol{imported.Imported().Path(), name.Name, ""})
			return missing
		}
	}
	q.member = name.Name
	q.addWithEmbedded(q.info.TypeOf(selector.X), map[types.Type]bool{})
	isDeclared := len(q.Involved) > 0
	q.member = ""
	q.expression(selector.X)
	if !isDeclared {
		// No declaration lacks the member: the value has another type than its user expects, such as any.
		return mismatch
	}
	return missing
}

// unusedImports adds the packages that the file imports under their own name and never names, as when that
// name has changed.
func (q inquiry) unusedImports(file *ast.File) {
	used := map[string]bool{}
	for name, object := range q.info.Uses {
		if imported, isPackage := object.(*types.PkgName); isPackage && file.Pos() <= name.Pos() && name.Pos() < file.End() {
			used[imported.Imported().Path()] = true
		}
	}
	for _, line := range file.Imports {
		imported, _ := strconv.Unquote(line.Path.Value)
		if line.Name == nil && !used[imported] {
			q.add(symbol{imported, "", ""})
		}
	}
}

// surroundings works outward, as far as the call, the literal or the statement that states what is wanted.
func (q inquiry) surroundings(path []ast.Node) {
	for depth, node := range path {
		switch node := node.(type) {
		case *ast.CallExpr:
			q.expression(node.Fun)
			if depth == 0 || path[depth-1] != node.Fun {
				return
			}
			q.expression(node)
		case *ast.KeyValueExpr:
			if key, isName := node.Key.(*ast.Ident); isName && q.member == "" {
				q.member = key.Name
			}
		case *ast.CompositeLit:
			q.expression(node)
			if depth > 0 && path[depth-1] != node.Type {
				return
			}
		case *ast.ReturnStmt:
			q.children(node)
			q.results(path[depth:])
			return
		case *ast.CaseClause:
			if depth+2 < len(path) {
				q.children(path[depth+2])
			}
			return
		case ast.Stmt, ast.Spec, ast.Decl, *ast.Field:
			q.children(node)
			return
		case ast.Expr:
			q.expression(node)
			q.children(node)
		}
	}
}

func (q inquiry) results(path []ast.Node) {
	for _, node := range path {
		var signature *ast.FuncType
		switch function := node.(type) {
		case *ast.FuncDecl:
			signature = function.Type
		case *ast.FuncLit:
			signature = function.Type
		default:
			continue
		}
		if signature.Results != nil {
			q.children(signature.Results)
		}
		return
	}
}

// children adds the outermost expressions of a node, outside its blocks.
func (q inquiry) children(parent ast.Node) {
	ast.Inspect(parent, func(node ast.Node) bool {
		_, isBlock := node.(*ast.BlockStmt)
		child, isExpression := node.(ast.Expr)
		if isExpression && node != parent {
			q.expression(child)
		}
		return node == parent || !(isBlock || isExpression)
	})
}

// expression adds what an expression names, and its type.
func (q inquiry) expression(e ast.Expr) {
	switch e := e.(type) {
	case *ast.Ident:
		if object := q.info.Uses[e]; object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope() {
			if _, isType := object.(*types.TypeName); isType {
				q.addType(object.Type())
			}
			q.add(symbol{object.Pkg().Path(), object.Name(), ""})
		} else if _, isVariable := object.(*types.Var); isVariable {
			q.note(e)
		}
	case *ast.SelectorExpr:
		if selection := q.info.Selections[e]; selection != nil {
			inquiry{q.compileError, q.info, e.Sel.Name, q.sources}.addWithEmbedded(selection.Recv(), map[types.Type]bool{})
			q.note(e.X)
		} else if strings.HasPrefix(q.Text, "ambiguous selector") && strings.HasSuffix(q.Text, "."+e.Sel.Name) {
			inquiry{q.compileError, q.info, e.Sel.Name, q.sources}.addWithEmbedded(q.info.TypeOf(e.X), map[types.Type]bool{})
		} else {
			q.expression(e.Sel)
		}
	case *ast.CallExpr:
		q.expression(e.Fun)
	case *ast.CompositeLit, *ast.ParenExpr, *ast.StarExpr, *ast.UnaryExpr, *ast.BinaryExpr, *ast.IndexExpr, *ast.TypeAssertExpr:
		if literal, isLiteral := e.(*ast.CompositeLit); !isLiteral {
			q.children(e)
		} else if literal.Type != nil {
			q.expression(literal.Type)
		}
	}
	if q.member != "" {
		q.note(e)
	}
	q.addType(q.info.TypeOf(e))
}

// declared is a named type or an alias. Old releases of go/types have no type for the latter.
type declared interface {
	types.Type
	Obj() *types.TypeName
}

func (q inquiry) addType(t types.Type) {
	switch t := t.(type) {
	case *types.TypeParam:
		q.addType(t.Constraint())
	case declared:
		if object := t.Obj(); object.Pkg() != nil && object.Parent() == object.Pkg().Scope() {
			q.add(symbol{object.Pkg().Path(), object.Name(), q.member})
		}
		if alias, isAlias := t.(interface{ Rhs() types.Type }); isAlias {
			q.addType(alias.Rhs())
		}
		q.Doubtful = q.Doubtful || t.Underlying() == types.Typ[types.Invalid]
	case *types.Signature:
		q.member = ""
		q.addType(t.Params())
		q.addType(t.Results())
	case *types.Tuple:
		for index := 0; index < t.Len(); index++ {
			q.addType(t.At(index).Type())
		}
	case interface{ Elem() types.Type }:
		q.addType(t.Elem())
	}
}

// addWithEmbedded also adds the types from which a member could be promoted.
func (q inquiry) addWithEmbedded(t types.Type, seen map[types.Type]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	q.addType(t)
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		q.addWithEmbedded(shape.Elem(), seen)
	case *types.Struct:
		for index := 0; index < shape.NumFields(); index++ {
			if field := shape.Field(index); field.Embedded() {
				q.addWithEmbedded(field.Type(), seen)
			}
		}
	case *types.Interface:
		for index := 0; index < shape.NumEmbeddeds(); index++ {
			q.addWithEmbedded(shape.EmbeddedType(index), seen)
		}
	case *types.Basic:
		q.Doubtful = q.Doubtful || shape.Kind() == types.Invalid
	}
}

func (q inquiry) add(found symbol) {
	if !slices.Contains(q.Involved, found) {
		q.Involved = append(q.Involved, found)
	}
}
