package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"time"
)

const probeTimeout = 2 * time.Second

// ErrNotInstalled is wrapped by the error for a server that is not on PATH.
var ErrNotInstalled = errors.New("not installed")

// Server is a running nats-server, redis-server or PostgreSQL.
type Server struct {
	*Process
	// URL is what --nats, --redis or --database takes.
	URL string
}

// StartNATS runs nats-server with JetStream, built at the version that Forager embeds.
func StartNATS(ctx context.Context) (*Server, error) {
	path, err := buildNATS()
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	monitor, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	_, monitorPort, _ := net.SplitHostPort(monitor)
	process, err := Start(ctx, Command{
		Name:  "nats-server",
		Path:  path,
		Args:  []string{"--addr", host, "--port", port, "--http_port", monitorPort, "--jetstream", "--store_dir", "."},
		Probe: httpProbe("http://" + monitor + "/healthz"),
	})
	if err != nil {
		return nil, err
	}
	return &Server{Process: process, URL: "nats://" + address}, nil
}

// StartRedis runs the redis-server on PATH. It saves nothing, so a restart empties it.
func StartRedis(ctx context.Context) (*Server, error) {
	path, err := findRedis()
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	process, err := Start(ctx, Command{
		Name:  "redis-server",
		Path:  path,
		Args:  []string{"--bind", host, "--port", port, "--save", "", "--appendonly", "no"},
		Probe: redisProbe(address),
	})
	if err != nil {
		return nil, err
	}
	return &Server{Process: process, URL: "redis://" + address}, nil
}

func findRedis() (string, error) {
	path, err := exec.LookPath("redis-server")
	if err != nil {
		return "", fmt.Errorf("redis-server is %w", ErrNotInstalled)
	}
	return path, nil
}

func httpProbe(url string) func(context.Context) error {
	client := &http.Client{Timeout: probeTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			reason, _ := io.ReadAll(io.LimitReader(response.Body, logTailBytes))
			return fmt.Errorf("%s answered %s: %s", url, response.Status, reason)
		}
		return nil
	}
}

func redisProbe(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		if err := conn.SetDeadline(time.Now().Add(probeTimeout)); err != nil {
			return err
		}
		if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
			return err
		}
		reply, err := bufio.NewReader(conn).ReadString('\n')
		if err == nil && reply != "+PONG\r\n" {
			return fmt.Errorf("PING got %q", reply)
		}
		return err
	}
}
