package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// How long one wait, and a whole test, may take on a loaded machine.
const (
	WaitPatience = 2 * time.Minute
	TestPatience = 4 * time.Minute
)

// Within returns a context that ends after a time, or with the test.
func Within(t testing.TB, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

// Patiently returns a context for one wait.
func Patiently(t testing.TB) context.Context { return Within(t, WaitPatience) }

// Main runs a package's tests beside a server that they share. They mostly wait, so
// parallel can be more than there are cores; the command line overrules it.
func Main(m *testing.M, shared **Forager, parallel int, config Config) {
	err := flag.Set("test.parallel", strconv.Itoa(parallel))
	if err == nil {
		*shared, err = Serve(context.Background(), config)
	}
	if err != nil {
		panic(err)
	}
	defer (*shared).Close()
	m.Run()
}

var appsNamed atomic.Int64

// NewAppName returns a name that no other test of the package has.
func NewAppName() string { return fmt.Sprint("app", appsNamed.Add(1)) }

// ServeTest is Serve for a test. Like the other helpers here it ends the test on
// an error, cleans up after it, and shows the logs if it failed.
func ServeTest(t testing.TB, config Config) *Forager {
	t.Helper()
	f, err := Serve(t.Context(), config)
	require(t, err)
	adopt(t, f.Process)
	return f
}

// StartClusterTest is StartCluster for a test. Without redis-server the test is
// skipped, or fails if FORAGER_TEST_REQUIRE_SERVERS is 1.
func StartClusterTest(t testing.TB, config ClusterConfig) *Cluster {
	t.Helper()
	c, err := StartCluster(t.Context(), config)
	require(t, err)
	adopt(t, c.Processes()...)
	return c
}

// StartNATSTest is StartNATS for a test.
func StartNATSTest(t testing.TB) *Server {
	t.Helper()
	server, err := StartNATS(t.Context())
	require(t, err)
	adopt(t, server.Process)
	return server
}

// StartRedisTest is StartRedis for a test, and skips as StartClusterTest does.
func StartRedisTest(t testing.TB) *Server {
	t.Helper()
	server, err := StartRedis(t.Context())
	require(t, err)
	adopt(t, server.Process)
	return server
}

// AppTest is App for a test.
func (f *Forager) AppTest(t testing.TB, name string) *App {
	t.Helper()
	app, err := f.App(t.Context(), name)
	require(t, err)
	t.Cleanup(app.Close)
	return app
}

// CLITest runs a client command that must succeed, and returns what it printed.
func (f *Forager) CLITest(t testing.TB, args ...string) string {
	t.Helper()
	output, err := f.CLI(t.Context(), args...)
	require(t, err)
	if output.ExitCode != 0 {
		t.Fatalf("forager %q exited with %d:\n%s%s", args, output.ExitCode, output.Stdout, output.Stderr)
	}
	return output.Stdout
}

// StartTeamTest is StartTeam for a test.
func StartTeamTest(t testing.TB, configs ...Config) Team {
	t.Helper()
	team, err := StartTeam(t.Context(), configs...)
	require(t, err)
	for _, member := range team {
		adopt(t, member.Process)
	}
	return team
}

// StartPostgresTest is StartPostgres for a test, and skips as StartClusterTest does.
func StartPostgresTest(t testing.TB) *Server {
	t.Helper()
	server, err := StartPostgres(t.Context(), "")
	require(t, err)
	t.Cleanup(server.Close)
	return server
}

// Adopt gives a test the processes that a Start function returned along with err.
func Adopt(t testing.TB, err error, processes ...*Process) {
	t.Helper()
	require(t, err)
	adopt(t, processes...)
}

func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("FORAGER_TEST_REQUIRE_SERVERS") != "1" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func adopt(t testing.TB, processes ...*Process) {
	for _, p := range processes {
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("log of %s:\n%s", p.Name(), p.LogTail())
			}
			p.Close()
		})
	}
}
