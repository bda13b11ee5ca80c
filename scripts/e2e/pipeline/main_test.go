// Package pipeline tests the built binary as its users meet it, judged by the
// sites' log and an app's events.
//
// No test sleeps. That something did not happen is shown by a later event
// that would have come after it.
package pipeline

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/feedforager/forager/scripts/rig"
)

// shared serves the tests that need no settings of their own, each as its own app.
var shared *rig.Forager

func TestMain(m *testing.M) { rig.Main(m, &shared, 6, rig.Config{Flags: rig.Loopback()}) }

// serve starts a server for one test, which may reach loopback.
func serve(t *testing.T, flags ...string) *rig.Forager {
	t.Helper()
	return rig.ServeTest(t, rig.Config{Flags: rig.Loopback(flags...)})
}

// corpus returns a path in the corpus beside the checkout, or skips the test.
func corpus(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "..", "shared", "corpus", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the corpus is not at ../shared/corpus beside the checkout: %v", err)
	}
	return path
}
