package dbt

import (
	"math/big"
	"slices"
)

// buildParents returns what each node waits for under "dbt build", which is more than the manifest says:
//
//   - A model, a seed or a snapshot waits for each data test whose inputs are all among its ancestors. So a test of two
//     models holds back only what lies below both. A test that a parent waits for already is not listed again.
//   - A unit test comes before its model, and waits for all that the model would.
func (m *manifest) buildParents() map[*node][]*node {
	g := newGates(m)
	parents := map[*node][]*node{}
	for _, n := range m.order {
		parents[n] = slices.Concat(n.parents, g.newlyAbove(n))
	}

	unitTestsOf := map[*node][]*node{}
	for _, test := range m.order {
		if model := testedModel(test); model != nil {
			parents[test] = parents[model]
			unitTestsOf[model] = append(unitTestsOf[model], test)
		}
	}
	for model, tests := range unitTestsOf {
		parents[model] = slices.Concat(parents[model], tests)
	}
	return parents
}

// testedModel returns the model of a unit test, and nil for any other node.
func testedModel(n *node) *node {
	if !n.is(unitTestType) || len(n.parents) == 0 {
		return nil
	}

	isFirst := func(parent *node) bool { return len(n.DependsOn.Nodes) > 0 && parent.id == n.DependsOn.Nodes[0] }
	return n.parents[max(slices.IndexFunc(n.parents, isFirst), 0)]
}

// gates finds the data tests that hold a node back.
type gates struct {
	// ancestors has, for each node that is no test, a set of numbers. number gives one to each such node.
	ancestors map[*node]*big.Int
	number    map[*node]int
	// testsOf has the tests of one input by that input, and joint has those of several.
	testsOf map[*node][]*node
	joint   []*node
}

func newGates(m *manifest) *gates {
	g := &gates{ancestors: map[*node]*big.Int{}, number: map[*node]int{}, testsOf: map[*node][]*node{}}
	for _, n := range m.order {
		switch {
		case !n.is(testType):
			g.addAncestors(n)
		case len(n.parents) == 1:
			g.testsOf[n.parents[0]] = append(g.testsOf[n.parents[0]], n)
		case len(n.parents) > 1:
			g.joint = append(g.joint, n)
		}
	}
	return g
}

func (g *gates) addAncestors(n *node) {
	set := new(big.Int)
	for _, parent := range n.parents {
		if above, ok := g.ancestors[parent]; ok {
			set.Or(set, above)
			set.SetBit(set, g.number[parent], 1)
		}
	}

	g.number[n] = len(g.ancestors)
	g.ancestors[n] = set
}

// newlyAbove returns the tests that hold back a node and none of its parents.
func (g *gates) newlyAbove(n *node) []*node {
	if !isGated(n) {
		return nil
	}

	candidates := slices.Clone(g.joint)
	for _, parent := range n.parents {
		candidates = append(candidates, g.testsOf[parent]...)
	}

	return slices.DeleteFunc(candidates, func(test *node) bool {
		holdsBack := func(below *node) bool { return isGated(below) && g.hasAllAbove(below, test.parents) }
		return !g.hasAllAbove(n, test.parents) || slices.ContainsFunc(n.parents, holdsBack)
	})
}

func isGated(n *node) bool { return n.is(modelType, seedType, snapshotType) }

func (g *gates) hasAllAbove(n *node, inputs []*node) bool {
	above := g.ancestors[n]
	for _, input := range inputs {
		number, ok := g.number[input]
		if !ok || above.Bit(number) == 0 {
			return false
		}
	}
	return true
}
