package promises

import (
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// declarations writes each package as Go declarations without bodies, which a reviewer can read and no version of the
// compiler outdates. The files are named by import path, and hold the names that the manual shows and the types that
// they lead to. An alias of an internal type is written as a type of its own, which is how its users see it.
func declarations(public []*types.Package, shown manual) map[string]string {
	d := declarer{
		shown:    shown,
		aliases:  aliasesOfInternalTypes(public),
		declared: map[*types.Package]map[string]string{},
		imports:  map[*types.Package]map[string]bool{},
	}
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

func aliasesOfInternalTypes(public []*types.Package) map[*types.TypeName]*types.TypeName {
	aliases := map[*types.TypeName]*types.TypeName{}
	for _, p := range public {
		for _, name := range p.Scope().Names() {
			if alias, ok := p.Scope().Lookup(name).(*types.TypeName); ok && alias.Exported() {
				target, named := types.Unalias(alias.Type()).(*types.Named)
				if named && isInternal(target.Obj()) && aliases[target.Obj()] == nil {
					aliases[target.Obj()] = alias
				}
			}
		}
	}
	return aliases
}

func isInternal(object types.Object) bool {
	return object.Pkg() != nil && strings.Contains(object.Pkg().Path(), "/internal/")
}

type declarer struct {
	shown manual
	// aliases has the exported name of each internal type that has one.
	aliases  map[*types.TypeName]*types.TypeName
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
	named, defined := types.Unalias(object.Type()).(*types.Named)
	if !defined || d.publicName(named.Obj()) != object {
		return "type " + object.Name() + " = " + d.spell(p, types.Unalias(object.Type()))
	}
	text := "type " + object.Name() + " "
	if fields, ok := named.Underlying().(*types.Struct); ok {
		text += "struct {\n" + d.fields(p, fields) + "}"
	} else {
		text += d.spell(p, named.Underlying())
	}
	lines := []string{text}
	onValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method := selection.Obj()
		if !method.Exported() || !d.shown.showsMember(method.Name()) {
			continue
		}
		receiver := object.Name()
		if onValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = "*" + receiver
		}
		signature := strings.TrimPrefix(d.spell(p, method.Type()), "func")
		lines = append(lines, fmt.Sprintf("func (%s) %s%s", receiver, method.Name(), signature))
	}
	return strings.Join(lines, "\n")
}

// fields writes the fields that are promised. A struct with any others is not promised to be comparable.
func (d declarer) fields(p *types.Package, fields *types.Struct) (text string) {
	var hidden string
	for field := range fields.Fields() {
		visible := field.Exported() && !d.leadsInside(field.Type())
		switch {
		case visible && field.Embedded():
			text += "\t" + d.spell(p, field.Type()) + "\n"
		case visible && d.shown.showsMember(field.Name()):
			text += "\t" + field.Name() + " " + d.spell(p, field.Type()) + "\n"
		case !d.shown.everything || !types.Comparable(field.Type()):
			hidden = "\t_ func()\n"
		}
	}
	return text + hidden
}

// publicName returns the name under which users see a type. That is an internal one only if there is no other.
func (d declarer) publicName(name *types.TypeName) *types.TypeName {
	named, ok := types.Unalias(name.Type()).(*types.Named)
	if !ok || !isInternal(name) {
		return name
	}
	if alias := d.aliases[named.Obj()]; alias != nil {
		return alias
	}
	return named.Obj()
}

func (d declarer) leadsInside(t types.Type) bool {
	return slices.ContainsFunc(namesIn(t), func(name *types.TypeName) bool { return isInternal(d.publicName(name)) })
}

// spell writes a type as package p must, and declares the named types in it.
func (d declarer) spell(p *types.Package, t types.Type) string {
	text := types.TypeString(t, func(other *types.Package) string { return "<" + other.Path() + ">" })
	for _, name := range namesIn(t) {
		if name.Pkg() == nil {
			continue
		}
		public := d.publicName(name)
		d.declare(public)
		spelling := public.Name()
		if home := public.Pkg(); home != p {
			d.imports[p]["import "+strconv.Quote(home.Path())] = true
			spelling = home.Name() + "." + spelling
		}
		full := regexp.MustCompile(regexp.QuoteMeta("<"+name.Pkg().Path()+">."+name.Name()) + `\b`)
		text = full.ReplaceAllLiteralString(text, spelling)
	}
	return text
}

// namesIn lists the named types that are written in t.
func namesIn(t types.Type) (names []*types.TypeName) {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		names = append(names, t.Obj())
	case *types.Map:
		names = append(namesIn(t.Key()), namesIn(t.Elem())...)
	case interface{ Elem() types.Type }:
		names = namesIn(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			names = append(names, namesIn(v.Type())...)
		}
	case *types.Struct:
		for field := range t.Fields() {
			names = append(names, namesIn(field.Type())...)
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			names = append(names, namesIn(embedded)...)
		}
		for method := range t.ExplicitMethods() {
			names = append(names, namesIn(method.Type())...)
		}
	}
	return names
}
