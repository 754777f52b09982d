package compat

import (
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// growing are the constants that count something, and so change when there is one more.
var growing = []string{"bus/event.Kinds", "bus/event.Phases"}

// uncallable are the methods that no program could call in the release. They are those of a value that was opened with
// nil for its internal options, and either read those options or need the result of a method that does.
var uncallable = regexp.MustCompile(
	`internal/transfer\.(Source|Target) method (Abandon|Begin|Describe|End|Inspect|Read|Snapshot|Write)$`)

// GoNames lists the exported names of packages, and the fields and methods of each of the module's types that a
// program can reach from them, also in internal packages.
//
// A type is written as $ and the name that it had in the release. With no promises, this is the release. Otherwise a
// type gets the name that the promises have in the place where it is first met, and must stand wherever else they have
// that name. So it may move, be renamed or hide behind an alias, as long as no program can tell.
func GoNames(packages []*types.Package, promises []string) []string {
	w := &walk{promised: map[string]string{}, bound: map[string]*types.Named{}, public: map[types.Type]bool{}}
	for _, promise := range promises {
		w.promised[topic(promise)] = promise
	}

	// The public names of types come first, so that a broken signature is not taken for a renamed type.
	for _, wantTypes := range []bool{true, false} {
		for _, pkg := range packages {
			for _, name := range pkg.Scope().Names() {
				object := pkg.Scope().Lookup(name)
				_, isType := object.(*types.TypeName)
				if object.Exported() && isType == wantTypes {
					w.object(object)
				}
			}
		}
	}

	// Describing a type may add to the queue.
	for done := 0; done < len(w.queue); done++ { //nolint:intrange // a range would miss those
		w.members(w.queue[done], w.bound[w.queue[done]])
	}
	return w.facts
}

// walk is the state of GoNames.
type walk struct {
	// promised holds each promise by its topic.
	promised map[string]string
	// bound holds the type that each of the release's names stands for.
	bound map[string]*types.Named
	// public holds the types that a program can name.
	public map[types.Type]bool
	// queue holds the names of the types whose members are to be listed.
	queue []string
	facts []string
}

func (w *walk) recording() bool { return len(w.promised) == 0 }

// add lists a fact that ends in a type, unless the release had no such thing.
// The members of the types that it mentions are listed too, but for the closed ones.
func (w *walk) add(about, prefix string, typ types.Type, closed ...types.Type) {
	promise, wasPromised := w.promised[about]
	if !wasPromised && !w.recording() {
		return
	}

	names := typeName.FindAllString(strings.TrimPrefix(promise, about), -1)
	writer := &typeWriter{walk: w, names: names, closed: closed}
	w.facts = append(w.facts, about+": "+prefix+writer.write(typ))
}

// wiring returns the types that a function takes by pointer and that no program can name. Only nil can be passed for
// one, so its members are no promise, unless something else hands one out.
func (w *walk) wiring(function *types.Func) []types.Type {
	var closed []types.Type
	for parameter := range function.Signature().Params().Variables() {
		pointer, isPointer := parameter.Type().(*types.Pointer)
		if isPointer && w.recording() && !w.public[types.Unalias(pointer.Elem())] {
			closed = append(closed, types.Unalias(pointer.Elem()))
		}
	}
	return closed
}

func (w *walk) object(object types.Object) {
	name := shortName(object)
	switch object := object.(type) {
	case *types.TypeName:
		w.public[types.Unalias(object.Type())] = true
		w.add(name, "type ", object.Type())
	case *types.Const:
		w.add(name, "const ", object.Type())
		if !slices.Contains(growing, name) {
			w.facts = append(w.facts, name+" value: "+object.Val().ExactString())
		}
	case *types.Func:
		w.add(name, "", object.Type(), w.wiring(object)...)
	case *types.Var:
		// A variable that holds a function is called as the function was.
		prefix := "var "
		if strings.HasPrefix(w.promised[name], name+": func") {
			prefix = ""
		}
		w.add(name, prefix, object.Type())
	}
}

// members lists what a program can do with a type.
func (w *walk) members(name string, named *types.Named) {
	if types.Comparable(named) {
		w.facts = append(w.facts, name+" operators: ==")
	}

	switch underlying := named.Underlying().(type) {
	case *types.Interface:
		for method := range underlying.Methods() {
			about := name + " method " + method.Name()
			if !uncallable.MatchString(about) {
				w.add(about, "", method.Type())
			}
		}
		if w.public[named] {
			// All its methods together are a fact too, because one more would break the types that implement it.
			w.add(name, "", underlying)
		}
		return
	case *types.Struct:
		w.facts = append(w.facts, name+": struct")
		w.fields(name, named, underlying)
	default:
		w.add(name, "", underlying)
	}

	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method.Obj().Exported() {
			w.add(name+" method "+method.Obj().Name(), "", method.Type())
		}
	}
	for method := range types.NewMethodSet(named).Methods() {
		if method.Obj().Exported() {
			w.facts = append(w.facts, name+" method "+method.Obj().Name()+" receiver: value")
		}
	}
}

func (w *walk) fields(name string, named *types.Named, structure *types.Struct) {
	for _, candidate := range fieldNames(structure, map[*types.Struct]bool{}) {
		object, path, _ := types.LookupFieldOrMethod(named, true, nil, candidate)
		field, isField := object.(*types.Var)
		if !isField {
			continue
		}

		about := name + " field " + candidate
		w.add(about, "", field.Type())
		if len(path) > 1 {
			continue // a promoted field cannot be named in a literal, and its tag belongs to the embedded type
		}

		w.facts = append(w.facts, about+" literal: may be set")
		jsonName, _, _ := strings.Cut(reflect.StructTag(structure.Tag(path[0])).Get("json"), ",")
		if jsonName != "" && jsonName != "-" {
			w.facts = append(w.facts, about+" json: "+jsonName)
		}
	}
}

// fieldNames returns the exported fields of a struct and of those that it embeds.
func fieldNames(structure *types.Struct, seen map[*types.Struct]bool) []string {
	seen[structure] = true
	var names []string
	for field := range structure.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}

		inner := field.Type().Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if embedded, ok := inner.(*types.Struct); ok && field.Embedded() && !seen[embedded] {
			names = append(names, fieldNames(embedded, seen)...)
		}
	}
	return names
}

func shortName(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), Module+"/") + "." + object.Name()
}
