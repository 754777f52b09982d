package location

import (
	"encoding/hex"
	"math"
	"strconv"
)

func appendBinary(out, bytes []byte) []byte { return hex.AppendEncode(append(out, `\x`...), bytes) }

// AppendFloat writes no exponent, with which a cell that stands for itself would be text.
func AppendFloat(out []byte, f float64, bits int) []byte {
	switch {
	case math.IsInf(f, 1):
		return append(out, "Infinity"...)
	case math.IsInf(f, -1):
		return append(out, "-Infinity"...)
	}
	return strconv.AppendFloat(out, f, 'f', -1, bits)
}
