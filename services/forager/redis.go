package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/feedforager/forager/services/fetcher/cache"
	"github.com/feedforager/forager/services/fetcher/gate"
	"github.com/feedforager/forager/services/fetcher/lease"
	"github.com/feedforager/forager/services/fetcher/redisbatch"
)

func keepInMemory(config *gate.Config, budget int) {
	config.Leases, config.Responses, config.Robots = lease.NewMemory(), cache.NewMemory(budget), cache.NewMemory(budget/2)
}

// shareState gives a gate its leases and caches: in Redis if there is one.
func (p *process) shareState(config *gate.Config) error {
	budget := p.CacheMB << 20
	keepInMemory(config, budget)
	redis.SetLogger(redisLog{p.log})
	authorities, err := readAuthorities(p.RedisCA)
	if err != nil {
		return fmt.Errorf("--redis-ca: %w", err)
	}
	for _, server := range []struct{ flag, url string }{{"--redis", p.Redis}, {"--redis-cache", p.RedisCache}} {
		if server.url == "" {
			continue
		}
		client, err := newRedis(server.url, authorities)
		if err != nil {
			return fmt.Errorf("%s: %w", server.flag, err)
		}
		redisbatch.Enable(client)
		p.closers = append(p.closers, func() { client.Close() })
		if server.flag == "--redis" {
			config.Leases = lease.Redis{Client: client}
		}
		config.Responses = cache.Redis{Client: client, Name: "responses", Budget: budget}
		config.Robots = cache.Redis{Client: client, Name: "robots", Budget: budget / 2}
	}
	return nil
}

// newRedis reads a go-redis URL: with master_name it is a Sentinel's, and with further addr values a cluster's.
func newRedis(address string, authorities *x509.CertPool) (redis.UniversalClient, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		// The parser's message would quote the password.
		return nil, errors.New("it is not a URL such as redis://:password@host:6379")
	}
	// With no server name set, each server is checked against its own, not the one in the URL.
	var secure *tls.Config
	if parsed.Scheme == "rediss" {
		secure = &tls.Config{RootCAs: authorities}
	}
	switch query := parsed.Query(); {
	case query.Has("master_name"):
		options, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, err
		}
		// The URL's own password is the Sentinels'; most set-ups use the same for the servers.
		options.Username, options.Password = cmp.Or(options.Username, options.SentinelUsername), cmp.Or(options.Password, options.SentinelPassword)
		options.ContextTimeoutEnabled, options.TLSConfig = true, secure
		return redis.NewFailoverClient(options), nil
	case query.Has("addr"):
		options, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.TLSConfig = true, secure
		return redis.NewClusterClient(options), nil
	}
	options, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled, options.TLSConfig = true, secure
	return redis.NewClient(options), nil
}

// readAuthorities returns nil, which means the system's, if no file is named.
func readAuthorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, err
}

// redisLog keeps the client's notes on each failed dial out of the way; the fetcher reports the outage once.
type redisLog struct {
	log *slog.Logger
}

func (l redisLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
