package plan

import (
	"slices"
	"strings"
)

// Condition says of which sources an updates trigger needs news. It is a source's name, or any or all of some others.
type Condition struct {
	Any []Condition `yaml:"any,omitempty,flow" doc:"One of these is enough."`
	All []Condition `yaml:"all,omitempty,flow" doc:"Each of these is needed."`

	// Source is the short form.
	Source string `yaml:"-"`
}

// UnmarshalText reads the short form.
func (c *Condition) UnmarshalText(text []byte) error {
	*c = Condition{Source: string(text)}
	return nil
}

// MarshalYAML writes the form that was read.
func (c Condition) MarshalYAML() (any, error) {
	if c.Source != "" {
		return c.Source, nil
	}
	type long Condition
	return long(c), nil
}

// IsMet reports whether the condition holds, given which sources have news.
func (c *Condition) IsMet(hasNews func(source string) bool) bool {
	isMet := func(part Condition) bool { return part.IsMet(hasNews) }
	isUnmet := func(part Condition) bool { return !part.IsMet(hasNews) }

	switch {
	case c.Source != "":
		return hasNews(c.Source)
	case len(c.Any) > 0:
		return slices.ContainsFunc(c.Any, isMet)
	}
	return !slices.ContainsFunc(c.All, isUnmet)
}

// Sources lists the names in the condition. It may repeat some.
func (c *Condition) Sources() []string {
	if c.Source != "" {
		return []string{c.Source}
	}

	var names []string
	for _, part := range slices.Concat(c.Any, c.All) {
		names = append(names, part.Sources()...)
	}
	return names
}

// String puts the condition into words, as in "c or (a and b)".
func (c *Condition) String() string {
	if c.Source != "" {
		return c.Source
	}

	var parts []string
	for _, part := range slices.Concat(c.Any, c.All) {
		if part.Source == "" {
			parts = append(parts, "("+part.String()+")")
		} else {
			parts = append(parts, part.Source)
		}
	}

	if len(c.Any) > 0 {
		return strings.Join(parts, " or ")
	}
	return strings.Join(parts, " and ")
}
