package airflow

import (
	"bytes"
	"math"
	"regexp"
	"time"
)

// object is a JSON object of a serialized DAG. Its methods give the zero value for a key that is missing or of another
// type. Airflow writes a value either plainly or as {"__type": …, "__var": …}, and they read both.
type object map[string]any

func unwrap(value any) any {
	if wrapper, ok := value.(map[string]any); ok && wrapper["__type"] != nil {
		if inner, wrapped := wrapper["__var"]; wrapped {
			return inner
		}
	}
	return value
}

func asObject(value any) object {
	fields, _ := unwrap(value).(map[string]any)
	return fields
}

func (o object) object(key string) object { return asObject(o[key]) }

func (o object) list(key string) []any {
	items, _ := unwrap(o[key]).([]any)
	return items
}

func (o object) text(key string) string {
	text, _ := unwrap(o[key]).(string)
	return text
}

func (o object) texts(key string) []string {
	var texts []string
	for _, item := range o.list(key) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (o object) flag(key string) bool {
	flag, _ := unwrap(o[key]).(bool)
	return flag
}

func (o object) number(key string) float64 {
	number, _ := unwrap(o[key]).(float64)
	return number
}

func (o object) duration(key string) time.Duration { return seconds(o.number(key)) }

func (o object) time(key string) time.Time {
	epoch, ok := unwrap(o[key]).(float64)
	if !ok {
		return time.Time{}
	}
	return time.UnixMicro(int64(math.Round(epoch * 1e6))).UTC()
}

// seconds stops at 100 years, which stands for "never" in such settings as a time-out.
func seconds(n float64) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(math.Round(max(-century, min(n, century))*1e6)) * time.Microsecond
}

// stringOrNonFinite matches a string, or a number that Python writes and JSON lacks.
var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

func withoutNonFinite(definition []byte) []byte {
	if !bytes.Contains(definition, []byte("Infinity")) && !bytes.Contains(definition, []byte("NaN")) {
		return definition
	}
	return stringOrNonFinite.ReplaceAllFunc(definition, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	})
}
