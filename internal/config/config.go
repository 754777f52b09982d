// Package config binds YAML to a struct, strictly, and remembers where each
// value was written, so that a later check can point at its line and column.
//
// The YAML library's own decoder is not used. It cuts 1.5 to 1, reads 010 as 8,
// expands aliases without bound and loses the position of a bad duration.
package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// MaxSize bounds a document, with its aliases expanded.
const MaxSize = 16 << 20

// maxValues bounds the values of a document too, because each takes some hundred bytes to parse and to bind.
const maxValues = 1 << 20

// These keep out nesting and mappings that no setting needs, and that the parser takes quadratic time over.
const maxDepth, maxKeys = 32, 256

// Document is a struct with the origin of each of its values. A path names a
// value by its keys and indexes, as in tasks.2.after.0.
type Document struct {
	name   string
	root   reflect.Value
	places map[string]string
}

// Of returns the document of the struct that value points to, with no origins yet.
func Of(name string, value any) *Document {
	return &Document{name: name, root: reflect.ValueOf(value).Elem(), places: map[string]string{}}
}

// Decode fills the struct that into points to. name is how errors call the text.
func Decode(name, text string, into any) (*Document, error) {
	d := Of(name, into)
	b := &binder{Document: d, place: func(at *token.Position) string {
		return fmt.Sprintf("%s:%d:%d", name, at.Line, at.Column)
	}}
	node, err := b.parse(text)
	if err != nil {
		return nil, err
	}
	if node == nil {
		return nil, fmt.Errorf("%s: the file is empty; \"hatbus scenarios olay\" prints one to start from", name)
	}
	return d, b.bind(node, d.root, "")
}

// Has reports whether the value at path was written, even if as zero.
func (d *Document) Has(path string) bool { return d.places[path] != "" }

// Origin says where the value at path was written: at a line of the text, or by the origin that Set was given.
func (d *Document) Origin(path string) string { return d.places[path] }

// Errorf returns an error that points at path or, if that was not written, at the nearest thing around it.
func (d *Document) Errorf(path, format string, args ...any) error {
	for path != "" && !d.Has(path) {
		path = path[:max(strings.LastIndexByte(path, '.'), 0)]
	}
	place := d.places[path]
	if place == "" {
		place = d.name
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// Forget drops the origins of the value at path and of its parts.
func (d *Document) Forget(path string) {
	for known := range d.places {
		if known == path || strings.HasPrefix(known, path+".") {
			delete(d.places, known)
		}
	}
}

// binder reads one text into a document.
type binder struct {
	*Document
	place   func(*token.Position) string
	aliases map[*ast.AliasNode]ast.Node
}

func (b *binder) errorf(at ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %w", b.place(start(at)), fmt.Errorf(format, args...))
}

// start returns where a node begins. The token of a block mapping is its first colon.
func start(node ast.Node) *token.Position {
	if m, ok := node.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		return m.Values[0].Key.GetToken().Position
	}
	return node.GetToken().Position
}

// parse returns the text's one document, or nil if it has none.
func (b *binder) parse(text string) (ast.Node, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: it is larger than the limit of 16 MiB; keep arrivals in a history file", b.place(&token.Position{Line: 1, Column: 1}))
	}
	if countSeparators(text) > maxValues {
		return nil, fmt.Errorf("%s: it has more than a million lines and values; keep arrivals in a history file",
			b.place(&token.Position{Line: 1, Column: 1}))
	}

	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\r\n", "\n"))
	if at := tooDeep(tokens); at != nil {
		return nil, fmt.Errorf("%s: this is nested more than %d levels deep; no setting is", b.place(at), maxDepth)
	}
	if at := tooWide(tokens); at != nil {
		return nil, fmt.Errorf("%s: this mapping has more than %d keys; no setting has", b.place(at), maxKeys)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s: this is not YAML: %s; check the indentation, brackets and quotes here",
			b.place(syntax.GetToken().Position), syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: this is not YAML: %w", b.place(&token.Position{Line: 1, Column: 1}), err)
	}
	var body ast.Node
	for _, document := range file.Docs {
		switch document.Body.(type) {
		case nil, *ast.DirectiveNode, *ast.CommentGroupNode:
			continue
		}
		if body != nil {
			return nil, b.errorf(document.Body, "a second document starts here; keep one in each file")
		}
		body = document.Body
	}
	if body == nil {
		return nil, nil
	}
	b.aliases = map[*ast.AliasNode]ast.Node{}
	_, err = b.expand(body, map[string]anchor{})
	return body, err
}

// countSeparators estimates the values of a text without parsing it.
func countSeparators(text string) int {
	count := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- "} {
		count += strings.Count(text, separator)
	}
	return count
}

func tooDeep(tokens token.Tokens) *token.Position {
	brackets, onLine, line := 0, 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			onLine, line = 0, t.Position.Line
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			onLine++
		}
		if brackets+onLine > maxDepth {
			return t.Position
		}
	}
	return nil
}

// tooWide counts the lines that start with a key in one column, up to one that starts further left.
func tooWide(tokens token.Tokens) *token.Position {
	var counts []int
	line := 0
	for _, t := range tokens {
		if t.Position.Line == line || t.Type == token.CommentType {
			continue
		}
		line, counts = t.Position.Line, append(counts, make([]int, max(t.Position.Column+1-len(counts), 0))...)[:t.Position.Column+1]
		if t.Next != nil && t.Next.Type == token.MappingValueType {
			if counts[t.Position.Column]++; counts[t.Position.Column] > maxKeys {
				return t.Position
			}
		}
	}
	return nil
}

type anchor struct {
	node ast.Node
	size extent
}

// extent is the size of a node with its aliases written out.
type extent struct{ bytes, values int }

// expand resolves the aliases under a node, and returns the size that it would have with them written out.
func (b *binder) expand(node ast.Node, anchors map[string]anchor) (extent, error) {
	var parts []ast.Node
	switch n := node.(type) {
	case nil:
		return extent{}, nil
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		target, ok := anchors[name]
		if !ok {
			return extent{}, b.errorf(n, "no anchor %q is complete before this alias; to write a *, put the value in quotes", name)
		}
		b.aliases[n] = target.node
		return target.size, nil
	case *ast.AnchorNode:
		size, err := b.expand(n.Value, anchors)
		anchors[n.Name.GetToken().Value] = anchor{n.Value, size}
		return size, err
	case *ast.TagNode:
		parts = []ast.Node{n.Value}
	case *ast.LiteralNode:
		parts = []ast.Node{n.Value}
	case *ast.SequenceNode:
		parts = n.Values
	case *ast.MappingNode:
		for _, pair := range n.Values {
			parts = append(parts, pair.Key, pair.Value)
		}
	}

	size := extent{bytes: len(node.GetToken().Value)}
	for _, part := range parts {
		more, err := b.expand(part, anchors)
		if err != nil {
			return extent{}, err
		}

		size.bytes += more.bytes + 1
		size.values += more.values + 1
		if size.bytes > MaxSize || size.values > maxValues {
			return extent{}, b.errorf(part, "with its aliases expanded, the file is past the limit of 16 MiB or a million values; use fewer of them")
		}
	}
	return size, nil
}
