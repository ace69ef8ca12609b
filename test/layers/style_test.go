package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const maxColumns = 140

type sourceFile struct {
	path   string
	lines  []string
	syntax *ast.File
	places *token.FileSet
}

// sources returns the project's Go files, without its tests.
func sources(t *testing.T) (all []sourceFile) {
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file := sourceFile{path: path, lines: strings.Split(string(text), "\n"), places: token.NewFileSet()}
		file.syntax, err = parser.ParseFile(file.places, path, text, parser.SkipObjectResolution)
		all = append(all, file)
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("no source was read: %v", err)
	}
	return all
}

// Go has no way to break a struct tag or a line of a raw string, so those may be of any length.
func TestLinesAreShort(t *testing.T) {
	for _, file := range sources(t) {
		unbreakable := map[int]bool{}
		ast.Inspect(file.syntax, func(n ast.Node) bool {
			if literal, ok := n.(*ast.BasicLit); ok && strings.HasPrefix(literal.Value, "`") {
				for line := file.places.Position(n.Pos()).Line; line <= file.places.Position(n.End()).Line; line++ {
					unbreakable[line] = true
				}
			}
			return true
		})
		for i, line := range file.lines {
			columns := utf8.RuneCountInString(line) + 3*strings.Count(line, "\t")
			if columns > maxColumns && !unbreakable[i+1] {
				t.Errorf("%s:%d: the line has %d columns", file.path, i+1, columns)
			}
		}
	}
}

func TestAnIfHeaderSetsOnlyWhatItTests(t *testing.T) {
	for _, file := range sources(t) {
		ast.Inspect(file.syntax, func(n ast.Node) bool {
			if statement, ok := n.(*ast.IfStmt); ok && statement.Init != nil && !setsWhatIsTested(statement) {
				t.Errorf("%s: give this a statement of its own", file.places.Position(statement.Init.Pos()))
			}
			return true
		})
	}
}

// setsWhatIsTested reports whether the condition uses a result of each call or expression in the header.
func setsWhatIsTested(statement *ast.IfStmt) bool {
	assignment, ok := statement.Init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	tested := map[string]bool{}
	for n := range ast.Preorder(statement.Cond) {
		if expression, ok := n.(ast.Expr); ok {
			tested[types.ExprString(expression)] = true
		}
	}
	isTested := func(target ast.Expr) bool { return tested[types.ExprString(target)] }
	if len(assignment.Rhs) == 1 {
		return slices.ContainsFunc(assignment.Lhs, isTested)
	}
	return !slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return !isTested(target) })
}
