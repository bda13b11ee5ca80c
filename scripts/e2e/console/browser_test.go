// Package console tests the web console of the built binary in headless Chromium.
package console

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

// chromium is the browser that the tests share, or nil if none is installed.
var chromium context.Context

func TestMain(m *testing.M) {
	flag.Parse()
	if program, err := exec.LookPath("chromium"); err == nil {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			// Only the tests' own servers are to be reached.
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.*"))
		allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
		defer release()
		var stop context.CancelFunc
		chromium, stop = chromedp.NewContext(allocator)
		defer stop()
		if err := chromedp.Do(chromium); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// tab is a window with cookies of its own. The test fails if a page in it
// logs anything, which includes a script's error and a breach of the content policy.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
}

// open starts a server, and a tab that is pointed at it.
func open(t *testing.T, config rig.Config) (*tab, *rig.Forager) {
	t.Helper()
	if chromium == nil {
		testenv.Missing(t, "chromium")
	}
	t.Parallel()
	config.Flags = rig.Loopback(config.Flags...)
	forager := rig.ServeTest(t, config)
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(ctx, rig.TestPatience)
	b := &tab{t: t, ctx: ctx, base: forager.URL + "/"}
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			// The browser logs the status of a page that refuses a form, as some tests mean it to.
			if err == nil && (!strings.Contains(message.Text, "responded with a status of 4") || strings.Contains(message.URL, "/assets/")) {
				t.Errorf("the browser logged: %s (%s)", message.Text, message.URL)
			}
		}
	})
	watching.Go(func() {
		for dialog, err := range dialogs {
			if err == nil && dialog.Type != page.DialogTypeConfirm {
				t.Errorf("a script from elsewhere ran: %s", dialog.Message)
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	t.Cleanup(func() {
		closeTab()
		cancel()
		watching.Wait()
	})
	return b, forager
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must.OK(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// fill types into the field of that name.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	field := chromedp.CSS(fmt.Sprintf("[name=%q]", name))
	b.do(chromedp.Focus(field))
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must.OK(b.t, err)
}

// follow clicks a link or a button, and waits for the page that it leads to.
func (b *tab) follow(selector string) {
	b.t.Helper()
	// A script finds and clicks in one step, so that a live update cannot come between the two.
	_, err := chromedp.RunResponse(b.ctx, chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).click()", selector)))
	must.OK(b.t, err)
}

// press types keys that lead to another page, and waits for it.
func (b *tab) press(keys string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(keys))
	must.OK(b.t, err)
}

// see waits until an element shows some text, whether the page changes or is replaced.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	shown := ""
	for tick := time.Tick(50 * time.Millisecond); ; {
		// It fails while a page is being replaced.
		if now, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q)?.innerText ?? ''", selector))); err == nil {
			shown = now
		}
		if strings.Contains(shown, text) {
			return
		}
		select {
		case <-tick:
		case <-b.ctx.Done():
			b.t.Fatalf("%s never showed %q, only:\n%s", selector, text, shown)
		}
	}
}

func evaluate[Result any](b *tab, expression string) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[Result](expression))
	must.OK(b.t, err)
	return result
}
