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

// keyName returns the name under which a customer's key is stored, so that the store of keys holds no id.
func keyName(id string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(id))) }

// Build runs one layer's model on what the store gave it.
func Build(settings *plan.Layers, seed random.Stream, task, night int, in *payload.Warehouse) *payload.Model {
	m := &payload.Model{Asserted: settings.Assertions}
	switch task {
	case payload.Staging:
		stage(m, settings, seed, in)
	case payload.Core:
		integrate(m, night, in)
	default:
		summarise(m, settings, night, in)
	}

	if settings.Assertions {
		m.Failure = failedAssertion(&m.Tables)
	}
	if settings.LogReads {
		m.Log = []payload.Read{{Night: night, Task: payload.Tasks[task]}}
	}
	return m
}

// stage gives the orders their types, drops repeats, and replaces each id with a pseudonym. A late order goes into the
// partition of the night on which it landed, and is marked.
func stage(m *payload.Model, settings *plan.Layers, seed random.Stream, in *payload.Warehouse) {
	m.Keys = map[string]string{}
	seen := map[int]bool{}
	for _, row := range in.Landing {
		if seen[row.Order] {
			continue
		}
		seen[row.Order] = true

		cents, _ := strconv.ParseInt(strings.Replace(row.Amount, ".", "", 1), 10, 64) // the source writes two decimals
		sale := payload.Sale{
			Night:   row.Night,
			Order:   row.Order,
			Person:  row.Customer,
			Cents:   cents,
			Late:    row.Day < row.Night,
			Columns: row.Columns,
		}

		if settings.Pseudonyms {
			name := keyName(row.Customer)
			key, known := in.Keys[name]
			if !known {
				// A rehearsal must repeat, so here a key comes from the seed. A real one never may.
				key = fmt.Sprintf("%016x", uint64(seed.Named("keys").Named(name)))
				m.Keys[name] = key
			}
			sale.Person = pseudonym(row.Customer, key)
		}
		m.Staging = append(m.Staging, sale)
	}
}

// pseudonym can be worked out from an id only while the customer's key exists.
func pseudonym(id, key string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(id))
	return fmt.Sprintf("%.8x", mac.Sum(nil))
}

// integrate builds the core. A person gets a new satellite only when a column has changed.
func integrate(m *payload.Model, night int, in *payload.Warehouse) {
	latest := latestColumns(in.Satellites)
	for _, sale := range in.Staging {
		if !maps.Equal(latest[sale.Person], sale.Columns) {
			latest[sale.Person] = sale.Columns
			satellite := payload.Satellite{Person: sale.Person, Night: night, Columns: sale.Columns}
			m.Satellites = append(m.Satellites, satellite)
		}

		m.Hubs = append(m.Hubs, payload.Hub{Key: sale.Person, Night: night})
		m.Hubs = append(m.Hubs, payload.Hub{Key: orderKey(sale), Night: night})

		link := sale
		link.Columns = nil
		m.Links = append(m.Links, link)
	}
}

func orderKey(sale payload.Sale) string { return fmt.Sprint("order ", sale.Order) }

func latestColumns(satellites []payload.Satellite) map[string]payload.Columns {
	latest := map[string]payload.Columns{}
	for _, s := range satellites {
		latest[s.Person] = s.Columns
	}
	return latest
}

// summarise builds the mart. It groups the sales by city or, as SELECT * would, by every column.
func summarise(m *payload.Model, settings *plan.Layers, night int, in *payload.Warehouse) {
	latest := latestColumns(in.Satellites)
	for _, link := range in.Links {
		columns := latest[link.Person]
		if !settings.SelectAll {
			columns = payload.Columns{"city": columns["city"]}
		}

		at := slices.IndexFunc(m.Mart, func(f payload.Fact) bool { return maps.Equal(f.Columns, columns) })
		if at < 0 {
			at = len(m.Mart)
			m.Mart = append(m.Mart, payload.Fact{Night: night, Columns: columns})
		}

		m.Mart[at].Cents += link.Cents
		if link.Late {
			m.Mart[at].Late++
		}
	}
}

// failedAssertion returns the first assertion that a model's rows fail, or "".
func failedAssertion(t *payload.Tables) string {
	orders := map[int]bool{}
	for _, sale := range t.Staging {
		orders[sale.Order] = true
	}

	hubs := map[string]bool{}
	for _, hub := range t.Hubs {
		hubs[hub.Key] = true
	}
	lacksHub := func(link payload.Sale) bool { return !hubs[link.Person] || !hubs[orderKey(link)] }

	switch {
	case len(orders) < len(t.Staging):
		return "an order is staged twice"
	case slices.ContainsFunc(t.Links, lacksHub):
		return "a link has no hub"
	case slices.ContainsFunc(t.Mart, func(f payload.Fact) bool { return f.Cents < 0 }):
		return "a city's sales are below zero"
	}
	return ""
}
