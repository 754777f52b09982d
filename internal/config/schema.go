package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// Schema is the part of JSON Schema, draft 7, that settings need.
type Schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Ref         string            `json:"$ref,omitempty"`
	Definitions map[string]Schema `json:"definitions,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`

	Type     string   `json:"type,omitempty"`
	Const    any      `json:"const,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	Default  any      `json:"default,omitempty"`
	Examples []string `json:"examples,omitempty"`

	Minimum   *float64 `json:"minimum,omitempty"`
	Maximum   *float64 `json:"maximum,omitempty"`
	Pattern   string   `json:"pattern,omitempty"`
	MinLength int      `json:"minLength,omitempty"`
	MaxLength int      `json:"maxLength,omitempty"`

	Items    *Schema `json:"items,omitempty"`
	MinItems int     `json:"minItems,omitempty"`

	Required []string `json:"required,omitempty"`
	// AdditionalProperties is false, or the schema of the values of a map.
	AdditionalProperties any                 `json:"additionalProperties,omitempty"`
	MinProperties        int                 `json:"minProperties,omitempty"`
	MaxProperties        int                 `json:"maxProperties,omitempty"`
	Properties           map[string]Schema   `json:"properties,omitempty"`
	Dependencies         map[string][]string `json:"dependencies,omitempty"`

	AnyOf []Schema `json:"anyOf,omitempty"`
	AllOf []Schema `json:"allOf,omitempty"`
	Not   *Schema  `json:"not,omitempty"`
	If    *Schema  `json:"if,omitempty"`
	Then  *Schema  `json:"then,omitempty"`
}

// Enum returns the schema of a value that is one of some words.
func Enum[Word ~string](choices []Word) Schema {
	var schema Schema
	for _, word := range choices {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}

// Forms says what types and tags cannot: how single values are written, and the rules that span several keys.
type Forms struct {
	// ByType has an entry for each named type that is written as one value, such as a duration or a choice of words.
	// If the type is a struct with keys, that is its short form, and the keys are its long form.
	ByType map[reflect.Type]Schema
	// ByName has an entry for each value of the tag form.
	ByName map[string]Schema
	// Rules has, for a struct, the schema to which its keys are added.
	Rules map[reflect.Type]Schema
	// Kinds describes the values of the keys called "kind".
	Kinds map[string]string
}

// SchemaOf describes a type. It fails if a key has no description, or if nothing says how a value is written.
func (f *Forms) SchemaOf(t reflect.Type) (Schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}

	short, hasShort := f.ByType[t]
	hasKeys := len(Keys(t)) > 0
	switch {
	case hasShort && hasKeys:
		long, err := f.structSchema(t)
		return Schema{AnyOf: []Schema{short, long}}, err
	case hasShort:
		return short, nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return Schema{}, fmt.Errorf("%s reads its own text, and needs an entry in Forms.ByType", t)
	case hasKeys:
		return f.structSchema(t)
	case t.Kind() == reflect.Slice:
		return f.listSchema(t)
	case t.Kind() == reflect.Map:
		value, err := f.SchemaOf(t.Elem())
		return Schema{Type: "object", AdditionalProperties: value}, err
	}

	name, ok := jsonTypes[t]
	if !ok {
		return Schema{}, fmt.Errorf("%s needs an entry in Forms.ByType", t)
	}
	return Schema{Type: name}, nil
}

var jsonTypes = map[reflect.Type]string{
	reflect.TypeFor[string]():  "string",
	reflect.TypeFor[bool]():    "boolean",
	reflect.TypeFor[int]():     "integer",
	reflect.TypeFor[int64]():   "integer",
	reflect.TypeFor[float64](): "number",
}

func (f *Forms) listSchema(t reflect.Type) (Schema, error) {
	item, err := f.SchemaOf(t.Elem())
	list := Schema{Type: "array", Items: &item}
	if t == reflect.TypeFor[[]string]() {
		// The binder takes one string for a list of one.
		return Schema{AnyOf: []Schema{list, item}}, err
	}
	return list, err
}

func (f *Forms) structSchema(t reflect.Type) (Schema, error) {
	keys := Keys(t)
	schema, err := f.withKeys(f.Rules[t], keysOfKind(keys, ""))
	if err != nil {
		return Schema{}, err
	}
	if len(schema.Properties) == len(keys) {
		return schema, nil
	}

	// The keys depend on the kind, so it is each kind's own schema that refuses the others.
	schema.AdditionalProperties = nil
	for _, kind := range schema.Properties["kind"].Enum {
		variant, err := f.withKeys(Schema{Description: f.Kinds[kind]}, keysOfKind(keys, kind))
		if err != nil {
			return Schema{}, err
		}

		isKind := Schema{Properties: map[string]Schema{"kind": {Const: kind}}}
		schema.AllOf = append(schema.AllOf, Schema{If: &isKind, Then: &variant})
	}
	return schema, nil
}

// keysOfKind returns the keys that all kinds take, and those of one kind.
func keysOfKind(keys []Key, kind string) []Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool {
		return len(key.Kinds()) > 0 && !slices.Contains(key.Kinds(), kind)
	})
}

// withKeys makes a schema that of a mapping with these keys and no others.
func (f *Forms) withKeys(schema Schema, keys []Key) (Schema, error) {
	schema.Type = "object"
	schema.AdditionalProperties = false
	schema.Properties = map[string]Schema{}

	for _, key := range keys {
		property, err := f.keySchema(key)
		if err != nil {
			return Schema{}, fmt.Errorf("%s: %w", key.Name, err)
		}

		schema.Properties[key.Name] = property
		if key.Field.Tag.Get("required") == "true" {
			schema.Required = append(schema.Required, key.Name)
		}
	}
	return schema, nil
}

func (f *Forms) keySchema(key Key) (Schema, error) {
	tag := key.Field.Tag
	schema, err := f.valueSchema(key)
	if err != nil {
		return Schema{}, err
	}

	schema.Description = tag.Get("doc")
	if schema.Description == "" {
		return Schema{}, errors.New("the key has no description: give its field a doc tag")
	}
	if word, ok := tag.Lookup("default"); ok {
		schema.Default = word
	}

	if low, high, ok := key.Range(); ok {
		number := cmp.Or(schema.Items, &schema)
		number.Minimum = &low
		if !math.IsInf(high, 1) {
			number.Maximum = &high
		}
	}
	return schema, nil
}

func (f *Forms) valueSchema(key Key) (Schema, error) {
	name, ok := key.Field.Tag.Lookup("form")
	if !ok {
		return f.SchemaOf(key.Field.Type)
	}

	schema, ok := f.ByName[name]
	if !ok {
		return Schema{}, fmt.Errorf("the form %q needs an entry in Forms.ByName", name)
	}
	return schema, nil
}
