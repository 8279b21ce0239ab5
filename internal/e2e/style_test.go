package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// eachNode calls visit for every node of every Go file in the repository.
func eachNode(t *testing.T, visit func(at token.Position, node ast.Node)) {
	t.Helper()
	positions := token.NewFileSet()
	for name, text := range testkit.Sources(t, ".go") {
		for node := range ast.Preorder(must(parser.ParseFile(positions, name, text, parser.SkipObjectResolution))(t)) {
			visit(positions.Position(node.Pos()), node)
		}
	}
}

func TestNoIfHidesAnAssignment(t *testing.T) {
	eachNode(t, func(at token.Position, node ast.Node) {
		if statement, ok := node.(*ast.IfStmt); ok && statement.Init != nil && !usesItsInit(statement) {
			t.Errorf("%s: the condition does not use the statement before it; put that on a line of its own", at)
		}
	})
}

// usesItsInit reports whether an if's condition names something that its first statement assigns.
func usesItsInit(statement *ast.IfStmt) bool {
	assignment, ok := statement.Init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	var assigned []string
	for _, target := range assignment.Lhs {
		assigned = append(assigned, types.ExprString(target))
	}
	for node := range ast.Preorder(statement.Cond) {
		if used, ok := node.(ast.Expr); ok && slices.Contains(assigned, types.ExprString(used)) {
			return true
		}
	}
	return false
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	const most = 30
	methods := map[string]int{}
	eachNode(t, func(at token.Position, node ast.Node) {
		method, ok := node.(*ast.FuncDecl)
		if ok && method.Recv != nil && !strings.HasSuffix(at.Filename, "_test.go") {
			receiver := strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*")
			methods[path.Dir(at.Filename)+"."+receiver]++
		}
	})
	for name, count := range methods {
		if count > most {
			t.Errorf("%s has %d methods, and the most is %d; give one of its jobs a type of its own", name, count, most)
		}
	}
}

func TestEverySkipGoesThroughTestkit(t *testing.T) {
	eachNode(t, func(at token.Position, node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok || path.Dir(at.Filename) == "internal/testkit" {
			return
		}
		receiver, method, _ := strings.Cut(types.ExprString(call.Fun), ".")
		if slices.Contains([]string{"t", "b", "f", "tb"}, receiver) && strings.HasPrefix(method, "Skip") {
			t.Errorf("%s: skip with testkit.Need, Only, Slow or Full, or fail if the cause is ours", at)
		}
	})
}
