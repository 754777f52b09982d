package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// spillBytes is how much of a spilled column is written, and later held, at once.
const spillBytes = 24 << 10

// spill is a temporary file of batches, made when it is first needed.
type spill struct {
	folder string
	file   *os.File
	size   int64
}

// drain reads a source to its end, and returns one that gives the same cells from the file.
func (s *spill) drain(ctx context.Context, source batchSource) (batchSource, error) {
	var lengths []int
	var batch, joined []byte
	offset := s.size
	for ended := false; !ended; {
		var err error
		batch, err = source(batch[:0])
		if ended = errors.Is(err, errChunkEnd); err != nil && !ended {
			return nil, err
		}
		if joined = append(joined, batch...); len(joined) >= spillBytes || ended && len(joined) > 0 {
			if err := s.write(ctx, joined); err != nil {
				return nil, err
			}
			lengths, joined = append(lengths, len(joined)), joined[:0]
		}
	}
	return func(buffer []byte) ([]byte, error) {
		if len(lengths) == 0 {
			return buffer, errChunkEnd
		}
		buffer = slices.Grow(buffer, lengths[0])[:lengths[0]]
		_, err := s.file.ReadAt(buffer, offset)
		offset, lengths = offset+int64(len(buffer)), lengths[1:]
		return buffer, spillFailure(err)
	}, nil
}

func (s *spill) write(ctx context.Context, batch []byte) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.folder, "hatbus-parquet-"); err != nil {
			return spillFailure(err)
		}
		// With no name it cannot outlive the process. Where the system refuses, Close tries again.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.WriteAt(batch, s.size)
	s.size += int64(len(batch))
	return spillFailure(err)
}

func spillFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a Parquet row group that is too large for memory needs a temporary file: %w; make room there, or choose another temporary folder", err)
}

func (s *spill) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
