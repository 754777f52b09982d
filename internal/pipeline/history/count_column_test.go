package history

import (
	"errors"
	"strconv"
	"testing"
)

var countSpellings = map[int64][]string{
	0:       {"0", "0.0", "0,000"},
	200:     {"200", "00200", "+200", "200.0", "200,00", "2E+02"},
	1048:    {"1,048", "1.048"},
	1000000: {"1,000,000", "1.000.000", "1e6", "1,00E+06"},
	1048576: {
		"1,048,576", "1.048.576", "1 048 576", "1\u00a0048\u202f576", "1'048'576", "10,48,576", "1,048,576.00",
		"1.048.576,00", "1.048576e+06",
	},
}

func TestParseCount(t *testing.T) {
	for want, spellings := range countSpellings {
		for _, text := range spellings {
			if got, err := parseCount(text); err != nil || got.value != want || got.doubtfulMark != "" {
				t.Errorf("%q: got %+v, %v; want %d", text, got, err, want)
			}
		}
	}
}

func TestParseCountRefuses(t *testing.T) {
	for want, texts := range map[error][]string{
		errNotCount: {"-1", "1.5", "1,50", "0.048", "1234,567", "1,048.576", "1.0 MiB", "1.25e1", "inf", "-", "0x10"},
		errTooLarge: {"9223372036854775808", "1e30"},
	} {
		for _, text := range texts {
			if got, err := parseCount(text); !errors.Is(err, want) {
				t.Errorf("%q: got %+v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func FuzzParseCount(f *testing.F) {
	for _, spellings := range countSpellings {
		for _, text := range spellings {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseCount(text)
		if err == nil && got.value < 0 {
			t.Errorf("got %d", got.value)
		}
		want, plainErr := strconv.ParseUint(text, 10, 63)
		if plainErr == nil && (err != nil || got.value != int64(want)) {
			t.Errorf("got %d, %v; want %d", got.value, err, want)
		}
	})
}
