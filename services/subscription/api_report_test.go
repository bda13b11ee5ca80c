package subscription

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/accessreport"
	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/paging"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// manyProblems has the scheduler report 7,000 URLs, of which app "a" follows those that it returns.
func (h *harness) manyProblems() (followed []string) {
	problems := make([]*foragerv1.AccessProblem, 7000)
	for i := range problems {
		problems[i] = &foragerv1.AccessProblem{Host: "example.com", Url: fmt.Sprintf("https://example.com/%04d", i), FeedId: fmt.Sprint(i)}
	}
	for _, i := range []int{0, 500, 501, 502, 503, 6998} {
		problems[i].FeedId, followed = h.subscribe("a", "", problems[i].Url), append(followed, problems[i].Url)
	}
	problems[1].FeedId = h.subscribe("b", "", problems[1].Url)
	// The app has not asked for the full text of this feed.
	problems[6999] = &foragerv1.AccessProblem{Host: "example.com", Crawler: foragerv1.Crawler_article, FeedId: problems[0].FeedId}
	h.t.Cleanup(bus.GetAccessReport.Serve(h.t.Context(), h.bus, func(_ context.Context, request *foragerv1.GetAccessReportRequest) (*foragerv1.GetAccessReportResponse, error) {
		after, err := paging.Position(request.PageToken, accessreport.Position{})
		start, found := slices.BinarySearchFunc(problems, after, func(problem *foragerv1.AccessProblem, after accessreport.Position) int {
			return accessreport.PositionOf(problem).Compare(after)
		})
		if found {
			start++
		}
		page := &foragerv1.GetAccessReportResponse{Problems: problems[start:]}
		if size := paging.Size(request.PageSize); len(page.Problems) >= size {
			page.Problems, page.NextPageToken = page.Problems[:size], paging.Token(accessreport.PositionOf(page.Problems[size-1]))
		}
		return page, err
	}))
	return followed
}

func TestAppPagesThroughItsOwnProblemsAndLearnsNoOthers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		want := h.manyProblems()
		var got []string
		request := &foragerv1.GetAccessReportRequest{App: "a", PageSize: 2}
		for more := true; more; more = request.PageToken != "" {
			page, err := h.GetAccessReport(t.Context(), request)
			h.must(err)
			for _, problem := range page.Problems {
				got = append(got, problem.Url)
			}
			token, _ := base64.RawURLEncoding.DecodeString(page.NextPageToken)
			if request.PageToken = page.NextPageToken; len(page.Problems) > 2 || strings.Contains(string(token), "example.com") {
				t.Fatalf("got %v with the token %s", page.Problems, token)
			}
			_, err = h.GetAccessReport(t.Context(), &foragerv1.GetAccessReportRequest{App: "b", PageToken: page.NextPageToken})
			if page.NextPageToken != "" && connect.CodeOf(err) != connect.CodeInvalidArgument {
				t.Fatalf("another app used the token: %v", err)
			}
		}
		expect(t, got, want...)
	})
}

func TestCSVHoldsAllThatItsCallerMaySee(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		followed := h.manyProblems()
		token, err := h.CreateToken(t.Context(), &foragerv1.CreateTokenRequest{App: "a"})
		h.must(err)
		for _, c := range []struct {
			token, query string
			status, rows int
		}{
			{"", "", http.StatusOK, 7001},
			{token.Secret, "host=Example.com&crawler=feed&weeks_ago=0", http.StatusOK, len(followed) + 1},
			{token.Secret, "app=b", http.StatusForbidden, 0},
			{"", "crawler=other", http.StatusBadRequest, 0},
			{"", "weeks_ago=-1", http.StatusBadRequest, 0},
			{"", "host=%ff%20", http.StatusBadRequest, 0},
		} {
			request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/report.csv?"+c.query, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+c.token)
			h.admit(http.HandlerFunc(h.serveReportCSV)).ServeHTTP(response, request)
			if rows := strings.Count(response.Body.String(), "\n"); response.Code != c.status || rows != c.rows {
				t.Errorf("%q: got %d with %d rows: %.200s", c.query, response.Code, rows, response.Body)
			}
		}
	})
}

func (h *harness) explain(feed, app string) *foragerv1.ExplainFeedResponse {
	h.t.Helper()
	response, err := h.ExplainFeed(h.t.Context(), &foragerv1.ExplainFeedRequest{Feed: feed, App: app})
	h.must(err)
	return response
}

func TestFeedIsExplainedWhileTheSchedulerIsDown(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.fail(h.subscribe("a", "", oldURL), foragerv1.Failure_tls)
		text := strings.Join(h.explain(oldURL, "").Explanation, " ")
		if !strings.HasPrefix(text, "The scheduler does not answer") || !strings.Contains(text, "certificate") {
			t.Errorf("got %q", text)
		}
	})
}

func TestExplanationShowsAnAppNothingOfOthers(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		const middleURL = "https://example.com/middle"
		whole := &foragerv1.History{
			Host:    &foragerv1.Host{Name: "example.com", Feeds: 9, Backlog: 8, Robots: []*foragerv1.RobotsVerdict{{Barred: 1}}},
			Fetches: []*foragerv1.Fetch{{Status: 200, TraceId: new("1")}},
		}
		defer bus.GetHistory.Serve(t.Context(), h.bus, func(context.Context, *pipelinev1.GetHistoryRequest) (*foragerv1.History, error) { return whole, nil })()
		h.move(h.move(h.subscribe("a", "", oldURL), middleURL), newURL)
		h.move(h.subscribe("b", "", otherURL), newURL)

		operator, app := h.explain(newURL, ""), h.explain(oldURL, "a")
		expect(t, operator.Aliases, middleURL, oldURL, otherURL)
		expect(t, app.Aliases, oldURL)
		own := &foragerv1.History{Host: &foragerv1.Host{Name: "example.com"}, Fetches: []*foragerv1.Fetch{{Status: 200}}}
		if !proto.Equal(operator.History, whole) || !proto.Equal(app.History, own) || app.Feed.Subscribers != 1 {
			t.Errorf("the operator got %v, and the app %v", operator, app)
		}
		if moved := oldURL + " now leads to " + newURL; !strings.Contains(strings.Join(app.Explanation, " "), moved) {
			t.Errorf("got %q, want %q", app.Explanation, moved)
		}
		if _, err := h.ExplainFeed(t.Context(), &foragerv1.ExplainFeedRequest{Feed: newURL, App: "c"}); connect.CodeOf(err) != connect.CodeNotFound {
			t.Errorf("an app that does not follow it got %v", err)
		}
	})
}
