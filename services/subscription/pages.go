package subscription

import (
	"strconv"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// A page is kept as a feed of the content crawler's, so that it shares feeds' subscriptions, quotas and health.
func (f *feed) isPage() bool { return f.Crawler == foragerv1.Crawler_content }

// isWithdrawn reports a page that its site has barred or taken down. What it last said is then not shown.
func (f *feed) isWithdrawn() bool {
	switch f.Failure.GetCause() {
	case foragerv1.Failure_robots, foragerv1.Failure_not_found, foragerv1.Failure_removed, foragerv1.Failure_unauthorized, foragerv1.Failure_forbidden:
		return f.isPage()
	}
	return false
}

// takePage applies a page's first reading, or a change in it or in its tags.
func (l *ledger) takePage(f *feed, change *pipelinev1.ContentChange) {
	f.Revision, f.Tags = change.Revision, change.Tags
	l.touch(f)
	if f.State == foragerv1.Feed_pending {
		f.State = foragerv1.Feed_active
	}
	if change.Page != nil {
		f.Info = &foragerv1.FeedInfo{Title: change.Page.Title}
	}
	l.dropUntagged(f, change.Page.GetUrl())
	l.serveWaiting(f, change.Traceparent)
	if change.Page != nil {
		for _, follower := range f.Followers {
			l.emitPage(f, follower, change)
		}
	}
}

func (l *ledger) emitPage(f *feed, follower *recordsv1.Follower, change *pipelinev1.ContentChange) {
	occasion := f.Id + " " + strconv.FormatInt(change.Revision, 10) + " " + stamp(follower.Since)
	l.emit(follower.App, pageIndexed, occasion, &foragerv1.EventData{Feed: f.ref(), Page: change.Page}, change.Traceparent)
}
