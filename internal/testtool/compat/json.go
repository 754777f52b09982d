package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// JSONFields lists the fields of a JSON document with their kinds, such as "run .runs[].period: string".
// A field that is null is listed with no kind, because null stands in for a value of any kind.
func JSONFields(name string, document []byte) ([]string, error) {
	var value any
	if err := json.Unmarshal(document, &value); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", name, err)
	}
	return appendFields(nil, name+" ", value), nil
}

func appendFields(facts []string, path string, value any) []string {
	facts = append(facts, path+": present")
	switch value := value.(type) {
	case bool:
		facts = append(facts, path+": boolean")
	case float64:
		facts = append(facts, path+": number")
	case string:
		facts = append(facts, path+": string")
	case []any:
		facts = append(facts, path+": list")
		for _, item := range value {
			facts = appendFields(facts, path+"[]", item)
		}
	case map[string]any:
		facts = append(facts, path+": object")
		for key, field := range value {
			facts = appendFields(facts, path+"."+key, field)
		}
	}
	return facts
}

// JSONValues lists the values in a JSON document, such as `log .entries[0].action: "add"`.
func JSONValues(name string, document []byte) ([]string, error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()

	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", name, err)
	}
	return appendValues(nil, name+" ", value), nil
}

func appendValues(facts []string, path string, value any) []string {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			facts = appendValues(facts, fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		for key, field := range value {
			facts = appendValues(facts, path+"."+key, field)
		}
	case string:
		facts = append(facts, fmt.Sprintf("%s: %q", path, value))
	default:
		facts = append(facts, fmt.Sprintf("%s: %v", path, value))
	}
	return facts
}
