package canon

func isDigit(b byte) bool { return b-'0' <= 9 }

func startsWith(text []byte, first byte) bool { return len(text) > 0 && text[0] == first }

// digits returns the run of digits that text starts with, and the rest.
func digits(text []byte) (run, rest []byte) {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func trimZeros(fraction []byte) []byte {
	for len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	return fraction
}

// appendFraction appends a point and the digits, without trailing zeros. If none are left, it appends nothing.
func appendFraction(out, fraction []byte) []byte {
	fraction = trimZeros(fraction)
	if len(fraction) == 0 {
		return out
	}
	out = append(out, '.')
	return append(out, fraction...)
}
