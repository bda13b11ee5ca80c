// Package websub tests the built binary as a WebSub subscriber and as a hub.
// Section numbers are those of the W3C recommendation.
//
// No test sleeps. That something did not happen is shown by a later event
// that would have come after it.
package websub

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

const operatorToken = "operator-token-for-tests"

// shared serves the tests that need no settings of their own, each as its own app.
var shared *rig.Forager

func TestMain(m *testing.M) { rig.Main(m, &shared, 8, public()) }

// public describes a server that hubs can call back.
func public(flags ...string) rig.Config {
	listen, err := rig.FreeAddress()
	if err != nil {
		panic(err)
	}
	return rig.Config{Listen: listen, Token: operatorToken, Flags: append(rig.Loopback(flags...), "--log-level", "debug", "--public-url", "http://"+listen)}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call makes a request. Headers come as names and values in turn.
func call(t *testing.T, method, url, body string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must.OK(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Client{Timeout: rig.WaitPatience}).Do(request)
	must.OK(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must.OK(t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func postForm(t *testing.T, url string, form url.Values, headers ...string) answer {
	t.Helper()
	return call(t, http.MethodPost, url, form.Encode(), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func next[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(rig.WaitPatience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// until waits for a condition that gives no signal of its own.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	must.Reach(rig.Patiently(t), t, what, holds)
}
