package subscription

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const consoleToken = "the-operators-token"

// consoleReplica is a subscription service with no other service behind it.
type consoleReplica struct {
	*harness
	mux *http.ServeMux
}

// consoleReplicas returns a replica for each config, all on one database.
func consoleReplicas(t *testing.T, configs ...Config) (replicas []consoleReplica) {
	t.Parallel()
	db, b := testenv.Open(t, store.Config{Dir: t.TempDir()}, Schema), testenv.Bus(t, testenv.NATS(t))
	for _, config := range configs {
		s, err := New(t.Context(), config, db, b, telemetry.Discard())
		replica := consoleReplica{&harness{api: api{Service: s}, t: t}, http.NewServeMux()}
		replica.must(err)
		s.Mount(replica.mux)
		replicas = append(replicas, replica)
	}
	return replicas
}

// visit posts the form if there is one. Headers are names and values in turn.
func (c consoleReplica) visit(path string, form url.Values, headers ...string) *httptest.ResponseRecorder {
	method, body := http.MethodGet, io.Reader(nil)
	if form != nil {
		method, body = http.MethodPost, strings.NewReader(form.Encode())
	}
	request := httptest.NewRequestWithContext(c.t.Context(), method, "http://localhost:8080"+path, body)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response := httptest.NewRecorder()
	c.mux.ServeHTTP(response, request)
	return response
}

func (c consoleReplica) signIn(headers ...string) *http.Cookie {
	c.t.Helper()
	response := c.visit("/sign-in", url.Values{"token": {c.config.Token}}, headers...)
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	c.must(err)
	return cookie
}

// expectPage checks an answer's status, and text in its body or where it leads.
func expectPage(t *testing.T, response *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if got := response.Header().Get("Location") + response.Body.String(); response.Code != status || !strings.Contains(got, text) {
		t.Errorf("got %d, want %d with %q:\n%s", response.Code, status, text, got)
	}
}

func TestConsoleShowsAndDoesNothingBeforeSignIn(t *testing.T) {
	c := consoleReplicas(t, Config{Token: consoleToken})[0]
	for path := range strings.FieldsSeq("/ /feeds /pages /feed /page /subscribe /subscription /import /hosts /search /report /report-csv /apps /app") {
		expectPage(t, c.visit(path, nil), http.StatusSeeOther, "sign-in")
	}
	expectPage(t, c.visit("/apps", url.Values{"do": {"create"}, "name": {"intruder"}}), http.StatusSeeOther, "sign-in?next=apps")
	expectPage(t, c.visit("/apps", nil, "Authorization", "Bearer "+consoleToken), http.StatusOK, "No apps yet")
}

func TestConsoleTakesOnlyTheOperatorsToken(t *testing.T) {
	c := consoleReplicas(t, Config{Token: consoleToken})[0]
	created, err := c.CreateToken(t.Context(), &foragerv1.CreateTokenRequest{App: "reader"})
	c.must(err)
	for token, want := range map[string]string{"": "not the operator", "guess": "not the operator", created.Secret: "an app&#39;s token"} {
		response := c.visit("/sign-in", url.Values{"token": {token}})
		if expectPage(t, response, http.StatusForbidden, want); response.Header().Get("Set-Cookie") != "" {
			t.Errorf("%q was given a session", token)
		}
	}
	expectPage(t, c.visit("/apps", nil, "Authorization", "Bearer "+created.Secret), http.StatusForbidden, "an app&#39;s token")
	expectPage(t, c.visit("/sign-in?next=feed%3Fid%3D7", url.Values{"token": {consoleToken}}), http.StatusSeeOther, "feed?id=7")
	expectPage(t, c.visit("/sign-in?next=//other.test", url.Values{"token": {consoleToken}}), http.StatusSeeOther, "./")
}

func TestSessionWorksAtEveryReplicaUntilTheTokenChanges(t *testing.T) {
	replicas := consoleReplicas(t, Config{Token: consoleToken}, Config{Token: consoleToken}, Config{Token: "a-new-token"})
	cookie := replicas[0].signIn()
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.MaxAge != 12*60*60 || strings.Contains(cookie.Value, consoleToken) {
		t.Errorf("the cookie is %s", cookie)
	}
	session := cookie.Name + "=" + cookie.Value
	expectPage(t, replicas[1].visit("/apps", nil, "Cookie", session), http.StatusOK, "Sign out")
	expectPage(t, replicas[2].visit("/apps", nil, "Cookie", session), http.StatusSeeOther, "sign-in")
	// The API itself takes no cookie.
	expectPage(t, replicas[1].visit("/forager.v1.ForagerService/ListApps", url.Values{}, "Cookie", session, "Content-Type", "application/json"), http.StatusUnauthorized, "")
}

func TestSignInWorksBehindAProxyThatEndsTLS(t *testing.T) {
	c := consoleReplicas(t, Config{Token: consoleToken, PublicURL: "https://example.org/forager"})[0]
	if cookie := c.signIn("Origin", "https://example.org"); !cookie.Secure || cookie.Path != "" {
		t.Errorf("through the proxy, the cookie is %s", cookie)
	}
	if cookie := c.signIn("Origin", "http://localhost:8080"); cookie.Secure {
		t.Errorf("through a forwarded port, the cookie is %s", cookie)
	}
}

func TestConsoleRefusesOtherSites(t *testing.T) {
	replicas := consoleReplicas(t, Config{}, Config{Token: consoleToken})
	cookie := replicas[1].signIn()
	session, create := cookie.Name+"="+cookie.Value, url.Values{"do": {"create"}, "name": {"intruder"}, "token": {consoleToken}}
	for _, c := range replicas {
		for _, path := range []string{"/apps", "/sign-in", "/sign-out"} {
			for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://localhost:9"}, {"Origin", "null"}} {
				expectPage(t, c.visit(path, create, "Cookie", session, header[0], header[1]), http.StatusForbidden, "another origin")
			}
		}
		response := c.visit("/apps?"+create.Encode(), nil, "Cookie", session)
		expectPage(t, response, http.StatusOK, "No apps yet")
		if policy := response.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the policy is %q", policy)
		}
	}
	expectPage(t, replicas[0].visit("/apps", nil, "Host", "rebound.test:8080"), http.StatusForbidden, "Host header")
}

func TestServiceThatIsDownCostsOnlyItsPanels(t *testing.T) {
	c := consoleReplicas(t, Config{})[0]
	id := c.subscribe("reader", "alice", oldURL)
	for path, texts := range map[string][]string{
		"/":              {"The scheduler service does not answer", "feeds</span></span><b>1<"},
		"/feeds":         {oldURL},
		"/feed?id=" + id: {"The indexer service does not answer", "alice"},
		"/hosts":         {"The scheduler service does not answer"},
		"/search?q=x":    {"The indexer service does not answer"},
	} {
		response := c.visit(path, nil)
		for _, text := range texts {
			expectPage(t, response, http.StatusOK, text)
		}
	}
}

func TestConsoleSaysWhyASubscriptionWasRejectedLater(t *testing.T) {
	c := consoleReplicas(t, Config{})[0]
	c.fail(c.subscribe("reader", "alice", oldURL), foragerv1.Failure_refused_address)
	expectPage(t, c.visit("/subscription?app=reader&subscriber=alice&url="+oldURL, nil), http.StatusOK, "was rejected: refused_address")
}

func TestFormsExplainMistakesAndRepeatNoSecret(t *testing.T) {
	c := consoleReplicas(t, Config{})[0]
	response := c.visit("/subscribe", url.Values{
		"do": {"subscribe"}, "url": {"https://me:hunter2@example.com/feed"}, "subscriber": {"alice"}, "backfill": {"many"},
		"password": {"hunter2"}, "bearer": {"hunter2"}, "headers": {"Key: hunter2"},
	})
	expectPage(t, response, http.StatusBadRequest, "Backfill must be a whole number")
	expectPage(t, response, http.StatusBadRequest, `value="alice"`)
	accepted := c.visit("/subscribe", url.Values{"do": {"subscribe"}, "url": {"https://me:hunter2@example.com/feed"}})
	expectPage(t, accepted, http.StatusSeeOther, "subscription?")
	if strings.Contains(response.Body.String()+accepted.Header().Get("Location"), "hunter2") {
		t.Error("a password was sent back")
	}

	expectPage(t, c.visit("/import", url.Values{"do": {"import"}}), http.StatusBadRequest, "Either choose a file or paste a list")
	expectPage(t, c.visit("/import", url.Values{"do": {"import"}, "list": {strings.Repeat("a.example/f\n", 100_001)}}), http.StatusBadRequest, "at most 100,000 URLs")
	expectPage(t, c.visit("/sign-in", url.Values{"token": {strings.Repeat("x", 1<<20)}}), http.StatusBadRequest, "at most 16 KiB")
	expectPage(t, c.visit("/feeds?state=happy", nil), http.StatusBadRequest, "State must be")
	expectPage(t, c.visit("/hosts?q=%ff", nil), http.StatusBadRequest, "not UTF-8")
	expectPage(t, c.visit("/feed?id="+otherURL, nil), http.StatusNotFound, "There is no subscription")
	expectPage(t, c.visit("/app?name=nobody", nil), http.StatusNotFound, "There is no such app")
}
