package main

// One value is equal to itself however a database, a setting or a writer spells it, and differs from its neighbour.

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/hatbus/hatbus/internal/testtool"
)

func saveTable(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func saveParquet[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return saveTable(t, "t.parquet", file.String())
}

func wantVerdict(t *testing.T, equal bool, args ...string) {
	t.Helper()
	if got := reconcileTables(t, args...); got.Equal != equal {
		t.Errorf("want equal: %v, got %v", equal, got)
	}
}

func TestValuesOfPostgres(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)
	source := server.Create(t)

	t.Run("floats whose text is not the shortest", func(t *testing.T) {
		source.Do(`CREATE TABLE floats (id int PRIMARY KEY, single real, wide float8);
			INSERT INTO floats VALUES (1, 93612864, 1e23), (2, -0.000244140625, 9007199254740992)`)
		type row struct {
			ID     int32   `parquet:"id"`
			Single float32 `parquet:"single"`
			Wide   float64 `parquet:"wide"`
		}
		file := saveParquet(t, []row{{ID: 1, Single: 93612864, Wide: 1e23}, {
			ID:     2,
			Single: -0.000244140625,
			Wide:   1 << 53,
		}})
		export := filepath.Join(t.TempDir(), "export.csv")
		exportTable(t, source, "COPY floats TO STDOUT (FORMAT csv, HEADER)", export)
		copied := testtool.SQLite(t)
		start(t, "hatbus", "sync", source.Where, copied.Where, "--table", "floats", "--method", "full",
			"--verify").await("verified")

		for _, pair := range [][2]string{
			{source.Where, file}, {source.Where, export}, {source.Where, copied.Where}, {file, export},
			{file, copied.Where},
		} {
			wantVerdict(t, true, pair[0], pair[1], "--table", "floats")
		}
		// These would be rounded to the same floats, and are other numbers.
		for _, rows := range []string{
			"1,93612865,1e23\n2,-0.00024414062,9007199254740992\n",
			"1,93612864,1e23\n2,-0.00024414062,9007199254740993\n",
		} {
			wantVerdict(t, false, source.Where, saveTable(t, "t.csv", "id,single,wide\n"+rows), "--table", "floats")
		}
	})

	t.Run("years after 9999 and before 1", func(t *testing.T) {
		source.Do(`CREATE TABLE years (id int PRIMARY KEY, day date, wall timestamp, at timestamptz);
			INSERT INTO years VALUES (1, '12000-02-29', '12000-01-01 10:00', '12000-01-01 10:00:00.5Z'),
				(2, '0044-03-15 BC', '0001-12-31 23:00 BC', '0044-03-15 12:00Z BC'),
				(3, '2026-07-01', NULL, '2026-07-01Z')`)
		copied := testtool.SQLite(t)
		start(t, "hatbus", "sync", source.Where, copied.Where, "--table", "years", "--method", "full",
			"--verify").await("verified")

		iso := saveTable(t, "t.csv", "id,day,wall,at\n1,+12000-02-29,12000-01-01T10:00,11999-12-31T23:00:00.50-11\n"+
			"2,-0043-03-15,0000-12-31 23:00,0044-03-15 (BC) 12:00:00+00\n3,2026-07-01,,2026-07-01 00:00Z\n")
		wantVerdict(t, true, source.Where, iso, "--table", "years", "--partition", "at:day", "--timezone",
			"Europe/Berlin")

		for want, flags := range map[int][]string{
			2: {"--partition", "at:month", "--from", "2026-01"},
			1: {"--changed-at", "at", "--cutoff", "2026-01-01", "--max-late", "100%"},
		} {
			if got := reconcileTables(t,
				append(flags, source.Where, iso, "--table", "years")...); got.Left.Rows != want {
				t.Errorf("%v: want %d rows, got %v", flags, want, got)
			}
		}
	})

	t.Run("copies of a CHAR that keep its padding", func(t *testing.T) {
		source.Do(`CREATE TABLE padded (id int PRIMARY KEY, code char(3)); INSERT INTO padded VALUES (1, 'ş')`)
		type row struct {
			ID   int32  `parquet:"id"`
			Code string `parquet:"code"`
		}
		for code, equal := range map[string]bool{"ş": true, "ş  ": true, "ş ": false, " ş ": false} {
			wantVerdict(t, equal, source.Where, saveParquet(t, []row{{ID: 1, Code: code}}), "--table", "padded")
		}
	})

	t.Run("the settings of a database", func(t *testing.T) {
		const table = `CREATE SCHEMA shop; CREATE TABLE shop.item ();
			CREATE TABLE settled (id int PRIMARY KEY, span interval, times timestamptz[],
				blobs bytea[], ratios float8[], owner regclass, prices money[]);
			INSERT INTO settled VALUES (1, '-1 day 2 hours', '{2026-03-01 08:00Z}', ARRAY['\x00ff'::bytea],
				'{0.1234567890123456}', 'shop.item', '{100.5,1.02,NULL}')`
		source.Do(table)
		other := server.Create(t)
		other.Do(table)
		for _, setting := range []string{
			"IntervalStyle = iso_8601", "DateStyle = German", "TimeZone = 'Asia/Tokyo'", "bytea_output = escape",
			"extra_float_digits = -3", "search_path = shop, public",
		} {
			other.Do("ALTER DATABASE " + other.Ask("SELECT current_database()") + " SET " + setting)
		}
		wantVerdict(t, true, source.Where, other.Where, "--table", "settled")

		other.Do(`UPDATE settled SET prices = '{100.5,1.20,NULL}'`)
		wantVerdict(t, false, source.Where, other.Where, "--table", "settled")
	})
}

func TestMoneyIsItsAmountInEveryLocale(t *testing.T) {
	t.Parallel()
	server := testtool.Postgres(t)
	server.AddLocale(t, "ja_JP")
	server.AddLocale(t, "de_DE")
	amounts := saveTable(t, "t.csv", "id,price,fee\n1,1234567,-5\n2,0,\n")

	var first *testtool.Database
	for _, locale := range []string{"C", "ja_JP.UTF-8", "de_DE.UTF-8"} {
		created := server.Create(t)
		created.Do("ALTER DATABASE " + created.Ask("SELECT current_database()") + " SET lc_monetary = '" + locale + "'")
		database := testtool.Open(t, created.Where)
		database.Do(`CREATE DOMAIN fee AS money;
			CREATE TABLE t (id int PRIMARY KEY, price money, fee fee, prices money[], fees fee[]);
			INSERT INTO t VALUES (1, 1234567::money, (-5)::money, ARRAY[1230::money], ARRAY[5::money::fee]),
				(2, 0::money, NULL, NULL, NULL)`)
		first = cmp.Or(first, database)

		export := filepath.Join(t.TempDir(), "export.csv")
		exportTable(t, database, "COPY t TO STDOUT (FORMAT csv, HEADER)", export)
		wantVerdict(t, true, database.Where, export)
		wantVerdict(t, true, database.Where, amounts, "--ignore", "prices,fees")
		wantVerdict(t, true, database.Where, first.Where)

		database.Do("CREATE TABLE negated AS SELECT id, price, fee * -1 AS fee, prices, fees FROM t")
		wantVerdict(t, false, database.Where, export, "--table", "negated")
		database.Do("DROP TABLE negated")
	}
}

// bareCodec writes no bytes for no data, as Spark does in a version 2 page.
type bareCodec struct{ compress.Codec }

func (c bareCodec) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

func TestParquetAsSparkWritesIt(t *testing.T) {
	t.Parallel()
	spark := parquet.CreatedBy("parquet-mr", "1.13.1", "0")

	t.Run("a page of only NULLs", func(t *testing.T) {
		type row struct {
			ID    int32    `parquet:"id"`
			Value *float32 `parquet:"value"`
		}
		for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli} {
			file := saveParquet(t, []row{{ID: 1}}, parquet.DataPageVersion(2), parquet.Compression(bareCodec{codec}))
			wantVerdict(t, true, file, saveTable(t, "t.csv", "id,value\n1,\n"))
		}
	})

	t.Run("an INT96 that overflowed", func(t *testing.T) {
		type row struct {
			At deprecated.Int96 `parquet:"at"`
		}
		const day = 86_400_000_000
		var rows []row
		for _, year := range []int{2026, 290000, -5000} {
			julian := time.Date(year, time.December, 30, 23, 0, 0, 0, time.UTC).UnixMicro() + 2440588*day
			nanoseconds := julian % day * 1000
			rows = append(rows,
				row{deprecated.Int96{uint32(nanoseconds), uint32(nanoseconds >> 32), uint32(julian / day)}})
		}
		text := saveTable(t, "t.csv", "at\n2026-12-30 23:00Z\n290000-12-30 23:00Z\n-5000-12-30 23:00Z\n")
		wantVerdict(t, true, saveParquet(t, rows, spark), text)
	})

	t.Run("the legacy calendar", func(t *testing.T) {
		type row struct {
			Day int32 `parquet:"day,date"`
		}
		// These are Spark's numbers for the first day of the year 1, and for the days around the calendar's reform.
		rows := []row{{Day: -719164}, {Day: -141428}, {Day: -141427}}
		text := saveTable(t, "t.csv", "day\n0001-01-01\n1582-10-04\n1582-10-15\n")
		const version = "org.apache.spark.version"
		legacy := parquet.KeyValueMetadata("org.apache.spark.legacyDateTime", "")
		wantVerdict(t, true, saveParquet(t, rows, spark, parquet.KeyValueMetadata(version, "2.4.8")), text)
		wantVerdict(t, true, saveParquet(t, rows, spark, parquet.KeyValueMetadata(version, "3.5.1"), legacy), text)
		wantVerdict(t, false, saveParquet(t, rows, spark, parquet.KeyValueMetadata(version, "3.5.1")), text)
	})
}
