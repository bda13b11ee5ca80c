package subscription

import (
	"strconv"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// A page is kept as a feed of the content crawler's, so that it shares feeds' subscriptions, quotas and health.
func (f *feed) isPage() bool { return f.Crawler == foragerv1.Crawler_content }

// changePageState follows a change in a page's health.
func (l *ledger) changePageState(f *feed) {
	was, cause := f.Withdrawn, f.Failure.GetCause()
	switch cause {
	case foragerv1.Failure_not_found, foragerv1.Failure_removed, foragerv1.Failure_not_a_page, foragerv1.Failure_dns:
		if !f.hasBaseline() {
			// Nobody can have viewed a tag there.
			l.dropUntagged(f)
		}
	}
	switch cause {
	case foragerv1.Failure_robots, foragerv1.Failure_not_found, foragerv1.Failure_unauthorized, foragerv1.Failure_forbidden:
		f.Withdrawn = true
	default:
		f.Withdrawn = f.State == foragerv1.Feed_gone || was && f.State != foragerv1.Feed_active
	}
	if was && !f.Withdrawn && f.hasBaseline() {
		for _, follower := range f.Followers {
			if follower.OwedPage {
				l.replayPage(f, follower)
			}
		}
	}
}

// replayPage gives an app a page that was read before the app came, as soon as it may be shown.
func (l *ledger) replayPage(f *feed, follower *recordsv1.Follower) {
	if follower.OwedPage = f.Withdrawn; !follower.OwedPage {
		l.queueReplay(&recordsv1.Replay{App: follower.App, Request: &pipelinev1.ReplayRequest{FeedId: f.Id}})
	}
	l.touch(f)
}

// takePage applies a page's first reading, or a change in it or in its tags.
func (l *ledger) takePage(f *feed, change *pipelinev1.ContentChange) {
	f.Revision, f.Tags = change.Revision, change.Tags
	l.touch(f)
	if f.State == foragerv1.Feed_pending {
		f.State = foragerv1.Feed_active
	}
	if change.Page != nil {
		f.Info, f.ReadFrom = &foragerv1.FeedInfo{Title: change.Page.Title}, change.Page.Url
	}
	l.dropUntagged(f)
	l.serveWaiting(f, change.Traceparent)
	if change.Page != nil {
		for _, follower := range f.Followers {
			follower.OwedPage = false
			l.emitPage(f, follower, change)
		}
	}
}

func (l *ledger) emitPage(f *feed, follower *recordsv1.Follower, change *pipelinev1.ContentChange) {
	occasion := f.Id + " " + strconv.FormatInt(change.Revision, 10) + " " + stamp(follower.Since)
	l.emit(follower.App, pageIndexed, occasion, &foragerv1.EventData{Feed: f.ref(), Page: change.Page}, change.Traceparent)
}
