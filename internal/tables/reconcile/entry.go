package reconcile

import (
	"cmp"
	"encoding/binary"
)

// hash128 is the hash of a key, or the first half of a row's SHA-256. That is enough to pair rows off. The sums of the
// partitions use the whole hash.
type hash128 struct {
	high uint64
	low  uint64
}

func (a hash128) compare(b hash128) int {
	if a.high != b.high {
		return cmp.Compare(a.high, b.high)
	}
	return cmp.Compare(a.low, b.low)
}

// entry stands for one row.
type entry struct {
	key hash128
	row hash128
	// offset is where the row can be read again.
	offset int64
	// spelling tells apart the ways of writing one canonical row.
	spelling uint32
	// late is set for a row that is stamped after the cutoff, and outside if it also lies outside --from and --to.
	late    bool
	outside bool
}

// entrySize is how many bytes an entry takes in a file.
const entrySize = 46

// compare orders entries by key, then the late ones first, then by row.
func (e *entry) compare(other *entry) int {
	if order := e.key.compare(other.key); order != 0 {
		return order
	}
	if e.late != other.late {
		return compareBools(other.late, e.late)
	}
	return e.row.compare(other.row)
}

func (e *entry) appendTo(out []byte) []byte {
	out = binary.LittleEndian.AppendUint64(out, e.key.high)
	out = binary.LittleEndian.AppendUint64(out, e.key.low)
	out = binary.LittleEndian.AppendUint64(out, e.row.high)
	out = binary.LittleEndian.AppendUint64(out, e.row.low)
	out = binary.LittleEndian.AppendUint64(out, uint64(e.offset))
	out = binary.LittleEndian.AppendUint32(out, e.spelling)
	return append(out, oneIf(e.late), oneIf(e.outside))
}

func (e *entry) decode(in *[entrySize]byte) {
	e.key.high = binary.LittleEndian.Uint64(in[0:])
	e.key.low = binary.LittleEndian.Uint64(in[8:])
	e.row.high = binary.LittleEndian.Uint64(in[16:])
	e.row.low = binary.LittleEndian.Uint64(in[24:])
	e.offset = int64(binary.LittleEndian.Uint64(in[32:]))
	e.spelling = binary.LittleEndian.Uint32(in[40:])
	e.late = in[44] == 1
	e.outside = in[45] == 1
}
