// Package html shows results as pages. A page is one file that needs no network and no script, so it can be mailed.
//
// Each command has one function, such as [Results] or [Waves]. A page opens with its verdict, says what it is about
// to someone who did not run the command, and goes on in sections. A section is a function that returns a web.Block,
// or the zero Block if it has nothing to show:
//
//	func sourcesSection(r *scenarios.Result) web.Block {
//		if len(r.Sources) == 0 {
//			return web.Block{}
//		}
//		return web.Section("The sources", "", fullTable("The sources", report.SourceTable(r.Sources)))
//	}
//
// The sentences and tables that a terminal shows too come from package report. The markup, the style sheet and the
// escaping belong to package web, so no HTML is written here. What is left is the choice of sections, and the charts.
//
// A page may fold what is long, but does not leave it out unless it says so.
package html
