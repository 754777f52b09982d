package config_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/config"
)

type color string

type shape struct {
	Kind   color `yaml:"kind" required:"true" doc:"Which."`
	Shade  int   `yaml:"shade" kinds:"red" range:"1..9" doc:"How dark."`
	Hidden int   `yaml:"-"`
}

func TestSchemaFollowsTheTags(t *testing.T) {
	type settings struct {
		Color color    `yaml:"color,omitempty" default:"red" doc:"A word."`
		Sizes []int    `yaml:"sizes" range:"1.." doc:"Numbers."`
		Names []string `yaml:"names" doc:"One or many."`
		Day   string   `yaml:"day" form:"day" required:"true" doc:"A form."`
		Shape *shape   `yaml:"shape" doc:"Short or long."`
	}
	forms := config.Forms{
		ByType: map[reflect.Type]config.Schema{
			reflect.TypeFor[color](): config.Enum([]color{"red", "blue"}),
			reflect.TypeFor[shape](): {Const: 0},
		},
		ByName: map[string]config.Schema{"day": {Type: "string", Pattern: "day$"}},
		Kinds:  map[string]string{"red": "Warm."},
	}
	const kind = `"kind": {"description": "Which.", "enum": ["red", "blue"]}`
	const want = `{"type": "object", "additionalProperties": false, "required": ["day"], "properties": {
		"color": {"description": "A word.", "enum": ["red", "blue"], "default": "red"},
		"sizes": {"description": "Numbers.", "type": "array", "items": {"type": "integer", "minimum": 1}},
		"names": {"description": "One or many.",
			"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]},
		"day": {"description": "A form.", "type": "string", "pattern": "day$"},
		"shape": {"description": "Short or long.", "anyOf": [
			{"const": 0},
			{"type": "object", "required": ["kind"], "properties": {` + kind + `}, "allOf": [
				{"if": {"properties": {"kind": {"const": "red"}}},
				 "then": {"description": "Warm.", "type": "object", "additionalProperties": false, "required": ["kind"],
					"properties": {` + kind + `,
						"shade": {"description": "How dark.", "type": "integer", "minimum": 1, "maximum": 9}}}},
				{"if": {"properties": {"kind": {"const": "blue"}}},
				 "then": {"type": "object", "additionalProperties": false, "required": ["kind"],
					"properties": {` + kind + `}}}]}]}}}`

	schema, err := forms.SchemaOf(reflect.TypeFor[settings]())
	if err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(schema)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(parseJSON(t, want), parseJSON(t, string(got))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func parseJSON(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSchemaRefusesWhatItCannotDescribe(t *testing.T) {
	type noDescription struct {
		Size int `yaml:"size"`
	}
	type nested struct {
		Parts []noDescription `yaml:"parts" doc:"Parts."`
	}
	type noChoices struct {
		Color color `yaml:"color" doc:"A word."`
	}
	type unknownForm struct {
		Day string `yaml:"day" form:"day" doc:"A day."`
	}
	type ownText struct {
		At time.Time `yaml:"at" doc:"An instant."`
	}

	for want, value := range map[string]any{
		"parts: size: the key has no description": nested{},
		"color: config_test.color needs an entry": noChoices{},
		`day: the form "day" needs an entry`:      unknownForm{},
		"at: time.Time reads its own text":        ownText{},
	} {
		_, err := new(config.Forms).SchemaOf(reflect.TypeOf(value))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
