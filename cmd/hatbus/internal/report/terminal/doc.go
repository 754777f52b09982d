// Package terminal shows results as text for a person.
//
// Each command has one function, such as [Run] or [Waves]. It fills a printer with sentences and tables from package
// report, and writes them all at once. Everything that goes through a printer is made safe to show, so a name from a
// user's file cannot send a control sequence to the terminal.
//
// Colour is used only on a terminal, and not under NO_COLOR or TERM=dumb. The text says the same without it.
package terminal
