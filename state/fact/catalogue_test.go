package fact_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/autosure/autosure/templates"
)

// wordTypes are the types whose constants a person sees as words.
var wordTypes = []string{
	"Status", "Verdict", "Reason", "Cause", "Evidence", "AttentionKind", "ItemStatus", "Circuit",
	"ProposalKind", "ProposalState",
}

// TestEveryKeyHasItsChinese reads the source, so it finds also the keys that no other test reaches.
func TestEveryKeyHasItsChinese(t *testing.T) {
	files, keys := token.NewFileSet(), 0
	need := func(at ast.Node, key string) {
		keys++
		if !templates.Chinese.Has(key) {
			t.Errorf("%s: templates/messages/zh.toml lacks %q", files.Position(at.Pos()), key)
		}
	}
	inspect := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if types.ExprString(node.Fun) != "fact.Of" {
				break
			}
			key, isLiteral := literal(node.Args[0])
			if !isLiteral || !fills(key, len(node.Args)-1) {
				t.Errorf("%s: the key must be a literal that names each value", files.Position(node.Pos()))
				break
			}
			need(node, key)
		case *ast.ValueSpec:
			if name, ok := node.Type.(*ast.Ident); ok && slices.Contains(wordTypes, name.Name) && node.Values != nil {
				inState := filepath.Base(filepath.Dir(files.Position(node.Pos()).Filename)) == "state"
				if code, ok := literal(node.Values[0]); ok && inState {
					need(node, strings.ReplaceAll(code, "_", " "))
				}
			}
		}
		return true
	}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.Contains(path, "testdata") ||
			strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, inspect)
		}
		return err
	})
	if err != nil || keys < 100 {
		t.Fatalf("found %d keys: %v", keys, err)
	}
}

// literal gives the value of a string literal, or of a sum of them.
func literal(expr ast.Expr) (value string, ok bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		value, err := strconv.Unquote(expr.Value)
		return value, err == nil
	case *ast.BinaryExpr:
		left, leftOK := literal(expr.X)
		right, rightOK := literal(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

// fills reports whether key has just the placeholders for so many values.
func fills(key string, values int) bool {
	for i := range values {
		if !strings.Contains(key, "{"+strconv.Itoa(i+1)+"}") {
			return false
		}
	}
	return !strings.Contains(key, "{"+strconv.Itoa(values+1)+"}")
}
