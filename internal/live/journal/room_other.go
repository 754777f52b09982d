//go:build !linux && !darwin

package journal

func freeBytes(string) (free int64, isKnown bool) { return 0, false }
