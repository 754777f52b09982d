package layers

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// keyName is where a customer's key is filed, so that the store of keys holds no id.
func keyName(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

// Build runs one layer's model on what the store gave it.
func Build(l *plan.Layers, seed random.Stream, task, night int, in *payload.Warehouse) *payload.Model {
	m := &payload.Model{Asserted: l.Assertions}
	switch task {
	case payload.Staging:
		stage(m, l, seed, in)
	case payload.Core:
		integrate(m, night, in)
	default:
		summarise(m, l, night, in)
	}
	if l.Assertions {
		m.Failure = assert(&m.Tables)
	}
	if l.LogReads {
		m.Log = []payload.Read{{Night: night, Task: payload.Tasks[task]}}
	}
	return m
}

// stage types, deduplicates and pseudonymises. A late order goes to this night's partition, marked.
func stage(m *payload.Model, l *plan.Layers, seed random.Stream, in *payload.Warehouse) {
	m.Keys = map[string]string{}
	seen := map[int]bool{}
	for _, row := range in.Landing {
		if seen[row.Order] {
			continue
		}
		seen[row.Order] = true
		cents, _ := strconv.ParseInt(strings.Replace(row.Amount, ".", "", 1), 10, 64) // the source writes two decimals
		sale := payload.Sale{Night: row.Night, Order: row.Order, Person: row.Customer, Cents: cents, Late: row.Day < row.Night, Columns: row.Columns}
		if l.Pseudonyms {
			name := keyName(row.Customer)
			key, known := in.Keys[name]
			if !known {
				// A rehearsal must repeat, so here a key comes from the seed. A real one never may.
				key = fmt.Sprintf("%016x", uint64(seed.Named("keys").Named(name)))
				m.Keys[name] = key
			}
			mac := hmac.New(sha256.New, []byte(key))
			mac.Write([]byte(row.Customer))
			sale.Person = fmt.Sprintf("%.8x", mac.Sum(nil))
		}
		m.Staging = append(m.Staging, sale)
	}
}

// integrate gives a person a new satellite only when a column has changed.
func integrate(m *payload.Model, night int, in *payload.Warehouse) {
	latest := latestOf(in.Satellites)
	for _, sale := range in.Staging {
		if !maps.Equal(latest[sale.Person], sale.Columns) {
			latest[sale.Person], m.Satellites = sale.Columns, append(m.Satellites, payload.Satellite{Person: sale.Person, Night: night, Columns: sale.Columns})
		}
		sale.Columns = nil
		m.Hubs, m.Links = append(m.Hubs, payload.Hub{Key: sale.Person, Night: night}, payload.Hub{Key: orderKey(sale), Night: night}), append(m.Links, sale)
	}
}

func orderKey(sale payload.Sale) string { return fmt.Sprint("order ", sale.Order) }

func latestOf(satellites []payload.Satellite) map[string]payload.Columns {
	latest := map[string]payload.Columns{}
	for _, s := range satellites {
		latest[s.Person] = s.Columns
	}
	return latest
}

// summarise sums by city or, as SELECT * would, by every column.
func summarise(m *payload.Model, l *plan.Layers, night int, in *payload.Warehouse) {
	latest := latestOf(in.Satellites)
	for _, link := range in.Links {
		columns := latest[link.Person]
		if !l.SelectAll {
			columns = payload.Columns{"city": columns["city"]}
		}
		at := slices.IndexFunc(m.Mart, func(f payload.Fact) bool { return maps.Equal(f.Columns, columns) })
		if at < 0 {
			at, m.Mart = len(m.Mart), append(m.Mart, payload.Fact{Night: night, Columns: columns})
		}
		if m.Mart[at].Cents += link.Cents; link.Late {
			m.Mart[at].Late++
		}
	}
}

// assert returns the first assertion that a model's rows fail.
func assert(t *payload.Tables) string {
	orders, hubs := map[int]bool{}, map[string]bool{}
	for _, sale := range t.Staging {
		orders[sale.Order] = true
	}
	for _, hub := range t.Hubs {
		hubs[hub.Key] = true
	}
	switch {
	case len(orders) < len(t.Staging):
		return "an order is staged twice"
	case slices.ContainsFunc(t.Links, func(link payload.Sale) bool { return !hubs[link.Person] || !hubs[orderKey(link)] }):
		return "a link has no hub"
	case slices.ContainsFunc(t.Mart, func(f payload.Fact) bool { return f.Cents < 0 }):
		return "a city's sales are below zero"
	}
	return ""
}
