package subscription

import (
	"strings"

	"github.com/feedforager/forager/pkg/ids"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// serveWaiting serves the subscriptions that were waiting for a feed's first result.
func (l *ledger) serveWaiting(f *feed, traceparent string) {
	for _, sub := range l.subscriptions(`feed_id = $1 AND waiting = 1`, f.Id) {
		advanceTrace(sub, traceparent)
		l.serve(f, sub)
	}
}

// advanceTrace has a subscription's answer follow a later span, if that is of the same trace.
func advanceTrace(sub *recordsv1.Subscription, traceparent string) {
	const versionAndTrace = len("00-") + 32
	if len(sub.Traceparent) > versionAndTrace && strings.HasPrefix(traceparent, sub.Traceparent[:versionAndTrace]) {
		sub.Traceparent = traceparent
	}
}

// serve gives a subscription what it is owed, as far as its feed's state allows, and saves it.
func (l *ledger) serve(f *feed, sub *recordsv1.Subscription) {
	if !sub.Answered && f.State != foragerv1.Feed_pending {
		data := echo(sub, f.ref())
		if !f.isPage() {
			data.Info = f.Info
		}
		if f.Failure != nil {
			data.Cause, data.Reason = &f.Failure.Cause, &f.Failure.Reason
		} else if sub.Discovered {
			data.Reason = new("the page names this as its feed")
		}
		l.emit(sub.App, subscriptionActive, answerID(sub), data, sub.Traceparent)
		if follower := f.follower(sub.App); f.Failure != nil && follower.GetSubscribers() == 1 {
			l.emitState(f, follower, sub.Traceparent)
		}
		sub.Answered, sub.Traceparent = true, ""
	}
	if sub.BackfillDue && f.hasBaseline() {
		sub.BackfillDue = false
		l.queueReplay(&recordsv1.Replay{App: sub.App, Subscription: sub, Request: &pipelinev1.ReplayRequest{
			FeedId: f.Id, ThroughRevision: f.Revision, Latest: sub.Backfill.GetLatest(), Since: sub.Backfill.GetSince(),
		}})
	}
	l.saveSubscription(sub)
}

// rejectAll ends the subscriptions to a feed that can never be fetched.
func (l *ledger) rejectAll(f *feed, failure *foragerv1.Failure, traceparent string) {
	for _, sub := range l.subscriptions(`feed_id = $1`, f.Id) {
		data := echo(sub, nil)
		data.Cause, data.Reason = &failure.Cause, &failure.Reason
		advanceTrace(sub, traceparent)
		l.emit(sub.App, subscriptionRejected, answerID(sub), data, sub.Traceparent)
		sub.FeedId, sub.Rejection = "", failure.Reason
		l.accountOf(sub).remove()
		l.saveSubscription(sub)
	}
	f.Followers = nil
	l.rewatch(f)
}

func answerID(sub *recordsv1.Subscription) string {
	return ids.Derive(sub.UrlId, sub.Subscriber, stamp(sub.Revised))
}

func echo(sub *recordsv1.Subscription, feed *foragerv1.FeedRef) *foragerv1.EventData {
	return &foragerv1.EventData{Feed: feed, Subscriber: new(sub.Subscriber), RequestedUrl: new(sub.RequestedUrl), Ref: new(sub.Ref)}
}
