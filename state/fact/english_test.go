package fact_test

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"testing"

	"golang.org/x/tools/go/types/typeutil"
)

// TestNoEnglishBypassesTheCatalogue follows every string in the source to where it becomes part of a fact or an
// error. Words that get there in any other way than as a key would stay English in every language. Text that is
// rightly the same in all, such as a command or a prompt, is marked "//fact:verbatim REASON", on its line or above
// its declaration.
func TestNoEnglishBypassesTheCatalogue(t *testing.T) {
	s := readSource(t)
	flow, seen := flowOf(s), map[ast.Expr]bool{}
	for _, call := range nodes[*ast.CallExpr](s) {
		values := call.Args
		switch {
		case s.takesKey(call):
			values = values[1:]
		case !s.calls(call, "fact.Text", "fact.Verbatim", "errors.New", "fmt.Errorf"):
			continue
		}
		if s.isVerbatim(call) {
			continue
		}
		for _, value := range values {
			for _, origin := range flow.origins(value) {
				words, isConstant := s.constant(origin)
				if !isConstant {
					words = "worded already: " + types.ExprString(origin)
				}
				if english.MatchString(code.ReplaceAllString(words, "")) && !s.isVerbatim(origin) && !seen[origin] {
					seen[origin] = true
					t.Errorf("%s: %q is shown as it is by %s; make it a key, with fact.Of or fact.Error",
						s.at(origin), words, s.at(call))
				}
			}
		}
	}
}

var (
	// english finds a word beside another, or beside a value that is joined to it.
	english = regexp.MustCompile(`(^|[ (])[A-Za-z]{2,}[,:;.]? [A-Za-z%]|(^|%\w) [a-z]{2,}\b|^[A-Za-z]{2,}:? $`)
	// code is what stands in backticks, or is a command of ours or git's.
	code = regexp.MustCompile("`[^`]*`|^/?(autosure|git) .*")
)

// TestEveryKindOfErrorHasFacts looks for types that would word themselves in English only.
func TestEveryKindOfErrorHasFacts(t *testing.T) {
	s := readSource(t)
	flow := flowOf(s)
	for _, method := range nodes[*ast.FuncDecl](s) {
		if method.Name.Name != "Error" || method.Recv == nil {
			continue
		}
		function := s.info.Defs[method.Name].(*types.Func)
		words, _, _ := types.LookupFieldOrMethod(function.Signature().Recv().Type(), true, function.Pkg(), "Words")
		unwrap, _, _ := types.LookupFieldOrMethod(function.Signature().Recv().Type(), true, function.Pkg(), "Unwrap")
		wordsOfItsOwn := len(flow.origins(flow.into[function.Signature().Results().At(0)]...)) > 0
		if words == nil && (unwrap == nil || wordsOfItsOwn) {
			t.Errorf("%s: this error must be a fact.Worded, or only wrap another", s.at(method))
		}
	}
}

// flow knows what is ever put into each variable, field, parameter and result, in whatever order.
type flow struct {
	source
	into map[types.Object][]ast.Expr
	// passed is the same for arguments.
	passed map[types.Object][]ast.Expr
}

func flowOf(s source) flow {
	f := flow{s, map[types.Object][]ast.Expr{}, map[types.Object][]ast.Expr{}}
	for _, assignment := range nodes[*ast.AssignStmt](s) {
		f.assign(assignment.Lhs, assignment.Rhs)
	}
	for _, spec := range nodes[*ast.ValueSpec](s) {
		for i, value := range spec.Values {
			f.put(s.info.Defs[spec.Names[i]], value)
		}
	}
	for _, loop := range nodes[*ast.RangeStmt](s) {
		f.put(f.object(loop.Value), loop.X)
	}
	for _, literal := range nodes[*ast.CompositeLit](s) {
		f.fill(literal)
	}
	for _, function := range nodes[*ast.FuncDecl](s) {
		f.returns(function)
	}
	for _, call := range nodes[*ast.CallExpr](s) {
		if callee := typeutil.StaticCallee(s.info, call); callee != nil && callee.Signature().Params().Len() > 0 {
			parameters := callee.Origin().Signature().Params()
			for i, argument := range call.Args {
				parameter := parameters.At(min(i, parameters.Len()-1))
				f.passed[parameter] = append(f.passed[parameter], argument)
			}
		}
	}
	return f
}

func (f flow) put(target types.Object, value ast.Expr) {
	if target != nil {
		f.into[target] = append(f.into[target], value)
	}
}

// nthResult stands for one result of a call that has several.
type nthResult struct {
	*ast.CallExpr
	n int
}

func (f flow) assign(targets, values []ast.Expr) {
	for i, target := range targets {
		value := values[min(i, len(values)-1)]
		if call, ok := value.(*ast.CallExpr); ok && len(values) < len(targets) {
			value = nthResult{call, i}
		}
		f.put(f.object(target), value)
	}
}

func (f flow) fill(literal *ast.CompositeLit) {
	fields, ok := f.info.TypeOf(literal).Underlying().(*types.Struct)
	if !ok {
		return
	}
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			f.put(f.object(pair.Key), pair.Value)
		} else {
			f.put(fields.Field(i), element)
		}
	}
}

func (f flow) returns(function *ast.FuncDecl) {
	results := f.info.Defs[function.Name].(*types.Func).Signature().Results()
	ast.Inspect(function, func(node ast.Node) bool {
		if statement, ok := node.(*ast.ReturnStmt); ok {
			for i, value := range statement.Results {
				f.put(results.At(i), value)
			}
		}
		_, inner := node.(*ast.FuncLit)
		return !inner
	})
}

// object gives the variable or field that an expression names, or of which it names an element.
func (f flow) object(expr ast.Expr) types.Object {
	switch expr := expr.(type) {
	case *ast.Ident:
		return f.info.ObjectOf(expr)
	case *ast.SelectorExpr:
		return f.info.ObjectOf(expr.Sel)
	case *ast.IndexExpr:
		return f.object(expr.X)
	}
	return nil
}

// origins gives the constant strings of which the expressions may be made, and any fact or error that was turned
// into English on the way.
func (f flow) origins(exprs ...ast.Expr) []ast.Expr {
	t := trace{flow: f, seen: map[step]bool{}}
	for _, expr := range exprs {
		t.follow(expr, false)
	}
	return t.found
}

type trace struct {
	flow
	seen  map[step]bool
	found []ast.Expr
}

// step is an expression. In a function that was entered through a call, parameters are not followed to all its
// callers, since that call's own arguments are followed.
type step struct {
	expr    ast.Expr
	entered bool
}

func (t *trace) follow(expr ast.Expr, entered bool) {
	if t.seen[step{expr, entered}] {
		return
	}
	t.seen[step{expr, entered}] = true
	if result, ok := expr.(nthResult); ok {
		t.call(result, entered)
		return
	}
	if _, ok := t.constant(expr); ok && t.into[t.object(expr)] == nil {
		t.found = append(t.found, expr)
		return
	}
	if !holdsText(t.info.TypeOf(expr)) {
		return
	}
	var parts []ast.Expr
	switch expr := expr.(type) {
	case *ast.CallExpr:
		t.call(nthResult{expr, 0}, entered)
	case *ast.BinaryExpr:
		parts = []ast.Expr{expr.X, expr.Y}
	case *ast.CompositeLit:
		parts = expr.Elts
	case *ast.KeyValueExpr:
		parts = []ast.Expr{expr.Value}
	case *ast.IndexExpr:
		if t.info.Types[expr.Index].Value == nil { // one fixed element, such as a program's name, is no sentence
			parts = []ast.Expr{expr.X}
		}
	case *ast.SliceExpr:
		parts = []ast.Expr{expr.X}
	case *ast.ParenExpr:
		parts = []ast.Expr{expr.X}
	default:
		object := t.object(expr)
		variable, _ := object.(*types.Var)
		entered = entered && variable != nil && !variable.IsField()
		parts = t.into[object]
		if !entered {
			parts = slices.Concat(parts, t.passed[object])
		}
	}
	for _, part := range parts {
		t.follow(part, entered)
	}
}

func (t *trace) call(call nthResult, entered bool) {
	if t.calls(call.CallExpr, "fact.String") || types.ExprString(call.Fun) == "err.Error" {
		t.found = append(t.found, call.CallExpr)
		return
	}
	if callee := typeutil.StaticCallee(t.info, call.CallExpr); callee != nil {
		for _, returned := range t.into[callee.Origin().Signature().Results().At(call.n)] {
			t.follow(returned, true)
		}
	}
	arguments := call.Args
	if t.calls(call.CallExpr, "strings.Cut", "strings.CutPrefix", "strings.TrimPrefix", "strings.TrimSuffix") {
		arguments = arguments[:1] // the other is what is taken out
	}
	for _, argument := range arguments {
		t.follow(argument, entered)
	}
}

// holdsText reports whether a type is a string or a collection of them. A type with a name of its own, such as a
// hash or an id, holds no sentence. A pair in a map's literal has no type.
func holdsText(kind types.Type) bool {
	if collection, ok := kind.(interface{ Elem() types.Type }); ok {
		return holdsText(collection.Elem())
	}
	return kind == nil || types.Default(kind) == types.Typ[types.String]
}
