// Package testenv starts real servers for tests, each on a free loopback port,
// and stops them when the test ends.
package testenv

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/bus/embedded"
	"github.com/feedforager/forager/pkg/testenv/must"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 30 * time.Second

// Missing skips a test whose server is not installed, or fails it where all are required.
func Missing(t testing.TB, server string) {
	t.Helper()
	if os.Getenv("FORAGER_TEST_REQUIRE_SERVERS") == "1" {
		t.Fatalf("%s is not installed", server)
	}
	t.Skipf("%s is not installed", server)
}

// Eventually waits for a condition that gives no signal of its own.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for giveUp := time.Now().Add(Patience); !holds(); <-ticker.C {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Go runs a component until the test ends, and then waits for it.
func Go(t testing.TB, run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(t.Context()) })
	t.Cleanup(running.Wait)
}

// NATS starts nats-server with JetStream, and returns its URL.
func NATS(t testing.TB) string {
	t.Helper()
	server, err := embedded.Start(embedded.Config{Dir: t.TempDir(), Listen: "127.0.0.1:0"}, slog.New(slog.DiscardHandler))
	must.OK(t, err)
	t.Cleanup(server.Close)
	return server.URL()
}

// Bus connects to the NATS server at url.
func Bus(t testing.TB, url string) *bus.Bus {
	t.Helper()
	connected, err := bus.Connect(t.Context(), bus.Config{URL: url}, slog.New(slog.DiscardHandler))
	must.OK(t, err)
	t.Cleanup(connected.Close)
	return connected
}

// Redis starts redis-server, and returns its host and port.
func Redis(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil {
		Missing(t, "redis-server")
	}
	port := freePort(t)
	server := exec.Command(program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir())
	must.OK(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	address := net.JoinHostPort("127.0.0.1", port)
	Eventually(t, "redis-server to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.OK(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
