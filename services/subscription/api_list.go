package subscription

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// One call looks at no more feeds or subscriptions than this, however few of them match.
const (
	scannedFeeds         = 100_000
	scannedSubscriptions = 10_000
)

// listPosition is a feed's number or, in a listing by app or subscriber, a subscription's place.
type listPosition struct {
	App, Subscriber string `json:",omitempty"`
	Number          int64
}

// feedListing is one page of ListFeeds in the making.
type feedListing struct {
	*foragerv1.ListFeedsRequest
	tx    *store.Tx
	size  int
	at    listPosition
	feeds []*feed
	more  bool
}

func (a api) ListFeeds(ctx context.Context, request *foragerv1.ListFeedsRequest) (*foragerv1.ListFeedsResponse, error) {
	list := &feedListing{ListFeedsRequest: request, size: paging.Size(request.PageSize)}
	var err error
	if list.at, err = paging.Position(request.PageToken, listPosition{}); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkNames(request.App, request.GetSubscriber()), checkNames(list.at.App, list.at.Subscriber), checkKind(request.Kind)); err != nil {
		return nil, invalid(err)
	}
	if len(request.Query) > feedurl.MaxLength {
		return nil, invalid(fmt.Errorf("query must be at most %d bytes", feedurl.MaxLength))
	}
	if err := a.db.Read(ctx, func(tx *store.Tx) error {
		if list.tx = tx; request.App == "" && request.Subscriber == nil {
			list.scanFeeds()
		} else {
			list.scanSubscriptions()
		}
		return nil
	}); err != nil {
		return nil, err
	}
	response := &foragerv1.ListFeedsResponse{Feeds: a.describe(ctx, request.App, list.feeds...)}
	if list.more {
		response.NextPageToken = paging.Token(list.at)
	}
	return response, nil
}

// filter is the request's condition on the feeds table, with pattern as $1.
// Its numbers are written out, so that the planner can use the partial indexes.
func (list *feedListing) filter() (where, pattern string) {
	where = fmt.Sprintf(`idle_since IS NULL AND crawler = %d AND ($1 = '' OR label LIKE '%%' || $1 || '%%' ESCAPE '\')`, crawlerOf(list.Kind))
	if list.State != nil {
		where += fmt.Sprintf(` AND state = %d`, min(max(*list.State, -1), foragerv1.Feed_gone+1))
	}
	if list.GetState() > foragerv1.Feed_active {
		where += ` AND state > 1`
	}
	return where, store.EscapeLike(label(strings.TrimSpace(list.Query)))
}

func (list *feedListing) scanFeeds() {
	last := store.Value[int64](list.tx, `SELECT coalesce(max(number), 0) FROM feeds`)
	through := last
	if indexed := list.Kind == foragerv1.SubscribeRequest_page || list.GetState() > foragerv1.Feed_active; !indexed || list.Query != "" {
		through = min(last, list.at.Number+scannedFeeds)
	}
	where, pattern := list.filter()
	list.tx.Each(func(row store.Row) error {
		f := &feed{WatchedFeed: &recordsv1.WatchedFeed{}}
		list.feeds = append(list.feeds, f)
		return row.Scan(&list.at.Number, store.Into(f.WatchedFeed))
	}, `SELECT number, record FROM feeds WHERE `+where+` AND number > $2 AND number <= $3 ORDER BY number LIMIT $4`,
		pattern, list.at.Number, through, list.size)
	if len(list.feeds) < list.size {
		list.at.Number = through
	}
	list.more = list.at.Number < last
}

// scanSubscriptions costs as much as the app or subscriber has, whatever the others have.
func (list *feedListing) scanSubscriptions() {
	apps := []string{list.App}
	if list.App == "" {
		apps = appNames(list.tx)
	}
	where, pattern := list.filter()
	scanned := 0
	for _, app := range apps {
		if app > list.at.App {
			list.at = listPosition{App: app, Subscriber: list.GetSubscriber()}
		}
		for more := app == list.at.App; more; {
			places, feedIDs := list.nextSubscriptions(apps)
			matching := map[string]*feed{}
			for _, record := range store.Records[recordsv1.WatchedFeed](list.tx, `SELECT record FROM feeds WHERE `+where+` AND id = ANY($2)`, pattern, feedIDs) {
				matching[record.Id] = &feed{WatchedFeed: record}
			}
			for i, id := range feedIDs {
				if list.more = len(list.feeds) == list.size || scanned == scannedSubscriptions; list.more {
					return
				}
				if list.at, scanned = places[i], scanned+1; matching[id] != nil {
					list.feeds = append(list.feeds, matching[id])
				}
			}
			more = len(places) > 0
		}
	}
}

// nextSubscriptions returns a batch of the present app's subscriptions, and the feed of each that is the first to have it.
func (list *feedListing) nextSubscriptions(apps []string) (places []listPosition, feedIDs []string) {
	batch := max(list.size, 100) + 1
	read := func(earlier, where string, args ...any) {
		list.tx.Each(func(row store.Row) error {
			place, feedID := listPosition{App: list.at.App}, ""
			err := row.Scan(&place.Subscriber, &place.Number, &feedID)
			places, feedIDs = append(places, place), append(feedIDs, feedID)
			return err
		}, `SELECT subscriber, number, CASE WHEN EXISTS (SELECT 1 FROM subscriptions earlier WHERE earlier.feed_id = s.feed_id AND `+earlier+`
				AND (earlier.app, earlier.subscriber, earlier.number) < (s.app, s.subscriber, s.number)) THEN '' ELSE feed_id END
			FROM subscriptions s WHERE feed_id IS NOT NULL AND app = $1 AND `+where+` ORDER BY subscriber, number LIMIT $2`,
			append([]any{list.at.App, batch}, args...)...)
	}
	if list.Subscriber != nil {
		read(`earlier.app = ANY($5) AND earlier.subscriber = $3`, `subscriber = $3 AND number > $4`, *list.Subscriber, list.at.Number, apps)
		return places, feedIDs
	}
	// SQLite would seek a pair (subscriber, number) by its first part alone.
	if read(`earlier.app = $1`, `subscriber = $3 AND number > $4`, list.at.Subscriber, list.at.Number); len(places) == 0 {
		read(`earlier.app = $1`, `subscriber > $3`, list.at.Subscriber)
	}
	return places, feedIDs
}

func (a api) CountFeeds(ctx context.Context, request *foragerv1.CountFeedsRequest) (*foragerv1.CountFeedsResponse, error) {
	if err := checkKind(request.Kind); err != nil {
		return nil, invalid(err)
	}
	return store.Get(ctx, a.db, func(tx *store.Tx) *foragerv1.CountFeedsResponse {
		count := func(state foragerv1.Feed_State) uint32 {
			return uint32(tx.Counter(census{crawlerOf(request.Kind), state}.counter()))
		}
		return &foragerv1.CountFeedsResponse{
			Pending: count(foragerv1.Feed_pending), Active: count(foragerv1.Feed_active), Failing: count(foragerv1.Feed_failing),
			Blocked: count(foragerv1.Feed_blocked), Gone: count(foragerv1.Feed_gone),
		}
	})
}
