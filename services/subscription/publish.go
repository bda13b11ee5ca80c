package subscription

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/apijson"
	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const publishedCounter = "events.published"

// readEvents returns a page of events and the position of its last one. full is set if there may be more.
func readEvents(tx *store.Tx, app string, after int64, size int) (events []*foragerv1.Event, last int64, full bool) {
	query, args := `SELECT position, record FROM events WHERE position > $1 ORDER BY position LIMIT $2`, []any{after, size}
	if app != "" {
		query, args = `SELECT position, record FROM events WHERE position > $1 AND app = $3 ORDER BY position LIMIT $2`, append(args, app)
	}
	bytes := 0
	tx.Each(func(row store.Row) error {
		event := &foragerv1.Event{}
		if err := row.Scan(&last, store.Into(event)); err != nil {
			return err
		}
		events, bytes = append(events, event), bytes+proto.Size(event)
		if full = len(events) == size || bytes >= paging.MaxBytes; full {
			return store.ErrStop
		}
		return nil
	}, query, args...)
	return events, last, full
}

// publish sends the next stored events to NATS.
func (s *Service) publish(ctx context.Context) (time.Duration, error) {
	var last int64
	events, err := store.Get(ctx, s.db, func(tx *store.Tx) (events []*foragerv1.Event) {
		events, last, _ = readEvents(tx, "", tx.Counter(publishedCounter), paging.MaxSize)
		return events
	})
	if err != nil || len(events) == 0 {
		return pollInterval, err
	}
	messages := make([]bus.Message, len(events))
	for i, event := range events {
		if messages[i], err = eventMessage(event); err != nil {
			return 0, fmt.Errorf("encode event %s: %w", event.Id, err)
		}
	}
	// Saving the position even while stopping spares the apps a repeat.
	ctx, cancel := loop.Linger(ctx, 2*time.Second)
	defer cancel()
	if err := s.bus.Publish(ctx, messages...); err != nil {
		return 0, err
	}
	for _, event := range events {
		s.metrics.events.WithLabelValues(strings.TrimPrefix(event.Type, typePrefix)).Inc()
		s.metrics.lag.Observe(time.Since(event.Time.AsTime()).Seconds())
	}
	return 0, s.db.Write(ctx, func(tx *store.Tx) error {
		tx.SetCounter(publishedCounter, max(last, tx.Counter(publishedCounter)))
		return nil
	})
}

func eventMessage(event *foragerv1.Event) (bus.Message, error) {
	data, err := fit(event)
	header := nats.Header{nats.MsgIdHdr: {event.Id + "." + event.Cursor}, "Content-Type": {"application/cloudevents+json"}}
	if event.Traceparent != nil {
		header[telemetry.Header] = []string{*event.Traceparent}
	}
	return bus.Message{
		Subject: bus.EventsSubject + "." + event.App + "." + strings.TrimPrefix(event.Type, typePrefix), Data: data, Header: header,
	}, err
}

// fit encodes an event, leaving out as much of its entry or page as it takes to fit a
// message. An entry that JSON cannot hold is cut too, or it would hold up every later event.
func fit(event *foragerv1.Event) ([]byte, error) {
	data, err := apijson.Marshal(event)
	for _, cut := range cuts(event.Data) {
		if err == nil && len(data) <= bus.MaxData {
			break
		}
		cut()
		data, err = apijson.Marshal(event)
	}
	return data, err
}

// cuts are the ways to shorten an event, the least harmful first.
func cuts(data *foragerv1.EventData) []func() {
	if page := data.Page; page != nil {
		return []func(){func() { page.ContentHtml, page.ContentOmitted = "", new(true) }, func() { page.Text = "" }}
	}
	if entry := data.Entry; entry != nil {
		return []func(){
			func() { entry.ContentHtml, entry.FullHtml, entry.ContentOmitted = "", nil, new(true) },
			func() { entry.Summary, entry.FullText = "", nil },
			func() { data.Entry = &foragerv1.Entry{Id: entry.Id, Url: entry.Url, ContentOmitted: new(true)} },
		}
	}
	return nil
}
