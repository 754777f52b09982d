package vault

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
	"github.com/hatbus/hatbus/scenarios/internal/note"
)

// keyName is where a customer's key is filed, so that the store of keys holds no id.
func keyName(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

// Build runs one layer's model on what the store gave it.
func Build(l *plan.Layers, seed random.Stream, task, night int, in *note.Warehouse) *note.Model {
	m := &note.Model{Asserted: l.Assertions}
	switch task {
	case note.Staging:
		stage(m, l, seed, in)
	case note.Core:
		integrate(m, night, in)
	default:
		summarise(m, l, night, in)
	}
	if l.Assertions {
		m.Failure = assert(&m.Tables)
	}
	if l.LogReads {
		m.Log = []note.Read{{Night: night, Task: note.Tasks[task]}}
	}
	return m
}

// stage types, deduplicates and pseudonymises. A late order goes to this night's partition, marked.
func stage(m *note.Model, l *plan.Layers, seed random.Stream, in *note.Warehouse) {
	m.Keys = map[string]string{}
	seen := map[int]bool{}
	for _, row := range in.Landing {
		if seen[row.Order] {
			continue
		}
		seen[row.Order] = true
		cents, _ := strconv.ParseInt(strings.Replace(row.Amount, ".", "", 1), 10, 64) // the source writes two decimals
		sale := note.Sale{Night: row.Night, Order: row.Order, Person: row.Customer, Cents: cents, Late: row.Day < row.Night, Columns: row.Columns}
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
func integrate(m *note.Model, night int, in *note.Warehouse) {
	latest := latestOf(in.Satellites)
	for _, sale := range in.Staging {
		if !maps.Equal(latest[sale.Person], sale.Columns) {
			latest[sale.Person], m.Satellites = sale.Columns, append(m.Satellites, note.Satellite{Person: sale.Person, Night: night, Columns: sale.Columns})
		}
		sale.Columns = nil
		m.Hubs, m.Links = append(m.Hubs, note.Hub{Key: sale.Person, Night: night}, note.Hub{Key: orderKey(sale), Night: night}), append(m.Links, sale)
	}
}

func orderKey(sale note.Sale) string { return fmt.Sprint("order ", sale.Order) }

func latestOf(satellites []note.Satellite) map[string]note.Columns {
	latest := map[string]note.Columns{}
	for _, s := range satellites {
		latest[s.Person] = s.Columns
	}
	return latest
}

// summarise sums by city or, as SELECT * would, by every column.
func summarise(m *note.Model, l *plan.Layers, night int, in *note.Warehouse) {
	latest := latestOf(in.Satellites)
	for _, link := range in.Links {
		columns := latest[link.Person]
		if !l.SelectAll {
			columns = note.Columns{"city": columns["city"]}
		}
		at := slices.IndexFunc(m.Mart, func(f note.Fact) bool { return maps.Equal(f.Columns, columns) })
		if at < 0 {
			at, m.Mart = len(m.Mart), append(m.Mart, note.Fact{Night: night, Columns: columns})
		}
		if m.Mart[at].Cents += link.Cents; link.Late {
			m.Mart[at].Late++
		}
	}
}

// assert returns the first assertion that a model's rows fail.
func assert(t *note.Tables) string {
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
	case slices.ContainsFunc(t.Links, func(link note.Sale) bool { return !hubs[link.Person] || !hubs[orderKey(link)] }):
		return "a link has no hub"
	case slices.ContainsFunc(t.Mart, func(f note.Fact) bool { return f.Cents < 0 }):
		return "a city's sales are below zero"
	}
	return ""
}
