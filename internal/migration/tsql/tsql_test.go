package tsql

import (
	"slices"
	"strings"
	"testing"
)

func texts(names []Name) []string {
	var all []string
	for _, name := range names {
		all = append(all, name.String())
	}
	return all
}

// Each answer reads "reads > writes > procedures > unknown", without the dbo.
func TestRead(t *testing.T) {
	for batch, want := range map[string]string{
		"select * from a, [s].[b c]]d] x join db..e on 1=1, srv.db.s.f where x in (select 1 from g), h":                                                                                         "a db.dbo.e g s.b c]d srv.db.s.f>>>",
		"SELECT 'FROM a', [from] /* FROM b /* FROM c */ FROM d */ -- FROM e\n FROM s . \"f\" (NOLOCK) WHERE x = ?":                                                                              "s.f>>>",
		"SELECT TRIM('x' FROM a), CASE WHEN b IS DISTINCT FROM c THEN 1 END FROM (t JOIN u ON 1=1), (SELECT 1 FROM v) w, x":                                                                     "t u v x>>>",
		"WITH c (n) AS (SELECT 1 FROM a), d AS (SELECT 1 FROM c) INSERT INTO s.t (n) SELECT * FROM d; SELECT * FROM c":                                                                          "a c>s.t>>",
		"UPDATE x SET n = 1 FROM s.t AS x JOIN u ON 1=1 DELETE y FROM v y DELETE TOP (5) FROM w UPDATE z SET n = 2":                                                                             "s.t u v>s.t v w z>>",
		"MERGE s.t AS d USING u ON 1=1 WHEN MATCHED THEN UPDATE SET a = 1, b = 2 WHEN NOT MATCHED THEN INSERT (a) VALUES (1) WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action INTO audit;": "u>audit s.t>>",
		"SELECT a, b INTO #x FROM a; INSERT @v SELECT * FROM #x; SELECT * INTO b FROM @v; TRUNCATE TABLE c; DROP TABLE IF EXISTS d, e":                                                          "a>b c d e>>",
		"DECLARE c CURSOR FOR SELECT n FROM a FOR UPDATE OF n FETCH NEXT FROM c INTO @n UPDATE STATISTICS b":                                                                                    "a>>>",
		"ALTER TABLE a SWITCH TO b; CREATE TABLE c (n int REFERENCES s.p (n) ON DELETE CASCADE); BULK INSERT d FROM 'f'":                                                                        "a>a b c d>>",
		"EXEC ? = s.p ?, ?; {call q(?)}; EXECUTE AS USER = 'u'; SELECT s.f(1), x.value('a', 'int') FROM s.g(2) CROSS APPLY OPENJSON(j)":                                                         ">>q s.f s.g s.p>",
		"DELETE a OUTPUT deleted.* INTO b\nGO\ns.p\nGO 2\nBEGIN pkg.load; END; ALTER PARTITION FUNCTION f() MERGE RANGE (1); REVOKE SELECT, DELETE ON c FROM bob":                               "a>a b>pkg.load s.p>",
		"WITH a AS (SELECT * FROM {oj b JOIN Output ON 1=1}) INSERT c SELECT * FROM a UNION ALL SELECT * FROM a INSERT d SELECT * FROM a":                                                       "Output a b>c d>>",
		"UPDATE x SET n = 1 FROM (SELECT * FROM a) x; INSERT ##g VALUES (1); ALTER SCHEMA s TRANSFER b":                                                                                         "a>>>a table that gets another name the table that is written through x who else uses ##g",
		"usp_Load ?": ">>usp_Load>",
		"DELETE a USE [x] INSERT b SELECT * FROM y..c, far..s.d OPTION (USE HINT('h'))\nGO\nEXEC p":    "far..s.d y.dbo.c>a x.dbo.b>x.dbo.p>",
		"MERGE t USING u ON 1=1 WHEN MATCHED THEN DELETE OUTPUT deleted.* INTO old;":                   "t u>old t>>",
		"EXEC (@sql); EXEC sp_executesql N'DELETE a'; SELECT * FROM OPENQUERY(far, 'SELECT * FROM b')": ">>>dynamic SQL what OPENQUERY reaches",
		"WITH old AS (SELECT * FROM a) DELETE FROM old":                                                "a>>>the table that is written through old",
	} {
		use, got := Read(batch), []string{}
		for _, list := range [][]string{texts(use.Reads), texts(use.Writes), texts(use.Procedures), use.Unknown} {
			for i := range list {
				list[i] = strings.TrimPrefix(list[i], "dbo.")
			}
			got = append(got, strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), " "))
		}
		if strings.Join(got, ">") != want {
			t.Errorf("%s\n got %s\nwant %s", batch, strings.Join(got, ">"), want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("WITH a ([b]]) AS (SELECT TOP (1 FROM x.\"y. /* '")
	f.Fuzz(func(t *testing.T, batch string) {
		ParseName(batch)
		use := Read(batch)
		if slices.ContainsFunc(slices.Concat(use.Reads, use.Writes), Name.IsZero) {
			t.Errorf("a table with no name: %+v", use)
		}
	})
}
