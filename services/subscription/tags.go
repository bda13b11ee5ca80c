package subscription

import (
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
		return slices.Contains(f.Tags, o.app)
	}
	return sub.Rejection == "" || o.published.Sub(sub.Requested.AsTime()) > droppedPause
}

// dropUntagged ends the tags' subscriptions to a page that does not carry
// them. If readFrom is given, it must be on the app's sites too.
func (l *ledger) dropUntagged(f *feed, readFrom string) {
	final, unknown := feedurl.Parse(readFrom)
	for _, follower := range slices.Clone(f.Followers) {
		for _, sub := range l.subscriptions(`feed_id = $1 AND app = $2 AND subscriber = $3`, f.Id, follower.App, tagSubscriber) {
			switch {
			case !slices.Contains(f.Tags, sub.App):
				l.endTagged(sub, "the page does not carry the app's tag")
			case unknown == nil && listedSite(l.tx, sub.App, final) == "":
				l.endTagged(sub, "the page is not on a site that the app has listed")
			}
		}
	}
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
