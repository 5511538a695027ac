package web

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// browser is one tab of a headless Chromium that can reach nothing but loopback.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Chromium")
	}
	path := giteatest.Must(program.Chromium())(t)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.ModifyCmdFunc(program.EndWithParent), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	tab, giveUp := context.WithTimeout(tab, 3*time.Minute)
	t.Cleanup(giveUp)
	return browser{t: t, tab: tab}
}

func (b browser) run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.tab, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) open(address string, width int64, scheme string) {
	b.t.Helper()
	giteatest.Must(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))(b.t)
	b.run(chromedp.EmulateViewport(width, 700), chromedp.Navigate(address), chromedp.WaitNotPresent(chromedp.CSS("meta[http-equiv]")))
}

// ask returns a script's value as text.
func (b browser) ask(script string) string {
	b.t.Helper()
	return giteatest.Must(chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+script+")")))(b.t)
}

// photograph saves the page in the folder that LANDFALL_SCREENSHOTS names, if it is set.
func (b browser) photograph(name string) {
	b.t.Helper()
	if folder := os.Getenv("LANDFALL_SCREENSHOTS"); folder != "" {
		png := giteatest.Must(chromedp.Run(b.tab, chromedp.FullScreenshot(100)))(b.t)
		if err := os.WriteFile(filepath.Join(folder, name+".png"), png, 0o600); err != nil {
			b.t.Fatal(err)
		}
	}
}
