package dbt

import (
	"cmp"
	"maps"
	"slices"
)

// setupNode stands for the time that dbt takes outside of any node. No node of dbt's has such an id.
var setupNode = &node{id: "dbt.setup"}

// task is a node that an invocation runs.
type task struct {
	*node
	after []*node
	// afterFailure is set if it runs however those have ended.
	afterFailure bool
}

// selection says what an invocation runs, and by which rules.
type selection struct {
	nodes   map[*node]bool
	isBuild bool
	// hooksStop is set if nothing runs once a hook has failed at the start.
	hooksStop bool
}

func (s selection) equals(other selection) bool {
	return s.isBuild == other.isBuild && s.hooksStop == other.hooksStop && maps.Equal(s.nodes, other.nodes)
}

// graph makes the tasks of any selection of a project.
type graph struct {
	*manifest
	underBuild map[*node][]*node
}

// tasks returns those of a selection, in the order in which dbt starts nodes that are ready together.
func (g *graph) tasks(s selection) []task {
	var opening, closing []*node
	for n := range s.nodes {
		if n.isEndHook() {
			closing = append(closing, n)
		} else if n.is(hookType) {
			opening = append(opening, n)
		}
	}
	slices.SortFunc(opening, g.compareHooks)
	slices.SortFunc(closing, g.compareHooks)
	if s.nodes[setupNode] {
		opening = slices.Insert(opening, 0, setupNode)
	}

	tasks := chain(opening)
	for _, t := range g.work(s) {
		if len(t.after) == 0 && len(opening) > 0 {
			t.after = opening[len(opening)-1:]
			t.afterFailure = !s.hooksStop && t.after[0] != setupNode
		}
		tasks = append(tasks, t)
	}

	ending := chain(closing)
	if len(ending) > 0 {
		ending[0].after = leaves(tasks)
		ending[0].afterFailure = len(tasks) > 0
	}
	return append(tasks, ending...)
}

// chain makes each node wait for the one before.
func chain(nodes []*node) []task {
	tasks := make([]task, len(nodes))
	for i, n := range nodes {
		tasks[i] = task{node: n, after: nodes[max(i-1, 0):i]}
	}
	return tasks
}

// leaves returns the tasks that no other waits for.
func leaves(tasks []task) []*node {
	isAwaited := map[*node]bool{}
	for _, t := range tasks {
		for _, n := range t.after {
			isAwaited[n] = true
		}
	}

	var nodes []*node
	for _, t := range tasks {
		if !isAwaited[t.node] {
			nodes = append(nodes, t.node)
		}
	}
	return nodes
}

// work returns the selected nodes that threads run, by depth and then by id.
func (g *graph) work(s selection) []task {
	c := &cut{graph: g, selection: s, after: map[*node][]*node{}, depths: map[*node]int{}}

	var tasks []task
	for n := range s.nodes {
		if n.isWork() {
			tasks = append(tasks, task{node: n, after: c.waitsFor(n)})
		}
	}

	slices.SortFunc(tasks, func(a, b task) int {
		return cmp.Or(c.depth(a.node)-c.depth(b.node), byID(a.node, b.node))
	})
	return tasks
}

// cut is the graph without the nodes that are not selected. The order that those imply is kept.
type cut struct {
	*graph
	selection selection
	// after and depths remember what has been worked out.
	after  map[*node][]*node
	depths map[*node]int
}

// waitsFor returns a node's nearest ancestors that are selected.
func (c *cut) waitsFor(n *node) []*node {
	if known, ok := c.after[n]; ok {
		return known
	}

	parents := n.parents
	if c.selection.isBuild {
		parents = c.underBuild[n]
	}

	var after []*node
	for _, parent := range parents {
		if c.selection.nodes[parent] {
			after = append(after, parent)
		} else {
			after = append(after, c.waitsFor(parent)...)
		}
	}

	slices.SortFunc(after, byID)
	c.after[n] = slices.Compact(after)
	return c.after[n]
}

// depth is the length of the longest chain that ends with a node.
func (c *cut) depth(n *node) int {
	if known, ok := c.depths[n]; ok {
		return known
	}

	depth := 1
	for _, parent := range c.waitsFor(n) {
		depth = max(depth, c.depth(parent)+1)
	}
	c.depths[n] = depth
	return depth
}
