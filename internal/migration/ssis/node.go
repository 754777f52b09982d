package ssis

import (
	"strings"
)

// node is an XML element that matters. Elements that only wrap others have none, and a property is a value of its node
// however the format spells it, so formats 3, 6 and 8 give the same tree.
type node struct {
	kind     string
	values   map[string]string
	children []*node
	parent   *node
}

// expressionPrefix starts the key of the expression that sets a property.
const expressionPrefix = "="

// all returns the children of one kind.
func (n *node) all(kind string) []*node {
	var found []*node
	for _, child := range n.children {
		if child.kind == kind {
			found = append(found, child)
		}
	}
	return found
}

// is reports whether a value is true, in any of the ways in which SSIS writes that.
func (n *node) is(key string) bool {
	value := n.values[key]
	return value == "-1" || value == "1" || strings.EqualFold(value, "true")
}

func (n *node) has(key string) bool {
	_, found := n.values[key]
	return found
}

func (n *node) hasExpression(property string) bool { return n.has(expressionPrefix + property) }

// inEventHandler reports whether the node runs only when an event is raised.
func (n *node) inEventHandler() bool {
	for ; n != nil; n = n.parent {
		if n.kind == "EventHandler" {
			return true
		}
	}
	return false
}
