package politeness

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// Rule 10.
func TestRequestsArePlainGETsForWhatWasAsked(t *testing.T) {
	s, host := steady.join(t), newHost()
	url := host.Handle("/old", answer(302, "", "Location", "/feed", "Set-Cookie", "a=b"))
	host.Handle("/feed", answer(200, rss(""), "Set-Cookie", "c=d"))
	s.watch(url)
	s.poll(url)
	s.watch(host.Handle("/page", answer(200, "<html><body>No feed here</body></html>")))
	var asked []string
	for _, request := range requestsTo(host) {
		asked = append(asked, request.Method+" "+request.URI)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(request.Header)), func(name string) bool { return name == "Accept" })
		if !slices.Equal(names, []string{"Accept-Encoding", "User-Agent"}) || request.Header.Get("Accept-Encoding") != "gzip, br, zstd" {
			t.Errorf("%s got %v", request.URI, request.Header)
		}
	}
	if want := []string{"GET /robots.txt", "GET /old", "GET /feed", "GET /old", "GET /feed", "GET /page"}; !slices.Equal(asked, want) {
		t.Errorf("the site saw %q, want %q", asked, want)
	}
	s.wantPace(host, gap)
}

// Rule 11.
func TestQueryGoesOutAsGiven(t *testing.T) {
	s, host := steady.join(t), newHost()
	path := addFeed(host).Path()
	for _, query := range []string{"?z=1&a=2&z=0", "?q=a+b%20c%2f%2F;x&&flag&utm_source=y", "?ids[]=1,2&bad=%zz", "?"} {
		s.watch(host.URL(path + query))
		s.wantCount(host.URL(path+query), 1)
	}
}

// Rule 12.
func TestUserAgentSaysWhoAsksAndForHowMany(t *testing.T) {
	s, url := steady.join(t), addFeed(newHost()).URL()
	s.watch(url)
	s.ask(&foragerv1.SubscribeRequest{Url: url, Subscriber: "alice"})
	s.ask(&foragerv1.SubscribeRequest{Url: url, Subscriber: "bob", App: "other"})
	s.poll(url)
	want := regexp.MustCompile(`^Forager-Feed/\S+ ` + regexp.QuoteMeta("(+"+publicURL+"/bot; "+contact+"; 3 subscribers)") + `$`)
	if agent := s.requests(url, 2)[1].Header.Get("User-Agent"); !want.MatchString(agent) {
		t.Errorf("the User-Agent is %q", agent)
	}
}

// open reads one of the server's pages with no token.
func (s scene) open(path string) string {
	s.Helper()
	response, err := http.Get(s.forager.URL + path)
	must.OK(s, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.Fatalf("%s answered %s, %v", path, response.Status, err)
	}
	return string(body)
}

// Rule 12.
func TestBotPageShowsTheContactAndAWayToBlockThatWorks(t *testing.T) {
	s, host := steady.join(t), newHost()
	watched := addFeed(newHost())
	s.watch(watched.URL())
	page := s.open("/bot")
	if !strings.Contains(page, contact) || !strings.Contains(page, "egress.json") || strings.Contains(page, watched.Host().Name()) {
		t.Errorf("the page is\n%s", page)
	}
	host.Handle("/robots.txt", answer(200, regexp.MustCompile(`User-agent: \S+\nDisallow: /`).FindString(page)))
	s.wantState(addFeed(host).URL(), foragerv1.Feed_blocked)
}

// Rule 18.
func TestEgressRangesArePublished(t *testing.T) {
	s := steady.join(t)
	var list struct {
		CreationTime time.Time           `json:"creationTime"`
		Prefixes     []map[string]string `json:"prefixes"`
	}
	s.until("the fetcher to be listed", func() bool {
		must.OK(s, json.Unmarshal([]byte(s.open("/bot/egress.json")), &list))
		return len(list.Prefixes) > 0
	})
	want := []map[string]string{{"ipv4Prefix": "192.0.2.0/24"}, {"ipv6Prefix": "2001:db8::/32"}}
	if list.CreationTime.IsZero() || !slices.EqualFunc(list.Prefixes, want, maps.Equal) {
		t.Errorf("the list is %+v", list)
	}
}
