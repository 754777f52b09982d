package audit

import (
	"fmt"
	"math"

	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/text/words"
)

// usage is what the new platform did in a month. slotSeconds and megabytes are by domain.
type usage struct {
	slotSeconds, megabytes []int64
	copies                 int64
}

// costOf prices a domain's usage, with its share of the tables that were copied back.
func (a *Audit) costOf(m *usage, domain int) float64 {
	shares := 0.0
	for _, d := range a.promises.Domains {
		shares += d.Share
	}

	prices := &a.promises.Cost
	return prices.SlotHour*float64(m.slotSeconds[domain])/3600 +
		prices.Terabyte*float64(m.megabytes[domain])/1e6 +
		prices.CopyBack*float64(m.copies)*a.promises.Domains[domain].Share/shares
}

// judgeCosts judges R4. A budget is compared with what the domain used, since a wrong chargeback could hide that.
func (a *Audit) judgeCosts() rehearsal.Requirement {
	var (
		f              finding
		total, fullest float64
		fullestPlace   string
	)

	for domain, d := range a.promises.Domains {
		shown := rehearsal.Domain{Name: d.Name, Budget: d.Budget, Charged: make([]float64, len(a.months))}
		for month, label := range a.course.Months {
			m := &a.months[month]
			if m.closing != nil && domain < len(m.closing.Chargeback) {
				shown.Charged[month] = float64(m.closing.Chargeback[domain]) / 100
			}

			used := a.costOf(&m.usage, domain)
			total += used
			share := used / d.Budget
			if share > 1 {
				f.worst("overspent budgets", share, "%s spent %s of a budget of %s in %s, which is %.0f%%",
					d.Name, money(used), money(d.Budget), label, 100*share)
			}
			if share > fullest {
				fullest = share
				fullestPlace = fmt.Sprintf(", as %s did in %s", d.Name, label)
			}
		}
		a.course.Domains = append(a.course.Domains, shown)
	}

	for month := range a.months {
		a.checkChargeback(&f, month)
	}

	held := fmt.Sprintf("no domain used more than %.0f%% of a month's budget%s; the chargebacks add up to the bills, "+
		"%s in all; the caps refused %s queries",
		100*fullest, fullestPlace, words.Number(int64(total)), words.Number(a.refused))
	return f.judge("R4", "every domain stays in budget, and the chargeback adds up to the bill", held)
}

func money(amount float64) string { return words.Number(int64(math.Round(amount))) }

// checkChargeback looks at single domains only if the sum is right, since a wrong sum makes them wrong too.
func (a *Audit) checkChargeback(f *finding, month int) {
	// A charge is the difference of two sums that were rounded to cents.
	const rounding = 0.011

	m := &a.months[month]
	label := a.course.Months[month]

	var bill, charged float64
	for domain, d := range a.course.Domains {
		bill += a.costOf(&m.usage, domain)
		charged += d.Charged[month]
	}

	if off := math.Abs(bill - charged); off > rounding {
		why := ""
		if m.early {
			why = ", since the month closed before its work had ended"
		}
		f.worst("wrong sums", off, "the chargeback of %s is %.2f, and the bill %.2f%s", label, charged, bill, why)
		return
	}

	for domain, d := range a.course.Domains {
		used := a.costOf(&m.usage, domain)
		if off := math.Abs(used - d.Charged[month]); off > rounding {
			f.worst("wrong charges", off, "%s was charged %.2f for %s, and had used %.2f",
				d.Name, d.Charged[month], label, used)
		}
	}
}
