package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/hatbus/hatbus/internal/text/suggest"
)

var brackets = strings.NewReplacer("[", ".", "]", "")

// Set replaces the value that key names. An item of a list is named by its
// index, by its name, or as * for all; the only item needs no naming. A value
// that starts with a bracket or a quote is YAML, an empty one unsets the key,
// and any other is taken as it is. Errors point at origin.
func (d *Document) Set(origin, key, value string) error {
	b := &binder{Document: d, place: func(*token.Position) string { return origin }}
	var node ast.Node
	switch value = strings.TrimSpace(value); {
	case value == "" || value == "null":
	case strings.ContainsAny(value[:1], `{["'`):
		var err error
		if node, err = b.parse(value); err != nil {
			return err
		}
	default:
		node = ast.String(token.String(value, value, &token.Position{}))
	}
	targets, err := find(d.root, "", brackets.Replace(strings.TrimSpace(key))+".")
	if err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	for _, t := range targets {
		d.Forget(t.path)
		if err := b.bind(node, t.value, t.path); err != nil {
			return err
		}
	}
	return nil
}

type target struct {
	path  string
	value reflect.Value
}

// find follows rest, each of whose keys ends in a dot, from the value at path.
func find(in reflect.Value, path, rest string) ([]target, error) {
	if rest == "" {
		return []target{{path, in}}, nil
	}
	in = allocated(in)
	key, after, _ := strings.Cut(rest, ".")
	if in.Kind() == reflect.Slice {
		return findItems(in, path, rest)
	}
	if len(keys(in.Type())) == 0 {
		return nil, fmt.Errorf("%s is one value, and has no key %.60q", subject(path), key)
	}
	value, err := field(in, key, path)
	if err != nil {
		return nil, err
	}
	return find(value, join(path, key), after)
}

func findItems(list reflect.Value, path, rest string) ([]target, error) {
	item := func(i int, rest string) ([]target, error) {
		return find(list.Index(i), join(path, strconv.Itoa(i)), rest)
	}
	var names []string
	for i := 0; i < list.Len() && list.Type().Elem().Kind() == reflect.Struct; i++ {
		// An item is known by its first field: a name, or a kind.
		name := list.Index(i).Field(0).String()
		if after, ok := strings.CutPrefix(rest, name+"."); ok {
			return item(i, after)
		}
		names = append(names, name)
	}
	key, after, _ := strings.Cut(rest, ".")
	if index, err := strconv.Atoi(key); err == nil {
		if index < 0 || index > list.Len() {
			return nil, fmt.Errorf("%s has no item %d: they count from 0, and %d adds one", subject(path), index, list.Len())
		}
		if index == list.Len() {
			list.Set(reflect.Append(list, reflect.Zero(list.Type().Elem())))
		}
		return item(index, after)
	}
	if key == "*" && list.Len() > 0 {
		var all []target
		for i := range list.Len() {
			found, err := item(i, after)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
	if list.Len() == 1 {
		return item(0, rest)
	}
	return nil, fmt.Errorf("%s has no item %.60q: %s", subject(path), key, suggest.Hint(key, names))
}
