// Package web builds a page that is one file, and needs no network and no script.
// It knows text, tables and charts, and nothing of what they are about.
//
// A page is a list of blocks. A [Block] is finished markup: functions such as [Text], [Table] and [Chart.Block] make
// one from plain values, and functions such as [Section], [Stack] and [Folded] make one from others.
//
//	page := web.Page{Command: "hatbus run", Subject: "orders", Verdict: web.Good.Words("Nothing went wrong.")}
//	page.Add(web.Section("The counts", "", web.Text(web.Plain, "12 runs")))
//	err := page.Write(file)
//
// Every string that the package is given stays text, and loses whatever looks like a password or a token.
//
// A [Chart] places its marks by share across and by pixel down, so it fits any width while its text keeps its size.
// The markup is in page.html and the look in style.css, which has a light and a dark scheme.
package web
