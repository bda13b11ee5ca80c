package pipeline

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/feedforager/forager/pkg/feed"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func TestRealFeedsFlowThroughToStoredEntries(t *testing.T) {
	t.Parallel()
	files := jsonLines[struct{ File string }](t, corpus(t, "feeds.expected.jsonl"))
	a, web := newApp(t, serve(t)), newWeb(t, 20)
	parsed := map[string]*feed.Document{}
	for i, file := range files {
		body, err := os.ReadFile(filepath.Join(corpus(t, "feeds"), file.File))
		must.OK(t, err)
		url := web.Host(i%20).Handle("/"+file.File, sampleweb.Static("application/xml", body))
		source := feed.Source{Body: body, URL: url, ContentType: "application/xml"}
		if parsed[url], err = feed.Parse(source, nil); err != nil && len(feed.Discover(source)) > 0 {
			t.Fatalf("%s is a page that would lead the fetcher to a real site", file.File)
		}
		must.OK(t, a.Subscribe(&foragerv1.SubscribeRequest{Url: url, Ref: url}))
	}
	a.awaitCount("subscription.active", len(files))

	feeds := a.feeds()
	must.Equal(t, "feeds", len(feeds), len(files))
	failing, stored, listed := 0, 0, 0
	for _, f := range feeds {
		document := parsed[f.Url]
		if document == nil {
			failing++
			t.Logf("%s is %s: %s", filepath.Base(f.Url), f.State, f.GetReason())
			if f.State != foragerv1.Feed_failing || f.GetCause() == foragerv1.Failure_unknown || f.GetReason() == "" {
				t.Errorf("it is not failing with a cause: %v", f)
			}
			continue
		}
		// A document may repeat an entry, which is stored once.
		distinct := map[[3]string]bool{}
		for _, item := range document.Items {
			distinct[[3]string{item.Entry.Guid, item.Entry.Url, item.Entry.Title}] = true
		}
		count := len(a.entries(f.Id))
		if f.State != foragerv1.Feed_active || count < len(distinct) || count > len(document.Items) {
			t.Errorf("%s is %s, with %d of %d entries", f.Url, f.State, count, len(document.Items))
		}
		stored, listed = stored+count, listed+len(document.Items)
	}
	must.Equal(t, "entries announced", len(a.Events().OfType("entry.created")), 0)
	t.Logf("%d feeds: %d failing; %d entries stored of %d listed", len(feeds), failing, stored, listed)
}
