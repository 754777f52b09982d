package tsql

import (
	"slices"
	"strings"
	"testing"
)

// sorted joins names in order, without repeats and without the schema dbo.
func sorted(names []Name) string {
	var texts []string
	for _, name := range names {
		texts = append(texts, strings.TrimPrefix(name.String(), "dbo."))
	}
	return strings.Join(sortedSet(texts), " ")
}

func sortedSet(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

var readCases = map[string]struct {
	batch                     string
	reads, writes, procedures string
	unknown                   []string
}{
	"names of one to four parts": {
		batch: "select * from a, [s].[b c]]d] x join db..e on 1=1, srv.db.s.f where x in (select 1 from g), h",
		reads: "a db.dbo.e g s.b c]d srv.db.s.f",
	},
	"strings and comments": {
		batch: "SELECT 'FROM a', [from] /* FROM b /* FROM c */ FROM d */ -- FROM e\n" +
			` FROM s . "f" (NOLOCK) WHERE x = ?`,
		reads: "s.f",
	},
	"a FROM that names no table": {
		batch: `SELECT TRIM('x' FROM a), CASE WHEN b IS DISTINCT FROM c THEN 1 END
			FROM (t JOIN u ON 1=1), (SELECT 1 FROM v) w, x`,
		reads: "t u v x",
	},
	"common tables": {
		batch: `WITH c (n) AS (SELECT 1 FROM a), d AS (SELECT 1 FROM c) INSERT INTO s.t (n) SELECT * FROM d;
			SELECT * FROM c`,
		reads: "a c", writes: "s.t",
	},
	"common tables with no semicolon": {
		batch: `WITH a AS (SELECT * FROM {oj b JOIN Output ON 1=1})
			INSERT c SELECT * FROM a UNION ALL SELECT * FROM a
			INSERT d SELECT * FROM a`,
		reads: "Output a b", writes: "c d",
	},
	"a write through a common table": {
		batch: "WITH old AS (SELECT * FROM a) DELETE FROM old",
		reads: "a", unknown: []string{"the table that is written through old"},
	},
	"an alias as the target": {
		batch: `UPDATE x SET n = 1 FROM s.t AS x JOIN u ON 1=1
			DELETE y FROM v y
			DELETE TOP (5) FROM w
			UPDATE z SET n = 2`,
		reads: "s.t u v", writes: "s.t v w z",
	},
	"a merge": {
		batch: `MERGE s.t AS d USING u ON 1=1
			WHEN MATCHED THEN UPDATE SET a = 1, b = 2
			WHEN NOT MATCHED THEN INSERT (a) VALUES (1)
			WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action INTO audit;`,
		reads: "u", writes: "audit s.t",
	},
	"a merge that passes on old rows": {
		batch: "MERGE t USING u ON 1=1 WHEN MATCHED THEN DELETE OUTPUT deleted.* INTO old;",
		reads: "t u", writes: "old t",
	},
	"temporary tables": {
		batch: `SELECT a, b INTO #x FROM a; INSERT @v SELECT * FROM #x; SELECT * INTO b FROM @v;
			TRUNCATE TABLE c; DROP TABLE IF EXISTS d, e`,
		reads: "a", writes: "b c d e",
	},
	"a cursor": {
		batch: "DECLARE c CURSOR FOR SELECT n FROM a FOR UPDATE OF n FETCH NEXT FROM c INTO @n UPDATE STATISTICS b",
		reads: "a",
	},
	"definitions": {
		batch: `ALTER TABLE a SWITCH TO b; CREATE TABLE c (n int REFERENCES s.p (n) ON DELETE CASCADE);
			BULK INSERT d FROM 'f'`,
		reads: "a", writes: "a b c d",
	},
	"procedures and functions": {
		batch: `EXEC ? = s.p ?, ?; {call q(?)}; EXECUTE AS USER = 'u';
			SELECT s.f(1), x.value('a', 'int') FROM s.g(2) CROSS APPLY OPENJSON(j)`,
		procedures: "q s.f s.g s.p",
	},
	"a procedure with no EXEC": {batch: "usp_Load ?", procedures: "usp_Load"},
	"several batches": {
		batch: `DELETE a OUTPUT deleted.* INTO b
			GO
			s.p
			GO 2
			BEGIN pkg.load; END; ALTER PARTITION FUNCTION f() MERGE RANGE (1); REVOKE SELECT, DELETE ON c FROM bob`,
		reads: "a", writes: "a b", procedures: "pkg.load s.p",
	},
	"USE": {
		batch: "DELETE a USE [x] INSERT b SELECT * FROM y..c, far..s.d OPTION (USE HINT('h'))\nGO\nEXEC p",
		reads: "far..s.d y.dbo.c", writes: "a x.dbo.b", procedures: "x.dbo.p",
	},
	"writes that the text does not tell": {
		batch: "UPDATE x SET n = 1 FROM (SELECT * FROM a) x; INSERT ##g VALUES (1); ALTER SCHEMA s TRANSFER b",
		reads: "a",
		unknown: []string{
			"a table that gets another name", "the table that is written through x", "who else uses ##g",
		},
	},
	"SQL in strings": {
		batch:   "EXEC (@sql); EXEC sp_executesql N'DELETE a'; SELECT * FROM OPENQUERY(far, 'SELECT * FROM b')",
		unknown: []string{"dynamic SQL", "what OPENQUERY reaches"},
	},
}

func TestRead(t *testing.T) {
	for name, c := range readCases {
		t.Run(name, func(t *testing.T) {
			use := Read(c.batch)
			if got := sorted(use.Reads); got != c.reads {
				t.Errorf("it reads %q, want %q", got, c.reads)
			}
			if got := sorted(use.Writes); got != c.writes {
				t.Errorf("it writes %q, want %q", got, c.writes)
			}
			if got := sorted(use.Procedures); got != c.procedures {
				t.Errorf("it calls %q, want %q", got, c.procedures)
			}
			if got := sortedSet(use.Unknown); !slices.Equal(got, c.unknown) {
				t.Errorf("unknown is %q, want %q", got, c.unknown)
			}
		})
	}
}

func TestAnAccentMayBeACharacterOfItsOwn(t *testing.T) {
	const decomposed = "dw.Mu\u0308s\u0327teri"
	want := Name{Schema: "dw", Object: "Müşteri"}

	if got := ParseName(decomposed); got != want {
		t.Errorf("the name is %+q, want %+q", got, want)
	}
	if got := Read("SELECT * FROM " + decomposed).Reads; !slices.Equal(got, []Name{want}) {
		t.Errorf("it reads %+q, want %+q", got, want)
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
