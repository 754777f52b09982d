package canon

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// Currency reads money as one database writes it in an export, such as -$1,234.50 or 1.234,50 €.
type Currency struct {
	sign     []byte
	decimals int
	// amount matches what is left of a cell without the currency's sign: what stands before the digits, the digits with
	// their separators, and what stands after them.
	amount *regexp.Regexp
}

// zeroAmount matches the digits in a database's text for no money.
var zeroAmount = regexp.MustCompile(`0(?:[.,](0+))?`)

// NewCurrency learns a currency from its text for no money, such as $0.00.
func NewCurrency(zero string) *Currency {
	c := &Currency{sign: bytes.TrimSpace(zeroAmount.ReplaceAll([]byte(zero), nil))}
	if parts := zeroAmount.FindStringSubmatch(zero); parts != nil {
		c.decimals = len(parts[1])
	}

	// The last group of the whole part has at least three digits, so that cents are not taken for one.
	const whole = `\d+(?:(?:[.,'’\pZ]\d{2,4})*[.,'’\pZ]\d{3,4})?`
	fraction := ""
	if c.decimals > 0 {
		fraction = fmt.Sprintf(`[.,]\d{%d}`, c.decimals)
	}
	c.amount = regexp.MustCompile(`^([-+(\pZ]*)(` + whole + fraction + `)([-+)\pZ]*)$`)
	return c
}

// append appends the amount of a cell that has the currency's sign, and all its decimals.
func (c *Currency) append(out, cell []byte) ([]byte, bool) {
	before, after, signed := bytes.Cut(cell, c.sign)
	parts := c.amount.FindSubmatch(slices.Concat(before, after))
	if !signed || parts == nil {
		return out, false
	}

	var number []byte
	if bytes.ContainsAny(parts[1], "-(") || bytes.ContainsAny(parts[3], "-") {
		number = append(number, '-')
	}
	number = append(number, slices.DeleteFunc(parts[2], func(b byte) bool { return !isDigit(b) })...)
	return appendNumber(out, fmt.Appendf(number, "e-%d", c.decimals), declaredNumber)
}
