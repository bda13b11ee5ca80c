// Package apps tests what the built binary promises to apps: that they are
// kept apart, and that their events reach them by webhook and by stream.
//
// No test sleeps. That something did not happen is shown by a later event
// that would have come after it.
package apps

import (
	"context"
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/scripts/rig"
)

const operatorToken = "the-operators-token"

// shared serves the tests that neither restart it nor need settings of their own.
var shared *rig.Forager

func TestMain(m *testing.M) {
	rig.Main(m, &shared, 6, rig.Config{Flags: rig.Loopback(), Token: operatorToken})
}

// begin makes a test parallel, and returns a context that bounds all its waits.
func begin(t *testing.T) context.Context {
	t.Parallel()
	return rig.Within(t, rig.TestPatience)
}

// serve starts a server for one test, which may reach loopback.
func serve(t *testing.T, flags ...string) *rig.Forager {
	t.Helper()
	return rig.ServeTest(t, rig.Config{Flags: rig.Loopback(flags...), Token: operatorToken})
}

func expectCode(t *testing.T, err error, want connect.Code) {
	t.Helper()
	if err == nil || connect.CodeOf(err) != want {
		t.Fatalf("got %v, want %v", err, want)
	}
}
