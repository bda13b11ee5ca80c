// Package cache shares responses between fetchers, within a byte budget.
// Anything in it may be gone at any time.
package cache

import (
	"context"
	"time"
)

// Store keeps values by key and variant. When it is full, those nearest to expiry or oldest go first.
type Store interface {
	// Get returns a key's value for each variant, nil where there is none.
	Get(ctx context.Context, key string, variants ...string) ([][]byte, error)
	// Put keeps a value, which the caller must not change afterwards. One that
	// is too large is not kept, and removes the one before it.
	Put(ctx context.Context, key, variant string, value []byte, ttl time.Duration) error
	// Shared reports whether the values outlive this process.
	Shared() bool
}

// shards is how many ways a budget is split. One value may fill a whole share.
const shards = 16

// overhead is roughly what a value costs beyond its own bytes and its key's.
const overhead = 200
