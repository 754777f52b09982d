package location

import (
	"context"
	"errors"
)

func openSQLite(context.Context, string, string) (Table, error) { return nil, errors.ErrUnsupported }
