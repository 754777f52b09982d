package layers

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Store is the sink's part: the tables, the keys and the log.
type Store struct {
	settings *plan.Layers
	held     payload.Warehouse
	// merged has the business key and the load time of every row that has been written.
	merged map[rowKey]bool
}

type rowKey struct {
	table, key   string
	order, night int
}

// NewStore returns an empty one.
func NewStore(l *plan.Layers) *Store {
	return &Store{settings: l, held: payload.Warehouse{Keys: map[string]string{}}, merged: map[rowKey]bool{}}
}

// Land takes in a night's rows, destroys the keys of those who ask for it, and expires what is too old.
func (s *Store) Land(night int, from *payload.Source) {
	s.held.Landing = append(s.held.Landing, from.Rows...)
	for _, id := range from.Erase {
		delete(s.held.Keys, keyName(id))
	}
	if s.settings.Expire {
		age := func(loaded int) calendar.Span { return calendar.Span(night-loaded) * calendar.Day }
		s.held.Landing = slices.DeleteFunc(s.held.Landing, func(r payload.Raw) bool { return age(r.Night) >= s.settings.Landing })
		s.held.Staging = slices.DeleteFunc(s.held.Staging, func(r payload.Sale) bool { return age(r.Night) >= s.settings.Staging })
	}
}

func where[T any](rows []T, keep func(T) bool) (kept []T) {
	for _, row := range rows {
		if keep(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

// View returns what a layer's task reads for a night.
func (s *Store) View(task, night int) *payload.Warehouse {
	view, people := &payload.Warehouse{Keys: map[string]string{}}, map[string]bool{}
	ofNight := func(sale payload.Sale) bool {
		if sale.Night == night {
			people[sale.Person] = true
		}
		return sale.Night == night
	}
	switch task {
	case payload.Staging:
		view.Landing = where(s.held.Landing, func(r payload.Raw) bool { return r.Night == night })
		for _, row := range view.Landing {
			if key, known := s.held.Keys[keyName(row.Customer)]; known {
				view.Keys[keyName(row.Customer)] = key
			}
		}
	case payload.Core:
		view.Staging = where(s.held.Staging, ofNight)
	default:
		view.Links = where(s.held.Links, ofNight)
	}
	view.Satellites = where(s.held.Satellites, func(r payload.Satellite) bool { return people[r.Person] && r.Night <= night })
	return view
}

func merge[T any](s *Store, into *[]T, rows []T, keyOf func(T) rowKey) {
	for _, row := range rows {
		if key := keyOf(row); s.settings.Append || !s.merged[key] {
			s.merged[key], *into = true, append(*into, row)
		}
	}
}

// Write logs a model's read and, unless an assertion has failed, publishes its rows.
func (s *Store) Write(night int, m *payload.Model) {
	if s.held.Log = append(s.held.Log, m.Log...); m.Failure != "" {
		return
	}
	maps.Copy(s.held.Keys, m.Keys)
	merge(s, &s.held.Staging, m.Staging, func(r payload.Sale) rowKey { return rowKey{"staging", "", r.Order, r.Night} })
	merge(s, &s.held.Hubs, m.Hubs, func(r payload.Hub) rowKey { return rowKey{table: "hubs", key: r.Key} })
	merge(s, &s.held.Links, m.Links, func(r payload.Sale) rowKey { return rowKey{"links", r.Person, r.Order, r.Night} })
	merge(s, &s.held.Satellites, m.Satellites, func(r payload.Satellite) rowKey { return rowKey{"satellites", r.Person, 0, r.Night} })
	if m.Mart != nil {
		s.held.Mart = append(slices.DeleteFunc(s.held.Mart, func(f payload.Fact) bool { return f.Night == night }), m.Mart...)
	}
}

// Inventory returns a copy of all that it holds.
func (s *Store) Inventory(pass int) *payload.Warehouse {
	h := &s.held
	return &payload.Warehouse{Landing: slices.Clone(h.Landing), Keys: maps.Clone(h.Keys), Log: slices.Clone(h.Log), Pass: pass, Tables: payload.Tables{
		Staging: slices.Clone(h.Staging), Hubs: slices.Clone(h.Hubs), Links: slices.Clone(h.Links), Satellites: slices.Clone(h.Satellites), Mart: slices.Clone(h.Mart),
	}}
}
