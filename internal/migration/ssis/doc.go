// Package ssis reads a package of SQL Server Integration Services, and says what it reads, writes and calls.
//
//	project := ssis.NewProject("etl")
//	err := project.Add("dw.conmgr", managerFile)
//	found, err := ssis.Read(dtsxFile, project)
//
// [Read] takes these steps:
//
//  1. Parse the XML into a tree that is the same for formats 3, 6 and 8 (parse.go, node.go).
//  2. Apply the package's configurations (configuration.go), and find the variables that a run may set (variables.go).
//  3. Read each enabled task (task.go) and each component of a data flow (component.go). Their connection managers say
//     in which database a table lies (connection.go, expression.go).
//  4. Note what outside the file decides what the package does, so that copies can be told apart (settings.go).
//
// It guesses nothing: what only a run could tell is listed as unknown. Of a connection string, it gives out only the
// names of the server and the database.
package ssis
