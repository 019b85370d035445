package fact_test

import (
	"go/ast"
	"go/types"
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
	s := readSource(t)
	need := func(at ast.Node, key string) {
		if !templates.Chinese.Has(key) {
			t.Errorf("%s: templates/messages/zh.toml lacks %q", s.at(at), key)
		}
	}
	for _, call := range nodes[*ast.CallExpr](s) {
		if !s.takesKey(call) {
			continue
		}
		key, isConstant := s.constant(call.Args[0])
		if !isConstant || !fills(key, len(call.Args)-1) {
			t.Errorf("%s: the key must be a constant that names each value", s.at(call))
			continue
		}
		need(call, key)
	}
	for _, spec := range nodes[*ast.ValueSpec](s) {
		kind, ok := s.info.TypeOf(spec.Type).(*types.Named)
		if !ok || spec.Values == nil || !slices.Contains(wordTypes, kind.Obj().Name()) {
			continue
		}
		if code, ok := s.constant(spec.Values[0]); ok && kind.Obj().Pkg().Name() == "state" {
			need(spec, strings.ReplaceAll(code, "_", " "))
		}
	}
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
