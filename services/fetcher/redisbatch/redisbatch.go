// Package redisbatch sends the commands of concurrent callers to Redis in one round trip.
//
// A poll makes five small calls in turn, and the system calls of each cost more
// than its work. The client's own automatic pipelining would ignore their deadlines.
package redisbatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxWait is the longest that a batch waits for the one before it, which may be stuck or have far to go.
const maxWait = 5 * time.Millisecond

// Enable batches a client's scripts and hash reads. A command that finds no batch
// under way goes at once. Call it before the client is used.
func Enable(client redis.UniversalClient) {
	if cluster, ok := client.(*redis.ClusterClient); ok {
		// Node by node, so that one which is down delays no other's commands.
		cluster.OnNewNode(func(node *redis.Client) { Enable(node) })
		return
	}
	client.AddHook(&batcher{client: client, turn: make(chan struct{}, 1)})
}

type batcher struct {
	client redis.UniversalClient
	turn   chan struct{}

	mu   sync.Mutex
	open *batch
}

type batch struct {
	pipeline redis.Pipeliner
	done     chan struct{}
}

func (*batcher) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*batcher) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (b *batcher) ProcessHook(alone redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		deadline, limited := ctx.Deadline()
		if name := command.Name(); name != "evalsha" && name != "hmget" || !limited || ctx.Err() != nil {
			return alone(ctx, command)
		}
		joined, first := b.join(ctx, command)
		if first {
			// The first caller's deadline is about the earliest, but its leaving must not fail the others.
			ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
			defer cancel()
			b.send(ctx, joined)
		}
		<-joined.done
		if _, refused := errors.AsType[redis.Error](command.Err()); refused {
			// The client follows a failover only if the refusal is the first answer that it reads.
			return alone(ctx, command)
		}
		return command.Err()
	}
}

func (b *batcher) join(ctx context.Context, command redis.Cmder) (joined *batch, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.open == nil; first {
		b.open = &batch{pipeline: b.client.Pipeline(), done: make(chan struct{})}
	}
	_ = b.open.pipeline.Process(ctx, command) // This only queues it.
	return b.open, first
}

func (b *batcher) send(ctx context.Context, joined *batch) {
	defer close(joined.done)
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-time.After(maxWait):
	}
	b.mu.Lock()
	b.open = nil
	b.mu.Unlock()
	_, _ = joined.pipeline.Exec(ctx) // Each command has its own error.
}
