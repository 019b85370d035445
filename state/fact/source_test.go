package fact_test

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

const module = "github.com/autosure/autosure/"

// source is the code whose words can reach the page, a report, a notification or a reply: the page's package and
// all of ours that it imports. The rest speaks only to the terminal.
type source struct {
	files *token.FileSet
	trees []*ast.File
	info  *types.Info
}

var loadSource = sync.OnceValues(func() (source, error) {
	s := source{files: token.NewFileSet(), info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{},
		Uses: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	page, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps},
		module+"harness/web")
	if err != nil {
		return s, err
	}
	var ours []string
	for p := range packages.Postorder(page) {
		if strings.HasPrefix(p.PkgPath, module) {
			ours = append(ours, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Fset: s.files}, ours...)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			return s, p.Errors[0]
		}
		if p.Name == "fact" || p.Name == "fault" || p.Name == "templates" {
			continue
		}
		s.trees = append(s.trees, p.Syntax...)
		maps.Copy(s.info.Types, p.TypesInfo.Types)
		maps.Copy(s.info.Defs, p.TypesInfo.Defs)
		maps.Copy(s.info.Uses, p.TypesInfo.Uses)
		maps.Copy(s.info.Selections, p.TypesInfo.Selections)
	}
	return s, err
})

func readSource(t *testing.T) source {
	t.Helper()
	s, err := loadSource()
	if err != nil || len(s.trees) < 100 {
		t.Fatalf("read %d files: %v", len(s.trees), err)
	}
	return s
}

// nodes gives all nodes of one kind.
func nodes[N ast.Node](s source) (found []N) {
	for _, tree := range s.trees {
		for node := range ast.Preorder(tree) {
			if node, ok := node.(N); ok {
				found = append(found, node)
			}
		}
	}
	return found
}

func (s source) at(node ast.Node) token.Position { return s.files.Position(node.Pos()) }

// calls reports whether call is to one of the functions, each named like "fact.Of".
func (s source) calls(call *ast.CallExpr, functions ...string) bool {
	callee := typeutil.Callee(s.info, call)
	return callee != nil && callee.Pkg() != nil && slices.Contains(functions, callee.Pkg().Name()+"."+callee.Name())
}

// takesKey reports whether call is given a key of the catalogue, and then its values.
func (s source) takesKey(call *ast.CallExpr) bool {
	return s.calls(call, "fact.Of", "fact.Error", "fault.Usage")
}

func (s source) constant(expr ast.Expr) (value string, ok bool) {
	known := s.info.Types[expr].Value
	if known == nil || known.Kind() != constant.String {
		return "", false
	}
	return constant.StringVal(known), true
}

// isVerbatim reports whether a comment exempts the node: on its last line, or last above its declaration.
func (s source) isVerbatim(node ast.Node) bool {
	holds := func(outer ast.Node) bool { return outer.Pos() <= node.Pos() && node.Pos() < outer.End() }
	tree := s.trees[slices.IndexFunc(s.trees, func(tree *ast.File) bool { return holds(tree) })]
	declaration := tree.Decls[slices.IndexFunc(tree.Decls, func(d ast.Decl) bool { return holds(d) })]
	lines := []int{s.files.Position(node.End()).Line, s.at(declaration).Line - 1}
	return slices.ContainsFunc(tree.Comments, func(group *ast.CommentGroup) bool {
		last := group.List[len(group.List)-1]
		return slices.Contains(lines, s.at(last).Line) && strings.HasPrefix(last.Text, "//fact:verbatim ")
	})
}
