package websub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

func TestOneForagerSubscribesThroughAnothersHub(t *testing.T) {
	t.Parallel()
	upstream := newApp(t, shared)
	token := upstream.newToken()
	server := rig.ServeTest(t, public("--hub", shared.URL+"/websub/hub?token="+token))
	for _, kind := range []struct {
		format format
		bare   bool
	}{{atom, false}, {rss, false}, {jsonFeed, false}, {rss, true}} {
		a, s := newApp(t, server), newSite(t, "")
		s.format, s.bare = kind.format, kind.bare
		a.follow(s)
		a.awaitPush(s, true)
		upstream.awaitBaseline(s)

		s.publish("relayed")
		upstream.poll(s)
		a.expectEntries("relayed")
		must.Equal(t, "fetches: a first by each, and the hub's poll", s.fetches.Load(), 3)

		// The hub's rendering of an entry and the site's own must count as the same, in either order.
		s.publish("polled")
		a.poll(s)
		s.publish("marker")
		upstream.poll(s)
		a.expectEntries("relayed", "polled", "marker")

		expectNoToken(t, token, fmt.Sprint(a.Events(), upstream.Events(), a.feed(s)))
		a.unfollow(s)
		until(t, "the hub to drop the feed", func() bool { return upstream.feed(s) == nil })
	}
	expectNoToken(t, token, server.Log()+shared.Log())
}

func TestTokenOfAHubThatIsDownStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	down, err := rig.FreeAddress()
	must.OK(t, err)
	const token = "forager_HIDDEN"
	server := rig.ServeTest(t, public("--hub", withUser("http://"+down+"/websub/hub?token="+token, token)))
	newApp(t, server).follow(newSite(t, ""))
	until(t, "the failure to be logged", func() bool { return strings.Contains(server.Log(), "a hub did not take a request") })
	expectNoToken(t, token, server.Log())
}

func expectNoToken(t *testing.T, token, text string) {
	t.Helper()
	if strings.Contains(text, token) {
		t.Fatalf("the token is in %s", text)
	}
}
