package layers

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Store holds the domain's tables, the customers' keys and the log of reads. It is part of the sink.
type Store struct {
	settings *plan.Layers
	held     payload.Warehouse
	// written has the key of every row that has been written, so that a second pass adds none again.
	written map[rowKey]bool
}

type rowKey struct {
	table, key   string
	order, night int
}

// NewStore returns an empty store.
func NewStore(settings *plan.Layers) *Store {
	return &Store{
		settings: settings,
		held:     payload.Warehouse{Keys: map[string]string{}},
		written:  map[rowKey]bool{},
	}
}

// Land takes in a night's rows, destroys the keys of those who ask for it, and expires what is too old.
func (s *Store) Land(night int, from *payload.Source) {
	s.held.Landing = append(s.held.Landing, from.Rows...)
	for _, id := range from.Erase {
		delete(s.held.Keys, keyName(id))
	}
	if s.settings.Expire {
		s.expire(night)
	}
}

func (s *Store) expire(tonight int) {
	age := func(night int) calendar.Span { return calendar.Span(tonight-night) * calendar.Day }

	s.held.Landing = slices.DeleteFunc(s.held.Landing, func(r payload.Raw) bool {
		return age(r.Night) >= s.settings.Landing
	})
	s.held.Staging = slices.DeleteFunc(s.held.Staging, func(r payload.Sale) bool {
		return age(r.Night) >= s.settings.Staging
	})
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
	view := &payload.Warehouse{Keys: map[string]string{}}
	ofNight := func(sale payload.Sale) bool { return sale.Night == night }

	switch task {
	case payload.Staging:
		view.Landing = where(s.held.Landing, func(r payload.Raw) bool { return r.Night == night })
		for _, row := range view.Landing {
			name := keyName(row.Customer)
			if key, known := s.held.Keys[name]; known {
				view.Keys[name] = key
			}
		}
	case payload.Core:
		view.Staging = where(s.held.Staging, ofNight)
		view.Satellites = s.satellitesOf(view.Staging, night)
	default:
		view.Links = where(s.held.Links, ofNight)
		view.Satellites = s.satellitesOf(view.Links, night)
	}
	return view
}

// satellitesOf returns those of the people in some sales, up to a night.
func (s *Store) satellitesOf(sales []payload.Sale, night int) []payload.Satellite {
	people := map[string]bool{}
	for _, sale := range sales {
		people[sale.Person] = true
	}
	return where(s.held.Satellites, func(r payload.Satellite) bool { return people[r.Person] && r.Night <= night })
}

// merge returns a table with the rows whose keys are new. Under the setting Append, it takes every row.
func merge[T any](s *Store, table, rows []T, keyOf func(T) rowKey) []T {
	for _, row := range rows {
		key := keyOf(row)
		if s.settings.Append || !s.written[key] {
			s.written[key] = true
			table = append(table, row)
		}
	}
	return table
}

// Write logs a model's read and, unless an assertion has failed, publishes its rows.
func (s *Store) Write(night int, m *payload.Model) {
	held := &s.held
	held.Log = append(held.Log, m.Log...)
	if m.Failure != "" {
		return
	}

	maps.Copy(held.Keys, m.Keys)
	held.Staging = merge(s, held.Staging, m.Staging, func(r payload.Sale) rowKey {
		return rowKey{table: "staging", order: r.Order, night: r.Night}
	})
	held.Hubs = merge(s, held.Hubs, m.Hubs, func(r payload.Hub) rowKey {
		return rowKey{table: "hubs", key: r.Key}
	})
	held.Links = merge(s, held.Links, m.Links, func(r payload.Sale) rowKey {
		return rowKey{table: "links", key: r.Person, order: r.Order, night: r.Night}
	})
	held.Satellites = merge(s, held.Satellites, m.Satellites, func(r payload.Satellite) rowKey {
		return rowKey{table: "satellites", key: r.Person, night: r.Night}
	})

	// The mart replaces the night's partition.
	if m.Mart != nil {
		held.Mart = slices.DeleteFunc(held.Mart, func(f payload.Fact) bool { return f.Night == night })
		held.Mart = append(held.Mart, m.Mart...)
	}
}

// Inventory returns a copy of all that the store holds after a pass.
func (s *Store) Inventory(pass int) *payload.Warehouse {
	return &payload.Warehouse{
		Landing: slices.Clone(s.held.Landing),
		Keys:    maps.Clone(s.held.Keys),
		Tables: payload.Tables{
			Staging:    slices.Clone(s.held.Staging),
			Hubs:       slices.Clone(s.held.Hubs),
			Links:      slices.Clone(s.held.Links),
			Satellites: slices.Clone(s.held.Satellites),
			Mart:       slices.Clone(s.held.Mart),
		},
		Log:  slices.Clone(s.held.Log),
		Pass: pass,
	}
}
