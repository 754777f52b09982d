// Package browser drives Chromium in tests and benchmarks.
package browser

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/hatbus/hatbus/internal/testtool"
)

//go:embed faults.js
var faultsScript string

// View is a window in which a page is checked.
type View struct {
	Width  int64
	Scheme string
}

// The views of a phone and of a desktop, and all in which a page is checked. At 800 pixels, two columns are at their
// narrowest.
var (
	Phone   = View{Width: 360, Scheme: "light"}
	Desktop = View{Width: 1200, Scheme: "light"}
	Views   = []View{Phone, {Width: 500, Scheme: "dark"}, {Width: 800, Scheme: "dark"}, Desktop}
)

// Browser is a tab of Chromium that notes every request and every complaint. It panics if Chromium does not obey.
type Browser struct {
	Tab context.Context

	mutex sync.Mutex
	notes []string
}

// New starts a Chromium that ends with the test.
func New(tb testing.TB) *Browser {
	tb.Helper()

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtool.Chromium(tb)),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("hide-scrollbars", true),
		// Chromium refuses to start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(tb.Context()), options...)
	tb.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	tb.Cleanup(closeTab)

	b := &Browser{Tab: tab}
	if err := chromedp.Listen(tab, b.note); err != nil {
		tb.Fatal(err)
	}
	return b
}

func (b *Browser) note(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.notes = append(b.notes, e.Request.URL)
	case *log.EventEntryAdded:
		b.notes = append(b.notes, e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.notes = append(b.notes, "a script ran")
	case *runtime.EventExceptionThrown:
		b.notes = append(b.notes, "a script failed: "+e.ExceptionDetails.Exception.Description)
	}
}

// TakeNotes returns what was noted since it was last called.
func (b *Browser) TakeNotes() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()

	notes := b.notes
	b.notes = nil
	return notes
}

// Do takes one action.
func Do[T any](b *Browser, action chromedp.Action[T]) T {
	result, err := chromedp.Run(b.Tab, action)
	if err != nil {
		panic(err)
	}
	return result
}

// Evaluate returns the value of a script.
func Evaluate[T any](b *Browser, script string) T { return Do(b, chromedp.Evaluate[T](script)) }

// Open forgets the notes so far, and loads a page.
func (b *Browser) Open(address string) {
	b.TakeNotes()
	Do(b, chromedp.Navigate(address))
}

// Emulate gives the tab a view's width and colour scheme.
func (b *Browser) Emulate(v View) {
	const height = 800
	Do(b, chromedp.EmulateViewport(v.Width, height))

	_, err := chromedp.Call(b.Tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.Scheme}},
	})
	if err != nil {
		panic(err)
	}
}

// Faults lists what is wrong with the page as it is laid out now.
func (b *Browser) Faults() []string { return Evaluate[[]string](b, faultsScript) }

// Check fails a test for each fault of the page in any view, and unless it has a dark mode. With a folder, it also
// leaves a screenshot of each view there.
func (b *Browser) Check(tb testing.TB, folder, name string) {
	tb.Helper()
	if folder != "" {
		b.saveScreenshots(tb, folder, name)
	}

	backgrounds := map[string]string{}
	for _, v := range Views {
		b.Emulate(v)
		for _, fault := range b.Faults() {
			tb.Errorf("%s, %d px, %s: %s", name, v.Width, v.Scheme, fault)
		}
		backgrounds[v.Scheme] = Evaluate[string](b, "getComputedStyle(document.body).backgroundColor")
	}
	if backgrounds["light"] == backgrounds["dark"] {
		tb.Errorf("%s is %s in both colour schemes", name, backgrounds["light"])
	}
}

func (b *Browser) saveScreenshots(tb testing.TB, folder, name string) {
	tb.Helper()

	for _, v := range Views {
		b.Emulate(v)
		path := filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, v.Width, v.Scheme))
		if err := os.WriteFile(path, Do(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
}
