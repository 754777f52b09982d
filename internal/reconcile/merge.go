package reconcile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// mergeMemory is shared by the runs of one side as they are read back.
const mergeMemory = 8 << 20

// entry stands for one row. Half of a SHA-256 is enough to pair rows off; the partitions' sums use all of it.
type entry struct {
	key, row [2]uint64
	// offset is where the row is stored. spelling tells apart the ways of writing one canonical row.
	offset   uint64
	spelling uint32
	// late is set for a row stamped after the cutoff, and outside for one that is also outside the chosen partitions.
	late, outside bool
}

const entrySize = 46

// compare orders entries by key, then the late ones first, then by row.
func (a *entry) compare(b *entry) int {
	if a.key != b.key {
		return comparePair(a.key, b.key)
	}
	if a.late != b.late {
		return int(flag(b.late)) - int(flag(a.late))
	}
	return comparePair(a.row, b.row)
}

func comparePair(a, b [2]uint64) int {
	if a[0] != b[0] {
		return cmp.Compare(a[0], b[0])
	}
	return cmp.Compare(a[1], b[1])
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (a *entry) appendTo(out []byte) []byte {
	for _, word := range [...]uint64{a.key[0], a.key[1], a.row[0], a.row[1], a.offset} {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return append(binary.LittleEndian.AppendUint32(out, a.spelling), flag(a.late), flag(a.outside))
}

func (a *entry) read(in *[entrySize]byte) {
	word := binary.LittleEndian.Uint64
	a.key, a.row, a.offset = [2]uint64{word(in[:]), word(in[8:])}, [2]uint64{word(in[16:]), word(in[24:])}, word(in[32:])
	a.spelling, a.late, a.outside = binary.LittleEndian.Uint32(in[40:]), in[44] == 1, in[45] == 1
}

// merger reads a side's entries in order.
type merger struct {
	// heap holds the runs that have entries left. The first has the next.
	heap []*run
	err  error
}

type run struct {
	entry
	from *bufio.Reader
}

func (s *spill) merge() *merger {
	m, start := &merger{}, int64(0)
	for _, end := range s.ends {
		r := &run{from: bufio.NewReaderSize(io.NewSectionReader(s.runs, start, end-start), min(max(mergeMemory/len(s.ends), 1<<10), 64<<10))}
		if start = end; m.step(r) {
			m.heap = append(m.heap, r)
		}
	}
	slices.SortFunc(m.heap, func(a, b *run) int { return a.compare(&b.entry) })
	return m
}

func (m *merger) step(r *run) bool {
	data, err := r.from.Peek(entrySize)
	if err != nil {
		if len(data) > 0 || !errors.Is(err, io.EOF) {
			m.err = fmt.Errorf("read a temporary file: %w", err)
		}
		return false
	}
	r.read((*[entrySize]byte)(data))
	_, _ = r.from.Discard(entrySize) // it is in the buffer
	return true
}

// peek returns the next entry if it has this key, or else nil. It holds until next is called.
func (m *merger) peek(key [2]uint64) *entry {
	if len(m.heap) == 0 || m.heap[0].key != key {
		return nil
	}
	return &m.heap[0].entry
}

// next removes and returns the next entry.
func (m *merger) next() entry {
	top, heap := m.heap[0].entry, m.heap
	if !m.step(heap[0]) {
		heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		m.heap = heap
	}
	for i, child := 0, 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].compare(&heap[child].entry) < 0 {
			child++
		}
		if heap[i].compare(&heap[child].entry) <= 0 {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	return top
}
