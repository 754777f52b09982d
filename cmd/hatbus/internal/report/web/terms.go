package web

import "slices"

// Term is a name with its value.
type Term struct {
	Name  string
	Value Words
	// Block follows the value, or takes its place.
	Block Block
}

// Terms lists values that may be long.
func Terms(terms ...Term) Block {
	return termList("terms", terms)
}

// Figures sets a few short values large.
func Figures(terms ...Term) Block {
	return termList("figures", terms)
}

// About says what a page is about, in a box below the verdict. It keeps each date on one line.
func About(terms ...Term) Block {
	// The dates can be found in the finished markup, since no attribute of the box can hold one.
	box := termList("terms about", terms)
	return Block{HTML: trusted(dateWord.ReplaceAllString(string(box.HTML), wordBox))}
}

func termList(class string, terms []Term) Block {
	return render("terms", fields{"Class": class, "Terms": terms})
}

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
