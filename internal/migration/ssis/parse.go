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

// ErrTooLarge is the error for a package of more than MaxSize bytes.
var ErrTooLarge = errors.New("it is larger than the limit of 64 MiB: split the package")

var (
	// nodeElements become nodes of the tree.
	nodeElements = words.Set(`Executable EventHandler ConnectionManager Variable Configuration ForEachVariableMapping
		SqlTaskData ResultBinding ParameterBinding ExecutePackageTask ExpressionTask
		BulkInsertTaskData ScriptProject ExecuteProcessData component connection input
		PackageParameter ParameterAssignment Parameters Parameter DTSConfiguration`)

	// valueElements hold a value as their text, and its key is the element's own name.
	valueElements = words.Set("PackageName UseProjectReference Connection VariableValue ParameterName ConfiguredValue")

	// propertyElements hold a value as their text, and its key is their attribute Name.
	propertyElements = words.Set("Property property PropertyExpression")

	// cosmetic has the elements and keys in which two copies of a package may differ.
	cosmetic = words.Set(`DesignTimeProperties PackageVariable CreationDate CreatorName CreatorComputerName
		LastModifiedProductVersion VersionBuild VersionGUID VersionMajor VersionMinor
		VersionComments Description description TaskContact contactInfo engineThreads EngineThreads
		defaultBufferSize defaultBufferMaxRows MaxConcurrentExecutables`)
)

// document is one XML file of a project.
type document struct {
	root        *node
	fingerprint string
	mentions    mentions
}

// element is one whose end tag has not come yet.
type element struct {
	// node is its own, or else that of the nearest element around it.
	node *node
	// key says which of the node's values the text is, if any.
	key  string
	text []byte

	// isCosmetic keeps it out of the fingerprint and the tree.
	isCosmetic bool
	// inColumns keeps it out of the tree. A column's properties would overwrite those of its component.
	inColumns bool
}

type parser struct {
	stack       []element
	fingerprint hash.Hash
	// ids numbers the GUIDs that the package declares, since a copy may have new ones.
	ids      map[string]string
	mentions mentions
}

func decodeCharset(label string, text io.Reader) (io.Reader, error) {
	encoding, err := htmlindex.Get(label)
	if err != nil || strings.HasPrefix(strings.ToLower(label), "utf") {
		return text, err // delimited.Decode has turned UTF-16 into UTF-8 already
	}
	return encoding.NewDecoder().Reader(text), nil
}

// parse reads a file whose outermost element must be rootKind. what names that kind of file in errors.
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
	p := &parser{
		stack:       []element{{node: top}},
		fingerprint: sha256.New(),
		ids:         map[string]string{},
		mentions:    newMentions(),
	}

	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch {
		case limited.N == 0:
			return nil, ErrTooLarge
		case len(p.stack) > maxDepth+1:
			return nil, fmt.Errorf("line %d: it is nested deeper than the limit of %d levels", line, maxDepth)
		case errors.Is(err, io.EOF) && len(top.children) == 1 && top.children[0].kind == rootKind:
			fingerprint := string(p.fingerprint.Sum(nil))
			return &document{root: top.children[0], fingerprint: fingerprint, mentions: p.mentions}, nil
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
			if !e.isCosmetic {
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
	_, _ = io.WriteString(p.fingerprint, key+"\x00"+value+"\x00") // writing to a hash never fails
}

func (p *parser) start(tag xml.StartElement) {
	name := tag.Name.Local
	outer := p.stack[len(p.stack)-1]
	e := element{
		node:       outer.node,
		isCosmetic: outer.isCosmetic || cosmetic[name],
		inColumns:  outer.inColumns || outer.node.kind == "input" || name == "outputs",
	}
	if e.isCosmetic {
		p.stack = append(p.stack, e)
		return
	}

	// The order of the attributes must not change the fingerprint.
	slices.SortFunc(tag.Attr, func(a, b xml.Attr) int { return strings.Compare(a.Name.Local, b.Name.Local) })

	switch {
	case nodeElements[name] && !e.inColumns:
		e.node = newNode(tag, outer.node)
	case valueElements[name]:
		e.key = name
	case propertyElements[name]:
		e.key = propertyKey(tag)
	}

	for _, attribute := range tag.Attr {
		p.note(e.node, attribute.Name.Local, attribute.Value)
	}
	p.note(e.node, "<", name)
	p.stack = append(p.stack, e)
}

// newNode adds a child to a parent, with the tag's attributes as its values.
func newNode(tag xml.StartElement, parent *node) *node {
	n := &node{kind: tag.Name.Local, values: map[string]string{}, parent: parent}
	for _, attribute := range tag.Attr {
		n.values[attribute.Name.Local] = attribute.Value
	}
	parent.children = append(parent.children, n)
	return n
}

func propertyKey(tag xml.StartElement) string {
	key := ""
	for _, attribute := range tag.Attr {
		if strings.EqualFold(attribute.Name.Local, "name") {
			key = attribute.Value
		}
	}

	if tag.Name.Local == "PropertyExpression" {
		return expressionPrefix + key
	}
	return key
}

func (p *parser) end() {
	e := p.stack[len(p.stack)-1]
	p.stack = p.stack[:len(p.stack)-1]
	if e.isCosmetic {
		return
	}

	text := string(bytes.TrimSpace(e.text))
	p.note(e.node, e.key, text)
	if e.key != "" && !e.inColumns {
		e.node.values[e.key] = text
	}
}
