package reconcile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

const (
	// mergeMemory is shared by the runs of one side as they are read back.
	mergeMemory = 8 << 20
	blockLength = 1 << 12
)

// entry stands for one row. Half of a SHA-256 is enough to pair rows off; the partitions' sums use all of it.
type entry struct {
	key, row [2]uint64
	// offset is where the row is stored. spelling tells apart the ways of writing one canonical row.
	offset   int64
	spelling uint32
	// late is set for a row stamped after the cutoff, and outside for one that is also outside the chosen partitions.
	late, outside bool
}

const entrySize = 46

// compare orders entries by key, then the late ones first, then by row.
func (a *entry) compare(b *entry) int {
	if order := comparePair(a.key, b.key); order != 0 {
		return order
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
	le := binary.LittleEndian
	out = le.AppendUint64(le.AppendUint64(out, a.key[0]), a.key[1])
	out = le.AppendUint64(le.AppendUint64(out, a.row[0]), a.row[1])
	return append(le.AppendUint32(le.AppendUint64(out, uint64(a.offset)), a.spelling), flag(a.late), flag(a.outside))
}

func (a *entry) read(in *[entrySize]byte) {
	le := binary.LittleEndian
	a.key[0], a.key[1], a.row[0], a.row[1], a.offset = le.Uint64(in[:]), le.Uint64(in[8:]), le.Uint64(in[16:]), le.Uint64(in[24:]), int64(le.Uint64(in[32:]))
	a.spelling, a.late, a.outside = le.Uint32(in[40:]), in[44] == 1, in[45] == 1
}

// run is one sorted run as it is read back.
type run struct {
	entry
	from *bufio.Reader
}

// step reads the run's next entry, and returns io.EOF if it has none.
func (r *run) step() error {
	data, err := r.from.Peek(entrySize)
	if err != nil && (len(data) > 0 || !errors.Is(err, io.EOF)) {
		return fmt.Errorf("read a temporary file: %w", cmp.Or(errors.Unwrap(err), io.ErrUnexpectedEOF))
	} else if err != nil {
		return io.EOF
	}
	r.read((*[entrySize]byte)(data))
	_, err = r.from.Discard(entrySize)
	return err
}

// head is a run in a heap, with the start of its next key at hand.
type head struct {
	key uint64
	*run
}

func (a head) before(b head) bool {
	return a.key < b.key || a.key == b.key && a.compare(&b.entry) < 0
}

// merge yields a side's entries in order, in blocks, until they end or yield returns false.
func (s *spill) merge(yield func([]entry) bool) error {
	var heap []head
	for i, end := range s.ends[1:] {
		size := min(max(mergeMemory/len(s.ends), 1<<10), 32<<10)
		r := &run{from: bufio.NewReaderSize(io.NewSectionReader(s.runs.File, s.ends[i], end-s.ends[i]), size)}
		if err := r.step(); err == nil {
			heap = append(heap, head{r.key[0], r})
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	slices.SortFunc(heap, func(a, b head) int { return a.compare(&b.entry) })

	// The reader holds one block and a channel another, so the fourth back is free again.
	var blocks [4][]entry
	for turn := 0; len(heap) > 0; turn++ {
		block := slices.Grow(blocks[turn%len(blocks)][:0], int(min(s.runs.size/entrySize, blockLength)))
		for len(heap) > 0 && len(block) < blockLength {
			top := heap[0]
			block = append(block, top.entry)
			switch err := top.step(); {
			case err == nil:
				top.key = top.run.key[0]
			case errors.Is(err, io.EOF):
				top, heap = heap[len(heap)-1], heap[:len(heap)-1]
			default:
				return err
			}
			sink(heap, top)
		}
		if blocks[turn%len(blocks)] = block; !yield(block) {
			break
		}
	}
	return nil
}

// sink puts h in place of the heap's first.
func sink(heap []head, h head) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) {
			child += int(flag(heap[child+1].before(heap[child])))
		}
		if !heap[child].before(h) {
			break
		}
		heap[at] = heap[child]
	}
	if len(heap) > 0 {
		heap[at] = h
	}
}

// cursor reads the entries that a goroutine of its own merges.
type cursor struct {
	block  []entry
	blocks chan []entry
	// err is set before blocks is closed.
	err error
}

func (s *spill) open(ctx context.Context, running *sync.WaitGroup) *cursor {
	c := &cursor{blocks: make(chan []entry, 1)}
	running.Go(func() {
		defer close(c.blocks)
		c.err = s.merge(func(block []entry) bool {
			select {
			case c.blocks <- block:
				return true
			case <-ctx.Done():
				return false
			}
		})
	})
	c.block = <-c.blocks
	return c
}

// peek returns the next entry if it has this key, or else nil.
func (c *cursor) peek(key [2]uint64) *entry {
	if len(c.block) == 0 || c.block[0].key != key {
		return nil
	}
	return &c.block[0]
}

// next removes and returns the next entry.
func (c *cursor) next() entry {
	e := c.block[0]
	if c.block = c.block[1:]; len(c.block) == 0 {
		c.block = <-c.blocks
	}
	return e
}
