package rig

import (
	"context"
	"slices"
)

// ClusterConfig describes Forager as separate processes.
type ClusterConfig struct {
	// Regions get one fetcher each. With none, one fetcher runs in the default region.
	Regions []string
	// Postgres gives the services one PostgreSQL server in place of a SQLite file each.
	Postgres bool
	// Flags, Env, Token and TrustPEM go to every service, as in [Config].
	Flags, Env []string
	Token      string
	TrustPEM   []byte
}

// Cluster is each service in a process and a data folder of its own, on real NATS and Redis.
type Cluster struct {
	NATS, Redis *Server
	// Postgres is nil unless it was asked for.
	Postgres *Server
	// Subscription is the door: use its Client, App and CLI.
	Subscription, Scheduler, Indexer *Forager
	// Fetchers are in the order of their regions.
	Fetchers []*Forager

	processes []*Process
}

// StartCluster starts the servers and the services, and waits until all are ready.
func StartCluster(ctx context.Context, config ClusterConfig) (*Cluster, error) {
	c := &Cluster{}
	if err := c.start(ctx, config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, config ClusterConfig) (err error) {
	if c.Redis, err = StartRedis(ctx); err != nil {
		return err
	}
	c.processes = append(c.processes, c.Redis.Process)
	if c.NATS, err = StartNATS(ctx); err != nil {
		return err
	}
	c.processes = append(c.processes, c.NATS.Process)
	if config.Postgres {
		if c.Postgres, err = StartPostgres(ctx, ""); err != nil {
			return err
		}
		c.processes = append(c.processes, c.Postgres.Process)
		config.Flags = append([]string{"--database", c.Postgres.URL}, config.Flags...)
	}

	if c.Subscription, err = c.launch(config, "subscription"); err != nil {
		return err
	}
	if c.Scheduler, err = c.launch(config, "scheduler"); err != nil {
		return err
	}
	if c.Indexer, err = c.launch(config, "indexer"); err != nil {
		return err
	}
	if err := c.launchFetchers(config); err != nil {
		return err
	}
	// Only now, since one service may not be ready until another runs.
	for _, p := range c.processes {
		if err := p.WaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) launchFetchers(config ClusterConfig) error {
	regions := config.Regions
	if len(regions) == 0 {
		regions = []string{""}
	}
	for _, region := range regions {
		var flags []string
		if region != "" {
			flags = []string{"--region", region}
		}
		fetcher, err := c.launch(config, "fetcher", flags...)
		if err != nil {
			return err
		}
		if region != "" {
			fetcher.command.Name += " in " + region
		}
		c.Fetchers = append(c.Fetchers, fetcher)
	}
	return nil
}

func (c *Cluster) launch(config ClusterConfig, service string, flags ...string) (*Forager, error) {
	f, err := launchForager(Config{
		Services: []string{service},
		Flags:    slices.Concat([]string{"--redis", c.Redis.URL}, flags, config.Flags),
		Env:      config.Env,
		NATS:     c.NATS.URL,
		Token:    config.Token,
		TrustPEM: config.TrustPEM,
	})
	if err == nil {
		c.processes = append(c.processes, f.Process)
	}
	return f, err
}

// Processes returns every process of the system, the servers included.
func (c *Cluster) Processes() []*Process { return slices.Clone(c.processes) }

// Close kills them all and deletes their data.
func (c *Cluster) Close() {
	for _, p := range slices.Backward(c.processes) {
		p.Close()
	}
}
