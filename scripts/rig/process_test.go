package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary play a parent whose child shares its output.
func TestMain(m *testing.M) {
	if os.Getenv("RIG_PLAY_PARENT") == "" {
		os.Exit(m.Run())
	}
	child, err := Start(context.Background(), Command{Path: "sleep", Args: []string{"120"}, Stdout: os.Stdout})
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println("started")
	<-child.Exited()
}

func testContext(t *testing.T) context.Context { return Within(t, time.Minute) }

func TestChildDiesWithItsParent(t *testing.T) {
	self, err := os.Executable()
	require(t, err)
	reader, writer, err := os.Pipe()
	require(t, err)
	defer reader.Close()
	parent, err := Start(t.Context(), Command{Path: self, Env: []string{"RIG_PLAY_PARENT=1", "TMPDIR=" + t.TempDir()}, Stdout: writer})
	require(t, err)
	adopt(t, parent)
	writer.Close()
	require(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	if line, err := bufio.NewReader(reader).ReadString('\n'); line != "started\n" {
		t.Fatalf("the parent said %q: %v", line, err)
	}

	parent.Kill()
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child still holds the pipe: %v", err)
	}
}

func TestExitBeforeReadyIsReportedWithTheLog(t *testing.T) {
	t.Setenv("FORAGER_REGION", "inherited")
	_, err := Start(t.Context(), Command{
		Path:  "sh",
		Args:  []string{"-c", `echo "region [$FORAGER_REGION] is wrong" >&2; exit 3`},
		Probe: func(context.Context) error { return errors.New("not yet") },
	})
	if err == nil || !strings.Contains(err.Error(), "region [] is wrong") || !strings.Contains(err.Error(), "exit status 3") {
		t.Errorf("got %v", err)
	}
}

func TestServerCanBePausedStoppedAndRestarted(t *testing.T) {
	ctx := testContext(t)
	redis := StartRedisTest(t)
	require(t, redis.Pause())
	// The signal takes effect a moment after it is sent.
	for answering := true; answering; {
		answering = redis.command.Probe(ctx) == nil
	}
	if ctx.Err() != nil {
		t.Fatal("a paused server kept answering")
	}
	require(t, redis.Resume())
	require(t, redis.WaitReady(ctx))
	require(t, redis.Stop(ctx))
	if _, err := redis.Usage(); err == nil {
		t.Error("a stopped server has a usage")
	}

	firstPID := redis.PID()
	require(t, redis.Restart(ctx))
	if runs := strings.Count(redis.Log(), "Redis is starting"); redis.PID() == firstPID || runs != 2 {
		t.Errorf("pid %d then %d, with %d runs in the log", firstPID, redis.PID(), runs)
	}
}

func TestWaitIdleOutlastsTheWork(t *testing.T) {
	const work = `i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; echo finished; exec sleep 120`
	p, err := Start(t.Context(), Command{Path: "sh", Args: []string{"-c", work}})
	require(t, err)
	adopt(t, p)
	usage, err := WaitIdle(testContext(t), p)
	require(t, err)
	if p.Log() != "finished\n" || usage.CPU < idleCPU || usage.RSS == 0 {
		t.Errorf("idle at %+v, with the log %q", usage, p.Log())
	}
}

func TestMissingServerIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := StartCluster(t.Context(), ClusterConfig{})
	if !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), "redis-server") {
		t.Errorf("got %v", err)
	}
}

func TestPreferredAddressIsUsedOnlyIfFree(t *testing.T) {
	preferred, err := FreeAddress()
	require(t, err)
	if got, _ := addressOrFree(preferred); got != preferred {
		t.Errorf("got %s although %s is free", got, preferred)
	}
	listener, err := net.Listen("tcp", preferred)
	require(t, err)
	defer listener.Close()
	if got, _ := addressOrFree(preferred); got == preferred {
		t.Errorf("got %s although it is in use", got)
	}
}
