package pipeline

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// call calls the API as curl would.
func call(t *testing.T, server *rig.Forager, method, body string, header map[string]string) (int, string) {
	t.Helper()
	return send(t, http.MethodPost, server.URL+"/forager.v1.ForagerService/"+method, body, header)
}

func send(t *testing.T, method, url, body string, header map[string]string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must.OK(t, err)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(header["Host"], request.Host)
	response, err := http.DefaultClient.Do(request)
	must.OK(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must.OK(t, err)
	return response.StatusCode, string(answer)
}

func TestGuardRefusesLoopbackByDefault(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer site.Close()
	a := newApp(t, rig.ServeTest(t, rig.Config{}))
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		url := strings.Replace(site.URL, "127.0.0.1", host, 1)
		answer := a.ask(&foragerv1.SubscribeRequest{Url: url})
		must.Equal(t, host, rig.TypeOf(answer), "subscription.rejected")
		must.Contain(t, answer.Data.GetReason(), "--allow-net")
	}
	output, err := a.server.CLI(a.ctx, "subscribe", site.URL)
	must.OK(t, err)
	must.Equal(t, "exit code", output.ExitCode, 1)
	must.Contain(t, output.Stderr, "--allow-net")
	must.Equal(t, "requests", requests.Load(), 0)
}

func TestGuardRefusesARedirectHopAndADiscoveredFeed(t *testing.T) {
	t.Parallel()
	web := newWeb(t, 2)
	allowed, barred := web.Host(0), web.Host(1).AddFeed(sampleweb.FeedConfig{})
	a := newApp(t, rig.ServeTest(t, rig.Config{Flags: []string{"--allow-net", addressOf(allowed), "--host-gap", "0"}}))
	for _, url := range []string{
		allowed.Handle("/hop", http.RedirectHandler(barred.URL(), http.StatusFound)),
		allowed.Handle("/page", pageNaming(barred.URL())),
	} {
		answer := a.ask(&foragerv1.SubscribeRequest{Url: url})
		must.Equal(t, url, rig.TypeOf(answer), "subscription.rejected")
		must.Contain(t, answer.Data.GetReason(), "--allow-net")
	}
	must.Equal(t, "requests to the barred host", web.Log().Pace(barred.Host()).Requests, 0)
}

func TestWebPageCannotDriveTheLoopbackAPI(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		header map[string]string
		want   int
	}{
		{nil, http.StatusOK},
		{map[string]string{"Host": "localhost:8080"}, http.StatusOK},
		{map[string]string{"Origin": shared.URL}, http.StatusOK},
		{map[string]string{"Origin": "https://example.com"}, http.StatusForbidden},
		{map[string]string{"Sec-Fetch-Site": "cross-site"}, http.StatusForbidden},
		{map[string]string{"Host": "example.com", "Origin": "http://example.com"}, http.StatusForbidden},
		{map[string]string{"Content-Type": "text/plain"}, http.StatusUnsupportedMediaType},
	} {
		if status, answer := call(t, shared, "ListRegions", "{}", c.header); status != c.want {
			t.Errorf("with %v: got %d %s, want %d", c.header, status, answer, c.want)
		}
	}
}

func TestTokenGuardsAllButTheProbesAndTheSiteOwnersPage(t *testing.T) {
	t.Parallel()
	const token = "the-operators-token"
	server := rig.ServeTest(t, rig.Config{Token: token})
	for sent, want := range map[string]int{"": http.StatusUnauthorized, "Bearer wrong": http.StatusUnauthorized, "Bearer " + token: http.StatusOK} {
		header := map[string]string{"Authorization": sent}
		status, _ := call(t, server, "ListFeeds", "{}", header)
		must.Equal(t, "the API with "+sent, status, want)
		status, _ = send(t, http.MethodGet, server.URL+"/metrics", "", header)
		must.Equal(t, "/metrics with "+sent, status, want)
	}
	for _, path := range []string{"/healthz", "/readyz", "/bot", "/bot/egress.json"} {
		status, _ := send(t, http.MethodGet, server.URL+path, "", nil)
		must.Equal(t, path, status, http.StatusOK)
	}
	must.Contain(t, server.CLITest(t, "feeds"), "No feeds")

	_, err := rig.Serve(t.Context(), rig.Config{Flags: []string{"--public-url", server.URL}})
	if err == nil {
		t.Fatal("a public server started without a token")
	}
	must.Contain(t, err.Error(), "--token")
}
