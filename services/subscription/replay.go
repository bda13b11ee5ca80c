package subscription

import (
	"context"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// pollInterval bounds the delay before work that another replica left is noticed.
	pollInterval = 2 * time.Second
	// A pass ends with the replay that reaches either limit.
	replaysAtOnce = 64
	replayEntries = 500
)

func (l *ledger) queueReplay(replay *recordsv1.Replay) {
	l.tx.Exec(`INSERT INTO replays (number, record) VALUES ($1, $2)`, l.tx.Take("replays", 1), replay)
	l.tx.OnCommit(l.queued.Notify)
}

// replayed is the next page of a queued replay.
type replayed struct {
	number int64
	replay *recordsv1.Replay
	found  *pipelinev1.ReplayResponse
}

// replay announces a page of each of the oldest replays: backfills, what moved apps missed, and a crawled page for a newcomer.
func (s *Service) replay(ctx context.Context) (time.Duration, error) {
	pages, err := store.Get(ctx, s.db, func(tx *store.Tx) (pages []replayed) {
		tx.Each(func(row store.Row) error {
			page := replayed{replay: &recordsv1.Replay{}}
			err := row.Scan(&page.number, store.Into(page.replay))
			pages = append(pages, page)
			return err
		}, `SELECT number, record FROM replays ORDER BY number LIMIT $1`, replaysAtOnce)
		return pages
	})
	if err != nil || len(pages) == 0 {
		return pollInterval, err
	}
	for i, entries := 0, 0; i < len(pages); i++ {
		if pages[i].found, err = bus.Replay.Call(ctx, s.bus, pages[i].replay.Request); err != nil {
			return 0, err
		}
		// Stopping at an unfinished replay keeps a feed's entries in order.
		if entries += len(pages[i].found.Entries); entries >= replayEntries || pages[i].found.NextPageToken != "" {
			pages = pages[:i+1]
		}
	}
	return 0, s.change(ctx, func(l *ledger) error {
		for _, page := range pages {
			l.takeReplayed(page)
		}
		return nil
	})
}

func (l *ledger) takeReplayed(page replayed) {
	replay := store.Record[recordsv1.Replay](l.tx, `SELECT record FROM replays WHERE number = $1`, page.number)
	if replay == nil || replay.Request.PageToken != page.replay.Request.PageToken {
		return // Another replica has taken it.
	}
	f := l.current(replay.Request.FeedId)
	follower := f.follower(replay.App)
	if replay.Request.PageToken = page.found.NextPageToken; replay.Request.PageToken == "" || follower == nil {
		l.tx.Exec(`DELETE FROM replays WHERE number = $1`, page.number)
	} else {
		l.tx.Exec(`UPDATE replays SET record = $2 WHERE number = $1`, page.number, replay)
	}
	if follower == nil {
		return
	}
	if page.found.Page != nil && f.Withdrawn {
		l.replayPage(f, follower)
	} else if page.found.Page != nil {
		l.emitPage(f, follower, page.found.Page)
	}
	for _, change := range page.found.Entries {
		data := &foragerv1.EventData{Feed: f.ref()}
		if replay.Subscription != nil {
			data = echo(replay.Subscription, data.Feed)
		}
		l.emitEntry(replay.Request.FeedId, follower, change, data, "")
	}
}
