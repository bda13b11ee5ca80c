package rig

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/feedforager/forager/pkg/client"
	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
)

// Config describes one `forager serve`. The zero value runs every service with
// default settings, which refuse loopback sites: see Loopback.
type Config struct {
	// Services are the ones to run; all four if empty.
	Services []string
	Flags    []string
	Env      []string
	// NATS is the URL of a server to use in place of the embedded one.
	NATS string
	// Token is the operator's token, for the server and for this package's clients.
	Token string
	// TrustPEM holds the only certificate authorities that the process trusts.
	TrustPEM []byte
	// Listen and NATSListen are used if they are set and free; otherwise a free port is.
	Listen, NATSListen string
}

// Loopback returns flags with which Forager fetches from this machine, with no gap between requests.
func Loopback(more ...string) []string {
	return slices.Concat([]string{"--allow-net", "127.0.0.0/8", "--host-gap", "0"}, more)
}

// Forager is a running `forager serve`.
type Forager struct {
	*Process
	// URL is where the API and the probes are.
	URL     string
	NATSURL string
	token   string
}

// Serve starts Forager in a new data folder and waits for /readyz.
func Serve(ctx context.Context, config Config) (*Forager, error) {
	f, err := launchForager(config)
	if err != nil {
		return nil, err
	}
	if err := f.WaitReady(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func launchForager(config Config) (*Forager, error) {
	path, err := ForagerBinary()
	if err != nil {
		return nil, err
	}
	listen, err := addressOrFree(config.Listen)
	if err != nil {
		return nil, err
	}
	f := &Forager{URL: "http://" + listen, NATSURL: config.NATS, token: config.Token}
	args := slices.Concat([]string{"serve"}, config.Services, []string{"--listen", listen})
	if config.NATS != "" {
		args = append(args, "--nats", config.NATS)
	} else {
		natsListen, err := addressOrFree(config.NATSListen)
		if err != nil {
			return nil, err
		}
		f.NATSURL = "nats://" + natsListen
		args = append(args, "--nats-listen", natsListen)
	}
	if config.Token != "" {
		args = append(args, "--token", config.Token)
	}
	f.Process, err = launchIn(func(dir string) (Command, error) {
		trust, err := trustEnvironment(dir, config.TrustPEM)
		return Command{
			Name:  strings.Join(append([]string{"forager"}, config.Services...), " "),
			Path:  path,
			Args:  slices.Concat(args, []string{"--data", dataDir(dir)}, config.Flags),
			Env:   slices.Concat(trust, config.Env),
			Probe: httpProbe(f.URL + "/readyz"),
		}, err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func trustEnvironment(dir string, certificates []byte) ([]string, error) {
	if certificates == nil {
		return nil, nil
	}
	path := filepath.Join(dir, "trusted.pem")
	return []string{"SSL_CERT_FILE=" + path}, os.WriteFile(path, certificates, 0o600)
}

func dataDir(processDir string) string { return filepath.Join(processDir, "data") }

// DataDir returns the folder given to --data.
func (f *Forager) DataDir() string { return dataDir(f.dir) }

// Client returns a client of the API, with the operator's token if there is one.
func (f *Forager) Client() foragerv1connect.ForagerServiceClient {
	return client.New(f.URL, f.token)
}

// App connects to this Forager's NATS as the named app.
func (f *Forager) App(ctx context.Context, name string) (*App, error) {
	return ConnectApp(ctx, f.NATSURL, name)
}

// CLI runs a client command against this server, to its end.
func (f *Forager) CLI(ctx context.Context, args ...string) (Output, error) {
	return runCLI(ctx, f.clientEnvironment(), args)
}

// StartCLI starts a client command that keeps running, such as tail. What it prints is in its Log.
func (f *Forager) StartCLI(ctx context.Context, args ...string) (*Process, error) {
	name := "forager " + strings.Join(args, " ")
	return Start(ctx, Command{Name: name, Path: f.Path(), Args: args, Env: f.clientEnvironment()})
}

func (f *Forager) clientEnvironment() []string {
	env := []string{"FORAGER_SERVER=" + f.URL}
	if f.token != "" {
		env = append(env, "FORAGER_TOKEN="+f.token)
	}
	return env
}
