package compat

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// typeName matches one of the module's types in a fact.
var typeName = regexp.MustCompile(`\$[\w/]+\.\w+`)

// typeWriter writes the type of one fact. Unlike types.TypeString, it looks through aliases,
// leaves out the names of parameters, and calls the module's types what the release called them.
type typeWriter struct {
	*walk
	// names holds the module's types that the promise has yet to mention, in order.
	names []string
	// closed holds the types whose members this fact does not put within a program's reach.
	closed []types.Type
}

func (w *typeWriter) write(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Basic:
		return types.Typ[typ.Kind()].Name() // byte is uint8
	case *types.Pointer:
		return "*" + w.write(typ.Elem())
	case *types.Slice:
		return "[]" + w.write(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), w.write(typ.Elem()))
	case *types.Map:
		return "map[" + w.write(typ.Key()) + "]" + w.write(typ.Elem())
	case *types.Chan:
		directions := map[types.ChanDir]string{
			types.SendRecv: "chan ",
			types.SendOnly: "chan<- ",
			types.RecvOnly: "<-chan ",
		}
		return directions[typ.Dir()] + w.write(typ.Elem())
	case *types.TypeParam:
		return fmt.Sprint("T", typ.Index())
	case *types.Signature:
		return w.signature(typ)
	case *types.Struct:
		var fields []string
		for field := range typ.Fields() {
			fields = append(fields, field.Name()+" "+w.write(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if !typ.IsMethodSet() {
			return typ.String()
		}
		var methods []string
		for method := range typ.Methods() {
			methods = append(methods, method.Name()+" "+w.write(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	case *types.Named:
		parts := []string{w.name(typ.Origin())}
		for argument := range typ.TypeArgs().Types() {
			parts = append(parts, "["+w.write(argument)+"]")
		}
		return strings.Join(parts, "")
	}
	return typ.String()
}

func (w *typeWriter) signature(signature *types.Signature) string {
	var constraints []string
	for parameter := range signature.TypeParams().TypeParams() {
		constraints = append(constraints, "["+w.write(parameter.Constraint())+"]")
	}

	text := "func" + strings.Join(constraints, "") + "(" + w.list(signature.Params())
	if signature.Variadic() {
		text += "..."
	}
	text += ")"

	if signature.Results().Len() > 0 {
		text += " (" + w.list(signature.Results()) + ")"
	}
	return text
}

func (w *typeWriter) list(tuple *types.Tuple) string {
	var items []string
	for item := range tuple.Variables() {
		items = append(items, w.write(item.Type()))
	}
	return strings.Join(items, ", ")
}

// name returns what the release called a type, and sees that its members are listed.
func (w *typeWriter) name(named *types.Named) string {
	object := named.Obj()
	if object.Pkg() == nil {
		return object.Name()
	}
	if !strings.HasPrefix(object.Pkg().Path(), Module+"/") {
		return object.Pkg().Path() + "." + object.Name()
	}

	name := "$" + shortName(object)
	if len(w.names) > 0 {
		name = w.names[0]
		w.names = w.names[1:]
	}

	if w.bound[name] != nil && w.bound[name] != named {
		return "another type, " + shortName(object)
	}

	w.bound[name] = named
	if !slices.Contains(w.closed, types.Type(named)) && !slices.Contains(w.queue, name) {
		w.queue = append(w.queue, name)
	}
	return name
}
