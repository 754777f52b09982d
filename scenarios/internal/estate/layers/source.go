// Package layers is the small domain of a migration, whose orders really pass through landing, staging, core and mart.
package layers

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// The chances that an order is sent twice, and that it is some days late.
const doubled, late = 0.05, 0.05

var cities = []string{"Ankara", "İzmir", "İstanbul"}

func customer(number int) string { return fmt.Sprintf("C-%06d", number) }

// spaced returns the night of one of some events, each of which falls somewhere in its own stretch of the calendar.
func spaced(seed random.Stream, index, count, nights int) int {
	own := seed.Split(int64(index))
	return int((float64(index) + own.Float()) * float64(nights) / float64(count))
}

// Source returns a night's orders, and the customers who ask to be erased and order no more. From the middle of the calendar on it has one more column.
func Source(l *plan.Layers, seed random.Stream, night, nights int) (rows []payload.Raw, erase []string) {
	gone := 0
	for person := range l.Erasures {
		if at := spaced(seed.Named("erasures"), person, l.Erasures, nights); at <= night {
			if gone++; at == night {
				erase = append(erase, customer(person))
			}
		}
	}
	own := seed.Split(int64(night))
	for i := range l.Orders {
		person := int(own.Between(int64(gone), int64(l.People-1)))
		row := payload.Raw{
			Night: night, Day: night, Order: night*l.Orders + i, Customer: customer(person), Amount: fmt.Sprintf("%d.%02d", own.Between(1, 400), own.Between(0, 99)),
			Columns: payload.Columns{"city": cities[(person+night/200)%len(cities)]},
		}
		if 2*night >= nights {
			row.Columns["loyalty"] = fmt.Sprint(person % 3)
		}
		if own.Chance(late) {
			row.Day -= int(own.Between(1, 5))
		}
		if rows = append(rows, row); own.Chance(doubled) {
			rows = append(rows, row)
		}
	}
	for bad := range l.BadNights {
		if spaced(seed.Named("bad nights"), bad, l.BadNights, nights) == night {
			rows[0].Amount = "-99999999.00"
		}
	}
	return rows, erase
}
