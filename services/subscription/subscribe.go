package subscription

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// receipt is what came of an order.
type receipt struct {
	subscription *recordsv1.Subscription
	// changed is set if a subscription began or ended.
	changed bool
	// refusal is set if the app has no room for it.
	refusal error
}

// takeOrders applies orders in turn. For each subscription the one published
// last wins, so an order may come twice or late.
func (l *ledger) takeOrders(orders []*order) []receipt {
	known := l.loadOrders(orders)
	receipts := make([]receipt, len(orders))
	for i, o := range orders {
		sub := known[o.key]
		if sub == nil {
			sub = &recordsv1.Subscription{UrlId: o.urlID, App: o.app, Subscriber: o.subscriber, Kind: o.kind}
			known[o.key] = sub
		}
		receipts[i].subscription = sub
		if o.published.Before(sub.Requested.AsTime()) || o.isView() && !l.heedsView(sub, o) {
			continue
		}
		if !o.unsubscribe && sub.FeedId == "" {
			if receipts[i].refusal = l.accountOf(sub).add(); receipts[i].refusal != nil {
				continue
			}
		}
		sub.Requested = timestamppb.New(o.published)
		if o.unsubscribe {
			receipts[i].changed = l.unsubscribe(sub, known)
		} else {
			receipts[i].changed = l.subscribe(sub, o)
		}
	}
	return receipts
}

// loadOrders reads what the orders touch, with a query for each subscriber.
func (l *ledger) loadOrders(orders []*order) map[key]*recordsv1.Subscription {
	urlIDs, feedIDs := map[key][]string{}, make([]string, len(orders))
	for i, o := range orders {
		who := key{app: o.app, subscriber: o.subscriber}
		urlIDs[who], feedIDs[i] = append(urlIDs[who], o.urlID), cmp.Or(o.feedID, o.urlID)
	}
	l.load(feedIDs...)
	known := make(map[key]*recordsv1.Subscription, len(orders))
	for who, list := range urlIDs {
		for _, sub := range l.subscriptions(`url_id = ANY($1) AND app = $2 AND subscriber = $3`, list, who.app, who.subscriber) {
			known[keyOf(sub)] = sub
		}
	}
	return known
}

func keyOf(sub *recordsv1.Subscription) key { return key{sub.UrlId, sub.App, sub.Subscriber} }

// subscribe reports whether the subscription is new.
func (l *ledger) subscribe(sub *recordsv1.Subscription, o *order) bool {
	isNew := sub.FeedId == ""
	rebound := isNew || sub.RequestedId != o.feedID
	newBackfill := rebound || !proto.Equal(sub.Backfill, o.backfill)
	if newBackfill || sub.Ref != o.ref || sub.FullText != o.fullText || sub.RequestedUrl != o.requestedURL {
		sub.Revised, sub.Answered = sub.Requested, false
	}
	// A repeat is answered again, under the same id, since its sender may be waiting. Nobody waits on a view.
	sub.Answered = sub.Answered && o.bulk || o.isView()
	sub.BackfillDue = o.backfill != nil && (newBackfill || sub.BackfillDue)
	sub.RequestedId, sub.RequestedUrl, sub.Ref, sub.Backfill = o.feedID, o.requestedURL, o.ref, o.backfill
	sub.Traceparent, sub.Rejection = o.traceparent, ""
	if isNew {
		sub.Joined = sub.Requested
	}
	if rebound {
		l.bind(sub, o)
	}
	f := l.feed(sub.FeedId)
	if sub.FullText != o.fullText {
		countFullText(f.follower(sub.App), sub, -1)
		sub.FullText = o.fullText
		countFullText(f.follower(sub.App), sub, +1)
		l.touch(f)
	}
	if f.State == foragerv1.Feed_pending && (rebound || !o.bulk) {
		watch := l.rewatch(f)
		watch.Bulk, watch.Traceparent = watch.Bulk && o.bulk, cmp.Or(watch.Traceparent, o.traceparent)
	}
	l.serve(f, sub)
	return isNew
}

// bind puts a subscription on the feed that its order names, or the one that that has moved to.
func (l *ledger) bind(sub *recordsv1.Subscription, o *order) {
	var previous *feed
	if sub.FeedId != "" {
		previous = l.feed(sub.FeedId)
	}
	rotated := previous != nil && previous.Auth != nil && o.auth != nil
	history, had := inheritance(previous, sub.App), previous.follower(sub.App).GetHadThrough()
	if previous != nil {
		l.leave(sub)
	}
	f := l.current(o.feedID)
	if f == nil || f.Id != o.feedID && f.State > foragerv1.Feed_active {
		// Where a URL once led is no guide if the feed there has stopped working.
		f = l.watch(o.feedID, o.address.String(), o.auth)
		f.Crawler = crawlerOf(o.kind)
	}
	sub.Discovered = f.Id != o.feedID && l.feed(o.feedID).Move.GetDiscovered()
	arriving := f.follower(sub.App) == nil
	follower := l.join(f, sub)
	if f.isPage() {
		if arriving && f.hasBaseline() {
			l.replayPage(f, follower)
		}
		return
	}
	if rotated && (arriving || !f.hasBaseline()) {
		noteRotation(follower, previous, history, had)
	}
	if arriving && rotated {
		// The app is owed what was published while its old credential failed.
		l.catchUp(f, follower, history)
	}
	// What another feed has seen must not hide entries from someone who did not ask for that feed.
	if !slices.Equal(follower.MovedFrom, []string{o.feedID}) {
		liftFilter(f, follower)
	}
}

// watch returns a feed, beginning a spell of being watched unless one is under way.
func (l *ledger) watch(id, url string, auth *foragerv1.Auth) *feed {
	f := l.feed(id)
	if f == nil {
		f = &feed{WatchedFeed: &recordsv1.WatchedFeed{}}
		l.feeds[id] = f
	}
	if !f.watched() {
		l.dropPush(f)
		f.WatchedFeed = &recordsv1.WatchedFeed{Id: id, Url: url, Auth: auth, WatchedSince: timestamppb.New(l.spellAfter(f.WatchedSince))}
	}
	return f
}

// join counts a subscription in. The caller saves it.
func (l *ledger) join(f *feed, sub *recordsv1.Subscription) *recordsv1.Follower {
	sub.FeedId = f.Id
	follower := f.follower(sub.App)
	twin := follower != nil && l.hasTwin(sub)
	if follower == nil {
		follower = &recordsv1.Follower{App: sub.App, Since: timestamppb.New(l.now)}
		f.Followers = append(f.Followers, follower)
	}
	countFullText(follower, sub, +1)
	if l.touch(f); !twin {
		follower.Subscribers++
		l.rewatch(f)
	}
	return follower
}

func countFullText(follower *recordsv1.Follower, sub *recordsv1.Subscription, change int) {
	if follower != nil && sub.FullText {
		follower.FullText = uint32(int(follower.FullText) + change)
	}
}

// leave counts a subscription out. The caller saves it.
func (l *ledger) leave(sub *recordsv1.Subscription) {
	f := l.feed(sub.FeedId)
	follower := f.follower(sub.App)
	if countFullText(follower, sub, -1); follower != nil && l.hasTwin(sub) {
		l.touch(f)
	} else if follower != nil {
		if follower.Subscribers--; follower.Subscribers == 0 {
			f.Followers = slices.DeleteFunc(f.Followers, func(each *recordsv1.Follower) bool { return each == follower })
		}
		l.rewatch(f)
	}
	sub.FeedId = ""
}

// hasTwin reports whether the subscriber also reaches the feed by another URL. It is counted once.
func (l *ledger) hasTwin(sub *recordsv1.Subscription) bool {
	return store.Value[int](l.tx, `SELECT count(*) FROM subscriptions WHERE feed_id = $1 AND app = $2 AND subscriber = $3 AND url_id <> $4`,
		sub.FeedId, sub.App, sub.Subscriber, sub.UrlId) > 0
}

// unsubscribe ends a subscription and those that have moved to its URL, and reports whether there was any.
func (l *ledger) unsubscribe(sub *recordsv1.Subscription, known map[key]*recordsv1.Subscription) bool {
	ending := []*recordsv1.Subscription{sub}
	for _, moved := range l.subscriptions(`feed_id IN (SELECT id FROM feeds WHERE id >= $1 AND id < $2 UNION SELECT $1)
		AND app = $3 AND subscriber = $4 AND url_id <> $1`, sub.UrlId, pastVariants(sub.UrlId), sub.App, sub.Subscriber) {
		if moved = cmp.Or(known[keyOf(moved)], moved); !moved.Requested.AsTime().After(sub.Requested.AsTime()) {
			moved.Requested, ending = sub.Requested, append(ending, moved)
		}
	}
	removed := false
	for _, each := range ending {
		if each.Rejection = ""; each.FeedId != "" {
			l.leave(each)
			l.accountOf(each).remove()
			removed = true
		}
		l.saveSubscription(each)
	}
	return removed
}

// pastVariants sorts after the ids of a URL's feeds under every credential.
func pastVariants(urlID string) string { return urlID + "." }
