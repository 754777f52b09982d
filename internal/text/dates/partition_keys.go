package dates

import (
	"errors"
	"strings"
)

var errNoSuchHour = errors.New("has an hour past 23")

// unit is what the number in a folder such as month=03 counts.
type unit int

const (
	noUnit unit = iota
	yearUnit
	monthUnit
	weekUnit
	dayUnit
	dayOfYearUnit
	hourUnit
	unitCount
)

// lastWords gives the unit of a key by its last word, so that event_month is a month.
var lastWords = map[string]unit{
	"year": yearUnit, "yr": yearUnit, "yyyy": yearUnit, "isoyear": yearUnit,
	"month": monthUnit, "mon": monthUnit, "mo": monthUnit, "mm": monthUnit,
	"week": weekUnit, "wk": weekUnit, "ww": weekUnit, "isoweek": weekUnit, "woy": weekUnit,
	"day": dayUnit, "dd": dayUnit, "date": dayUnit, "dt": dayUnit, "doy": dayOfYearUnit,
	"hour": hourUnit, "hr": hourUnit, "hh": hourUnit,
}

// phrases gives the unit of the keys whose last word would mislead, and of those with one letter.
var phrases = map[string]unit{
	"dayofyear": dayOfYearUnit, "weekofyear": weekUnit, "monthofyear": monthUnit, "dayofmonth": dayUnit,
	"hourofday": hourUnit, "weeknum": weekUnit, "weeknumber": weekUnit,
	"y": yearUnit, "m": monthUnit, "w": weekUnit, "d": dayUnit, "h": hourUnit,
}

// bareAfter gives the unit of a folder with no key, as in year=2026/03/01/, by the unit of the folder above it.
var bareAfter = [unitCount]unit{yearUnit: monthUnit, monthUnit: dayUnit, dayUnit: hourUnit, dayOfYearUnit: hourUnit}

// keys holds the parts of a date that a path spreads over folders, as in year=2026/region=eu/month=03/.
type keys struct {
	parts [unitCount]keyPart
	// conflict is set if two folders give one unit different values.
	conflict bool
}

// keyPart is the value of one such folder, and the index at which the folder ends. It is empty if there is none.
type keyPart struct {
	value string
	end   int
	// bare is set if the folder has no key.
	bare bool
}

func readKeys(path string) keys {
	var k keys
	if !strings.Contains(path, "=") {
		return k
	}

	// bareYear is the folder above, if it is a year with no key, as in 2026/month=03/.
	var bareYear keyPart
	previous := noUnit
	end := -1
	for name := range strings.SplitSeq(path, "/") {
		end += 1 + len(name)
		isFile := end == len(path)
		key, value, hasKey := strings.Cut(name, "=")

		current := noUnit
		switch {
		case hasKey && isFile:
			value, _, _ = strings.Cut(value, ".")
			current = unitOf(key)
		case hasKey:
			current = unitOf(key)
		case !isFile && k.parts[bareAfter[previous]].value == "":
			value = name
			current = bareAfter[previous]
		}
		// The second m or mm of a path is the minute.
		isMinute := current == monthUnit && len(key) <= 2 && k.parts[hourUnit].value != ""
		if isMinute || !fits(current, value, len(key) > 1 && hasKey) {
			current = noUnit
		}
		if current != noUnit {
			k.set(current, keyPart{value: value, end: end, bare: !hasKey})
		}
		if (current == monthUnit || current == weekUnit) && k.parts[yearUnit].value == "" {
			k.parts[yearUnit] = bareYear
		}

		bareYear = keyPart{}
		if len(name) == 4 && isRecentCentury(name) && fits(yearUnit, name, false) {
			bareYear = keyPart{value: name, end: end}
		}
		previous = current
	}
	return k
}

func (k *keys) set(u unit, p keyPart) {
	known := k.parts[u].value
	if known == "" {
		k.parts[u] = p
	} else if strings.TrimLeft(known, "0") != strings.TrimLeft(p.value, "0") {
		k.conflict = true
	}
}

func unitOf(key string) unit {
	if u, ok := phrases[strings.ReplaceAll(key, "_", "")]; ok {
		return u
	}
	if strings.Contains(key, "_of_") {
		return noUnit
	}

	start := len(key)
	for start > 0 && isLetter(key[start-1]) {
		start--
	}
	return lastWords[key[start:]]
}

// fits reports whether a value has the shape that its unit has. Under a key that is spelled out, an hour past 23
// fits too, so that it is reported and not passed over.
func fits(u unit, value string, spelledOut bool) bool {
	digits, rest := cutDigits(value)
	isNumber := digits != "" && rest == ""

	switch u {
	case yearUnit:
		return isNumber && len(digits) == 4
	case monthUnit:
		return isNumber && len(digits) <= 2 || grammar{inPath: true}.month(value) > 0
	case weekUnit:
		_, afterWeek, isSpelled := cutWeek(value)
		return isNumber && len(digits) <= 2 || isSpelled && afterWeek == ""
	case dayUnit, dayOfYearUnit:
		return isNumber && len(digits) <= 3
	case hourUnit:
		_, isTime := withHour(Stamp{}, value)
		return isTime && (spelledOut || len(value) <= 2) || isNumber && len(digits) <= 4 && spelledOut
	}
	return false
}

func withHour(day Stamp, value string) (Stamp, bool) {
	c, ok := cutClock(value)
	if !ok {
		return day, false
	}
	stamp, rest := grammar{}.withZone(day, c)
	return stamp, rest == ""
}

// date returns the month, week or day that the keys make with their year.
func (k *keys) date() (candidate, bool) {
	if k.parts[yearUnit].value == "" {
		return candidate{}, false
	}
	year := number(k.parts[yearUnit].value)
	month := k.parts[monthUnit]
	week := k.parts[weekUnit]
	day := k.parts[dayUnit]

	dayOfYear := k.parts[dayOfYearUnit]
	if len(day.value) == 3 {
		dayOfYear = day
	}

	c := candidate{rank: partition}
	for _, p := range k.parts[yearUnit:hourUnit] {
		c.end = max(c.end, p.end)
	}
	switch {
	case dayOfYear.value != "":
		c.Stamp, c.err = newDayOfYear(year, number(dayOfYear.value))
	case month.value != "" && day.value != "":
		c.Stamp, c.err = newDay(year, k.month(), number(day.value))
	case week.value != "":
		c.Stamp, c.err = k.week(year)
	case month.value != "":
		c.Stamp, c.err = newMonth(year, k.month())
	default:
		return candidate{}, false
	}

	if c.err == nil {
		c.err = c.CheckYear()
	}
	if k.conflict {
		c.err = ErrTwoDates
	}
	return c, true
}

func (k *keys) month() int {
	value := k.parts[monthUnit].value
	if startsWithDigit(value) {
		return number(value)
	}
	return nameNumber(monthNames, value)
}

// week returns the ISO week of year=2026/week=01/. A month between the two settles a week at the turn of the year.
func (k *keys) week(year int) (Stamp, error) {
	week := number(strings.TrimLeftFunc(k.parts[weekUnit].value, func(r rune) bool { return r < '0' || r > '9' }))
	if k.parts[monthUnit].value == "" {
		return newWeek(year, week)
	}

	month := k.month()
	switch {
	case month == 12 && week == 1:
		year++
	case month == 1 && week >= 52:
		year--
	}
	stamp, err := newWeek(year, week)
	if sunday := dayOf(stamp.Wall().AddDate(0, 0, 6)); stamp.Month != month && sunday.Month != month {
		// It counts the weeks of its month, and nothing says on which day those start.
		return stamp, ErrNotPeriod
	}
	return stamp, err
}

// narrow applies the folders day= and hour= to a date that is written elsewhere in the path.
func (k *keys) narrow(c *candidate) {
	if day := k.parts[dayUnit]; day.value != "" && c.err == nil && c.Grain == Month {
		c.Stamp, c.err = newDay(c.Year, c.Month, number(day.value))
		c.end = max(c.end, day.end)
	}

	// A time that came with the date, other than midnight, is more exact than the folder.
	hour := k.parts[hourUnit]
	if hour.value == "" || c.err != nil || c.Grain > Day || c.Time != 0 {
		return
	}
	stamp, ok := withHour(c.Stamp, hour.value)
	switch {
	case !ok:
		c.err = errNoSuchHour
	case hour.bare && len(hour.value) == 1:
		c.Label = Label{Stamp: c.Stamp, Finer: stamp, HasFiner: true, FinerIsFolder: true}
	default:
		c.Label = Label{Stamp: stamp}
	}
	c.end = max(c.end, hour.end)
}
