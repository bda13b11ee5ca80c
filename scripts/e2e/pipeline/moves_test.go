package pipeline

import (
	"net/http"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// pollsToMove is how many polls in a row must name the same new address.
const pollsToMove = 3

func newFeedURL(to page) string { return "<itunes:new-feed-url>" + to.url + "</itunes:new-feed-url>" }

func (a *app) pollTimes(p page, times int) {
	a.t.Helper()
	for range times {
		a.poll(p.url)
	}
}

func TestThreePermanentRedirectsInARowMoveAFeed(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 2)
	from, to := newPage(web.Host(0), "/old"), newPage(web.Host(1), "/new")
	from.show(items("a"))
	oldID := a.follow(from.url)
	to.show(items("ba"))
	for _, status := range []int{http.StatusMovedPermanently, http.StatusMovedPermanently, http.StatusFound, http.StatusMovedPermanently, http.StatusPermanentRedirect} {
		from.redirect(to, status)
		a.poll(from.url)
		must.Equal(t, "the feed", a.feed(from.url).Id, oldID)
	}
	a.awaitEntry("b")
	a.poll(from.url)
	moved := a.awaitCount("feed.moved", 1)[0].Data
	must.List(t, []string{moved.OldFeed.Id, moved.OldFeed.Url, moved.Feed.Url}, oldID, from.url, to.url)

	a.see(to, items("cba"))
	a.expectStory("entry.created b", "feed.moved", "entry.created c")
	must.Equal(t, "a later subscriber's feed", newApp(t, shared).follow(from.url), moved.Feed.Id)
	must.Equal(t, "requests for the old address", web.Log().Count(from.url), 7)
}

func TestNewFeedURLMovesAFeedWithNothingMissedOrRepeated(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 2)
	from, to := newPage(web.Host(0), "/old"), newPage(web.Host(1), "/new")
	from.show(newFeedURL(to), items("cb"))
	to.show(items("dcba"))
	a.follow(from.url)
	a.pollTimes(from, pollsToMove-1)
	a.awaitEntry("d")
	a.see(to, items("edcba"))
	a.expectStory("feed.moved", "entry.backfilled a", "entry.created d", "entry.created e")
}

func TestFeedsMergeAndTheDestinationsAppNoticesNothing(t *testing.T) {
	t.Parallel()
	resident, to := following(t, items("ba"))
	mover, from := following(t, items("a"))
	from.redirect(to, http.StatusMovedPermanently)
	mover.poll(from.url)
	mover.awaitEntry("b")
	mover.pollTimes(from, pollsToMove-1)
	mover.awaitCount("feed.moved", 1)
	must.Equal(t, "the feed", mover.feed(from.url).Id, resident.feed(to.url).Id)
	resident.see(to, items("cba"))
	resident.expectStory("entry.created c")
	mover.expectStory("entry.created b", "feed.moved", "entry.created c")
}

func TestSiteCannotSuppressAnothersEntriesByMovingToIt(t *testing.T) {
	t.Parallel()
	resident, victim := following(t, items("a"))
	// The impostor has shown what the victim has yet to publish.
	mover, impostor := following(t, items("cba"))
	impostor.redirect(victim, http.StatusMovedPermanently)
	mover.pollTimes(impostor, pollsToMove)
	mover.awaitCount("feed.moved", 1)
	mover.ask(&foragerv1.SubscribeRequest{Url: victim.url, Subscriber: "bob"})
	resident.see(victim, items("cba"))
	resident.expectStory("entry.created b", "entry.created c")
	mover.expectStory("feed.moved", "entry.created b", "entry.created c")
}

func TestSelfLinkMergesNothingInEitherDirection(t *testing.T) {
	t.Parallel()
	resident, victim := following(t, items("a"))
	self := `<link xmlns="http://www.w3.org/2005/Atom" rel="self" href="` + victim.url + `"/>`
	other, impostor := following(t, self, items("a"))
	other.see(impostor, self, items("xa"))
	other.pollTimes(impostor, pollsToMove)
	resident.see(victim, items("ba"))
	other.see(impostor, self, items("yxa"))
	resident.expectStory("entry.created b")
	other.expectStory("entry.created x", "entry.created y")
	must.List(t, []string{resident.feed(victim.url).Url, other.feed(impostor.url).Url}, victim.url, impostor.url)
}

func TestNewFeedURLThatIsNoFeedMovesNobody(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	from, nowhere := newPage(web.Host(0), "/old"), newPage(web.Host(0), "/missing")
	from.show(newFeedURL(nowhere), items("a"))
	a.follow(from.url)
	a.pollTimes(from, pollsToMove-1)
	must.OK(t, web.Log().WaitCount(a.ctx, nowhere.url, 1))
	a.see(from, newFeedURL(nowhere), items("ba"))
	a.expectStory("entry.created b")
}
