package history

import (
	"errors"
	"testing"
)

var datedPaths = map[string][]string{
	"2026-03-01 00:00:00": {
		"orders/dt=2026-03-01/part-0.parquet", "orders/dt=20260301/_SUCCESS", "orders_20260301.csv", "feed20260301.csv",
		"s3://lake-2024/orders/2026/03/01/part-00012.csv", "2026/3/1/a.csv", "2026/03/01.csv", "2026-03/01/a.csv", "orders_2026_03_01.csv",
		`D:\drop\2026\03\01\a.csv`, "orders/dt%3D2026-03-01/a.csv", "YEAR=2026/Month=3/Day=1/a.csv", "event_year=2026/region=eu/event_month=03/event_day=01/a",
		"month=2026-03/day=01/a.csv", "2026/03/orders-2026-03-01.csv", "2026/2026-03-01/a.csv", "reports/01.03.2026.csv",
		// Numbers of parts, identifiers and times of writing are not the period.
		"orders-2026-03-01-05.csv", "orders_20260301_01.csv", "2026/03/01/05.csv", "01-02-2026-03-01.csv",
		"20260301/part-00000-20250101-1999-4c12-8a3b-202501019999-c000.parquet", "20260301-20250101abcdef0123.csv", "20260301_1772323200.csv",
		"backup-2025-01-01/dt=2026-03-01/20260302T011407.csv", "2026-03-01/export-20260302.csv", "batch=20250101/ds=2026-03-01/a",
		"year=2026/month=03/day=01/20260302/a.csv", "dt=2026-03-01/2026-03-01T0114.parquet", "2026/03/01/2026-03-01T0114.parquet",
		"year=2026/month=03/day=01/2026-03-01T0114.parquet",
	},
	"2026-03-01 05:00:00": {
		"year=2026/month=03/day=01/hour=05/a.csv", "dt=2026-03-01/region=eu/hr=5/a.csv", "2026/03/01/05/a.csv", "dt=2026-03-01-05/a.csv",
		"events-2026-03-01T05.json", "2026030105.log", "20260301T050000Z.json", "ts=2026-03-01 05%3A00%3A00/a",
		"2026/03/01/05/stream-1-2026-03-01-05-14-07-a.gz",
	},
	"2026-03-01 00:00:00 month": {
		"month=2026-03/a.csv", "2026/03/part-0001.csv", "year=2026/month=03/export-20260402.csv", "meters_202603.csv", "trips_2026-03.parquet",
	},
	"2026-03-02 00:00:00 week": {"week=2026-W10/a.csv"},
}

func TestPeriodInPath(t *testing.T) {
	for want, paths := range datedPaths {
		for _, path := range paths {
			if s, err := periodInPath(path); err != nil || show(s) != want {
				t.Errorf("%q: got %s, %v; want %s", path, show(s), err, want)
			}
		}
	}
}

func TestPeriodInPathRefuses(t *testing.T) {
	for want, paths := range map[error][]string{
		errNoDate: {
			"orders/a.csv", "part-202603.csv", "part-00000001.csv", "2026/a.csv", "dt=2026-02-30/a.csv", "dt=1899-03-01/a", "order-120260301.csv",
			"20260301-aaaa-4bbb-8ccc-0123456789ab.json", "9f20260301ab44c0.json", "1772323200.json",
		},
		errTwoDates:  {"orders_20260301_20260302.csv", "load_date=2026-03-02/event_date=2026-03-01/a.csv"},
		errNoSuchDay: {"year=2026/month=02/day=30/a.csv", "year=2026/month=13/a.csv"},
		errYear:      {"year=9999/month=01/a.csv"},
	} {
		for _, path := range paths {
			if s, err := periodInPath(path); !errors.Is(err, want) {
				t.Errorf("%q: got %s, %v; want %v", path, show(s), err, want)
			}
		}
	}
}

func FuzzPeriodInPath(f *testing.F) {
	for _, paths := range datedPaths {
		for _, path := range paths {
			f.Add(path)
		}
	}
	f.Fuzz(func(t *testing.T, path string) {
		if s, err := periodInPath(path); err == nil {
			checkStamp(t, s)
		}
	})
}
