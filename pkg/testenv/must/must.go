// Package must ends a test when something is not as it should be. It stands apart
// from testenv so that a test which needs no server does not link one.
package must

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"
)

// OK wants no error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal wants one value, and calls it what.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// List wants exactly these values, in this order.
func List[T comparable](t testing.TB, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("\n got %#v\nwant %#v", got, want)
	}
}

// Contain wants each of the parts somewhere in text.
func Contain(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %q", part, text)
		}
	}
}

// Reach waits, until ctx ends, for a state of another process that gives no signal of its own.
func Reach(ctx context.Context, t testing.TB, what string, holds func() bool) {
	t.Helper()
	for tick := time.Tick(25 * time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-ctx.Done():
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
