package web

import "slices"

// Field is a part of a record. One with no value is left out.
type Field struct {
	Name  string
	Value Block
}

// Record sets a name with its fields, one under another. It suits lists of long names, which the columns of a table
// would break in the middle.
func Record(name string, all ...Field) Block {
	filled := slices.DeleteFunc(slices.Clone(all), func(f Field) bool { return f.Value.HTML == "" })
	return render("record", fields{"Name": name, "Fields": filled})
}
