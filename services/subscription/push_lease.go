package subscription

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// A request that the hub has not verified is made again after firstHubRetry, and then ever less often.
	firstHubRetry = 15 * time.Second
	lastHubRetry  = 24 * time.Hour
	// unsubscribeAttempts is how often a hub is asked to stop before its lease is left to run out.
	unsubscribeAttempts = 3
)

// wantedPush returns the hub and topic by which a feed should be pushed, if any.
func (l *ledger) wantedPush(f *feed) (hub, topic string) {
	// A hub cannot read a private feed, and must not hear of it.
	if l.config.PublicURL == "" || !f.watched() || !f.hasBaseline() || f.Auth != nil || f.isPage() || f.State == foragerv1.Feed_gone {
		return "", ""
	}
	// A publisher that names our own hub pings it, and needs no lease.
	hubs := f.Info.GetHubs()
	if i := slices.IndexFunc(hubs, l.isOtherHub); i >= 0 {
		return hubs[i], cmp.Or(f.Info.GetSelfUrl(), f.Url)
	}
	if l.isOtherHub(l.config.DefaultHub) {
		return l.config.DefaultHub, f.Url
	}
	return "", ""
}

// isOtherHub rules out our own hub, where a lease would keep its own feed watched for ever.
func (l *ledger) isOtherHub(hub string) bool {
	address, err := feedurl.Parse(hub)
	own, _ := feedurl.Parse(l.config.PublicURL + HubPath)
	return err == nil && !strings.HasPrefix(address.String(), own.String())
}

func (l *ledger) holdsWantedPush(f *feed) bool {
	hub, topic := l.wantedPush(f)
	return hub == f.Push.GetHub() && topic == f.Push.GetTopic()
}

// syncPush gives up a feed's lease if it is no longer the one wanted, and asks for that one.
func (l *ledger) syncPush(f *feed) {
	if l.holdsWantedPush(f) {
		return
	}
	l.dropPush(f)
	if hub, topic := l.wantedPush(f); hub != "" {
		f.Push = &recordsv1.PushLease{Callback: rand.Text(), Hub: hub, Topic: topic}
		l.savePush(&recordsv1.PushRequest{Lease: f.Push, FeedId: f.Id, Secret: rand.Text()}, l.now)
	}
}

func (l *ledger) dropPush(f *feed) {
	if f.Push == nil {
		return
	}
	l.savePush(&recordsv1.PushRequest{Lease: f.Push, FeedId: f.Id, Unsubscribe: true}, l.now)
	f.Push = nil
	l.rewatch(f)
}

func (l *ledger) savePush(request *recordsv1.PushRequest, due time.Time) {
	l.tx.Exec(`INSERT INTO pushes (callback, due, record) VALUES ($1, $2, $3)
		ON CONFLICT (callback) DO UPDATE SET due = excluded.due, record = excluded.record`, request.Lease.Callback, due.UnixNano(), request)
	l.tx.OnCommit(l.leasesChanged.Notify)
}

// claimPushes returns the requests that are due. Each counts as failed until the hub verifies it.
func (l *ledger) claimPushes() []*recordsv1.PushRequest {
	due := store.Records[recordsv1.PushRequest](l.tx, `SELECT record FROM pushes WHERE due <= $1 ORDER BY due LIMIT $2`, l.now.UnixNano(), hubBatch)
	return slices.DeleteFunc(due, func(push *recordsv1.PushRequest) bool {
		f := l.feed(push.FeedId)
		held := f != nil && f.Push.GetCallback() == push.Lease.Callback
		switch {
		case held && !l.holdsWantedPush(f):
			// The settings have changed. Writing the feed replaces its lease.
			l.touch(f)
			return true
		case !held && (!push.Unsubscribe || push.Attempts >= unsubscribeAttempts || l.config.PublicURL == ""):
			l.tx.Exec(`DELETE FROM pushes WHERE callback = $1`, push.Lease.Callback)
			return true
		}
		push.Attempts++
		l.savePush(push, l.now.Add(loop.Doubled(firstHubRetry, push.Attempts-1, lastHubRetry)))
		return false
	})
}
