package accessreport_test

import (
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/accessreport"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestHostIsReadAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		" Example.COM. ": "example.com", "example.com:8443": "example.com", "https://me:secret@www.example.com/a?b#c": "www.example.com",
		"Bücher.example": "xn--bcher-kva.example", "example.com/feed": "example.com", "127.0.0.1:8080": "127.0.0.1",
		"2001:DB8::1": "2001:db8::1", "[2001:db8::1]:80": "2001:db8::1",
		"": "", "two words": "", "me:secret@a b": "", "ftp://example.com": "",
	} {
		got, err := accessreport.Host(typed)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestEveryCauseHasItsOwnFix(t *testing.T) {
	for crawler := range foragerv1.Crawler_Name_name {
		seen := map[string]bool{}
		for cause, name := range foragerv1.Failure_Cause_name {
			fix := accessreport.Fix("Acme", foragerv1.Crawler_Name(crawler), foragerv1.Failure_Cause(cause))
			if seen[fix] || strings.Contains(fix, "{") {
				t.Errorf("%s: %q", name, fix)
			}
			seen[fix] = true
		}
	}
	if fix := accessreport.Fix("Acme", foragerv1.Crawler_article, foragerv1.Failure_robots); !strings.Contains(fix, "User-agent: Acme-Article") {
		t.Errorf("got %q", fix)
	}
}

func csvOf(t *testing.T, reason string) string {
	var out strings.Builder
	if err := accessreport.WriteCSV(&out, func(yield func(*foragerv1.AccessProblem, error) bool) {
		yield(&foragerv1.AccessProblem{Host: "a.example", Url: "http://a.example/a,b", Cause: foragerv1.Failure_dns, Reason: reason, Attempts: 2}, nil)
	}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCSVHasAHeadingAndARowForEachProblem(t *testing.T) {
	want := "host,crawler,url,feed_id,cause,reason,fix,attempts,first,last\n" +
		`a.example,feed,"http://a.example/a,b",,dns,"'=1+""2"" [0m;'@x",,2,1970-01-01T00:00:00Z,1970-01-01T00:00:00Z` + "\n"
	if got := csvOf(t, "=1+\"2\"\x1b[0m;@x"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestReportThatFailsAtOnceLeavesNoFileThatLooksClean(t *testing.T) {
	var out strings.Builder
	down := errors.New("down")
	err := accessreport.WriteCSV(&out, func(yield func(*foragerv1.AccessProblem, error) bool) { yield(nil, down) })
	if !errors.Is(err, down) || out.Len() > 0 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func FuzzNoCellStartsAFormula(f *testing.F) {
	for _, seed := range []string{"=1", "+1", "-1", "@a", "\t=1", "\r\n=1", " =1", "a;=1", `a;"=1`, ";;-", "\u0085=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reason string) {
		rows, err := csv.NewReader(strings.NewReader(csvOf(t, reason))).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("got %q, %v", rows, err)
		}
		for part := range strings.SplitSeq(rows[1][5], ";") {
			if strings.IndexAny(strings.TrimSpace(part), "=+-@") == 0 {
				t.Fatalf("got %q", rows[1][5])
			}
		}
	})
}
