package config

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

// plain strips anchors, tags and aliases from a node.
func (b *binder) plain(node ast.Node) ast.Node {
	for {
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.LiteralNode:
			node = n.Value
		case *ast.AliasNode:
			node = b.aliases[n]
		default:
			return node
		}
	}
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

// subject names the setting at path in a message: its last key.
func subject(path string) string {
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		if _, err := strconv.Atoi(key); err != nil && key != "" {
			return key
		}
	}
	return "a scenario"
}

func (b *binder) bind(written ast.Node, into reflect.Value, path string) error {
	into.SetZero()
	node := b.plain(written)
	if _, null := node.(*ast.NullNode); null || node == nil {
		return nil
	}
	b.places[path] = b.place(start(written))
	into = allocated(into)
	mapping, isMapping := node.(*ast.MappingNode)
	sequence, isSequence := node.(*ast.SequenceNode)
	switch {
	case isMapping && len(keys(into.Type())) > 0:
		return b.bindPairs(mapping, into, path, map[string]bool{})
	case isSequence && into.Kind() == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), len(sequence.Values), len(sequence.Values)))
		for i, item := range sequence.Values {
			if err := b.bind(item, into.Index(i), join(path, strconv.Itoa(i))); err != nil {
				return err
			}
		}
		return nil
	case isMapping || isSequence:
		return b.errorf(written, "%s takes %s", subject(path), shape(into.Type()))
	}
	if err := bindText(node.GetToken().Value, into); err != nil {
		return b.errorf(written, "%s: %w", subject(path), err)
	}
	return nil
}

// bindPairs binds a mapping. Its own keys win over those that it merges in with <<, and earlier merges over later ones.
func (b *binder) bindPairs(mapping *ast.MappingNode, into reflect.Value, path string, done map[string]bool) error {
	var merged []ast.Node
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			if list, ok := b.plain(pair.Value).(*ast.SequenceNode); ok {
				merged = append(merged, list.Values...)
			} else {
				merged = append(merged, pair.Value)
			}
			continue
		}
		key := pair.Key.GetToken().Value
		value, err := field(into, key, path)
		if err != nil {
			return b.errorf(pair.Key, "%w", err)
		}
		if !done[key] {
			if err := b.bind(pair.Value, value, join(path, key)); err != nil {
				return err
			}
		}
		done[key] = true
	}
	for _, node := range merged {
		other, ok := b.plain(node).(*ast.MappingNode)
		if !ok {
			return b.errorf(node, "<< takes a mapping, or an alias of one")
		}
		if err := b.bindPairs(other, into, path, done); err != nil {
			return err
		}
	}
	return nil
}

func allocated(value reflect.Value) reflect.Value {
	if value.Kind() != reflect.Pointer {
		return value
	}
	if value.IsNil() {
		value.Set(reflect.New(value.Type().Elem()))
	}
	return value.Elem()
}

func keyOf(f reflect.StructField) string {
	key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
	return strings.TrimPrefix(key, "-")
}

// keys lists the keys of a struct type.
func keys(t reflect.Type) (all []string) {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if key := keyOf(t.Field(i)); key != "" {
			all = append(all, key)
		}
	}
	return all
}

func field(in reflect.Value, key, path string) (reflect.Value, error) {
	for i := range in.NumField() {
		if key != "" && keyOf(in.Type().Field(i)) == key {
			return in.Field(i), nil
		}
	}
	hint := suggest.Hint(key, keys(in.Type()))
	if home := deeper(in.Type(), key); home != "" {
		hint = "it belongs further in, at " + home
	}
	return reflect.Value{}, fmt.Errorf("%s has no key %.60q: %s", subject(path), key, hint)
}

// deeper returns the path at which a key stands somewhere inside a type, if it does.
func deeper(t reflect.Type, key string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice {
		if home := deeper(t.Elem(), key); home != "" {
			return "NAME." + home
		}
	}
	if slices.Contains(keys(t), key) {
		return key
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if own := keyOf(t.Field(i)); own != "" {
			if home := deeper(t.Field(i).Type, key); home != "" {
				return own + "." + home
			}
		}
	}
	return ""
}

func shape(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Slice:
		return "a list: put each item after a dash, or all of them in [ ]"
	case len(keys(t)) > 0:
		return "keys with values, from " + strings.Join(keys(t), ", ")
	}
	return "one value; if it has brackets or a colon, put it in quotes"
}

func bindText(text string, into reflect.Value) error {
	if custom, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		return custom.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
			return fmt.Errorf("%.60q is neither true nor false", text)
		}
		into.SetBool(strings.EqualFold(text, "true"))
	case reflect.Int, reflect.Int64:
		number, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("%.60q is not a whole number that fits; write one such as 3", text)
		}
		into.SetInt(number)
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) {
			return fmt.Errorf("%.60q is not a number; write one such as 0.25", text)
		}
		into.SetFloat(number)
	default:
		if into.Type() != reflect.TypeFor[[]string]() {
			return fmt.Errorf("%.60q does not fit here: it takes %s", text, shape(into.Type()))
		}
		into.Set(reflect.ValueOf([]string{text}))
	}
	return nil
}
