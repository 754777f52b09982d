package reconcile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
)

const (
	// mergeMemory is shared by the runs of one side as they are read back.
	mergeMemory  = 8 << 20
	minRunBuffer = 1 << 10
	maxRunBuffer = 32 << 10
	// blockLength is how many entries the merge hands to the join at a time.
	blockLength = 1 << 12
)

// runReader reads one sorted run back.
type runReader struct {
	current entry
	from    *bufio.Reader
}

// advance reads the next entry, and reports whether there was one.
func (r *runReader) advance() (bool, error) {
	data, err := r.from.Peek(entrySize)
	if err == nil {
		r.current.decode((*[entrySize]byte)(data))
		_, err = r.from.Discard(entrySize)
		return true, err
	}

	if errors.Is(err, io.EOF) {
		if len(data) == 0 {
			return false, nil
		}
		err = io.ErrUnexpectedEOF
	}
	return false, fmt.Errorf("read a temporary file: %w", err)
}

// runHeap has the runs that are not used up, with the lowest entry first. It does without container/heap, whose calls
// through an interface would be made for every row.
type runHeap []heapItem

// heapItem keeps the start of its run's key at hand, which decides nearly every comparison.
type heapItem struct {
	keyStart uint64
	run      *runReader
}

func (a heapItem) before(b heapItem) bool {
	if a.keyStart != b.keyStart {
		return a.keyStart < b.keyStart
	}
	return a.run.current.compare(&b.run.current) < 0
}

func (s *spill) openRuns() (runHeap, error) {
	bufferSize := min(max(mergeMemory/len(s.runEnds), minRunBuffer), maxRunBuffer)

	var heap runHeap
	start := int64(0)
	for _, end := range s.runEnds {
		section := io.NewSectionReader(&s.runs, start, end-start)
		run := &runReader{from: bufio.NewReaderSize(section, min(bufferSize, int(end-start)+entrySize))}
		start = end

		more, err := run.advance()
		if err != nil {
			return nil, err
		}
		if more {
			heap = append(heap, heapItem{keyStart: run.current.key.high, run: run})
		}
	}

	// A sorted list is a heap.
	slices.SortFunc(heap, func(a, b heapItem) int { return a.run.current.compare(&b.run.current) })
	return heap, nil
}

// fill appends the lowest entries to a block until it is full, or the runs have ended.
func (h *runHeap) fill(block []entry) ([]entry, error) {
	heap := *h
	for len(heap) > 0 && len(block) < blockLength {
		top := heap[0]
		block = append(block, top.run.current)

		more, err := top.run.advance()
		if err != nil {
			return nil, err
		}
		if more {
			top.keyStart = top.run.current.key.high
		} else {
			top = heap[len(heap)-1]
			heap = heap[:len(heap)-1]
		}
		heap.replaceTop(top)
	}
	*h = heap
	return block, nil
}

// replaceTop puts an item in the place of the first, and moves it down to where it belongs.
func (h runHeap) replaceTop(item heapItem) {
	if len(h) == 0 {
		return
	}

	at := 0
	for {
		child := 2*at + 1
		if child >= len(h) {
			break
		}
		if child+1 < len(h) {
			// This is a sum, since a branch would be mispredicted half of the time.
			child += int(oneIf(h[child+1].before(h[child])))
		}
		if !h[child].before(item) {
			break
		}
		h[at] = h[child]
		at = child
	}
	h[at] = item
}

// merge sends a side's entries in order, in blocks, until they end or ctx does.
func (s *spill) merge(ctx context.Context, to chan<- []entry) error {
	heap, err := s.openRuns()
	if err != nil {
		return err
	}
	capacity := int(min(s.runs.size()/entrySize, blockLength))

	for turn := 0; len(heap) > 0; turn++ {
		block := &s.blocks[turn%len(s.blocks)]
		*block, err = heap.fill(slices.Grow((*block)[:0], capacity))
		if err != nil {
			return err
		}

		select {
		case to <- *block:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// entryStream gives the entries of one side in order. A goroutine of its own merges them.
type entryStream struct {
	// block has the next entries. It is empty only at the end.
	block  []entry
	blocks chan []entry
	// err is set before blocks is closed.
	err error
}

func (s *spill) stream(ctx context.Context, running *sync.WaitGroup) *entryStream {
	stream := &entryStream{blocks: make(chan []entry, 1)}
	running.Go(func() {
		defer close(stream.blocks)
		stream.err = s.merge(ctx, stream.blocks)
	})
	stream.block = <-stream.blocks
	return stream
}

func (s *entryStream) ended() bool { return len(s.block) == 0 }

// isAt reports whether the next entry has a key.
func (s *entryStream) isAt(key hash128) bool { return !s.ended() && s.block[0].key == key }

// isLateAt reports whether a key has a late entry, which would be its first.
func (s *entryStream) isLateAt(key hash128) bool { return s.isAt(key) && s.block[0].late }

// take removes and returns the next entry, if it has a key.
func (s *entryStream) take(key hash128) (entry, bool) {
	if !s.isAt(key) {
		return entry{}, false
	}
	taken := s.block[0]
	s.block = s.block[1:]
	if s.ended() {
		s.block = <-s.blocks
	}
	return taken, true
}
