package dbt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// manifest is a project as dbt has parsed it.
type manifest struct {
	metadata
	// nodes has every member of the graph by its id, also those that dbt does not run, such as sources and metrics.
	nodes map[string]*node
	// order has each of them after its parents.
	order []*node
}

// node is one member of the graph.
type node struct {
	Package   string   `json:"package_name"`
	Tags      []string `json:"tags"`
	Config    config   `json:"config"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`

	// Index is a hook's place among those of its package.
	Index int `json:"index"`
	// These are a source's.
	SourceName string    `json:"source_name"`
	Name       string    `json:"name"`
	Freshness  freshness `json:"freshness"`

	id      string
	parents []*node
}

// config holds a node's settings. dbt checks the type of some only when it uses them, so those may be anything.
type config struct {
	Enabled      any `json:"enabled"`
	Materialized any `json:"materialized"`
	Strategy     any `json:"incremental_strategy"`
	BatchSize    any `json:"batch_size"`
	Lookback     any `json:"lookback"`
	EventTime    any `json:"event_time"`
}

// The types of node, with which their ids begin.
const (
	modelType    = "model"
	seedType     = "seed"
	snapshotType = "snapshot"
	testType     = "test"
	unitTestType = "unit_test"
	functionType = "function"
	hookType     = "operation"
	sourceType   = "source"
)

func typeOf(id string) string {
	prefix, _, _ := strings.Cut(id, ".")
	return prefix
}

func (n *node) is(types ...string) bool { return slices.Contains(types, typeOf(n.id)) }

func (n *node) isEphemeral() bool { return n.is(modelType) && n.Config.Materialized == "ephemeral" }

func (n *node) isIncremental() bool { return n.is(modelType) && n.Config.Materialized == "incremental" }

func (n *node) isEndHook() bool { return n.is(hookType) && slices.Contains(n.Tags, "on-run-end") }

// isWork reports whether "dbt build" would give the node to a thread, and have the warehouse do something for it.
func (n *node) isWork() bool {
	return n.is(modelType, seedType, snapshotType, testType, unitTestType, functionType) &&
		!n.isEphemeral() && n.Config.Enabled != false
}

func readManifest(path string) (*manifest, error) {
	var file struct {
		Metadata  metadata            `json:"metadata"`
		Nodes     map[string]node     `json:"nodes"`
		Sources   map[string]node     `json:"sources"`
		UnitTests map[string]node     `json:"unit_tests"`
		Functions map[string]node     `json:"functions"`
		ParentMap map[string][]string `json:"parent_map"`
	}
	if err := decode(path, &file); err != nil {
		return nil, err
	}

	m := &manifest{metadata: file.Metadata, nodes: map[string]*node{}}
	for _, section := range []map[string]node{file.Nodes, file.Sources, file.UnitTests, file.Functions} {
		for id, n := range section {
			n.id = id
			m.nodes[id] = &n
		}
	}
	// A model may depend on a metric, which is in none of those sections.
	for id := range file.ParentMap {
		if m.nodes[id] == nil {
			m.nodes[id] = &node{id: id, Config: config{Enabled: false}}
		}
	}

	m.link(file.ParentMap)
	if err := m.sort(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.ContainsFunc(m.order, (*node).isWork) {
		return nil, fmt.Errorf("%s has no model, seed, snapshot or test that dbt would run", path)
	}
	return m, nil
}

// link finds each node's parents. One that the manifest lacks has been disabled, and so holds nothing back.
func (m *manifest) link(parentMap map[string][]string) {
	for id, n := range m.nodes {
		ids := slices.Concat(parentMap[id], n.DependsOn.Nodes)
		slices.Sort(ids)

		for _, parentID := range slices.Compact(ids) {
			if parent := m.nodes[parentID]; parent != nil {
				n.parents = append(n.parents, parent)
			}
		}
	}
}

// sort fills in the order.
func (m *manifest) sort() error {
	isDone := map[*node]bool{}

	var visit func(n *node) error
	visit = func(n *node) error {
		done, isSeen := isDone[n]
		if done {
			return nil
		}
		if isSeen {
			return fmt.Errorf("%s depends on itself, so dbt cannot build this project", n.id)
		}

		isDone[n] = false
		for _, parent := range n.parents {
			if err := visit(parent); err != nil {
				return err
			}
		}
		isDone[n] = true
		m.order = append(m.order, n)
		return nil
	}

	for _, id := range slices.Sorted(maps.Keys(m.nodes)) {
		if err := visit(m.nodes[id]); err != nil {
			return err
		}
	}
	return nil
}

// all returns the nodes for which a test holds, in order.
func (m *manifest) all(holds func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(m.order), func(n *node) bool { return !holds(n) })
}

// compareHooks puts hooks in dbt's order: by package, with the project's own last.
func (m *manifest) compareHooks(a, b *node) int {
	place := func(n *node) int {
		if n.Package == m.Project {
			return 1
		}
		return 0
	}
	return cmp.Or(place(a)-place(b), cmp.Compare(a.Package, b.Package), a.Index-b.Index, byID(a, b))
}

func byID(a, b *node) int { return cmp.Compare(a.id, b.id) }

// sourcesAbove returns the sources that a node reads, itself or through the ancestors for which passes holds.
func sourcesAbove(start *node, passes func(*node) bool) []*node {
	var sources []*node
	isSeen := map[*node]bool{}

	toVisit := slices.Clone(start.parents)
	for i := 0; i < len(toVisit); i++ {
		n := toVisit[i]
		switch {
		case isSeen[n]:
		case n.is(sourceType):
			sources = append(sources, n)
		case passes(n):
			toVisit = append(toVisit, n.parents...)
		}
		isSeen[n] = true
	}

	slices.SortFunc(sources, byID)
	return sources
}
