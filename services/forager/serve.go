package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/bus/embedded"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/services/fetcher"
	"github.com/feedforager/forager/services/indexer"
	"github.com/feedforager/forager/services/scheduler"
	"github.com/feedforager/forager/services/subscription"
)

const (
	// startPatience is how long NATS and PostgreSQL are waited for, since they may be starting too.
	startPatience = time.Minute
	stopLimit     = 5 * time.Second
)

// service is any of the four.
type service interface {
	Run(ctx context.Context)
	Ready(ctx context.Context) error
}

// process is the parts that `forager serve` has built.
type process struct {
	*serveCommand
	configs   configs
	log       *slog.Logger
	telemetry *telemetry.Process
	// nats is nil unless the server is embedded.
	nats *embedded.Server
	bus  *bus.Bus
	door *subscription.Service
	// fetcher stops before the others, which then take in its last results.
	fetcher *fetcher.Service
	others  []service
	// closers run in reverse.
	closers []func()
}

func (c *serveCommand) Run(ctx context.Context, parsed *kong.Context) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	stray, mistyped := strayVariables(parsed, os.Environ())
	configs, err := c.configs()
	if err = cmp.Or(mistyped, err); err != nil {
		return exitError{status: usageStatus, cause: err}
	}
	p := &process{serveCommand: c, configs: configs, log: c.logger()}
	if len(stray) > 0 {
		p.log.Warn("variables ignored: `forager serve --help` lists the settings", "names", stray)
	}
	p.telemetry = telemetry.NewProcess(p.log, version())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { p.log.Warn("traces not exported", "error", err) }))
	defer p.close()

	var listener net.Listener
	if c.Listen != "" {
		if listener, err = listen("--listen", c.Listen); err != nil {
			return err
		}
		defer listener.Close()
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	if err := p.build(ctx); err != nil {
		return err
	}
	p.measureQueues()
	p.run(ctx, listener)
	return nil
}

func (p *process) close() {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	if err := p.telemetry.Close(ctx); err != nil {
		p.log.Warn("traces not exported", "error", err)
	}
}

func (p *process) connect(ctx context.Context) error {
	config, log := p.configs.bus, p.log.With("service", "nats")
	var options []nats.Option
	if config.URL == "" {
		// The embedded server reports a port in use only as a line of its log.
		probe, err := listen("--nats-listen", p.NATSListen)
		if err != nil {
			return err
		}
		probe.Close()
		if err := os.MkdirAll(p.Data, 0o700); err != nil {
			return fmt.Errorf("cannot make the folder %s: %w; choose another with --data", p.Data, errors.Unwrap(err))
		}
		own := embedded.Config{Dir: filepath.Join(p.Data, "nats"), Listen: string(p.NATSListen)}
		if !p.NATSListen.isLoopback() {
			own.Token = p.Token
		}
		server, err := embedded.Start(own, log)
		if err != nil {
			return err
		}
		p.nats, p.closers, options = server, append(p.closers, server.Close), server.Options()
		p.log.Info("NATS is listening", "url", server.URL())
	}
	return p.await(ctx, bus.IsStarting, func() (err error) {
		if p.bus, err = bus.Connect(ctx, config, log, options...); err == nil {
			p.closers = append(p.closers, p.bus.Close)
		}
		return err
	})
}

// await retries open for a while, if it fails as a server that is still starting would.
func (p *process) await(ctx context.Context, passing func(error) bool, open func() error) error {
	for giveUp := time.Now().Add(startPatience); ; {
		err := open()
		if err == nil || !passing(err) || time.Now().After(giveUp) {
			return err
		}
		if p.log.Warn("waiting to start", "error", err); !loop.Sleep(ctx, time.Second, nil) {
			return err
		}
	}
}

func (p *process) build(ctx context.Context) error {
	if p.runs(fetcherService) {
		kit, err := p.telemetry.Kit(ctx, string(fetcherService))
		if err == nil {
			err = p.shareState(&p.configs.fetcher.Gate)
		}
		if err != nil {
			return err
		}
		p.fetcher = fetcher.New(p.configs.fetcher, p.bus, kit)
	}
	for _, stateful := range []struct {
		schema store.Schema
		build  func(*store.DB, telemetry.Kit) (service, error)
	}{
		{subscription.Schema, func(db *store.DB, kit telemetry.Kit) (_ service, err error) {
			p.door, err = subscription.New(ctx, p.configs.subscription, db, p.bus, kit)
			return p.door, err
		}},
		{scheduler.Schema, func(db *store.DB, kit telemetry.Kit) (service, error) {
			return scheduler.New(p.configs.scheduler, db, p.bus, kit), nil
		}},
		{indexer.Schema, func(db *store.DB, kit telemetry.Kit) (service, error) {
			return indexer.New(p.configs.indexer, db, p.bus, kit), nil
		}},
	} {
		if p.runs(serviceName(stateful.schema.Service)) {
			if err := p.add(ctx, stateful.schema, stateful.build); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *process) add(ctx context.Context, schema store.Schema, build func(*store.DB, telemetry.Kit) (service, error)) error {
	kit, err := p.telemetry.Kit(ctx, schema.Service)
	if err != nil {
		return err
	}
	var db *store.DB
	if err := p.await(ctx, store.IsStarting, func() (err error) {
		db, err = store.Open(ctx, store.Config{Dir: p.Data, URL: p.Database}, schema)
		return err
	}); err != nil {
		return err
	}
	p.closers = append(p.closers, func() {
		if err := db.Close(); err != nil {
			kit.Log.Warn("database not closed cleanly", "error", err)
		}
	})
	built, err := build(db, kit)
	p.others = append(p.others, built)
	return err
}

// run returns once ctx has ended and everything has stopped.
func (p *process) run(ctx context.Context, listener net.Listener) {
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	tasks := []func(context.Context){func(context.Context) {
		defer stopRest()
		if p.fetcher != nil {
			p.fetcher.Run(ctx)
		}
		<-ctx.Done()
		p.log.Info("stopping")
	}}
	for _, other := range p.others {
		tasks = append(tasks, other.Run)
	}
	if p.door != nil && len(p.NATSApps) > 0 {
		tasks = append(tasks, func(ctx context.Context) { p.bus.KeepAppConsumers(ctx, p.NATSApps) })
	}
	if p.nats != nil {
		tasks = append(tasks, p.nats.Supervise)
	}
	if listener != nil {
		tasks = append(tasks, func(rest context.Context) { p.serveHTTP(rest, listener, p.routes(ctx)) })
		p.log.Info("HTTP is listening", "url", "http://"+listener.Addr().String())
	}
	p.log.Info("ready", "version", version())
	if p.door != nil {
		p.log.Info("open the console in a browser", "url", p.consoleURL(listener))
	}
	loop.All(rest, tasks...)
}

func (p *process) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelDebug), Protocols: new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true) // gRPC needs it.
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.log.Error("HTTP has stopped", "error", err)
		}
	}()
	<-ctx.Done()
	finishing, cancel := loop.Linger(ctx, stopLimit)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		server.Close()
	}
}
