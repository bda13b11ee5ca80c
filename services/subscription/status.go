package subscription

import (
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// applyStatuses follows the scheduler's log.
func (s *Service) applyStatuses(tx *store.Tx, batches []*pipelinev1.StatusChanges) error {
	l := s.newLedger(tx)
	for _, batch := range batches {
		for _, status := range batch.Statuses {
			switch f := l.feed(status.FeedId); {
			case status.Crawler == foragerv1.Crawler_article:
				l.finishArticle(status.FeedId, status.WatchedSince, nil, status.Failure, status.Traceparent)
			case !f.watched() || !f.isSpell(status.WatchedSince):
			case status.MovedTo != "":
				l.move(f, status)
			case f.State == foragerv1.Feed_pending && status.Failure.GetCause() == foragerv1.Failure_refused_address:
				l.rejectAll(f, status.Failure, status.Traceparent)
			default:
				l.changeState(f, status)
			}
		}
	}
	l.write()
	return nil
}

func (l *ledger) changeState(f *feed, status *pipelinev1.Status) {
	f.State, f.Failure, f.StateChanged = status.State, status.Failure, status.Changed
	l.touch(f)
	if f.isPage() {
		l.changePageState(f)
	}
	l.serveWaiting(f, status.Traceparent)
	for _, follower := range f.Followers {
		if !l.isHearsay(f, follower) {
			l.emitState(f, follower, status.Traceparent)
		}
	}
}
