package history

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/hatbus/hatbus/internal/text/delimited"
)

// Read reads a table of arrivals or a listing of files, and tells which from its start. Errors call the file name.
func Read(source io.Reader, name string, opts Options) (*History, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	text, err := delimited.Open(source, name)
	if err != nil {
		return nil, err
	}

	tool, firstLine := findTool(text.Head())
	switch {
	case text.HasHeader("arrived_at"):
		// This comes first, since the title above a header may look like any other format.
		return readTable(text, opts)
	case text.HasHeader(fileName, pipeTime), text.HasHeader(fileName, loadTime):
		return readCopyHistory(text, opts)
	case tool != nil:
		return tool.read(text, firstLine, opts)
	case startsJSON(text.Head()):
		return readS3API(text, opts)
	}
	return readTable(text, opts)
}

// complete checks the options, and fills in the zones that they leave out.
func (o *Options) complete() error {
	if _, ok := orderFlags[o.DateOrder]; !ok {
		return fmt.Errorf("--date-order %s is not an order: give dmy or mdy", delimited.Quote(o.DateOrder))
	}
	o.Zone = cmp.Or(o.Zone, time.UTC)
	o.ListingZone = cmp.Or(o.ListingZone, o.Zone)
	return nil
}
