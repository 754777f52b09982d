package html

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"maps"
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

var screenshots = flag.String("screenshots", "", "write a screenshot of each sample page to this `folder`")

//go:embed testdata/faults.js
var faultsScript string

// view is a window in which a page is checked.
type view struct {
	width  int64
	scheme string
}

var (
	phone   = view{width: 360, scheme: "light"}
	desktop = view{width: 1200, scheme: "light"}

	// At 800 pixels, two columns are at their narrowest.
	views = []view{phone, {width: 500, scheme: "dark"}, {width: 800, scheme: "dark"}, desktop}
)

// browser is a tab of Chromium that notes every request and every complaint.
type browser struct {
	tab context.Context

	mu    sync.Mutex
	notes []string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtool.Chromium(t)),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("hide-scrollbars", true),
		// Chromium refuses to start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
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
		b.notes = append(b.notes, e.Request.URL)
	case *log.EventEntryAdded:
		b.notes = append(b.notes, e.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.notes = append(b.notes, "a script ran")
	}
}

// takeNotes returns what was noted since it was last called.
func (b *browser) takeNotes() []string {
	b.mu.Lock()
	defer b.mu.Unlock()

	notes := b.notes
	b.notes = nil
	return notes
}

// saveForBrowser writes a page to a file, and returns its address.
func saveForBrowser(t *testing.T, page string) string {
	t.Helper()

	address := url.URL{Scheme: "file", Path: filepath.ToSlash(tempFile(t, "report.html", page))}
	return address.String()
}

// open forgets the notes so far, and loads a page.
func (b *browser) open(address string) {
	b.takeNotes()
	need(chromedp.Run(b.tab, chromedp.Navigate(address)))
}

func (b *browser) emulate(v view) {
	const height = 800

	need(chromedp.Run(b.tab, chromedp.EmulateViewport(v.width, height)))
	need(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.scheme}},
	}))
}

func evaluate[T any](b *browser, script string) T {
	return need(chromedp.Run(b.tab, chromedp.Evaluate[T](script)))
}

// TestPagesInChromium holds all the tests that need a browser, so that Chromium starts only once.
func TestPagesInChromium(t *testing.T) {
	b := newBrowser(t)
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		t.Run(name, func(t *testing.T) { b.checkSample(t, name) })
	}

	t.Run("the checks notice a spoilt page", b.testSpoiltPage)
	t.Run("the checks notice what a phone would hide", b.testHiddenOnAPhone)
	t.Run("a table keeps its columns where they fit", b.testTableColumns)
	t.Run("the browser's search opens the fold of a period", b.testSearchOpensFolds)
	t.Run("marks differ in shape", b.testMarkShapes)
}

func (b *browser) checkSample(t *testing.T, name string) {
	t.Helper()

	address := saveForBrowser(t, samplePage(t, name))
	b.open(address)
	if *screenshots != "" {
		b.saveScreenshots(t, name)
	}

	if strings.HasSuffix(name, "hostile") {
		text := evaluate[string](b, "document.body.innerText")
		if !strings.Contains(text, hostileName) {
			t.Errorf("the page does not show the name as it was written:\n%s", text)
		}
	}

	backgrounds := map[string]string{}
	for _, v := range views {
		b.emulate(v)
		for _, fault := range evaluate[[]string](b, faultsScript) {
			t.Errorf("%d px, %s: %s", v.width, v.scheme, fault)
		}
		backgrounds[v.scheme] = evaluate[string](b, "getComputedStyle(document.body).backgroundColor")
	}
	if backgrounds["light"] == backgrounds["dark"] {
		t.Errorf("the page is %s in both colour schemes", backgrounds["light"])
	}

	notes := b.takeNotes()
	if !slices.Equal(notes, []string{address}) {
		t.Errorf("the browser should ask for the page and say nothing, but noted %q", notes)
	}
}

func (b *browser) saveScreenshots(t *testing.T, name string) {
	t.Helper()

	for _, v := range views {
		b.emulate(v)
		image := need(chromedp.Run(b.tab, chromedp.FullScreenshot(100)))
		file := fmt.Sprintf("%s-%d-%s.png", name, v.width, v.scheme)
		writeFile(t, filepath.Join(*screenshots, file), string(image))
	}
}

// wantFaults opens a page on a phone, and fails unless the checks or the browser complain with all these words.
func (b *browser) wantFaults(t *testing.T, page string, wants ...string) {
	t.Helper()

	b.emulate(phone)
	b.open(saveForBrowser(t, page))
	faults := evaluate[[]string](b, faultsScript)

	found := strings.Join(append(faults, b.takeNotes()...), "\n")
	for _, want := range wants {
		if !strings.Contains(found, want) {
			t.Errorf("no %q in:\n%s", want, found)
		}
	}
}

func (b *browser) testSpoiltPage(t *testing.T) {
	const spoilers = `<img src="absent.png">
		<svg width="3000"><text y="20" font-size="8" fill="#ddd">one</text><text y="20">two</text></svg>`

	page := strings.Replace(samplePage(t, "run-short"), "</main>", spoilers+"</main>", 1)
	b.wantFaults(t, page,
		"scrolls sideways", "overlaps", "too small", "an element img", "no text alternative", "Content Security Policy")
}

func (b *browser) testHiddenOnAPhone(t *testing.T) {
	const page = `<body style="background: white">
		<div style="overflow-x: auto"><table><tr>
			<th style="position: sticky; left: 0">delay_seconds</th>
			<td style="min-width: 900px">19.995</td>
			<td style="max-width: 9px; overflow: hidden">19.995</td>
		</tr></table></div>
		<p style="width: 60px">--listing-timezone</p>
		<details><summary>folded</summary><p style="color: #ddd">NaN</p></details>`

	b.wantFaults(t, page,
		`table "null" scrolls sideways`, "is pinned", "is cut", "has no heading", "raw field name delay_seconds",
		"--listing-timezone breaks across lines", "too little contrast", "a number went wrong")
}

func (b *browser) testTableColumns(t *testing.T) {
	const headingsShow = `document.querySelector("[aria-label='The counts'] thead").checkVisibility()`

	b.emulate(phone)
	b.open(saveForBrowser(t, samplePage(t, "compare-short")))
	if evaluate[bool](b, headingsShow) {
		t.Error("the row of headings shows on a phone")
	}

	b.emulate(desktop)
	if !evaluate[bool](b, headingsShow) {
		t.Error("the row of headings does not show on a desktop")
	}
}

func (b *browser) testSearchOpensFolds(t *testing.T) {
	const innerFold = "details[open] details[open] summary"

	// A text fragment is the search that a test can ask for.
	b.open(saveForBrowser(t, samplePage(t, "compare-long")) + "#:~:text=2020%2D11%2D17")

	tab, cancel := context.WithTimeout(b.tab, time.Minute)
	defer cancel()
	need(chromedp.Run(tab, chromedp.WaitVisible(innerFold)))

	summary := evaluate[string](b, fmt.Sprintf("document.querySelector(%q).textContent", innerFold))
	if !strings.HasPrefix(summary, "2020-11: 30 days") {
		t.Errorf("the search opened %q", summary)
	}
}

func (b *browser) testMarkShapes(t *testing.T) {
	b.emulate(desktop)
	b.open(saveForBrowser(t, samplePage(t, "run-short")))

	shapeOf := map[string]string{}
	for _, shape := range []string{"dot", "half", "ring", "cross", "tick", "target"} {
		// Each is drawn in turn in one place, so that only its shape can differ.
		evaluate[any](b, fmt.Sprintf(`document.querySelector(".legend use").setAttribute("href", "#%s")`, shape))
		image := string(need(chromedp.Run(b.tab, chromedp.Screenshot(".legend svg:has(use)"))))

		if other, same := shapeOf[image]; same {
			t.Errorf("%s looks like %s", shape, other)
		}
		shapeOf[image] = shape
	}
}
