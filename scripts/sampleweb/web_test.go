package sampleweb

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
)

func TestEachWayOfListeningKeepsHostsApart(t *testing.T) {
	ways := map[string]listenFunc{"device": listenOnDevice, "address": listenPerAddress, "port": listenPerPort}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS != "linux" && name != "port" {
				t.Skip("needs all of 127.0.0.0/8")
			}
			refuse := func(int) (sockets, error) { return sockets{}, errors.ErrUnsupported }
			web, err := start(Config{Hosts: 3}, refuse, way)
			must.OK(t, err)
			defer web.Close()
			for _, host := range web.Hosts() {
				host.Handle("/name", Static("text/plain", []byte(host.Name())))
			}
			for _, host := range web.Hosts() {
				if got := string(get(t, host.URL("/name")).body); got != host.Name() || !host.address.Addr().IsLoopback() {
					t.Errorf("%s answered as %s", host.Name(), got)
				}
			}
		})
	}
}

func TestEveryHostHasACertificateFromTheAuthority(t *testing.T) {
	web := StartTest(t, Config{Hosts: 2, TLS: true})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(web.CertificatePEM())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for _, host := range web.Hosts() {
		response, err := client.Get(host.AddFeed(FeedConfig{}).URL())
		must.OK(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusOK || response.TLS == nil {
			t.Errorf("%s: status %d, TLS %v", host.Name(), response.StatusCode, response.TLS)
		}
	}
}

func TestHandlerCoversAFeedUntilItIsRemoved(t *testing.T) {
	host := StartTest(t, Config{}).Host(0)
	feed := host.AddFeed(FeedConfig{})
	host.Handle(feed.Path(), Status(http.StatusGone))
	covered := get(t, feed.URL()).status
	host.Handle(feed.Path(), nil)
	if uncovered := get(t, feed.URL()).status; covered != http.StatusGone || uncovered != http.StatusOK {
		t.Errorf("status %d, then %d", covered, uncovered)
	}
}

func TestLogHoldsWhatWasAsked(t *testing.T) {
	const delay = 10 * time.Millisecond
	web := StartTest(t, Config{Delay: delay})
	url := web.Host(0).URL("/robots.txt?b=%2f&a")
	get(t, url, "User-Agent", "tester")
	requests := web.Log().RequestsFor(url)
	if len(requests) != 1 || web.Log().Count(url) != 1 || web.Log().CountStatus(http.StatusNotFound) != 1 {
		t.Fatalf("log: %+v", web.Log().Requests())
	}
	if got := requests[0]; got.Host != web.Host(0).Name() || got.URI != "/robots.txt?b=%2f&a" ||
		got.Header.Get("User-Agent") != "tester" || got.Status != http.StatusNotFound || got.End.Sub(got.Start) < delay {
		t.Errorf("logged %+v", got)
	}
}

func TestRequestsInTurnNeverOverlapButCanBeTooClose(t *testing.T) {
	web := StartTest(t, Config{CountOnly: true})
	url := web.Host(0).Handle("/large", Static("text/plain", make([]byte, 100<<10)))
	for range 300 {
		get(t, url, "Connection", "close")
	}
	if err := web.Log().CheckPace(0); err != nil {
		t.Error(err)
	}
	if web.Log().CheckPace(time.Minute) == nil {
		t.Error("requests back to back passed for a minute apart")
	}
	if pace := web.Log().Pace(web.Host(0)); pace.Requests != 300 || pace.SmallestGap <= 0 || len(web.Log().Requests()) != 0 {
		t.Errorf("pace %+v, with %d requests kept", pace, len(web.Log().Requests()))
	}
}

func TestOverlapIsCaught(t *testing.T) {
	web := StartTest(t, Config{})
	var arrived sync.WaitGroup
	arrived.Add(2)
	url := web.Host(0).Handle("/meet", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	}))
	var clients sync.WaitGroup
	defer clients.Wait()
	for range 2 {
		clients.Go(func() { get(t, url) })
	}
	must.OK(t, web.Log().WaitCount(t.Context(), url, 2))
	if pace := web.Log().Pace(web.Host(0)); pace.Overlaps != 1 || web.Log().CheckPace(0) == nil {
		t.Errorf("pace %+v passed", pace)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	web := StartTest(t, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := web.Log().WaitCount(ctx, web.Host(0).URL("/"), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
