package location

import (
	"context"
	"errors"
)

func openPostgres(context.Context, string, string) (Table, error) { return nil, errors.ErrUnsupported }
