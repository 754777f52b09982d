package ssis

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/hatbus/hatbus/internal/text/delimited"
	"github.com/hatbus/hatbus/internal/text/words"
)

// The limits of a package.
const (
	MaxSize  = 64 << 20
	maxDepth = 256
)

// ErrTooLarge is about a package over MaxSize.
var ErrTooLarge = errors.New("it is larger than the limit of 64 MiB: split the package")

// node is an element that matters. Those that only wrap others are left out, and a property is an attribute
// however the format spells it, so that formats 3, 6 and 8 look alike.
type node struct {
	kind     string
	values   map[string]string
	children []*node
	parent   *node
}

var (
	kept = words.Set(`Executable EventHandler ConnectionManager Variable Configuration ForEachVariableMapping
		SqlTaskData ResultBinding ParameterBinding ExecutePackageTask ExpressionTask
		BulkInsertTaskData ScriptProject ExecuteProcessData component connection input
		PackageParameter ParameterAssignment Parameters Parameter DTSConfiguration`)
	// A value is the text of these, under their own name or else under that of their attribute.
	textual = words.Set("PackageName UseProjectReference Connection VariableValue ParameterName ConfiguredValue")
	named   = words.Set("Property property PropertyExpression")
	// Two copies of a package may differ in these.
	cosmetic = words.Set(`DesignTimeProperties PackageVariable CreationDate CreatorName CreatorComputerName
		LastModifiedProductVersion VersionBuild VersionGUID VersionMajor VersionMinor
		VersionComments Description description TaskContact contactInfo engineThreads EngineThreads
		defaultBufferSize defaultBufferMaxRows MaxConcurrentExecutables`)
)

// expressed is the prefix of a value that says that an expression sets a property.
const expressed = "="

func (n *node) all(kind string) []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(c *node) bool { return c.kind != kind })
}

func (n *node) is(key string) bool {
	return n.values[key] == "-1" || n.values[key] == "1" || strings.EqualFold(n.values[key], "true")
}

func (n *node) hasExpression(property string) bool {
	_, has := n.values[expressed+property]
	return has
}

// inEventHandler reports whether the node runs only when an event is raised.
func (n *node) inEventHandler() bool {
	for ; n != nil; n = n.parent {
		if n.kind == "EventHandler" {
			return true
		}
	}
	return false
}

// document is one XML file of a project.
type document struct {
	root        *node
	fingerprint string
	mentions    mentions
}

// open is an element that has begun.
type open struct {
	// into is the nearest node, and key the value of it that this element's text is, if any.
	into *node
	key  string
	text []byte
	// ignored keeps it out of the fingerprint, and column out of the tree.
	ignored, column bool
}

type parser struct {
	stack []open
	sum   hash.Hash
	// ids numbers the GUIDs that the package declares, since a copy may have new ones.
	ids      map[string]string
	mentions mentions
}

func decodeCharset(label string, text io.Reader) (io.Reader, error) {
	encoding, err := htmlindex.Get(label)
	if err != nil || strings.HasPrefix(strings.ToLower(label), "utf") {
		return text, err // its byte order mark has had it decoded
	}
	return encoding.NewDecoder().Reader(text), nil
}

// parse reads a file whose outermost element is rootKind, and which errors call what.
// No error quotes the file, which may hold a connection string.
func parse(from io.Reader, rootKind, what string) (*document, error) {
	text, err := delimited.Decode(from)
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: text, N: MaxSize + 1}
	decoder := xml.NewDecoder(limited)
	decoder.CharsetReader = decodeCharset

	top := &node{values: map[string]string{}}
	p := &parser{stack: []open{{into: top}}, sum: sha256.New(), ids: map[string]string{}, mentions: newMentions()}
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch {
		case limited.N == 0:
			return nil, ErrTooLarge
		case len(p.stack) > maxDepth+1:
			return nil, fmt.Errorf("line %d: it is nested deeper than the limit of %d levels", line, maxDepth)
		case errors.Is(err, io.EOF) && len(top.children) == 1 && top.children[0].kind == rootKind:
			return &document{root: top.children[0], fingerprint: string(p.sum.Sum(nil)), mentions: p.mentions}, nil
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("it is no %s: export it again from its project", what)
		case err != nil:
			return nil, fmt.Errorf("line %d: its XML is broken or cut off: export it again from its project", line)
		}

		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "EncryptedData" && len(p.stack) <= 2 {
				return nil, errors.New("it is encrypted: save a copy with the protection level DontSaveSensitive")
			}
			p.start(t)
		case xml.CharData:
			e := &p.stack[len(p.stack)-1]
			if !e.ignored {
				e.text = append(e.text, t...)
			}
		case xml.EndElement:
			p.end()
		}
	}
}

// note adds a value to the fingerprint. The package's own name stays out of it.
func (p *parser) note(of *node, key, value string) {
	isRoot := of.parent != nil && of.parent.parent == nil
	if cosmetic[key] || key == "ObjectName" && isRoot {
		return
	}
	p.mentions.note(of, key, value)

	if key == "DTSID" {
		p.ids[value] = strconv.Itoa(len(p.ids))
	}
	if id, declared := p.ids[value]; declared {
		value = id
	}
	_, _ = io.WriteString(p.sum, key+"\x00"+value+"\x00") // a hash takes all
}

func (p *parser) start(t xml.StartElement) {
	outer, name := p.stack[len(p.stack)-1], t.Name.Local
	e := open{into: outer.into, ignored: outer.ignored || cosmetic[name], column: outer.column || outer.into.kind == "input" || name == "outputs"}
	if kept[name] && !e.column && !e.ignored {
		e.into = &node{kind: name, values: map[string]string{}, parent: outer.into}
		outer.into.children = append(outer.into.children, e.into)
	} else if textual[name] {
		e.key = name
	}
	slices.SortFunc(t.Attr, func(a, b xml.Attr) int { return strings.Compare(a.Name.Local, b.Name.Local) })
	for _, a := range t.Attr {
		if e.into != outer.into {
			e.into.values[a.Name.Local] = a.Value
		} else if named[name] && strings.EqualFold(a.Name.Local, "name") {
			e.key = a.Value
		}
		if !e.ignored {
			p.note(e.into, a.Name.Local, a.Value)
		}
	}
	if name == "PropertyExpression" {
		e.key = expressed + e.key
	}
	if !e.ignored {
		p.note(e.into, "<", name)
	}
	p.stack = append(p.stack, e)
}

func (p *parser) end() {
	e := p.stack[len(p.stack)-1]
	if p.stack = p.stack[:len(p.stack)-1]; e.ignored {
		return
	}
	text := string(bytes.TrimSpace(e.text))
	if p.note(e.into, e.key, text); e.key != "" && !e.column {
		e.into.values[e.key] = text
	}
}
