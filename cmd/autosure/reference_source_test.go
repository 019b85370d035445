package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// source is what the reference needs from the product's Go files, and reflection cannot give.
type source struct {
	constants []constant
	// variables lists the environment variables that start with AUTOSURE_.
	variables []string
}

// constant is a declared string. Its name and its type start with the package's name.
type constant struct {
	name, kind, value string
	block             *ast.GenDecl
}

func readSource(t *testing.T) (s source) {
	t.Helper()
	for _, folder := range []string{"../../state", "../../harness"} {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err == nil {
				s.add(file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(s.variables)
	s.variables = slices.Compact(s.variables)
	return s
}

var ownVariable = regexp.MustCompile(`\bAUTOSURE_[A-Z_]+`)

func (s *source) add(file *ast.File) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.BasicLit:
			s.variables = append(s.variables, ownVariable.FindAllString(node.Value, -1)...)
		case *ast.GenDecl:
			if node.Tok == token.CONST {
				s.addConstants(file.Name.Name+".", node)
			}
		}
	}
}

func (s *source) addConstants(prefix string, block *ast.GenDecl) {
	for _, spec := range block.Specs {
		spec := spec.(*ast.ValueSpec)
		for i, expression := range spec.Values {
			literal, ok := expression.(*ast.BasicLit)
			if !ok || literal.Kind != token.STRING {
				continue
			}
			c := constant{name: prefix + spec.Names[i].Name, block: block}
			c.value, _ = strconv.Unquote(literal.Value) // the parser has accepted it
			if kind, ok := spec.Type.(*ast.Ident); ok {
				c.kind = prefix + kind.Name
			}
			s.constants = append(s.constants, c)
		}
	}
}

// ofType gives the values of the constants of a type.
func (s source) ofType(kind string) (values []string) {
	for _, c := range s.constants {
		if c.kind == kind {
			values = append(values, c.value)
		}
	}
	return values
}

// beside gives the values of the constants that are declared in one block with each of the named ones.
func (s source) beside(members ...string) (values []string) {
	for _, member := range members {
		i := slices.IndexFunc(s.constants, func(c constant) bool { return c.name == member })
		if i < 0 {
			panic("there is no constant " + member + "; name another of its block in referenceParts")
		}
		for _, c := range s.constants {
			if c.block == s.constants[i].block {
				values = append(values, c.value)
			}
		}
	}
	return values
}
