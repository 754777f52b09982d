package location

import (
	"errors"
)

func openParquet(string) (Table, error) { return nil, errors.ErrUnsupported }
