package reconcile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync"
)

const (
	// runLength is how many entries are sorted in memory at a time.
	runLength   = 1 << runBits
	runBits     = 16
	writeBuffer = 256 << 10
)

// scratch is a temporary file that only its owner can read.
type scratch struct {
	*os.File
	// pending has not been written yet. size includes it.
	pending []byte
	size    int64
	// linked is set where the system would not remove the file while it is open.
	linked bool
}

func (s *scratch) create(folder string) error {
	file, err := os.CreateTemp(folder, "hatbus-reconcile-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary file: %w; give --temp-dir a folder with room for both tables", err)
	}
	// Without a name, it is gone even if the process is killed.
	*s = scratch{File: file, pending: s.pending[:0], linked: os.Remove(file.Name()) != nil}
	return nil
}

// grew is called after pending was appended to, with its earlier length.
func (s *scratch) grew(from int) error {
	if s.size += int64(len(s.pending) - from); len(s.pending) < writeBuffer {
		return nil
	}
	return s.flush()
}

func (s *scratch) flush() error {
	_, err := s.Write(s.pending)
	if s.pending = s.pending[:0]; err != nil {
		return fmt.Errorf("cannot write a temporary file: %w; give --temp-dir a folder with room for both tables", err)
	}
	return nil
}

func (s *scratch) close() error {
	if err := s.Close(); err != nil || !s.linked {
		return err
	}
	return os.Remove(s.Name())
}

// spill holds one side's rows as they were read, and their entries in sorted runs.
type spill struct {
	rows, runs    scratch
	entries       []entry
	starts, order []int32
	// ends holds 0, and then where each run ends.
	ends   []int64
	record []byte
	cells  [][]byte
}

// spills keeps their buffers for a rehearsed migration, which compares thousands of small tables.
var spills = sync.Pool{New: func() any { return new(spill) }}

func newSpill(folder string) (*spill, error) {
	s := spills.Get().(*spill)
	s.entries, s.ends = s.entries[:0], []int64{0}
	if err := s.rows.create(folder); err != nil {
		return nil, err
	}
	if err := s.runs.create(folder); err != nil {
		return nil, errors.Join(err, s.rows.close())
	}
	return s, nil
}

func (s *spill) close() error {
	defer spills.Put(s)
	return errors.Join(s.rows.close(), s.runs.close())
}

// store keeps a row as its size in 4 bytes, and each cell after its length plus one; 0 is NULL. It returns the row's offset.
func (s *spill) store(cells [][]byte) (int64, error) {
	offset, from := s.rows.size, len(s.rows.pending)
	record := append(s.rows.pending, 0, 0, 0, 0)
	for _, cell := range cells {
		record = append(binary.AppendUvarint(record, uint64(len(cell))+uint64(flag(cell != nil))), cell...)
	}
	binary.LittleEndian.PutUint32(record[from:], uint32(len(record)-from))
	s.rows.pending = record
	return offset, s.rows.grew(from)
}

func (s *spill) add(e *entry) error {
	if s.entries = append(s.entries, *e); len(s.entries) < runLength {
		return nil
	}
	return s.writeRun()
}

// fetch returns a stored row. Its cells hold until the next call.
func (s *spill) fetch(offset int64) ([][]byte, error) {
	// One read is enough for a row no larger than the last, or a little more.
	s.record = slices.Grow(s.record[:0], len(s.record)+128)[:len(s.record)+128]
	got, err := s.rows.ReadAt(s.record, offset)
	if size := int(binary.LittleEndian.Uint32(s.record)); got >= size && got >= 4 {
		s.record, err = s.record[:size], nil
	} else if err == nil {
		s.record = slices.Grow(s.record[:0], size)[:size]
		_, err = s.rows.ReadAt(s.record, offset)
	}
	if err != nil {
		return nil, fmt.Errorf("read a temporary file: %w", err)
	}
	s.cells = s.cells[:0]
	for rest := s.record[4:]; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		var cell []byte
		if rest = rest[size:]; length > 0 {
			cell, rest = rest[:length-1], rest[length-1:]
		}
		s.cells = append(s.cells, cell)
	}
	return s.cells, nil
}

// writeRun sorts the entries' indexes by the first bits of the key, which are evenly spread, and then each few that share them.
func (s *spill) writeRun() error {
	entries, size := s.entries, min(bits.Len(uint(len(s.entries))), runBits)
	if len(s.order) < 1<<size {
		s.starts, s.order = make([]int32, 1<<size+1), make([]int32, 1<<size)
	}
	starts := s.starts[:1<<size+1]
	clear(starts)
	for i := range entries {
		starts[entries[i].key[0]>>(64-size)]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for i := range entries {
		place := &starts[entries[i].key[0]>>(64-size)]
		*place--
		s.order[*place] = int32(i)
	}
	byEntry := func(a, b int32) int { return entries[a].compare(&entries[b]) }
	for i := range 1 << size {
		if starts[i+1]-starts[i] > 1 {
			slices.SortFunc(s.order[starts[i]:starts[i+1]], byEntry)
		}
	}
	for some := range slices.Chunk(s.order[:len(entries)], 1024) {
		from := len(s.runs.pending)
		for _, i := range some {
			s.runs.pending = entries[i].appendTo(s.runs.pending)
		}
		if err := s.runs.grew(from); err != nil {
			return err
		}
	}
	s.entries, s.ends = entries[:0], append(s.ends, s.runs.size)
	return nil
}

// seal ends the writing.
func (s *spill) seal() error {
	return cmp.Or(s.writeRun(), s.rows.flush(), s.runs.flush())
}
