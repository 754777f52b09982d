package reconcile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
)

// A run is as many entries as are sorted in memory at a time.
const (
	runBits   = 16
	runLength = 1 << runBits
)

// spill holds one side's rows as they were read, and their entries in sorted runs.
type spill struct {
	rows tempFile
	runs tempFile
	// runEnds has the offset at which each run ends.
	runEnds []int64
	// entries is the run that is being collected.
	entries []entry

	// These are buffers of sortEntries and of fetch.
	bucketStarts []int32
	order        []int32
	record       []byte
	cells        [][]byte
	// blocks are those that merge sends. The join holds one and the channel another, so each is free after four turns.
	blocks [4][]entry
}

// spills keeps their buffers for a rehearsed migration, which compares thousands of small tables.
var spills = sync.Pool{New: func() any { return new(spill) }}

func newSpill(folder string) (*spill, error) {
	s := spills.Get().(*spill)
	s.entries = s.entries[:0]
	s.runEnds = s.runEnds[:0]

	if err := s.rows.start(folder); err != nil {
		return nil, err
	}
	if err := s.runs.start(folder); err != nil {
		return nil, errors.Join(err, s.rows.close())
	}
	return s, nil
}

func (s *spill) close() error {
	defer spills.Put(s)
	return errors.Join(s.rows.close(), s.runs.close())
}

// A stored row starts with its size. Each cell follows its length plus one, and NULL is a length of 0.
const rowSizeBytes = 4

// store keeps a row, and returns its offset.
func (s *spill) store(cells [][]byte) (int64, error) {
	offset := s.rows.size()
	start := len(s.rows.pending)

	out := binary.LittleEndian.AppendUint32(s.rows.pending, 0)
	for _, cell := range cells {
		if cell == nil {
			out = append(out, 0)
			continue
		}
		out = binary.AppendUvarint(out, uint64(len(cell))+1)
		out = append(out, cell...)
	}
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start))

	s.rows.pending = out
	return offset, s.rows.flushIfFull()
}

// fetch returns a stored row. Its cells are valid until the next call.
func (s *spill) fetch(offset int64) ([][]byte, error) {
	if err := s.readRecord(offset); err != nil {
		return nil, fmt.Errorf("read a temporary file: %w", err)
	}

	s.cells = s.cells[:0]
	rest := s.record[rowSizeBytes:]
	for len(rest) > 0 {
		lengthPlusOne, used := binary.Uvarint(rest)
		rest = rest[used:]
		if lengthPlusOne == 0 {
			s.cells = append(s.cells, nil)
			continue
		}
		s.cells = append(s.cells, rest[:lengthPlusOne-1])
		rest = rest[lengthPlusOne-1:]
	}
	return s.cells, nil
}

// readRecord needs only one read for a row that is not much larger than the last.
func (s *spill) readRecord(offset int64) error {
	const allowance = 128

	s.record = resize(s.record, len(s.record)+allowance)
	got, err := s.rows.ReadAt(s.record, offset)
	if got < rowSizeBytes {
		return err
	}

	size := int(binary.LittleEndian.Uint32(s.record))
	s.record = resize(s.record, size)
	if got >= size {
		return nil
	}
	_, err = s.rows.ReadAt(s.record, offset)
	return err
}

// resize returns a slice of a length. It keeps the contents only if the slice has the capacity.
func resize[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

func (s *spill) add(e *entry) error {
	s.entries = append(s.entries, *e)
	if len(s.entries) < runLength {
		return nil
	}
	return s.writeRun()
}

func (s *spill) writeRun() error {
	for _, i := range s.sortEntries() {
		s.runs.pending = s.entries[i].appendTo(s.runs.pending)
		if err := s.runs.flushIfFull(); err != nil {
			return err
		}
	}
	s.entries = s.entries[:0]
	s.runEnds = append(s.runEnds, s.runs.size())
	return nil
}

// sortEntries returns the indexes of the entries in their order. The keys are hashes, and so are evenly spread: a
// counting sort by their first bits leaves only a few entries in each bucket to be sorted by comparison.
func (s *spill) sortEntries() []int32 {
	entries := s.entries
	bucketBits := min(bits.Len(uint(len(entries))), runBits)
	buckets := 1 << bucketBits
	shift := 64 - bucketBits

	s.order = resize(s.order, len(entries))
	s.bucketStarts = resize(s.bucketStarts, buckets+1)
	order := s.order
	starts := s.bucketStarts
	clear(starts)

	// Each bucket first gets the place of its end, and moves that back for every entry that it is given.
	for i := range entries {
		starts[entries[i].key.high>>shift]++
	}
	for bucket := range buckets {
		starts[bucket+1] += starts[bucket]
	}
	for i := range entries {
		bucket := entries[i].key.high >> shift
		starts[bucket]--
		order[starts[bucket]] = int32(i)
	}

	byEntry := func(a, b int32) int { return entries[a].compare(&entries[b]) }
	for bucket := range buckets {
		if members := order[starts[bucket]:starts[bucket+1]]; len(members) > 1 {
			slices.SortFunc(members, byEntry)
		}
	}
	return order
}

// seal ends the writing.
func (s *spill) seal() error {
	if err := s.writeRun(); err != nil {
		return err
	}
	return cmp.Or(s.rows.seal(), s.runs.seal())
}
