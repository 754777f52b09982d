package dates

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

var datedPaths = map[string][]string{
	"2026-03-01 00:00:00": {
		"orders/dt=2026-03-01/part-0.parquet", "orders/dt=20260301/_SUCCESS", "orders_20260301.csv", "feed20260301.csv",
		"s3://lake-2024/orders/2026/03/01/part-00012.csv", "2026/3/1/a.csv", "2026/03/01.csv", "2026-03/01/a.csv",
		"orders_2026_03_01.csv", `D:\drop\2026\03\01\a.csv`, "orders/dt%3D2026-03-01/a.csv",
		"YEAR=2026/Month=3/Day=1/a.csv", "event_year=2026/region=eu/event_month=03/event_day=01/a",
		"month=2026-03/day=01/a.csv", "2026/03/orders-2026-03-01.csv", "2026/2026-03-01/a.csv",
		"reports/01.03.2026.csv",
		// Numbers of parts, identifiers and times of writing are not the period.
		"orders-2026-03-01-05.csv", "orders_20260301_01.csv", "2026/03/01/05.csv", "01-02-2026-03-01.csv",
		"20260301/part-00000-20250101-1999-4c12-8a3b-202501019999-c000.parquet", "20260301-20250101abcdef0123.csv",
		"20260301_1772323200.csv", "backup-2025-01-01/dt=2026-03-01/20260302T011407.csv",
		"2026-03-01/export-20260302.csv", "batch=20250101/ds=2026-03-01/a", "year=2026/month=03/day=01/20260302/a.csv",
		"dt=2026-03-01/2026-03-01T0114.parquet", "2026/03/01/2026-03-01T0114.parquet",
		"year=2026/month=03/day=01/2026-03-01T0114.parquet", "team-3-2026-03-01.csv", "mar_2026_03_01.csv",
		"2026/03/01/10102001/a.csv", "2026/03/01/load_time=1772323217/a.csv", "2026/03/01/0z3k.parquet",
		"2026/03/01/2048/a.csv", "ts_day=2026-03-01/00000-2015-1-c000.parquet", "01-03-2026-05.csv",
		"01-03-2026-05-14-07.csv",
		// Folders that repeat or refine one another.
		"month=2026-03/dt=2026-03-01/a", "year=2026/month=03/dt=2026-03-01/a", "2026/03/01-03-2026.csv",
		"2026/1Mar2026.csv", "2026/03/01032026.csv", "202603/01/a", "2026/0301/a", "2026/060/a", "2026-03/01.csv",
		"year=2026/03/01/a", "2026/month=03/day=01/a", "year=2026/month=Mar/date=1/a", "year=2026/doy=060/a",
		"year=2026/month=03/day=01.csv", "year=2026/month=03/week=09/day=01/day_of_week=7/a",
		"lake-20250101/2026/03/a-2026-03-01.csv",
	},
	"2026-03-01 05:00:00": {
		"year=2026/month=03/day=01/hour=05/a.csv", "dt=2026-03-01/region=eu/hr=5/a.csv", "2026/03/01/05/a.csv",
		"dt=2026-03-01-05/a.csv", "events-2026-03-01T05.json", "2026030105.log", "ts=2026-03-01 05%3A00%3A00/a",
		"2026/03/01/05/stream-1-2026-03-01-05-14-07-a.gz", "y=2026/m=03/d=01/h=05/m=00/PT1H.json",
		"20260301T050000-0001.json", "20260301T050000-01.json", "2026-03-01T05:00:00-1.json",
		"ts=2026-03-01+05%253A00%253A00/a", "dt=2026-03-01/ts_hour=2026-03-01-05/a", "2026/060/05/a",
		"dt=2026-03-01/hour=0500/a",
	},
	"2026-03-01 05:00:00 +00:00": {
		"20260301T050000Z.json", "2026-03-01T05-00-00-000Z.log", "2026/03/01/05Z/a", "a_20260301_0500_UTC.csv",
		"1772341200.json", "scheduled__2026-03-01T05:00:00+00:00/a", "ts=1772341200000/a",
	},
	"2026-03-01 05:00:00 -08:00": {
		"2026-03-01T05-08:00/a", "a-20260301T050000-0800.csv", "2026-03-01T05-00-00-08-00.csv",
	},
	"2026-03-01 00:00:00 month": {
		"month=2026-03/a.csv", "2026/03/part-0001.csv", "year=2026/month=03/export-20260402.csv", "meters_202603.csv",
		"trips_2026-03.parquet", "backup-20250101/2026/03/a.csv", "2026/03/1a2b3c.parquet", "2026/03/12ab34.parquet",
		"2026-03-5min.csv", "2026-03_01.csv", "month=2026-03/01.parquet", "2026/03/invoice-10102001.pdf",
		"2026/03/a1b2-0_0-25-30_20260302011407.parquet", "region/01/2026/03/a.csv", "2026/03/0.parquet",
		"2026/03/2_0_0.parquet", "2026/March/a.csv",
	},
	"2026-03-02 00:00:00 week": {
		"week=2026-W10/a.csv", "week=202610/a", "yearweek=2026-10/a", "2026/W10/a", "sales_week_10_2026.csv",
		"year=2026/month=03/week=10/a", "year=2026/week_of_year=10/a",
	},
	"2025-12-29 00:00:00 week": {"year=2026/week=01/a", "year=2025/month=12/week=1/a"},
}

func TestInPath(t *testing.T) {
	for want, paths := range datedPaths {
		for _, path := range paths {
			if s, err := InPath(path, ""); err != nil || show(s.Stamp) != want {
				t.Errorf("%q: got %s, %v; want %s", path, show(s.Stamp), err, want)
			}
		}
	}
}

func TestInPathRefuses(t *testing.T) {
	for want, paths := range map[error][]string{
		ErrNoDate: {
			"orders/a.csv", "part-202603.csv", "part-00000001.csv", "2026/a.csv", "order-120260301.csv",
			"20260301-aaaa-4bbb-8ccc-0123456789ab.json", "9f20260301ab44c0.json", "1772323217.json", "app-1.2.10.zip",
			"invoice-2026-060.pdf", "sales-Mar-26.csv", "q1_2026.csv", "EW01-2020.csv", "quarter=2026-1/a",
			"marc-2026.csv", "part-00000-tid-123-2015-1-c000.parquet", "sales-2026-02-30.csv", "2019-2020/a.csv",
			"store-12/2026/a.csv",
		},
		ErrTwoDates: {
			"orders_20260301_20260302.csv", "load_date=2026-03-02/event_date=2026-03-01/a.csv",
			"year=2026/month=03/day=01/load_date=2026-03-02/a", "load_year=2026/load_month=04/year=2026/month=03/a",
		},
		ErrNotPeriod: {"year=2025/week=53/a", "year=2026/month=06/week=2/a"},
		ErrNoSuchDay: {
			"year=2026/month=02/day=30/a.csv", "year=2026/month=13/a.csv", "dt=2026-02-30/export-20260302.csv",
		},
		ErrYear: {"year=9999/month=01/a.csv", "dt=1899-03-01/a"},
	} {
		for _, path := range paths {
			if s, err := InPath(path, ""); !errors.Is(err, want) {
				t.Errorf("%q: got %s, %v; want %v", path, show(s.Stamp), err, want)
			}
		}
	}
}

func FuzzInPath(f *testing.F) {
	for _, paths := range datedPaths {
		for _, path := range paths {
			f.Add(path)
		}
	}
	f.Fuzz(func(t *testing.T, path string) {
		if s, err := InPath(path, ""); err == nil {
			checkStamp(t, s.Stamp)
		}
		checkPathReader(t, new(PathReader), path)
	})
}

func TestPathReaderAgreesWithInPath(t *testing.T) {
	names := []string{
		"part-0.parquet", "_SUCCESS", "01.csv", "mar.csv", "w10.csv", "day=02.csv", "t05.csv", "z", "pm.csv", "utc", "",
		"export-20260302.csv", "a-2026-03-01T05.json", "a%2F2026-04-01.csv", "abc-4c12-8a3b-202501019999",
	}

	var reader PathReader
	for _, period := range slices.Sorted(maps.Keys(datedPaths)) {
		for _, path := range datedPaths[period] {
			checkPathReader(t, &reader, path)

			// Each start of the path serves as the folders of each name.
			for end := range path {
				for _, name := range names {
					checkPathReader(t, &reader, path[:end]+"/"+name)
				}
			}
		}
	}
}

func checkPathReader(t *testing.T, reader *PathReader, path string) {
	t.Helper()
	firstFolder := path[:strings.IndexByte(path, '/')+1]
	for _, shared := range []string{"", firstFolder} {
		want, wantErr := InPath(path, shared)
		got, err := reader.InPath(path, shared)
		if got != want || !errors.Is(err, wantErr) {
			t.Errorf("%q below %q: got %+v, %v; want %+v, %v", path, shared, got, err, want, wantErr)
		}
	}
}
