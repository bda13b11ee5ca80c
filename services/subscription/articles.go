package subscription

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// wantArticle has the page behind an entry fetched for an app, or answers at once if there is no need or no way.
func (l *ledger) wantArticle(feedID string, follower *recordsv1.Follower, change *pipelinev1.EntryChange) {
	entry := change.Entry
	wanted := &recordsv1.WantedArticle{
		Id: ids.Article(entry.Id), FeedId: feedID, Revision: change.Revision, Apps: []string{follower.App},
		Entry: &foragerv1.Entry{Id: entry.Id, Guid: entry.Guid, Url: entry.Url, Title: entry.Title, Published: entry.Published, Updated: entry.Updated},
	}
	address, err := feedurl.Parse(entry.Url)
	pending := l.article(wanted.Id)
	switch {
	case pending != nil && pending.Revision >= change.Revision:
		if !slices.Contains(pending.Apps, follower.App) {
			pending.Apps = append(pending.Apps, follower.App)
			l.saveArticle(pending)
		}
	case entry.FullText != nil:
		l.emitArticle(wanted, &foragerv1.Page{Text: entry.GetFullText(), ContentHtml: entry.GetFullHtml()}, nil, "")
	case err != nil:
		l.emitArticle(wanted, nil, &foragerv1.Failure{Cause: foragerv1.Failure_not_a_page, Reason: "the entry does not link to a web page"}, "")
	default:
		wanted.Apps = slices.Compact(slices.Sorted(slices.Values(append(pending.GetApps(), follower.App))))
		wanted.Asked = timestamppb.New(l.spellAfter(pending.GetAsked()))
		l.saveArticle(wanted)
		watch := &pipelinev1.Watch{
			Crawler: foragerv1.Crawler_article, FeedId: wanted.Id, Url: address.String(), Subscribers: 1, WatchedSince: wanted.Asked,
			Entry: &pipelinev1.EntryKey{FeedId: feedID, Identity: change.Identity},
		}
		// A new entry that links to part of a page, as a change log's do, is not in an earlier copy of that.
		if change.Kind == pipelinev1.EntryChange_updated || change.Kind == pipelinev1.EntryChange_created && strings.Contains(entry.Url, "#") {
			watch.FreshAfter = timestamppb.New(l.now)
		}
		l.articles = append(l.articles, watch)
	}
}

func (l *ledger) article(id string) *recordsv1.WantedArticle {
	return store.Record[recordsv1.WantedArticle](l.tx, `SELECT record FROM articles WHERE id = $1`, id)
}

func (l *ledger) saveArticle(wanted *recordsv1.WantedArticle) {
	l.tx.Exec(`INSERT INTO articles (id, feed_id, record) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET record = excluded.record`,
		wanted.Id, wanted.FeedId, wanted)
}

// readInFull returns the feed by which an app still asks for the full text of a feed's entries, or nil.
// The feed may have moved, or the app may have changed its credential.
func (l *ledger) readInFull(feedID, app string) *feed {
	if f := l.current(feedID); f.follower(app).GetFullText() > 0 {
		return f
	}
	urlID, _, _ := strings.Cut(feedID, "-")
	for _, f := range l.followed(l.variants(urlID), app) {
		if f.follower(app).FullText > 0 {
			return f
		}
	}
	return nil
}

// cancelArticles spares sites the pages behind a feed's entries that no app waits for any more.
func (l *ledger) cancelArticles(feedID string) {
	waits := map[string]bool{}
	for _, wanted := range store.Records[recordsv1.WantedArticle](l.tx, `SELECT record FROM articles WHERE feed_id = $1`, feedID) {
		if !slices.ContainsFunc(wanted.Apps, func(app string) bool {
			if _, known := waits[app]; !known {
				waits[app] = l.readInFull(feedID, app) != nil
			}
			return waits[app]
		}) {
			l.tx.Exec(`DELETE FROM articles WHERE id = $1`, wanted.Id)
			l.articles = append(l.articles, &pipelinev1.Watch{Crawler: foragerv1.Crawler_article, FeedId: wanted.Id})
		}
	}
}

// finishArticle announces a page's text or its failure, unless an edit has asked for it again since.
func (l *ledger) finishArticle(id string, asked *timestamppb.Timestamp, read *foragerv1.Page, failure *foragerv1.Failure, traceparent string) {
	if wanted := l.article(id); wanted != nil && wanted.Asked.AsTime().Equal(asked.AsTime()) {
		l.tx.Exec(`DELETE FROM articles WHERE id = $1`, id)
		l.emitArticle(wanted, read, failure, traceparent)
	}
}

func (l *ledger) emitArticle(wanted *recordsv1.WantedArticle, read *foragerv1.Page, failure *foragerv1.Failure, traceparent string) {
	if read != nil {
		wanted.Entry.FullText, wanted.Entry.FullHtml = &read.Text, &read.ContentHtml
	}
	for _, app := range wanted.Apps {
		f := l.readInFull(wanted.FeedId, app)
		if f == nil {
			continue
		}
		data := &foragerv1.EventData{Feed: f.ref(), Entry: wanted.Entry}
		occasion := wanted.Entry.Id + " " + strconv.Itoa(int(wanted.Revision)) + " " + stamp(f.follower(app).Since)
		if failure != nil {
			// A later backfill may bring the text after all, and must not look like a repeat.
			data.Cause, data.Reason, occasion = &failure.Cause, &failure.Reason, occasion+" failed"
		}
		l.emit(app, entryFulltext, occasion, data, traceparent)
	}
}
