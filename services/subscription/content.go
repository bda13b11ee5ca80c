package subscription

import (
	"slices"
	"strconv"

	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// applyContent follows the indexer's log, and fans each change out to the apps.
func (s *Service) applyContent(tx *store.Tx, batches []*pipelinev1.ContentChanges) error {
	l := s.newLedger(tx)
	var changes []*pipelinev1.ContentChange
	var ids []string
	for _, batch := range batches {
		for _, change := range batch.Changes {
			changes, ids = append(changes, change), append(ids, change.FeedId)
		}
	}
	l.load(ids...)
	for _, change := range changes {
		switch f := l.feed(change.FeedId); {
		case change.Crawler == foragerv1.Crawler_article:
			l.finishArticle(change.FeedId, change.WatchedSince, change.Page, nil, change.Traceparent)
		case !f.isSpell(change.WatchedSince):
		case f.Move != nil:
			l.forward(f, change)
		case !f.watched():
		case f.isPage():
			l.takePage(f, change)
		case f.hasBaseline():
			l.fanOut(f, change)
		default:
			l.takeBaseline(f, change)
		}
	}
	l.write()
	return nil
}

func (l *ledger) takeBaseline(f *feed, change *pipelinev1.ContentChange) {
	f.Revision, f.Info = change.Revision, change.Info
	if f.State == foragerv1.Feed_pending {
		f.State = foragerv1.Feed_active
	}
	l.touch(f)
	l.serveWaiting(f, change.Traceparent)
	for _, follower := range f.Followers {
		l.replayUnseen(f, follower, 0)
		l.pruneFilter(follower)
	}
}

func (l *ledger) fanOut(f *feed, change *pipelinev1.ContentChange) {
	f.Revision = change.Revision
	l.touch(f)
	if change.Info != nil {
		f.Info = change.Info
	}
	ref := f.ref()
	for _, follower := range f.Followers {
		if change.Info != nil {
			occasion := f.Id + " " + strconv.FormatInt(f.Revision, 10) + " " + stamp(f.WatchedSince)
			l.emit(follower.App, feedUpdated, occasion, &foragerv1.EventData{Feed: ref, Info: change.Info}, change.Traceparent)
		}
		l.pruneFilter(follower)
		// An app that was moved here may have had an unseen entry from its old feed.
		filtered := len(follower.MovedFrom) > 0
		for _, entry := range change.Entries {
			if !filtered || !isUnseen(entry) {
				l.emitEntry(change.FeedId, follower, entry, &foragerv1.EventData{Feed: ref}, change.Traceparent)
			}
		}
		if slices.ContainsFunc(change.Entries, isUnseen) {
			l.replayUnseen(f, follower, f.Revision)
		}
	}
}

func isUnseen(entry *pipelinev1.EntryChange) bool {
	return entry.Kind != pipelinev1.EntryChange_updated
}

// forward announces what a feed stored just before it moved. Its seen ids
// filter the new feed, so the apps would otherwise never get these entries.
func (l *ledger) forward(old *feed, change *pipelinev1.ContentChange) {
	f := l.current(old.Id)
	for _, app := range old.Move.Apps {
		if follower := f.follower(app); follower != nil {
			for _, entry := range change.Entries {
				l.emitEntry(change.FeedId, follower, entry, &foragerv1.EventData{Feed: f.ref()}, change.Traceparent)
			}
		}
	}
}
