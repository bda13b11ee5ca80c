package indexer

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/identity"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// sift returns the entries as a replay announces them: all as history or, after
// a move, those that the feeds moved from have not seen.
func sift(tx *store.Tx, changes []*pipelinev1.EntryChange, request *pipelinev1.ReplayRequest) ([]*pipelinev1.EntryChange, error) {
	var sources []*recordsv1.IndexedFeed
	for _, id := range request.UnseenIn {
		if source := findFeed(tx, id); source != nil {
			sources = append(sources, source)
		}
	}
	// With no seen ids left to go by, what was stored before the app came can only count as history.
	kind := pipelinev1.EntryChange_backfilled
	if len(sources) > 0 || request.FromRevision > 0 {
		kind = pipelinev1.EntryChange_created
	}
	if len(request.UnseenIn) > 0 && request.FromRevision == 0 {
		// What left this feed before the app came is not something that it missed.
		changes = slices.DeleteFunc(changes, func(change *pipelinev1.EntryChange) bool { return !change.Entry.GetInFeed() })
	}
	items := make([]identity.Item, len(changes))
	for i, change := range changes {
		change.Kind, change.Revision = kind, 1
		items[i].Entry = asPublished(change.Entry)
	}
	for _, source := range sources {
		verdicts, err := identity.Seen(source.Window, memory{tx: tx, feed: source.Number},
			identity.Document{Items: items, WatchedSince: source.WatchedSince.AsTime(), Now: time.Now()})
		if err != nil {
			return nil, err
		}
		var owed map[label]bool
		if revision, left := request.HadThrough[source.Id]; left {
			owed = storedAfter(tx, source, revision)
		}
		for i, verdict := range verdicts {
			switch {
			case changes[i] == nil, verdict == identity.Created, owed[labelOf(changes[i].Entry)]:
			case verdict == identity.Backfilled:
				changes[i].Kind = pipelinev1.EntryChange_backfilled
			default:
				changes[i] = nil
			}
		}
	}
	return slices.DeleteFunc(changes, func(change *pipelinev1.EntryChange) bool { return change == nil }), nil
}

// asPublished takes back the date that an undated entry was given, which another feed would have given differently.
func asPublished(entry *foragerv1.Entry) *foragerv1.Entry {
	if proto.Equal(entry.Published, entry.FirstSeen) {
		entry = proto.CloneOf(entry)
		entry.Published = nil
	}
	return entry
}

// label is enough to know an entry by in another copy of the same URL.
type label struct{ guid, url, title string }

func labelOf(entry *foragerv1.Entry) label { return label{entry.Guid, entry.Url, entry.Title} }

// storedAfter returns the entries that a feed first stored after a revision.
func storedAfter(tx *store.Tx, feed *recordsv1.IndexedFeed, revision int64) map[label]bool {
	labels := map[label]bool{}
	if feed.Revision > revision {
		tx.Each(func(row store.Row) error {
			entry := &foragerv1.Entry{}
			err := row.Scan(store.Into(entry))
			labels[labelOf(entry)] = true
			return err
		}, `SELECT record FROM entries WHERE feed = $1 AND revision > $2`, feed.Number, revision)
	}
	return labels
}
