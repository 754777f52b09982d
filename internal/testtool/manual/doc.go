// Package manual reads the pages of the manual, so that tests can run their commands and check their links. Only tests
// import it.
//
// A page is Markdown, and these of its fenced blocks have a meaning:
//
//	sh                   commands that must succeed, whatever they print
//	console              commands that start with "$ ", each followed by what it prints
//	yaml file=our.yaml   a file that later commands of the page may read; any language may have file=
//
// A command goes on in the next line after a backslash. In what it prints, a line "…" stands for any number of lines,
// and "…" within a line for any text. A command that fails ends with a line such as "[exit status 1]".
package manual
