package indexer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/identity"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var documentBatching = bus.Batching{Messages: 32, Bytes: 4 << 20, Every: 100 * time.Millisecond}

// takeDocuments commits a batch of documents. Only then do their outcomes, and
// so their validators, go on to the scheduler.
func (s *Service) takeDocuments(ctx context.Context, messages []jetstream.Msg) error {
	backlog := uint32(len(messages))
	if last, err := messages[len(messages)-1].Metadata(); err == nil {
		if backlog += uint32(last.NumPending); last.NumPending > 0 {
			s.search.GiveWay()
		}
	}
	var outcomes []*pipelinev1.Outcome
	started := time.Now()
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		changes := &pipelinev1.ContentChanges{}
		for _, message := range messages {
			document, err := assemble(tx, message.Data())
			if err != nil && tx.Err() == nil {
				s.kit.Log.Error("dropped a document that cannot be decoded", "error", err)
			}
			if document == nil {
				continue
			}
			document.Outcome.Arrivals = &pipelinev1.Arrivals{}
			if change := s.take(ctx, tx, document); change != nil {
				changes.Changes = append(changes.Changes, change)
			}
			outcomes = append(outcomes, document.Outcome)
		}
		if len(changes.Changes) > 0 {
			s.changes.Append(tx, changes)
			tx.OnCommit(func() { s.count(changes) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	toClear := durationpb.New(time.Since(started) * time.Duration(backlog) / time.Duration(len(messages)))
	for _, outcome := range outcomes {
		outcome.Arrivals.Backlog = toClear
	}
	return s.bus.PublishOutcomes(ctx, outcomes)
}

// assemble returns the document that a part completes, or nil if more parts are to come.
func assemble(tx *store.Tx, data []byte) (*pipelinev1.Document, error) {
	part, err := bus.Decode[*pipelinev1.DocumentPart](data)
	if err != nil {
		return nil, err
	}
	if id := int64(part.DocumentId); part.Count > 1 {
		tx.Exec(`INSERT INTO parts (document, part, received, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			id, int64(part.Index), time.Now().UnixNano(), append([]byte{}, part.Data...))
		if store.Value[uint32](tx, `SELECT count(*) FROM parts WHERE document = $1`, id) < part.Count {
			return nil, nil
		}
		part.Data = slices.Concat(store.Values[[]byte](tx, `SELECT data FROM parts WHERE document = $1 ORDER BY part`, id)...)
		tx.Exec(`DELETE FROM parts WHERE document = $1`, id)
	}
	document, err := bus.Decode[*pipelinev1.Document](part.Data)
	if err != nil {
		return nil, err
	}
	if document.Outcome.GetTicket().GetFeedId() == "" {
		return nil, errors.New("it names no feed")
	}
	return document, nil
}

// take indexes a document and completes its outcome. It returns what is to be announced, if anything.
func (s *Service) take(ctx context.Context, tx *store.Tx, document *pipelinev1.Document) *pipelinev1.ContentChange {
	outcome := document.Outcome
	ctx, span := s.kit.Tracer.Continue(ctx, outcome.Ticket.Traceparent, "index")
	span.SetAttributes(telemetry.FeedID.String(outcome.Ticket.FeedId))
	outcome.Ticket.Traceparent = telemetry.Traceparent(ctx)
	var change *pipelinev1.ContentChange
	var err error
	switch {
	case document.Page == nil:
		change, err = s.index(tx, document, time.Now())
	case outcome.Ticket.Crawler == foragerv1.Crawler_article:
		change = s.indexArticle(tx, document)
	default:
		change = s.indexPage(tx, document)
	}
	telemetry.End(span, err)
	switch {
	case errors.Is(err, identity.ErrUnknownFingerprint):
		outcome.Result, outcome.Validators = pipelinev1.Outcome_resend, nil
	case err != nil && tx.Err() == nil:
		s.kit.Log.Error("a document cannot be indexed", "feed", outcome.Ticket.FeedId, "error", err)
		outcome.Result, outcome.Validators = pipelinev1.Outcome_failed, nil
		outcome.Failure = &foragerv1.Failure{Reason: "the feed cannot be indexed: " + err.Error()}
	}
	return change
}

func (s *Service) count(changes *pipelinev1.ContentChanges) {
	for _, change := range changes.Changes {
		for _, entry := range change.Entries {
			s.entries.WithLabelValues(entry.Kind.String()).Inc()
		}
	}
}
