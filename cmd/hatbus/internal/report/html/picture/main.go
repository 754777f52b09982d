// Picture draws the top of the page of "hatbus compare" in Chromium, for the README. "make picture" runs it.
//
// Usage:
//
//	go run ./cmd/hatbus/internal/report/html/picture FILE.png
package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"

	"github.com/chromedp/chromedp"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/html"
	"github.com/hatbus/hatbus/scenarios"
)

const (
	width = 1040
	// margin is the pixels that the picture goes on below the first timeline.
	margin = 20
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: picture FILE.png")
		os.Exit(2)
	}

	if err := draw(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func draw(ctx context.Context, path string) error {
	page, err := comparisonPage(ctx)
	if err != nil {
		return err
	}

	image, err := screenshot(ctx, page)
	if err != nil {
		return fmt.Errorf("draw the page in Chromium: %w", err)
	}
	return os.WriteFile(path, image, 0o644) //nolint:gosec // the picture is for anyone to read
}

// comparisonPage compares the four triggers that "hatbus compare" takes when it is given none.
func comparisonPage(ctx context.Context) ([]byte, error) {
	all, err := scenarios.LoadAll([]string{"zaman", "zaman_pencere", "olay", "hazirlik"}, scenarios.Options{})
	if err != nil {
		return nil, err
	}

	var results []*scenarios.Result
	for _, scenario := range all {
		result, err := scenario.Run(ctx, nil)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}

	var page bytes.Buffer
	err = html.Results(&page, results)
	return page.Bytes(), err
}

// screenshot returns a PNG of a page, down to the end of its first timeline.
func screenshot(ctx context.Context, page []byte) ([]byte, error) {
	// Chromium refuses to start as root with its sandbox.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(ctx, options...)
	defer stop()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()

	address := "data:text/html;base64," + base64.StdEncoding.EncodeToString(page)
	if _, err := chromedp.Run(tab, chromedp.Navigate(address)); err != nil {
		return nil, err
	}

	// The page is laid out at its width before it is measured.
	if _, err := chromedp.Run(tab, chromedp.EmulateViewport(width, width)); err != nil {
		return nil, err
	}
	const timelineBottom = `document.querySelector(".panel").getBoundingClientRect().bottom`
	bottom, err := chromedp.Run(tab, chromedp.Evaluate[float64](timelineBottom))
	if err != nil {
		return nil, err
	}

	if _, err := chromedp.Run(tab, chromedp.EmulateViewport(width, int64(bottom)+margin)); err != nil {
		return nil, err
	}
	return chromedp.Run(tab, chromedp.CaptureScreenshot())
}
