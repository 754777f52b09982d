package html

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/hatbus/hatbus/internal/testtool"
)

var (
	picture     = flag.String("picture", "", "write the README's picture of a report to this `file`")
	screenshots = flag.String("screenshots", "", "write a screenshot of each page that the browser checks to this `folder`")

	//go:embed testdata/faults.js
	faultsScript string
)

// browser is a tab of Chromium that notes every request and every complaint.
type browser struct {
	tab context.Context

	mu    sync.Mutex
	noted []string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testtool.Chromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("hide-scrollbars", true),
		// Chromium refuses to start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)

	b := &browser{tab: tab}
	if err := chromedp.Listen(tab, b.note); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.noted = append(b.noted, e.Request.URL)
	case *log.EventEntryAdded:
		b.noted = append(b.noted, e.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.noted = append(b.noted, "a script ran")
	}
}

// takeNotes returns what was noted since it was last called.
func (b *browser) takeNotes() (noted []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	noted, b.noted = b.noted, nil
	return noted
}

func (b *browser) open(t *testing.T, page string) (address string) {
	t.Helper()
	address = (&url.URL{Scheme: "file", Path: filepath.ToSlash(tempFile(t, "report.html", page))}).String()
	need(chromedp.Run(b.tab, chromedp.Navigate(address)))
	return address
}

func (b *browser) emulate(width, height int64, scheme string) {
	need(chromedp.Run(b.tab, chromedp.EmulateViewport(width, height)))
	need(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
}

func evaluated[T any](b *browser, script string) T {
	return need(chromedp.Run(b.tab, chromedp.Evaluate[T](script)))
}

func saveImage(t *testing.T, path string, image []byte) {
	t.Helper()
	if err := os.WriteFile(path, image, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestPagesInChromium(t *testing.T) {
	b := newBrowser(t)
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			address := b.open(t, samplePage(t, name))
			var papers []string
			// 800 is where two columns are at their narrowest.
			for _, view := range []struct {
				width  int64
				scheme string
			}{{360, "light"}, {500, "dark"}, {800, "dark"}, {1200, "light"}} {
				b.emulate(view.width, 800, view.scheme)
				if *screenshots != "" {
					file := fmt.Sprintf("%s-%d-%s.png", name, view.width, view.scheme)
					saveImage(t, filepath.Join(*screenshots, file), need(chromedp.Run(b.tab, chromedp.FullScreenshot(100))))
				}
				for _, fault := range evaluated[[]string](b, faultsScript) {
					t.Errorf("%d px, %s: %s", view.width, view.scheme, fault)
				}
				papers = append(papers, evaluated[string](b, "getComputedStyle(document.body).backgroundColor"))
			}
			if papers[0] == papers[1] {
				t.Errorf("the page is %s in both colour schemes", papers[0])
			}
			if text := evaluated[string](b, "document.body.innerText"); strings.HasSuffix(name, "hostile") && !strings.Contains(text, hostileName) {
				t.Errorf("the page does not show the name as it was written:\n%s", text)
			}
			if noted := b.takeNotes(); !slices.Equal(noted, []string{address}) {
				t.Errorf("the browser should ask for the page and say nothing, but noted %q", noted)
			}
		})
	}

	t.Run("the checks notice a spoilt page", func(t *testing.T) {
		b.open(t, strings.Replace(samplePage(t, "run-1"), "</main>", `<img src="absent.png"><svg width="3000">
			<text y="20" font-size="8" fill="#ddd">one</text><text y="20">two</text></svg></main>`, 1))
		b.emulate(360, 800, "light")
		found := strings.Join(append(evaluated[[]string](b, faultsScript), b.takeNotes()...), "\n")
		for _, want := range []string{"scrolls sideways", "overlaps", "too small", "an element img", "no text alternative", "Content Security Policy"} {
			if !strings.Contains(found, want) {
				t.Errorf("no %q in:\n%s", want, found)
			}
		}
	})

	t.Run("the checks notice what a phone would hide", func(t *testing.T) {
		b.open(t, `<body style="background: white"><div style="overflow-x: auto"><table><tr>
			<th style="position: sticky; left: 0">delay_seconds</th>
			<td style="min-width: 900px">19.995</td>
			<td style="max-width: 9px; overflow: hidden">19.995</td>
			</tr></table></div><p style="width: 60px">--listing-timezone</p>`)
		b.emulate(360, 800, "light")

		found := strings.Join(evaluated[[]string](b, faultsScript), "\n")
		for _, want := range []string{
			`table "null" scrolls sideways`, "is pinned", "is cut", "has no heading",
			"--listing-timezone breaks across lines", "raw field name delay_seconds",
		} {
			if !strings.Contains(found, want) {
				t.Errorf("no %q in:\n%s", want, found)
			}
		}
	})

	t.Run("a table keeps its columns where they fit", func(t *testing.T) {
		const headingsShow = `document.querySelector("[aria-label='The counts'] thead").checkVisibility()`

		b.open(t, samplePage(t, "compare-12"))
		for width, want := range map[int64]bool{360: false, 1200: true} {
			b.emulate(width, 800, "light")
			if got := evaluated[bool](b, headingsShow); got != want {
				t.Errorf("at %d px, the row of headings shows: %v", width, got)
			}
		}
	})

	t.Run("the browser's search opens the fold of a period", func(t *testing.T) {
		// A text fragment is the search that a test can ask for.
		file := url.URL{Scheme: "file", Path: filepath.ToSlash(tempFile(t, "report.html", samplePage(t, "compare-2000")))}
		need(chromedp.Run(b.tab, chromedp.Navigate(file.String()+"#:~:text=2022%2D09%2D17")))

		const opened = "details[open] details[open] summary"
		tab, cancel := context.WithTimeout(b.tab, time.Minute)
		defer cancel()
		need(chromedp.Run(tab, chromedp.WaitVisible(opened)))

		summary := evaluated[string](b, fmt.Sprintf("document.querySelector(%q).textContent", opened))
		if !strings.HasPrefix(summary, "2022-09: 30 days") {
			t.Errorf("the search opened %q", summary)
		}
	})

	t.Run("marks differ in shape", func(t *testing.T) {
		b.open(t, samplePage(t, "tune-12"))
		b.emulate(1200, 800, "light")
		seen := map[string]string{}
		for _, shape := range []string{"dot", "half", "ring", "cross", "tick", "target"} {
			// Each is drawn in turn in one place, so that only its shape can differ.
			evaluated[any](b, fmt.Sprintf(`document.querySelector(".legend use").setAttribute("href", "#%s")`, shape))
			image := string(need(chromedp.Run(b.tab, chromedp.Screenshot(".legend svg:has(use)"))))
			if other, same := seen[image]; same {
				t.Errorf("%s looks like %s", shape, other)
			}
			seen[image] = shape
		}
	})
}

// TestPicture is how "make picture" draws. It does not skip, since a skip in CI would read as a missing program.
func TestPicture(t *testing.T) {
	if *picture == "" {
		return
	}
	b := newBrowser(t)
	b.open(t, samplePage(t, "compare-12"))
	b.emulate(1040, 800, "light")
	height := evaluated[float64](b, `document.querySelector(".panel").getBoundingClientRect().bottom`)
	b.emulate(1040, int64(height)+20, "light")
	saveImage(t, *picture, need(chromedp.Run(b.tab, chromedp.CaptureScreenshot())))
}
