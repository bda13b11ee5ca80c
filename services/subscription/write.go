package subscription

import (
	"fmt"
	"slices"
	"strings"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// census is a class of watched feeds that are counted.
type census struct {
	crawler foragerv1.Crawler_Name
	state   foragerv1.Feed_State
}

func (c census) counter() string { return fmt.Sprintf("feeds.%d.%d", c.crawler, c.state) }

// standing is what others know of a feed, and must be told when it changes.
type standing struct {
	watched bool
	census  census
	// audience is the apps that may find it by searching.
	audience []string
	// fullText is how many apps ask for it.
	fullText int
}

func (f *feed) standing() standing {
	now := standing{watched: f.watched(), census: census{f.Crawler, f.State}}
	for _, follower := range f.Followers {
		if now.fullText += min(int(follower.FullText), 1); f.hasBaseline() && !f.Withdrawn {
			now.audience = append(now.audience, follower.App)
		}
	}
	return now
}

// write stores all that a transaction has changed, and logs it for the other services.
func (l *ledger) write() {
	changes, counts := &pipelinev1.WatchChanges{Refreshes: l.refreshes}, map[census]int{}
	for _, f := range l.changed {
		l.syncPush(f)
		l.saveFeed(f)
		if watch := f.watch; watch != nil {
			watch.FeedId, watch.Url, watch.Auth, watch.Discovered, watch.Crawler = f.Id, f.Url, f.Auth, f.Discovered, f.Crawler
			watch.Subscribers, watch.WatchedSince, watch.PushUntil = f.subscribers(), f.WatchedSince, f.Push.GetExpires()
			changes.Watches = append(changes.Watches, watch)
		}
		now := f.standing()
		if !slices.Equal(f.loaded.audience, now.audience) {
			changes.Audiences = append(changes.Audiences, &pipelinev1.Audience{FeedId: f.Id, Apps: now.audience})
		}
		if f.loaded.watched {
			counts[f.loaded.census]--
		}
		if now.watched {
			counts[now.census]++
		}
	}
	for _, f := range l.changed {
		if f.standing().fullText < f.loaded.fullText {
			l.cancelArticles(f.Id)
		}
	}
	for class, change := range counts {
		if change != 0 {
			l.tx.Take(class.counter(), change)
		}
	}
	if changes.Watches = append(changes.Watches, l.articles...); len(changes.Watches)+len(changes.Refreshes)+len(changes.Audiences) > 0 {
		l.watches.Append(l.tx, changes)
	}
	l.writeAccounts()
	l.writeEvents()
}

func (l *ledger) saveFeed(f *feed) {
	var idleSince *int64
	var movedTo *string
	if !f.watched() {
		f.Auth, f.Info, idleSince = nil, nil, new(l.now.UnixNano())
	}
	if f.Move != nil {
		movedTo = &f.Move.FeedId
	}
	statement := `INSERT INTO feeds (id, state, idle_since, moved_to, label, crawler, record) VALUES ($1, $2, $3, $4, $5, $6, $7)`
	if f.stored {
		statement = `UPDATE feeds SET state = $2, idle_since = $3, moved_to = $4, label = $5, crawler = $6, record = $7 WHERE id = $1`
	}
	l.tx.Exec(statement, f.Id, int64(f.State), idleSince, movedTo, label(f.Url+" "+f.Info.GetTitle()), int64(f.Crawler), f.WatchedFeed)
}

// label is the form in which feeds' URLs and titles, and queries for them, are compared.
func label(text string) string { return strings.ToLower(sanitise.Chars(text)) }

func (l *ledger) saveSubscription(sub *recordsv1.Subscription) {
	var feedID *string
	var ended, viewed *int64
	waiting := 0
	if sub.FeedId == "" {
		ended = new(l.now.UnixNano())
	} else if feedID = &sub.FeedId; !sub.Answered || sub.BackfillDue {
		waiting = 1
	} else if sub.Subscriber == tagSubscriber {
		viewed = new(sub.Requested.AsTime().UnixNano())
	}
	l.tx.Exec(`INSERT INTO subscriptions (url_id, app, subscriber, feed_id, ended, waiting, viewed, record) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (url_id, app, subscriber) DO UPDATE SET
			feed_id = excluded.feed_id, ended = excluded.ended, waiting = excluded.waiting, viewed = excluded.viewed, record = excluded.record`,
		sub.UrlId, sub.App, sub.Subscriber, feedID, ended, waiting, viewed, sub)
}
