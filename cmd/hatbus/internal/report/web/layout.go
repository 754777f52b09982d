package web

// Section is a main part of a page. Its lead, unless empty, says how to read it.
func Section(title, lead string, body ...Block) Block {
	return render("section", fields{"Title": title, "Lead": lead, "Body": body})
}

// Folded hides blocks until the reader asks for them.
func Folded(summary string, body ...Block) Block {
	return render("folded", fields{"Summary": summary, "Body": body})
}

// Stack keeps blocks together, one under another.
func Stack(blocks ...Block) Block {
	return group("stack", blocks...)
}

// Grid sets blocks two abreast where there is room.
func Grid(blocks ...Block) Block {
	return group("grid", blocks...)
}

// Columns sets narrow blocks side by side, as many as there is room for.
func Columns(blocks ...Block) Block {
	return group("columns", blocks...)
}

// Panel is a cell of a grid whose body starts level with its neighbour's, however long their heads are.
func Panel(head, body Block) Block {
	return group("panel", head, body)
}

// Row sets a narrow block beside a wide one where there is room.
func Row(narrow, wide Block) Block {
	return group("row", narrow, wide)
}

// Entry is one of a series of like items: a caption, and beside or below it the item itself.
func Entry(caption, item Block) Block {
	return group("entry", caption, item)
}

func group(class string, blocks ...Block) Block {
	return render("group", fields{"Class": class, "Body": blocks})
}
