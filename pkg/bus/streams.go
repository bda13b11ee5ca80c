package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The subjects that apps use. Each may be followed by an app's name.
const (
	SubscribeSubject   = "forager.subscribe"
	UnsubscribeSubject = "forager.unsubscribe"
	EventsSubject      = "forager.events"
)

// The subjects between services.
const (
	internal         = "forager.internal."
	DocumentsSubject = internal + "documents"
	OutcomesSubject  = internal + "outcomes"
	// Fetchers announce themselves on FetchersSubject, at once if asked on RollCallSubject.
	FetchersSubject = internal + "fetchers"
	RollCallSubject = internal + "rollcall"
)

// EventsStream holds the events for apps.
const EventsStream = "FORAGER_EVENTS"

const (
	requestsStream  = "FORAGER_REQUESTS"
	jobsStream      = "FORAGER_JOBS"
	documentsStream = "FORAGER_DOCUMENTS"
	outcomesStream  = "FORAGER_OUTCOMES"
)

// EventRetention is how long an event can be read, from the stream or the API.
const EventRetention = 7 * 24 * time.Hour

// JobRetention is how long a job waits for a fetcher.
const JobRetention = time.Minute

// The queues that services consume.
var (
	Requests  = Queue{stream: requestsStream, consumer: "subscription"}
	Documents = Queue{stream: documentsStream, consumer: "indexer"}
	Outcomes  = Queue{stream: outcomesStream, consumer: "scheduler"}
)

// JobsSubject is where a region's jobs are published.
func JobsSubject(region string) string { return internal + "jobs." + region }

// Jobs is a region's queue.
func Jobs(region string) Queue {
	return Queue{stream: jobsStream, consumer: "fetcher-" + region, subject: JobsSubject(region)}
}

// WakeSubject carries the news that there is something to read under a name.
func WakeSubject(name string) string { return internal + "wake." + name }

func streams() []jetstream.StreamConfig {
	queue := func(name string, maxAge time.Duration, subjects ...string) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: subjects, MaxAge: maxAge,
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
		}
	}
	return []jetstream.StreamConfig{
		queue(requestsStream, 0, SubscribeSubject, SubscribeSubject+".>", UnsubscribeSubject, UnsubscribeSubject+".>"),
		queue(jobsStream, JobRetention, JobsSubject("*")),
		queue(documentsStream, 24*time.Hour, DocumentsSubject),
		queue(outcomesStream, 24*time.Hour, OutcomesSubject),
		{Name: EventsStream, Subjects: []string{EventsSubject + ".>"}, MaxAge: EventRetention, Duplicates: 30 * time.Second},
	}
}

// ensureStreams creates the streams that are missing. One that exists is left
// alone, so an operator's placement and limits stay.
func (b *Bus) ensureStreams(ctx context.Context) error {
	for _, config := range streams() {
		_, err := b.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			err = b.createStream(ctx, config)
		}
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			return fmt.Errorf("NATS does not answer for JetStream; start nats-server with -js: %w", err)
		}
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return fmt.Errorf("create the stream %s: %w", config.Name, err)
		}
	}
	return nil
}

func (b *Bus) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	const notClustered jetstream.ErrorCode = 10074
	config.Replicas = cmp.Or(b.replicas, 3)
	_, err := b.js.CreateStream(ctx, config)
	// Only JetStream knows whether it is a cluster: the server connected to may be a leaf node.
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == notClustered && b.replicas == 0 {
		config.Replicas = 1
		_, err = b.js.CreateStream(ctx, config)
	}
	return err
}
