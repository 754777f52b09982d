// Package tsql finds the tables that a batch of T-SQL reads and writes.
//
//	use := tsql.Read("INSERT dw.Fact SELECT * FROM stg.Orders WHERE day = ?")
//	// use.Reads has stg.Orders, and use.Writes has dw.Fact.
//
// It is not a parser, because parsers reject the ? that most statements of an SSIS package hold. It cuts the text into
// tokens (scan.go), follows statements and brackets (tsql.go), and reads the name after each keyword that can come
// before a table, such as FROM, INTO or EXEC (tables.go). What the text does not tell, such as dynamic SQL, is listed
// as unknown.
package tsql
