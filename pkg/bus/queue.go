package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"github.com/feedforager/forager/pkg/loop"
)

const (
	// AckWait is how soon a dead worker's messages go to another.
	AckWait   = 10 * time.Second
	heartbeat = 2 * time.Second
	// pullExpiry is how long NATS goes on sending to a worker that is cut off without a reset.
	pullExpiry = 5 * time.Second
	// maxUnacknowledged is shared by all of a queue's workers.
	maxUnacknowledged = 100_000
	// shutdownGrace is how long a batch may take to finish once its service is stopping.
	shutdownGrace = 5 * time.Second
)

// Queue is work that the replicas of one service share.
type Queue struct {
	stream, consumer, subject string
}

// Name is the queue's name in metrics.
func (q Queue) Name() string { return q.consumer }

// Depth returns how many of a queue's messages are waiting or being worked on.
func (b *Bus) Depth(ctx context.Context, queue Queue) (uint64, error) {
	consumer, err := b.js.Consumer(ctx, queue.stream, queue.consumer)
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().NumPending + uint64(consumer.CachedInfo().NumAckPending), nil
}

// Batching bounds a batch. Under load, batches fill while the last one is handled.
type Batching struct {
	Messages, Bytes int
	// Every, if set, spaces batches that are under half full. After a lull, the first few go at once.
	Every time.Duration
}

const unspacedBatches = 5

// Receive passes each message of a queue to take, one at a time, until ctx
// ends. At most prefetch more are held meanwhile. take must acknowledge it.
func (b *Bus) Receive(ctx context.Context, log *slog.Logger, queue Queue, prefetch int, take func(jetstream.Msg)) {
	loop.Run(ctx, log, "receive from "+queue.stream, nil, func(ctx context.Context) (time.Duration, error) {
		messages, err := b.attach(ctx, queue, prefetch)
		if err != nil {
			return 0, err
		}
		defer handBack(messages)
		for ctx.Err() == nil {
			message, err := next(ctx, messages)
			if err != nil {
				return 0, err
			}
			take(message)
		}
		return 0, nil
	})
}

// next waits briefly, twice, before it waits for good. nats.go v1.56 asks for more messages only as a wait
// begins, and not while it is still sending its last request. On a busy machine that request's messages
// can all come first, and a single wait would then last until a heartbeat is missed.
func next(ctx context.Context, messages jetstream.MessagesContext) (jetstream.Msg, error) {
	for _, wait := range [...]time.Duration{25 * time.Millisecond, 200 * time.Millisecond} {
		if message, err := messages.Next(jetstream.NextMaxWait(wait)); !errors.Is(err, nats.ErrTimeout) {
			return message, err
		}
	}
	return messages.Next(jetstream.NextContext(ctx))
}

func (b *Bus) attach(ctx context.Context, queue Queue, prefetch int) (jetstream.MessagesContext, error) {
	config := jetstream.ConsumerConfig{
		Durable: queue.consumer, FilterSubject: queue.subject,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: AckWait, MaxAckPending: maxUnacknowledged,
	}
	consumer, err := b.js.CreateOrUpdateConsumer(ctx, queue.stream, config)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if err = b.ensureStreams(ctx); err == nil {
			consumer, err = b.js.CreateOrUpdateConsumer(ctx, queue.stream, config)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("create the consumer %s: %w", queue.consumer, err)
	}
	// Missing heartbeats are the only sign of a consumer that was lost with NATS's store.
	return consumer.Messages(jetstream.PullMaxMessages(prefetch), jetstream.PullHeartbeat(heartbeat), jetstream.PullExpiry(pullExpiry),
		jetstream.WithMessagesErrOnMissingHeartbeat(true))
}

// handBack returns prefetched messages, so that they need not wait out AckWait.
func handBack(messages jetstream.MessagesContext) {
	defer messages.Stop()
	messages.Drain()
	for {
		message, err := messages.Next(jetstream.NextMaxWait(time.Second))
		if err != nil {
			return
		}
		_ = message.Nak()
	}
}

// Consume passes batches of a queue's messages to handle until ctx ends. A
// batch is retried until handle succeeds, so handle returns an error only for
// a fault that can pass, and settles a bad message itself.
func (b *Bus) Consume(ctx context.Context, log *slog.Logger, queue Queue, limits Batching, handle func(context.Context, []jetstream.Msg) error) {
	arrived := make(chan jetstream.Msg, limits.Messages)
	go func() {
		defer close(arrived)
		b.Receive(ctx, log, queue, limits.Messages, func(message jetstream.Msg) { arrived <- message })
	}()
	finishing, cancel := loop.Linger(ctx, shutdownGrace)
	defer cancel()
	var batch []jetstream.Msg
	spacing := rate.NewLimiter(rate.Every(limits.Every), unspacedBatches)
	loop.Run(finishing, log, "handle "+queue.stream, nil, func(ctx context.Context) (time.Duration, error) {
		if len(batch) == 0 {
			if batch = collect(arrived, limits, spacing); len(batch) == 0 {
				cancel()
				return 0, nil
			}
		}
		release := KeepAlive(batch...)
		err := handle(ctx, batch)
		release()
		if err != nil {
			for _, message := range batch {
				_ = message.InProgress()
			}
			return 0, err
		}
		for _, message := range batch {
			_ = message.Ack() // A lost acknowledgement causes a repeat, which every handler allows.
		}
		batch = nil
		return 0, nil
	})
	for _, message := range batch {
		_ = message.Nak()
	}
	for message := range arrived {
		_ = message.Nak()
	}
}

// collect waits for a message and takes the others that come by its turn. It returns none once arrived is closed.
func collect(arrived <-chan jetstream.Msg, limits Batching, spacing *rate.Limiter) (batch []jetstream.Msg) {
	var turn time.Time
	size := 0
	for message, open := <-arrived; open; {
		if batch, size = append(batch, message), size+len(message.Data()); len(batch) == 1 {
			turn = time.Now().Add(takeTurn(spacing))
		}
		waited := 2*len(batch) >= limits.Messages || !time.Now().Before(turn)
		if len(batch) == limits.Messages || size >= limits.Bytes || waited && len(arrived) == 0 {
			break
		}
		var timeUp <-chan time.Time
		if !waited {
			timeUp = time.After(time.Until(turn))
		}
		select {
		case message, open = <-arrived:
		case <-timeUp:
			open = false
		}
	}
	return batch
}

// takeTurn returns the wait for a batch's turn. It runs up no debt, since a full batch does not wait.
func takeTurn(spacing *rate.Limiter) time.Duration {
	if spacing.Tokens() < 0 {
		return time.Duration(float64(time.Second) / float64(spacing.Limit()))
	}
	return spacing.Reserve().Delay()
}

// KeepAlive keeps messages from being redelivered until release is called.
func KeepAlive(messages ...jetstream.Msg) (release func()) {
	released := make(chan struct{})
	timer := time.AfterFunc(AckWait/3, func() {
		for {
			for _, message := range messages {
				_ = message.InProgress()
			}
			select {
			case <-released:
				return
			case <-time.After(AckWait / 3):
			}
		}
	})
	return func() {
		timer.Stop()
		close(released)
	}
}
