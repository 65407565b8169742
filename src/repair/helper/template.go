package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A template is the expression that a forwarder stands for, as it compiles on the new side.
// For `func Square(n int) int { return Rect(n, n) }` that is `q0.Rect(p0, p0)`.
type template struct {
	text       string
	lines      *token.File
	expression ast.Expr
	info       *types.Info
	signature  *types.Signature
	// parameters start with the receiver, if there is one.
	parameters []*types.Var
	// oldTypes are their types on the old side.
	oldTypes    []types.Type
	hasReceiver bool
	isVariadic  bool
	// aliased is the type, for the template of an alias.
	aliased types.Type
	// original is the expression as the library has written it.
	original string
}

func (t *template) summary() string {
	return oneLine(t.original)
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// A sketch is a file for the new side that holds one template.
type sketch struct {
	run     *run
	imports []string
}

func (s *sketch) qualifier(of *types.Package) string {
	if !slices.Contains(s.imports, of.Path()) {
		s.imports = append(s.imports, of.Path())
	}
	return fmt.Sprint("q", slices.Index(s.imports, of.Path()))
}

// templateOf gives nil unless the project could write the forwarder's expression itself, with the same type.
func (r *run) templateOf(lost loss, forwarder *declaration) *template {
	expression := forwardedExpression(forwarder)
	if expression == nil || contains(expression, isFunctionLiteral) {
		return nil
	}
	made := &template{original: forwarder.textBetween(expression.Pos(), expression.End())}
	s := &sketch{run: r}
	if _, isAlias := forwarder.node.(*ast.TypeSpec); isAlias {
		body, isPublic := s.spell(forwarder, expression, nil)
		if !isPublic || !s.check(made, "type _ = "+body) {
			return nil
		}
		made.aliased = made.info.TypeOf(made.expression)
		return made
	}
	function, signature := forwarder.function(), signatureOf(lost.old.Type())
	if function == nil || signature == nil || !isCallOrSelector(expression) {
		return nil
	}
	names := parameterNames(function.Type.Params)
	if made.hasReceiver = function.Recv != nil; made.hasReceiver {
		names = append(parameterNames(function.Recv), names...)
		made.oldTypes = append(made.oldTypes, orInvalid(signature.Recv().Type()))
	}
	for _, parameter := range variables(signature.Params()) {
		made.oldTypes = append(made.oldTypes, parameter.Type())
	}
	made.isVariadic = signature.Variadic()
	// The sketch has the forwarder's own type parameters, and not those of its target.
	for index := 0; index < signature.TypeParams().Len(); index++ {
		delete(r.typeParameters, signature.TypeParams().At(index))
	}
	body, isPublic := s.spell(forwarder, expression, names)
	if !isPublic || len(names) != len(made.oldTypes) || !s.check(made, s.function(made, signature, body)) {
		return nil
	}
	if !r.hasResultsOf(made, signature) || made.worksOnCopy() {
		return nil
	}
	return made
}

func isFunctionLiteral(node ast.Node) bool {
	_, isLiteral := node.(*ast.FuncLit)
	return isLiteral
}

func isCallOrSelector(expression ast.Expr) bool {
	_, isCall := expression.(*ast.CallExpr)
	return isCall || lastName(expression) != nil
}

// hasResultsOf refuses a forwarder that converts its result, since `x := f()` would get another type.
func (r *run) hasResultsOf(made *template, old *types.Signature) bool {
	r.pairTypeParameters(old, made.signature)
	got := made.info.TypeOf(made.expression)
	if tuple, isTuple := got.(*types.Tuple); isTuple {
		return old.Results().Len() == 0 || types.Identical(r.translateAll(old.Results()), tuple)
	}
	isConstant := made.info.Types[made.expression].Value != nil
	return old.Results().Len() == 0 || (!isConstant && r.isSame(old.Results().At(0).Type(), got))
}

// spell writes the expression with the sketch's names. It fails for a name that the project cannot use.
func (s *sketch) spell(in *declaration, expression ast.Expr, parameters []string) (text string, isPublic bool) {
	var out strings.Builder
	copied, isPublic := expression.Pos(), true
	walk(expression, func(nodes []ast.Node) {
		node, isExpression := nodes[len(nodes)-1].(ast.Expr)
		if !isExpression || node.Pos() < copied || isMemberName(nodes) {
			return
		}
		var replacement string
		if index := slices.Index(parameters, firstName(node)); index >= 0 {
			if !isName(node, parameters[index]) {
				return
			}
			replacement = fmt.Sprint("p", index)
		} else if named, isSymbol := s.run.symbolNamedBy(in, node); isSymbol {
			object := s.run.objectCalled(named, in.release)
			if object == nil {
				isPublic = false
				return
			}
			replacement = s.qualifier(object.Pkg()) + "." + object.Name()
		} else {
			return
		}
		out.WriteString(in.textBetween(copied, node.Pos()) + replacement)
		copied = node.End()
	})
	return out.String() + in.textBetween(copied, expression.End()), isPublic
}

// isMemberName tells whether the last node is the `y` of `x.y` or of `T{y: v}`.
func isMemberName(nodes []ast.Node) bool {
	if len(nodes) < 2 {
		return false
	}
	node := nodes[len(nodes)-1]
	switch parent := nodes[len(nodes)-2].(type) {
	case *ast.SelectorExpr:
		return parent.Sel == node
	case *ast.KeyValueExpr:
		_, isName := node.(*ast.Ident)
		_, isInMap := nodes[len(nodes)-3].(*ast.CompositeLit).Type.(*ast.MapType)
		return parent.Key == node && isName && !isInMap
	}
	return false
}

// objectCalled gives the new object for a name in a forwarder of some release, where that is certain.
func (r *run) objectCalled(name symbol, at release) types.Object {
	if !name.isPublic() {
		return nil
	}
	if at == newSide {
		return r.new.lookup(name.Package, name.Name)
	}
	if same := r.new.lookup(r.newPath(name.Package), name.Name); same != nil {
		return same
	}
	if old := r.old.lookup(name.Package, name.Name); old != nil {
		if found := r.successorOf(old); found.isCertain {
			return found.object
		}
	}
	return nil
}

func (s *sketch) function(made *template, old *types.Signature, body string) string {
	var parameters []string
	for index, before := range made.oldTypes {
		spelled := types.TypeString(s.run.translate(before), s.qualifier)
		if made.isVariadic && index == len(made.oldTypes)-1 {
			spelled = "..." + strings.TrimPrefix(spelled, "[]")
		}
		parameters = append(parameters, fmt.Sprint("p", index, " ", spelled))
	}
	switch old.Results().Len() {
	case 0:
	case 1:
		body = "_ = " + body
	default:
		body = strings.Repeat("_, ", old.Results().Len()-1) + "_ = " + body
	}
	var generic []string
	for index := 0; index < old.TypeParams().Len(); index++ {
		parameter := old.TypeParams().At(index)
		generic = append(generic, parameter.Obj().Name()+" "+types.TypeString(s.run.translate(parameter.Constraint()), s.qualifier))
	}
	name := "_"
	if len(generic) > 0 {
		name += "[" + strings.Join(generic, ", ") + "]"
	}
	return "func " + name + "(" + strings.Join(parameters, ", ") + ") {\n" + body + "\n}"
}

// check tells whether the declaration compiles on the new side, and if so completes the template from it.
func (s *sketch) check(made *template, declared string) bool {
	made.text = "package sketch\n"
	for index, path := range s.imports {
		made.text += fmt.Sprintf("import q%d %q\n", index, path)
	}
	made.text += declared
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, "", made.text, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	made.lines, made.info = positions.File(tree.Package), newInfo()
	config := s.run.new.config(importer{side: s.run.new}, nil)
	if _, err := config.Check("sketch", positions, []*ast.File{tree}, made.info); err != nil {
		return false
	}
	switch last := tree.Decls[len(tree.Decls)-1].(type) {
	case *ast.GenDecl:
		made.expression = last.Specs[0].(*ast.TypeSpec).Type
	case *ast.FuncDecl:
		made.signature = signatureOf(made.info.Defs[last.Name].Type())
		made.parameters = variables(made.signature.Params())
		switch statement := last.Body.List[0].(type) {
		case *ast.AssignStmt:
			made.expression = statement.Rhs[0]
		case *ast.ExprStmt:
			made.expression = statement.X
		}
	}
	return made.expression != nil
}

// parameterAt gives the position of the parameter that a node names, or -1.
func (t *template) parameterAt(node ast.Node) int {
	name, isName := node.(*ast.Ident)
	if !isName {
		return -1
	}
	variable, _ := t.info.Uses[name].(*types.Var)
	return slices.Index(t.parameters, variable)
}

func (t *template) textBetween(start, end token.Pos) string {
	return t.text[t.lines.Offset(start):t.lines.Offset(end)]
}
