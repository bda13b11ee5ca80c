package redisbatch

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/feedforager/forager/pkg/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var double = redis.NewScript(`if ARGV[1] % 10 == 0 then return redis.error_reply('ERR round') end return 2 * ARGV[1]`)

func connect(t *testing.T, address string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address, ContextTimeoutEnabled: true})
	t.Cleanup(func() { client.Close() })
	Enable(client)
	return client
}

func together(t *testing.T, timeout time.Duration, call func(ctx context.Context, n int)) {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	var callers sync.WaitGroup
	for n := range 500 {
		callers.Go(func() { call(ctx, n) })
	}
	callers.Wait()
}

func TestEachCallerGetsItsOwnAnswer(t *testing.T) {
	client := connect(t, testenv.Redis(t))
	// The first time, Redis does not know the script.
	for range 2 {
		together(t, time.Minute, func(ctx context.Context, n int) {
			got, err := double.Run(ctx, client, nil, n).Int()
			if refused := n%10 == 0; refused != (err != nil) || !refused && got != 2*n {
				t.Errorf("%d gave %d, %v", n, got, err)
			}
		})
	}
}

func TestEveryCallerFailsWhenRedisIsSilent(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	client := connect(t, silent.Addr().String())
	together(t, 200*time.Millisecond, func(ctx context.Context, n int) {
		if err := client.HMGet(ctx, "key", "field").Err(); err == nil {
			t.Errorf("caller %d got no error", n)
		}
	})
}
