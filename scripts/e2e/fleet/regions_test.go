package fleet

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	regionHeader = "X-From-Region"
	// hop is far more than a busy machine adds to a request. The scheduler's own tests cover close calls.
	hop = 400 * time.Millisecond
)

var regions = []string{"eu", "us", "ap"}

// world is three regions whose fetchers reach the sites over paths of different lengths.
type world struct {
	web      *sampleweb.Web
	door     *rig.Forager
	fetchers rig.Team
}

// nearest is the region with the shortest path to a host.
func nearest(host int) string { return regions[host%len(regions)] }

func startWorld(t *testing.T, hosts int, homeFlags ...string) world {
	leases, nats := rig.StartRedisTest(t), rig.StartNATSTest(t)
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: hosts})
	configs := []rig.Config{{Services: home, NATS: nats.URL, Flags: rig.Loopback(append(homeFlags, "--max-interval", "1s")...)}}
	for r, region := range regions {
		// Each region's requests go through a proxy that delays them, with noise, and says where they came from.
		path := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
			host := slices.IndexFunc(web.Hosts(), func(h *sampleweb.Host) bool { return h.Name() == request.In.URL.Host })
			distance := (r - host%len(regions) + len(regions)) % len(regions)
			time.Sleep(hop*time.Duration(distance) + rand.N(30*time.Millisecond))
			request.Out.Header.Set(regionHeader, region)
		}, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }})
		t.Cleanup(path.Close)
		settings := []byte("hosts:\n")
		for _, host := range web.Hosts() {
			address, _, _ := strings.Cut(host.Name(), ":")
			settings = fmt.Appendf(settings, "  - {host: %s, proxy: %q}\n", address, path.URL)
		}
		file := filepath.Join(t.TempDir(), "forager.yaml")
		must.OK(t, os.WriteFile(file, settings, 0o600))
		configs = append(configs, rig.Config{Services: fetcher, NATS: nats.URL, Flags: rig.Loopback("--redis", leases.URL, "--region", region, "--config", file)})
	}
	team := rig.StartTeamTest(t, configs...)
	testenv.Eventually(t, "three regions", func() bool {
		listed, _ := team[0].Client().ListRegions(t.Context(), &foragerv1.ListRegionsRequest{})
		return len(listed.GetRegions()) == len(regions)
	})
	return world{web: web, door: team[0], fetchers: team[1:]}
}

func (w world) pollers(url string) (from []string) {
	for _, request := range w.web.Log().RequestsFor(url) {
		from = append(from, request.Header.Get(regionHeader))
	}
	return from
}

// waitUntil waits for 95% of the feeds to have been polled last from a region that is wanted.
func (w world) waitUntil(t *testing.T, feeds []*sampleweb.Feed, wanted func(host int, region string) bool) time.Duration {
	t.Helper()
	began := time.Now()
	must.OK(t, w.web.Log().Wait(rig.Patiently(t), func() bool {
		right := 0
		for host, feed := range feeds {
			if from := w.pollers(feed.URL()); wanted(host, from[len(from)-1]) {
				right++
			}
		}
		return right*100 >= 95*len(feeds)
	}))
	return time.Since(began)
}

func TestHostsFindTheirNearestRegionAndOutliveIt(t *testing.T) {
	t.Parallel()
	w := startWorld(t, 60)
	feeds := feedOnEachHost(w.web)
	follow(t, w.door, w.door.AppTest(t, rig.DefaultApp), feeds...)
	near := 0
	for host, feed := range feeds {
		must.OK(t, w.web.Log().WaitCount(rig.Patiently(t), feed.URL(), 14))
		if settled := slices.Compact(w.pollers(feed.URL())[9:14]); slices.Equal(settled, []string{nearest(host)}) {
			near++
		}
	}
	if t.Logf("%d of %d hosts were fetched from their nearest region from the tenth poll on", near, len(feeds)); near*100 < 95*len(feeds) {
		t.Fatal("that is under 95%")
	}

	w.fetchers[0].Kill()
	took := w.waitUntil(t, feeds, func(_ int, region string) bool { return region != regions[0] })
	if t.Logf("the dead region's hosts moved in %s", took); took > time.Minute {
		t.Error("that is over a minute")
	}
	must.OK(t, w.fetchers[0].Restart(rig.Patiently(t)))
	w.waitUntil(t, feeds, func(host int, region string) bool { return region == nearest(host) })
}

func TestPinsAndRefusalsKeepAHostInOneRegion(t *testing.T) {
	t.Parallel()
	w := startWorld(t, 2, "--pin", "127.1.0.1/32=ap")
	feeds := feedOnEachHost(w.web)
	pinned, refusing := feeds[0], feeds[1]
	if !strings.HasPrefix(pinned.Host().Name(), "127.1.0.1:") {
		t.Skip("this system has one loopback address")
	}
	// The site refuses the first region to come, and would let any other in.
	refusing.Host().Handle(refusing.Path(), http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		if from := w.pollers(refusing.URL()); len(from) == 0 || from[0] == r.Header.Get(regionHeader) {
			response.WriteHeader(http.StatusForbidden)
			return
		}
		refusing.ServeHTTP(response, r)
	}))
	follow(t, w.door, w.door.AppTest(t, rig.DefaultApp), feeds...)
	for _, feed := range feeds {
		must.OK(t, w.web.Log().WaitCount(rig.Patiently(t), feed.URL(), 8))
	}
	if from := slices.Compact(w.pollers(pinned.URL())); !slices.Equal(from, []string{"ap"}) {
		t.Errorf("the pinned host was fetched from %v", from)
	}

	refused := w.pollers(refusing.URL())[0]
	w.fetchers[slices.Index(regions, refused)].Kill()
	// A second feed of the host shows when a stand-in has taken it over.
	other := refusing.Host().AddFeed(sampleweb.FeedConfig{})
	w.door.CLITest(t, "subscribe", other.URL())
	must.OK(t, w.web.Log().WaitCount(rig.Patiently(t), other.URL(), 4))
	if from := slices.Compact(w.pollers(refusing.URL())); len(from) != 1 {
		t.Errorf("the refusal was sidestepped: the feed was asked for from %v", from)
	}
}
