package history

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// listings all show the files of listedLines. Local times are Berlin's.
var listings = []struct{ name, format, prefix, text string }{
	{
		name:   "s3",
		format: "aws s3 ls",
		text: `2026-03-01 00:00:00          0 orders/dt=2026-03-01/
2026-03-02 01:14:00    1048576 orders/dt=2026-03-01/2026-03-02T0114.parquet
2026-03-02 01:15:00          0 orders/dt=2026-03-01/_SUCCESS
2026-03-01 00:00:00          0 orders/dt=2026-03-02_$folder$
2026-03-03 01:00:00         12 orders/dt=2026-03-02/_temporary/0/part-0.parquet
2026-03-03 02:30:00       1536 orders/dt=2026-03-02/part #1  copy.csv
`,
	},
	{
		name:   "s3, human-readable",
		format: "aws s3 ls",
		text: `2026-03-02 01:14:00    1.0 MiB orders/dt=2026-03-01/2026-03-02T0114.parquet
2026-03-02 01:15:00    0 Bytes orders/dt=2026-03-01/_SUCCESS
2026-03-02 01:15:00     1 Byte orders/README
2026-03-03 02:30:00    1.5 KiB orders/dt=2026-03-02/part #1  copy.csv

Total Objects: 4
   Total Size: 1.0 MiB
`,
	},
	{
		name:   "objects, in pages",
		format: "aws s3api list-objects-v2",
		text: `{"Contents": [
  {"Key": "orders/dt=2026-03-01/2026-03-02T0114.parquet", "LastModified": "2026-03-02T00:14:00+00:00", ` +
			`"Size": 1048576, "Owner": {"ID": "a"}},
  {"Key": "orders/dt=2026-03-01/_SUCCESS", "LastModified": "2026-03-02T00:15:00.000Z", "Size": 0}
], "NextToken": "abc"}
{"RequestCharged": null}
{"IsTruncated": false, "Contents": [{"Size": 1536, "LastModified": "2026-03-03T01:30:00Z", ` +
			`"Key": "orders/dt\u003d2026-03-02/part #1  copy.csv"}]}`,
	},
	{
		name:   "objects, queried",
		format: "aws s3api list-objects-v2",
		text: `[
  {"Key": "orders/dt=2026-03-01/2026-03-02T0114.parquet", "LastModified": "2026-03-02T00:14:00+00:00", "Size": 1048576},
  {"Key": "orders/dt=2026-03-01/_SUCCESS", "LastModified": "2026-03-02T00:15:00+00:00", "Size": 0},
  {"Key": "orders/dt=2026-03-02/part #1  copy.csv", "LastModified": "2026-03-03T01:30:00+00:00", "Size": 1536}]`,
	},
	{
		name:   "versions",
		format: "aws s3api list-object-versions",
		text: `{"Versions": [
  {"Key": "orders/dt=2026-03-01/2026-03-02T0114.parquet", "LastModified": "2026-03-02T00:14:00+00:00", ` +
			`"Size": 1048576, "IsLatest": false},
  {"Key": "orders/dt=2026-03-01/_SUCCESS", "LastModified": "2026-03-02T00:15:00+00:00", "Size": 0, "VersionId": "null"},
  {"Key": "orders/dt=2026-03-02/part #1  copy.csv", "LastModified": "2026-03-03T01:30:00+00:00", "Size": 1536}
], "DeleteMarkers": [{"Key": "orders/dt=2026-03-01/2026-03-02T0114.parquet", ` +
			`"LastModified": "2026-04-01T00:00:00+00:00", "IsLatest": true}]}`,
	},
	{
		name:   "gsutil -r",
		format: "gsutil ls -l",
		prefix: "gs://lake/",
		text: `gs://lake/orders/:

gs://lake/orders/dt=2026-03-01/:
         0  2026-03-01T00:00:00Z  gs://lake/orders/dt=2026-03-01/
   1048576  2026-03-02T00:14:00Z  gs://lake/orders/dt=2026-03-01/2026-03-02T0114.parquet
         0  2026-03-02T00:15:00Z  gs://lake/orders/dt=2026-03-01/_SUCCESS

gs://lake/orders/dt=2026-03-02/:
      1536  2026-03-03T01:30:00Z  gs://lake/orders/dt=2026-03-02/part #1  copy.csv
TOTAL: 4 objects, 1050112 bytes (1 MiB)
`,
	},
	{
		name:   "gsutil -a -h",
		format: "gsutil ls -l",
		prefix: "gs://lake/",
		text: `       0 B  2026-03-01T00:00:00Z  gs://lake/orders/dt=2026-03-01/#1772323200000000  metageneration=1
     1 MiB  2026-03-02T00:14:00Z  gs://lake/orders/dt=2026-03-01/2026-03-02T0114.parquet#1772410440000000` +
			`  metageneration=1
       0 B  2026-03-02T00:15:00Z  gs://lake/orders/dt=2026-03-01/_SUCCESS#1772410500000000  metageneration=2
   1.5 KiB  2026-03-03T01:30:00Z  gs://lake/orders/dt=2026-03-02/part #1  copy.csv#1772501400000000  metageneration=1
`,
	},
	{
		name:   "gcloud --readable-sizes --etag",
		format: "gsutil ls -l",
		prefix: "gs://lake/",
		text: `   1.00MiB  2026-03-02T00:14:00Z  gs://lake/orders/dt=2026-03-01/2026-03-02T0114.parquet  etag=CJqt6a=
        0B  2026-03-02T00:15:00Z  gs://lake/orders/dt=2026-03-01/_SUCCESS  etag=CJqt6b=
   1.50kiB  2026-03-03T01:30:00Z  gs://lake/orders/dt=2026-03-02/part #1  copy.csv  etag=CJqt6c=
TOTAL: 3 objects, 1050112 bytes (1.00MiB)
`,
	},
	{
		name:   "hdfs",
		format: "hdfs dfs -ls",
		prefix: "/lake/",
		text: `2026-04-01 09:00:00,123 WARN util.NativeCodeLoader: Unable to load native-hadoop library
Found 2 items
drwxr-xr-x   - etl data          0 2026-03-02 01:15 /lake/orders/dt=2026-03-01
-rw-r--r--   3 etl data    1048576 2026-03-02 01:14 /lake/orders/dt=2026-03-01/2026-03-02T0114.parquet
-rw-r--r--+  3 etl domain users  0 2026-03-02 01:15 /lake/orders/dt=2026-03-01/_SUCCESS
-rw-r--r--   3 etl data          8 2026-03-02 01:15 /lake/orders/dt=2026-03-01/._SUCCESS.crc
-rw-rw-rw-   1                1536 2026-03-03 02:30 /lake/orders/dt=2026-03-02/part #1  copy.csv
-rw-r--r--   3 etl data        512 2026-03-03 02:31 /lake/orders/dt=2026-03-02/part-2.csv._COPYING_
`,
	},
	{
		name:   "hdfs -h",
		format: "hdfs dfs -ls",
		prefix: "/lake/",
		text: `-rw-r--r--   3 etl data        1 M 2026-03-02 01:14 /lake/orders/dt=2026-03-01/2026-03-02T0114.parquet
-rw-r--r--   3 etl data          0 2026-03-02 01:15 /lake/orders/dt=2026-03-01/_SUCCESS
-rw-r--r--   3 etl data      1.5 K 2026-03-03 02:30 /lake/orders/dt=2026-03-02/part #1  copy.csv
`,
	},
	{
		name:   "Snowflake",
		format: "Snowflake COPY_HISTORY",
		prefix: "s3://lake/",
		text: `FILE_NAME,STAGE_LOCATION,LAST_LOAD_TIME,FILE_SIZE,STATUS,PIPE_RECEIVED_TIME
orders/dt=2026-03-01/2026-03-02T0114.parquet,s3://lake/,2026-03-01 16:15:02.318 -0800,1048576,Loaded,` +
			`2026-03-01 16:14:00.000 -0800
_SUCCESS,s3://lake/orders/dt=2026-03-01/,,0,Load in progress,2026-03-01 16:15:00.000 -0800
orders/dt=2026-03-02/part #1  copy.csv,s3://lake/,2026-03-02 17:00:00.000 -0800,1500,Load failed,
orders/dt=2026-03-02/part #1  copy.csv,s3://lake/,2026-03-02 17:30:00.000 -0800,1536,Loaded,NULL
`,
	},
}

func listedLines(prefix string) []Line {
	return []Line{
		{
			At:     march(2, 0, 14),
			Period: march(1, 0, 0),
			Object: prefix + "orders/dt=2026-03-01/2026-03-02T0114.parquet",
			Rows:   -1,
			Bytes:  1 << 20,
		},
		{
			At:     march(2, 0, 15),
			Period: march(1, 0, 0),
			Object: prefix + "orders/dt=2026-03-01/_SUCCESS",
			Rows:   -1,
		},
		{
			At:     march(3, 1, 30),
			Period: march(2, 0, 0),
			Object: prefix + "orders/dt=2026-03-02/part #1  copy.csv",
			Rows:   -1,
			Bytes:  1536,
		},
	}
}

func gzipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = io.WriteString(w, text) // a buffer cannot fail
	_ = w.Close()
	return file.String()
}

func TestListingsReadAlike(t *testing.T) {
	for _, c := range listings {
		for form, text := range map[string]string{
			"plain": c.text, "gzipped": gzipped(c.text), "Windows": "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n"),
		} {
			t.Run(c.name+"/"+form, func(t *testing.T) {
				h := mustRead(t, text, Options{ListingZone: zone(t, "Europe/Berlin")})
				diff := cmp.Diff(listedLines(c.prefix), h.Lines)
				if diff != "" || h.Format != c.format || h.Every != calendar.Daily {
					t.Error(h.Format, h.Every, diff)
				}
				if len(h.Warnings) > 0 && c.name != "Snowflake" {
					t.Error(h.Warnings)
				}
			})
		}
	}
}

const (
	s3Line  = "2026-03-02 01:14:07         12 "
	s3Dated = s3Line + "dt=2026-03-01/a.csv\n"
	s3Item  = `{"Key": "dt=2026-03-01/a", "LastModified": "2026-03-02T00:14:07Z"}`
)

func TestAKeyMayStartLikeAUnit(t *testing.T) {
	got := mustRead(t, s3Line+"MiB 2026-03-01.csv", Options{}).Lines[0]
	if got.Object != "MiB 2026-03-01.csv" || got.Bytes != 12 {
		t.Errorf("got %+v", got)
	}
}

func TestATitleDoesNotMakeATableAListing(t *testing.T) {
	if h := mustRead(t, "Found 1 items\narrived_at,period\n2026-03-02,2026-03-01", Options{}); h.Format != "a table" {
		t.Errorf("got %s", h.Format)
	}
}

func TestWhatIsSaid(t *testing.T) {
	const zoneNote = " with no offset read in Europe/Berlin: if the clock was in another zone, give --listing-timezone"
	for _, c := range []struct {
		text            string
		notes, warnings []string
	}{
		{text: "arrived_at,period\n2026-03-02T01:00:00Z,2026-03-01"},
		{text: "arrived_at,period\n2026-03-02 01:00,2026-03-01", notes: []string{"1 time" + zoneNote}},
		{
			text: "$ aws s3 ls\n" + s3Dated + strings.Repeat(s3Line+"a\n", 5) +
				s3Line + "20260301_20260302\n" + s3Line + "dt=2026-03-01/a.crc\n   PRE old/",
			notes: []string{
				"1 time" + zoneNote,
				`left out 1 line above the listing: "$ aws s3 ls"`,
				`left out 5 files with no date in the path: "a", "a", "a" and 2 more`,
				`left out 1 file with two dates in the path: "20260301_20260302"`,
				`left out 1 side file with no data: "dt=2026-03-01/a.crc"`,
			},
			warnings: []string{`h.csv: the files in 1 folder are not listed ("old/"): add --recursive`},
		},
		{
			text: strings.Repeat(s3Dated, 4) + s3Line + "export-2026-03-01T1412.csv",
			notes: []string{
				"5 times" + zoneNote,
				`most paths name a day, so 1 that names a shorter period, such as "export-2026-03-01T1412.csv", ` +
					"counts for the day: if the periods are hours, give --every hour",
			},
		},
		{
			text:  `{"Versions": [` + s3Item + `], "DeleteMarkers": [` + s3Item + `], "IsTruncated": true}`,
			notes: []string{`left out 1 delete marker and kept any version from before: "dt=2026-03-01/a"`},
			warnings: []string{"h.csv: the last page says that more follow, so files are missing: " +
				"list again without --max-items, --max-keys or --no-paginate"},
		},
		{
			text: "file_name,pipe_received_time\n20260301,2026-03-02T00:00:00Z\nREADME,2026-03-02T00:00:00Z",
			notes: []string{
				"the time of arrival is PIPE_RECEIVED_TIME for 1 file",
				`left out 1 file with no date in the path: "README"`,
			},
		},
		{
			text: listings[len(listings)-1].text,
			notes: []string{
				"the time of arrival is PIPE_RECEIVED_TIME for 2 files and LAST_LOAD_TIME for 1 file",
				`left out 1 load marked as failed, skipped or unfinished: "orders/dt=2026-03-02/part #1  copy.csv"`,
			},
			warnings: []string{"h.csv: LAST_LOAD_TIME is when today's trigger loaded a file, " +
				"not when the file arrived, so no trigger can look quicker than that one: " +
				"export PIPE_RECEIVED_TIME if a pipe loads the files, or else list the stage's bucket"},
		},
	} {
		h := mustRead(t, c.text, Options{ListingZone: zone(t, "Europe/Berlin")})
		if diff := cmp.Diff(c.notes, h.Notes) + cmp.Diff(c.warnings, h.Warnings); diff != "" {
			t.Errorf("%q: %s", c.text, diff)
		}
	}
}

var badListings = []struct{ text, want string }{
	{
		text: "\nTotal Objects: 0\n   Total Size: 0\n",
		want: "h.csv: read as aws s3 ls, it lists no files of data: check the path",
	},
	{
		text: "   PRE dt=2026-03-01/\n" + s3Line + "README",
		want: `it names 1 folder ("dt=2026-03-01/") but not the files inside: add --recursive`,
	},
	{text: s3Line + "a.csv", want: `no path has a date such as dt=2026-03-01, 20260301 or 2026/03/01 ("a.csv")`},
	{text: s3Line + "20260301_20260302", want: "no path has just one date"},
	{text: s3Line + "dt=2026-03-01/a.crc", want: "it lists no files of data"},
	{text: s3Line + "03-04-2026.csv", want: `line 1: the path "03-04-2026.csv" is ambiguous`},
	{
		text: s3Dated + "An error occurred (SlowDown)\n" + s3Dated,
		want: `line 2: "An error occurred (SlowDown)" is not a line of aws s3 ls`,
	},
	{
		text: s3Dated + "\n2026-03-02 01:14:07     10",
		want: `line 3: "2026-03-02 01:14:07     10" is not a line of aws s3 ls`,
	},
	{
		text: "2026-02-30 01:14:07 12 dt=2026-03-01/a",
		want: `line 1: the time "2026-02-30 01:14:07" is not a day of the calendar`,
	},

	{text: "     gs://lake/dt=2026-03-01/\n", want: "but not the files inside: add -r"},
	{
		text: "Found 1 items\ndrwxr-xr-x   - etl data 0 2026-03-02 01:15 /dt=2026-03-01",
		want: "it has folders but no files of data: check the path, and add -R",
	},

	{text: "{}", want: "h.csv: read as aws s3api list-objects-v2, it lists no files"},
	{text: "null\n", want: "it lists no files"},
	{text: `{"RequestCharged": null}`, want: "it lists no files"},
	{
		text: `{"CommonPrefixes": [{"Prefix": "dt=2026-03-01/"}]}`,
		want: "but not the files inside: leave out --delimiter",
	},
	{
		text: `{"DeleteMarkers": [` + s3Item + `]}`,
		want: "read as aws s3api list-object-versions, it lists no files of data",
	},
	{text: "{\"Contents\": [\n" + s3Item + ",\n{\"Key", want: "line 2: the JSON is cut off"},
	{text: "{\"Contents\": [\n" + s3Item + "]", want: "line 2: the JSON is cut off"},
	{text: "{\"Contents\": [\n" + s3Item + "]}\nAn error", want: "line 3: the JSON is broken"},
	{
		text: "[\n" + s3Item + ",\n{\"Key\": \"a\"}\n]",
		want: "line 3: this JSON is not a listing of objects with Key and LastModified",
	},
	{text: `[{"Key": "a", "Size": "12"}]`, want: "line 1: Size is a JSON string, which aws does not write there"},
	{text: `["dt=2026-03-01/a"]`, want: "line 1: this is no history of arrivals: this JSON is not a listing"},
	{text: s3Item, want: "line 1: this is no history of arrivals: this JSON is not a listing"},
	{text: "[\n" + `{"Key": "a", "LastModified": "soon"}]`, want: `line 2: LastModified "soon" is not a date and time`},

	{text: "FILE_NAME,LAST_LOAD_TIME\n", want: "read as Snowflake COPY_HISTORY, it lists no files"},
	{
		text: "FILE_NAME,LAST_LOAD_TIME\n20260301.csv,",
		want: "line 2: the line has no PIPE_RECEIVED_TIME and no LAST_LOAD_TIME",
	},
	{text: "FILE_NAME,LAST_LOAD_TIME\n,2026-03-02", want: "line 2: the line has no FILE_NAME"},
	{
		text: "FILE_NAME,LAST_LOAD_TIME,ROW_COUNT\n20260301,2026-03-02,many",
		want: `line 2: ROW_COUNT "many" is not a whole number`,
	},
}

func TestBadListings(t *testing.T) {
	for _, c := range badListings {
		_, err := Read(strings.NewReader(c.text), "h.csv", Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestACutGzipIsNotABadLine(t *testing.T) {
	whole := gzipped(longHistory(1, 30_000))
	_, err := Read(strings.NewReader(whole[:len(whole)-100]), "h.gz", Options{})
	if err == nil || !strings.Contains(err.Error(), "the gzip data is cut off") {
		t.Errorf("got %v", err)
	}
}

func TestFolder(t *testing.T) {
	folder := fstest.MapFS{
		"orders/dt=2026-03-01/.a.crc": {ModTime: march(2, 0, 0).Time()},
		"orders/dt=2026-03-01/broken": {Mode: fs.ModeSymlink, Data: []byte("nothing")},
		"latest":                      {Mode: fs.ModeSymlink, Data: []byte("orders")},
	}
	for _, line := range listedLines("") {
		modified := line.At.Time().In(zone(t, "Asia/Tokyo"))
		folder[line.Object] = &fstest.MapFile{Data: make([]byte, line.Bytes), ModTime: modified}
	}
	h, err := ReadFolder(folder, "lake", Options{ListingZone: zone(t, "Europe/Berlin")})
	if err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(listedLines(""), h.Lines)
	if diff != "" || !strings.Contains(strings.Join(h.Notes, "\n"), `a linked folder or a special file: "latest"`) {
		t.Error(h.Notes, diff)
	}

	at := &fstest.MapFile{ModTime: march(2, 0, 0).Time()}
	for _, c := range []struct {
		folder fstest.MapFS
		want   string
	}{
		{folder: fstest.MapFS{}, want: "lake: read as a folder, it lists no files"},
		{folder: fstest.MapFS{"03-04-2026.csv": at}, want: `lake: the path "03-04-2026.csv" is ambiguous`},
		{
			folder: fstest.MapFS{"03-14-2026": at, "13-03-2026": at},
			want:   `lake: the path "13-03-2026" has the day first, unlike the path "03-14-2026": `,
		},
	} {
		_, err := ReadFolder(c.folder, "lake", Options{})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// fuzzFormat starts from the listings of one format, and from all the bad ones.
func fuzzFormat(f *testing.F, format string) {
	f.Helper()
	for _, c := range listings {
		if strings.HasPrefix(c.format, format) {
			f.Add(c.text)
		}
	}
	for _, c := range badListings {
		f.Add(c.text)
	}
	f.Fuzz(checkAnyInput)
}

func FuzzS3Ls(f *testing.F)        { fuzzFormat(f, "aws s3 ls") }
func FuzzS3API(f *testing.F)       { fuzzFormat(f, "aws s3api") }
func FuzzGsutil(f *testing.F)      { fuzzFormat(f, "gsutil") }
func FuzzHDFS(f *testing.F)        { fuzzFormat(f, "hdfs") }
func FuzzCopyHistory(f *testing.F) { fuzzFormat(f, "Snowflake") }
