// Package config binds YAML to a struct, strictly, and remembers where each value was written, so that a later check
// can point at its line and column. It also describes such a struct as a JSON Schema.
//
//	document, err := config.Decode("daily.yaml", text, &settings)
//	err = document.Set("--set slots=4", "slots", "4")
//	err = document.Errorf("tasks.2.after", "there is no task %q", name) // daily.yaml:9:12: there is no task …
//
// The YAML library's own decoder is not used. It cuts 1.5 to 1, reads 010 as 8, expands aliases without bound and
// loses the position of a bad duration.
//
// # Tags
//
// A field with a yaml tag is a key. Its other tags describe it:
//
//	doc:"How many."     the description that an editor shows; every key must have one
//	range:"1..100"      the bounds of a number, or of each number in a list; "1.." has no upper bound
//	default:"merge"     the word that applies if the key is left out
//	required:"true"     the key may not be left out
//	form:"label"        the entry of [Forms] that says how the value is written, where its type does not tell
//	kinds:"event,sweep" the key belongs only to these values of its struct's key "kind"
//
// Binding enforces none of them. The caller reads them through [Keys], and checks values in its own words.
package config
