// Package fleet tests the built binary as many processes on real NATS, Redis and PostgreSQL.
package fleet

import (
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

var (
	home    = []string{"subscription", "scheduler", "indexer"}
	fetcher = []string{"fetcher"}
)

func feedOnEachHost(web *sampleweb.Web) (feeds []*sampleweb.Feed) {
	for _, host := range web.Hosts() {
		feeds = append(feeds, host.AddFeed(sampleweb.FeedConfig{Entries: 30, EntryBytes: 100}))
	}
	return feeds
}

// follow subscribes to feeds through the API, and returns once all are active.
func follow(t *testing.T, door *rig.Forager, app *rig.App, feeds ...*sampleweb.Feed) {
	t.Helper()
	for _, feed := range feeds {
		_, err := door.Client().Subscribe(t.Context(), &foragerv1.SubscribeRequest{Url: feed.URL()})
		must.OK(t, err)
	}
	_, err := app.WaitFor(rig.Patiently(t), "subscription.active", len(feeds))
	must.OK(t, err)
}

// publishAndHear has each feed publish, and returns once the app has every one of those entries.
func publishAndHear(t *testing.T, app *rig.App, feeds ...*sampleweb.Feed) {
	t.Helper()
	unheard := map[string]bool{}
	for _, feed := range feeds {
		unheard[feed.Publish().URL] = true
	}
	_, err := app.Wait(rig.Patiently(t), func(events rig.Events) bool {
		for _, event := range events.OfType("entry.created") {
			delete(unheard, event.Data.Entry.Url)
		}
		return len(unheard) == 0
	})
	must.OK(t, err)
}
