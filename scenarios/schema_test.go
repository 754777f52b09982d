package scenarios

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	var root map[string]any
	if err := json.Unmarshal([]byte(schema), &root); err != nil {
		t.Fatal(err)
	}
	described, loaded := map[string]bool{}, map[string]bool{}
	var inSchema func(node any, path string)
	inSchema = func(node any, path string) {
		object, _ := node.(map[string]any)
		for key, value := range object {
			switch key {
			case "$ref":
				inSchema(root["definitions"].(map[string]any)[strings.TrimPrefix(value.(string), "#/definitions/")], path)
			case "items", "then":
				inSchema(value, path)
			case "anyOf", "allOf":
				for _, option := range value.([]any) {
					inSchema(option, path)
				}
			case "properties":
				for name, property := range value.(map[string]any) {
					described[path+name] = true
					inSchema(property, path+name+".")
				}
			}
		}
	}
	var inType func(of reflect.Type, path string)
	inType = func(of reflect.Type, path string) {
		switch of.Kind() {
		case reflect.Slice, reflect.Pointer:
			inType(of.Elem(), path)
		case reflect.Struct:
			for field := range of.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "-" {
					loaded[path+name] = true
					inType(field.Type, path+name+".")
				}
			}
		}
	}
	inSchema(root, "")
	inType(reflect.TypeFor[file](), "")
	if diff := cmp.Diff(slices.Sorted(maps.Keys(loaded)), slices.Sorted(maps.Keys(described))); diff != "" || len(loaded) < 50 {
		t.Errorf("%d keys (-loader +schema):\n%s", len(loaded), diff)
	}
}
