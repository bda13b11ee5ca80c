package subscription

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

const (
	// tagSubscriber holds the subscriptions that an app's tag has made.
	tagSubscriber = "forager:tag"
	// droppedPause is how long views of a page are ignored once it was found not to carry the tag.
	droppedPause = 24 * time.Hour
)

// listedSite returns the site on an app's list that covers an address, or "".
func listedSite(tx *store.Tx, app string, address feedurl.Address) string {
	domains := []string{address.Site()}
	if !isAddress(address.Site()) {
		for _, parent, more := strings.Cut(address.Site(), "."); more; _, parent, more = strings.Cut(parent, ".") {
			domains = append(domains, parent)
		}
	}
	return store.Value[string](tx, `SELECT site FROM tag_sites WHERE app = $1 AND site = ANY($2) ORDER BY length(site) LIMIT 1`, app, domains)
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// heedsView reports whether a view may start or prolong a tag's subscription.
// Anyone can report a view, so one is not believed against what the page itself said.
func (l *ledger) heedsView(sub *recordsv1.Subscription, o *order) bool {
	if f := l.current(o.feedID); f != nil && f.hasBaseline() {
		return l.faultWithTag(f, o.app) == ""
	}
	return sub.Rejection == "" || o.published.Sub(sub.Requested.AsTime()) > droppedPause
}

// faultWithTag says why an app's tag does not count on a page, or returns "".
func (l *ledger) faultWithTag(f *feed, app string) string {
	if !slices.Contains(f.Tags, app) {
		return "the page does not carry the app's tag"
	}
	if address, _ := feedurl.Parse(f.ReadFrom); listedSite(l.tx, app, address) == "" {
		return "the page is not on a site that the app has listed"
	}
	return ""
}

func (l *ledger) tagged(f *feed, app string) []*recordsv1.Subscription {
	return l.subscriptions(`feed_id = $1 AND app = $2 AND subscriber = $3`, f.Id, app, tagSubscriber)
}

// isHearsay reports a page that an app has only on a view's word. Its troubles are in the access report, but are no news.
func (l *ledger) isHearsay(f *feed, follower *recordsv1.Follower) bool {
	return f.isPage() && !f.hasBaseline() && follower.Subscribers == 1 && len(l.tagged(f, follower.App)) > 0
}

// dropUntagged ends the subscriptions of the tags that do not count on a page.
func (l *ledger) dropUntagged(f *feed) {
	for _, follower := range slices.Clone(f.Followers) {
		for _, sub := range l.tagged(f, follower.App) {
			if fault := l.faultWithTag(f, sub.App); fault != "" {
				l.endTagged(sub, fault)
			}
		}
	}
}

// dropUnlisted ends an app's tag's subscriptions on the sites that it no longer lists, a batch at a time.
func (s *Service) dropUnlisted(ctx context.Context, app string) (err error) {
	for after, more := int64(0), true; more && err == nil; {
		err = s.change(ctx, func(l *ledger) error {
			numbers := store.Values[int64](l.tx, `SELECT number FROM subscriptions
				WHERE feed_id IS NOT NULL AND app = $1 AND subscriber = $2 AND number > $3 ORDER BY number LIMIT $4`, app, tagSubscriber, after, importChunk)
			for _, sub := range l.subscriptions(`number = ANY($1)`, numbers) {
				if address, _ := feedurl.Parse(sub.RequestedUrl); listedSite(l.tx, app, address) == "" {
					l.endTagged(sub, "")
				}
			}
			if more = len(numbers) == importChunk; more {
				after = numbers[importChunk-1]
			}
			return nil
		})
	}
	return err
}

// retireUnviewed ends up to limit of the tags' subscriptions to pages that nobody has viewed for long, and counts them.
func (l *ledger) retireUnviewed(limit int) int {
	stale := l.subscriptions(`viewed < $1 LIMIT $2`, l.now.Add(-l.config.TagExpiry).UnixNano(), limit)
	for _, sub := range stale {
		l.endTagged(sub, "")
	}
	return len(stale)
}

func (l *ledger) endTagged(sub *recordsv1.Subscription, rejection string) {
	l.leave(sub)
	l.accountOf(sub).remove()
	sub.Requested, sub.Rejection = timestamppb.New(l.now), rejection
	l.saveSubscription(sub)
}
