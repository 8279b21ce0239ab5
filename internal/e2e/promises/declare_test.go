package promises

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// declarations writes each package as Go declarations without bodies, which a reviewer can read and no version of the
// compiler outdates. The files are named by import path, and hold the names that the manual shows and the types that
// they lead to.
func declarations(public []*types.Package, shown manual) map[string]string {
	d := declarer{shown, map[*types.Package]map[string]string{}, map[*types.Package]map[string]bool{}}
	for _, p := range public {
		if shown.showsPackage(p) {
			d.open(p)
		}
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() && shown.showsName(p, name) {
				d.declare(object)
			}
		}
	}
	files := map[string]string{}
	for p, declared := range d.declared {
		lines := append([]string{"package " + p.Name(), ""}, slices.Sorted(maps.Keys(d.imports[p]))...)
		for _, name := range slices.Sorted(maps.Keys(declared)) {
			lines = append(lines, declared[name])
		}
		files[strings.TrimPrefix(p.Path(), module+"/")+".txt"] = strings.Join(lines, "\n") + "\n"
	}
	return files
}

type declarer struct {
	shown    manual
	declared map[*types.Package]map[string]string
	imports  map[*types.Package]map[string]bool
}

func (d declarer) open(p *types.Package) {
	if d.declared[p] == nil {
		d.declared[p] = map[string]string{}
		d.imports[p] = map[string]bool{}
	}
}

func (d declarer) declare(object types.Object) {
	p := object.Pkg()
	name := object.Name()
	if p == nil || !strings.HasPrefix(p.Path(), module) {
		return
	}
	d.open(p)
	if d.declared[p][name] != "" {
		return
	}
	d.declared[p][name] = "being declared"
	var text string
	switch object := object.(type) {
	case *types.Const:
		if typed := d.spell(p, object.Type()); !strings.HasPrefix(typed, "untyped ") {
			text = " " + typed
		}
		text = "const " + name + text + " = " + object.Val().ExactString()
	case *types.Var:
		text = "var " + name + " " + d.spell(p, object.Type())
	case *types.Func:
		text = "func " + name + strings.TrimPrefix(d.spell(p, object.Type()), "func")
	case *types.TypeName:
		text = d.typeDeclaration(object)
	}
	d.declared[p][name] = text
}

func (d declarer) typeDeclaration(object *types.TypeName) string {
	p := object.Pkg()
	named, defined := object.Type().(*types.Named)
	if !defined {
		return "type " + object.Name() + " = " + d.spell(p, types.Unalias(object.Type()))
	}
	text := "type " + object.Name() + " "
	if fields, ok := named.Underlying().(*types.Struct); ok {
		text += "struct {\n" + d.fields(p, fields) + "}"
	} else {
		text += d.spell(p, named.Underlying())
	}
	lines := []string{text}
	for method := range named.Methods() {
		if method.Exported() && (d.shown.showsMember(method.Name()) || slices.Contains(standardMethods, method.Name())) {
			receiver := d.spell(p, method.Signature().Recv().Type())
			signature := strings.TrimPrefix(d.spell(p, method.Type()), "func")
			lines = append(lines, fmt.Sprintf("func (%s) %s%s", receiver, method.Name(), signature))
		}
	}
	return strings.Join(lines, "\n")
}

// standardMethods are used without being named, as when a value is printed.
var standardMethods = []string{"Error", "String", "Unwrap", "Is"}

// fields writes the fields that are promised. A struct with any others is not promised to be comparable.
func (d declarer) fields(p *types.Package, fields *types.Struct) (text string) {
	var hidden string
	for field := range fields.Fields() {
		switch {
		case !field.Exported() || isInternal(field.Type()):
			hidden = "\t_ func()\n"
		case field.Embedded():
			text += "\t" + d.spell(p, field.Type()) + "\n"
		case d.shown.showsMember(field.Name()):
			text += "\t" + field.Name() + " " + d.spell(p, field.Type()) + "\n"
		default:
			hidden = "\t_ func()\n"
		}
	}
	return text + hidden
}

func isInternal(t types.Type) bool { return strings.Contains(t.String(), "/internal/") }

// spell writes a type as package p must, and declares the named types in it.
func (d declarer) spell(p *types.Package, t types.Type) string {
	d.follow(t)
	return types.TypeString(t, func(other *types.Package) string {
		if other == p {
			return ""
		}
		d.imports[p]["import "+strconv.Quote(other.Path())] = true
		return other.Name()
	})
}

func (d declarer) follow(t types.Type) {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		d.declare(t.Obj())
	case *types.Map:
		d.follow(t.Key())
		d.follow(t.Elem())
	case interface{ Elem() types.Type }:
		d.follow(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			d.follow(v.Type())
		}
	case *types.Interface:
		for method := range t.Methods() {
			d.follow(method.Type())
		}
	}
}
