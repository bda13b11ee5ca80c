package must

import (
	"context"
	"io"
	"runtime"
	"sync"
	"testing"
)

// witness ends its goroutine as a failing test would.
type witness struct{ testing.TB }

func (witness) Fatal(...any)          { runtime.Goexit() }
func (witness) Fatalf(string, ...any) { runtime.Goexit() }

func TestEachCheckCanEndATest(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	w := witness{t}
	for name, check := range map[string]func(){
		"an error":        func() { OK(w, io.EOF) },
		"another value":   func() { Equal(w, "the count", 1, 2) },
		"another order":   func() { List(w, []int{1, 2}, 2, 1) },
		"a missing part":  func() { Contain(w, "otter", "ott", "seal") },
		"an endless wait": func() { Reach(ended, w, "nothing", func() bool { return false }) },
	} {
		var running sync.WaitGroup
		running.Go(func() {
			check()
			t.Errorf("%s went unnoticed", name)
		})
		running.Wait()
	}
}
