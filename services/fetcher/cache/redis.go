package cache

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/zeebo/xxh3"
)

// Redis's own eviction would take leases too, so the cache keeps its own
// budget. A shard is a hash of values, with their total under "size", and a
// sorted set of their expiries. A value starts with its expiry in 16 digits.
var put = redis.NewScript(`
local values, expiries = KEYS[1], KEYS[2]
local field, value, expires, now, budget, overhead = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local size = tonumber(redis.call('HGET', values, 'size') or 0)
local function drop(name)
  local length = redis.call('HSTRLEN', values, name)
  if length > 0 then
    size = size - length - overhead
    redis.call('HDEL', values, name)
  end
  redis.call('ZREM', expiries, name)
end
drop(field)
local needed = #value > 0 and #value + overhead or 0
for dropped = 1, math.huge do
  local first = redis.call('ZRANGE', expiries, 0, 0, 'WITHSCORES')
  if not first[1] then
    redis.call('DEL', values)
    size = 0
    break
  end
  if size + needed <= budget and (dropped > 4 or tonumber(first[2]) > now) then break end
  drop(first[1])
end
if needed > 0 then
  redis.call('HSET', values, field, value, 'size', size + needed)
  redis.call('ZADD', expiries, expires, field)
  if redis.call('PTTL', values) < expires - now then
    redis.call('PEXPIRE', values, 2 * (expires - now))
    redis.call('PEXPIRE', expiries, 2 * (expires - now))
  end
elseif size > 0 then
  redis.call('HSET', values, 'size', size)
end
return 0
`)

const expiryDigits = 16

// Redis is the Store of a fleet.
type Redis struct {
	Client redis.UniversalClient
	// Name keeps stores with separate budgets apart.
	Name   string
	Budget int
}

// Get implements Store.
func (r Redis) Get(ctx context.Context, key string, variants ...string) ([][]byte, error) {
	fields := make([]string, len(variants))
	for i, variant := range variants {
		fields[i] = field(key, variant)
	}
	found, err := r.Client.HMGet(ctx, r.shard(key)+"values", fields...).Result()
	if err != nil {
		return nil, err
	}
	now := stamp(time.Now())
	values := make([][]byte, len(variants))
	for i, value := range found {
		if stored, _ := value.(string); len(stored) >= expiryDigits && stored[:expiryDigits] > now {
			values[i] = []byte(stored[expiryDigits:])
		}
	}
	return values, nil
}

// Put implements Store.
func (r Redis) Put(ctx context.Context, key, variant string, value []byte, ttl time.Duration) error {
	now := time.Now()
	expires := now.Add(ttl)
	var stored []byte
	if len(value)+expiryDigits+overhead <= r.Budget/shards {
		stored = append([]byte(stamp(expires)), value...)
	}
	shard := r.shard(key)
	return put.Run(ctx, r.Client, []string{shard + "values", shard + "expiries"},
		field(key, variant), stored, expires.UnixMilli(), now.UnixMilli(), r.Budget/shards, overhead).Err()
}

// Shared implements Store.
func (Redis) Shared() bool { return true }

// shard is the prefix of two Redis keys, whose hash tag keeps them on one node of a cluster.
func (r Redis) shard(key string) string {
	return fmt.Sprintf("forager:{%s:%d}:", r.Name, xxh3.HashString(key)%shards)
}

func field(key, variant string) string { return key + ":" + variant }

func stamp(t time.Time) string { return fmt.Sprintf("%0*d", expiryDigits, t.UnixMilli()) }
