package subscription

import (
	"strconv"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// eventType ends an event's subject, and follows typePrefix in its type.
type eventType string

const (
	subscriptionActive   eventType = "subscription.active"
	subscriptionRejected eventType = "subscription.rejected"
	entryCreated         eventType = "entry.created"
	entryUpdated         eventType = "entry.updated"
	entryBackfilled      eventType = "entry.backfilled"
	entryFulltext        eventType = "entry.fulltext"
	feedUpdated          eventType = "feed.updated"
	feedMoved            eventType = "feed.moved"
	feedFailing          eventType = "feed.failing"
	feedRecovered        eventType = "feed.recovered"
	feedGone             eventType = "feed.gone"
	pageIndexed          eventType = "page.indexed"

	typePrefix    = "forager."
	eventsCounter = "events.head"
)

var (
	eventsWakeSubject = bus.WakeSubject("events")

	eventTypes = []eventType{
		subscriptionActive, subscriptionRejected, entryCreated, entryUpdated, entryBackfilled, entryFulltext,
		feedUpdated, feedMoved, feedFailing, feedRecovered, feedGone, pageIndexed,
	}
	entryEvents = map[pipelinev1.EntryChange_Kind]eventType{
		pipelinev1.EntryChange_created: entryCreated, pipelinev1.EntryChange_updated: entryUpdated, pipelinev1.EntryChange_backfilled: entryBackfilled,
	}
	stateEvents = map[foragerv1.Feed_State]eventType{
		foragerv1.Feed_active: feedRecovered, foragerv1.Feed_failing: feedFailing, foragerv1.Feed_blocked: feedFailing, foragerv1.Feed_gone: feedGone,
	}
)

// emit adds an event. Its id derives from its app, its type and occasion, which
// names what it is about and the stored revision of that.
func (l *ledger) emit(app string, kind eventType, occasion string, data *foragerv1.EventData, traceparent string) {
	event := &foragerv1.Event{
		Specversion: "1.0", Source: "/forager", Datacontenttype: "application/json", Type: typePrefix + string(kind),
		Id: ids.Derive(app, string(kind), occasion), Time: timestamppb.New(l.now), App: app, Data: data,
	}
	// Two subscribers' replays of an entry share an id, yet each is delivered.
	copyID := event.Id + data.GetSubscriber()
	if l.emitted[copyID] {
		return
	}
	l.emitted[copyID] = true
	if data.Feed != nil {
		event.Subject = &data.Feed.Id
	}
	if traceparent != "" {
		event.Traceparent = new(l.kit.Tracer.Mark(traceparent, "announce "+string(kind), telemetry.App.String(app), telemetry.FeedID.String(data.Feed.GetId())))
	}
	l.events = append(l.events, event)
}

// emitEntry announces an entry that a feed stored. data holds the feed that it has moved to since, and who asked for it if anyone did.
func (l *ledger) emitEntry(storedBy string, follower *recordsv1.Follower, change *pipelinev1.EntryChange, data *foragerv1.EventData, traceparent string) {
	data.Entry = change.Entry
	occasion := change.Entry.GetId() + " " + strconv.Itoa(int(change.Revision)) + " " + stamp(follower.Since)
	l.emit(follower.App, entryEvents[change.Kind], occasion, data, traceparent)
	if follower.FullText > 0 {
		l.wantArticle(storedBy, follower, change)
	}
}

// emitState announces a feed's present health.
func (l *ledger) emitState(f *feed, follower *recordsv1.Follower, traceparent string) {
	data := &foragerv1.EventData{Feed: f.ref()}
	if f.Failure != nil {
		data.Cause, data.Reason = &f.Failure.Cause, &f.Failure.Reason
	}
	l.emit(follower.App, stateEvents[f.State], f.Id+" "+stamp(f.StateChanged), data, traceparent)
}

func (l *ledger) writeEvents() {
	if len(l.events) == 0 {
		return
	}
	first := l.tx.Take(eventsCounter, len(l.events))
	for i, event := range l.events {
		position := first + int64(i)
		event.Cursor = strconv.FormatInt(position, 10)
		l.tx.Exec(`INSERT INTO events (position, app, stored, record) VALUES ($1, $2, $3, $4)`, position, event.App, l.now.UnixNano(), event)
	}
	l.queueWebhooks()
	l.queueReaders()
	l.tx.OnCommit(func() {
		l.stored.Notify()
		l.bus.Broadcast(eventsWakeSubject, nil)
	})
}

func stamp(t *timestamppb.Timestamp) string { return strconv.FormatInt(t.AsTime().UnixNano(), 10) }
