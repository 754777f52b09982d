package layers

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// The chances that an order is sent twice, and that it is some days late.
const (
	repeatChance = 0.05
	lateChance   = 0.05
)

// nightsPerCity is how long a customer stays before moving to the next city.
const nightsPerCity = 200

var cities = []string{"Ankara", "İzmir", "İstanbul"}

func customerID(number int) string { return fmt.Sprintf("C-%06d", number) }

// Source returns a night's orders, and the customers who ask that night to be erased. Those order no more.
func Source(settings *plan.Layers, seed random.Stream, night, nights int) (rows []payload.Raw, erase []string) {
	// Customers leave in the order of their numbers.
	gone := 0
	for person := range settings.Erasures {
		leaves := drawNight(seed.Named("erasures"), person, settings.Erasures, nights)
		if leaves <= night {
			gone++
		}
		if leaves == night {
			erase = append(erase, customerID(person))
		}
	}

	from := seed.Split(int64(night))
	for i := range settings.Orders {
		person := int(from.Between(int64(gone), int64(settings.People-1)))
		row := payload.Raw{
			Night:    night,
			Day:      night,
			Order:    night*settings.Orders + i,
			Customer: customerID(person),
			Amount:   fmt.Sprintf("%d.%02d", from.Between(1, 400), from.Between(0, 99)),
			Columns:  columnsOf(person, night, nights),
		}
		if from.Chance(lateChance) {
			row.Day -= int(from.Between(1, 5))
		}

		rows = append(rows, row)
		if from.Chance(repeatChance) {
			rows = append(rows, row)
		}
	}

	for bad := range settings.BadNights {
		if drawNight(seed.Named("bad nights"), bad, settings.BadNights, nights) == night {
			rows[0].Amount = "-99999999.00"
		}
	}
	return rows, erase
}

// columnsOf returns a customer's columns. From the middle of the calendar on, the source sends one more.
func columnsOf(person, night, nights int) payload.Columns {
	columns := payload.Columns{"city": cities[(person+night/nightsPerCity)%len(cities)]}
	if 2*night >= nights {
		columns["loyalty"] = fmt.Sprint(person % 3)
	}
	return columns
}

// drawNight cuts the calendar into count equal stretches, and picks a night in the stretch with the given index.
func drawNight(seed random.Stream, index, count, nights int) int {
	from := seed.Split(int64(index))
	return int((float64(index) + from.Float()) * float64(nights) / float64(count))
}
