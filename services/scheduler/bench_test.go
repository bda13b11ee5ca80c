package scheduler

import (
	"context"
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	seededFeeds = 100_000
	crowdedHost = "crowded.example"
)

// BenchmarkQueries asks about 100,000 feeds, half of them at one host. All are
// due, and robots.txt has barred each on every day of the last week.
func BenchmarkQueries(b *testing.B) {
	for name, config := range map[string]func(*testing.B) store.Config{
		"sqlite":   func(b *testing.B) store.Config { return store.Config{Dir: b.TempDir()} },
		"postgres": func(b *testing.B) store.Config { return store.Config{URL: testenv.Postgres(b)} },
	} {
		b.Run(name, func(b *testing.B) {
			sites, _ := pace.NewTable(pace.Config{})
			s := New(Config{Eagerness: 1, Sites: sites}, testenv.Open(b, config(b), Schema), testenv.Bus(b, testenv.NATS(b)), telemetry.Discard())
			if err := s.db.Write(b.Context(), seed); err != nil {
				b.Fatal(err)
			}
			measure(b, "hosts", s.listHosts, &foragerv1.ListHostsRequest{PageSize: paging.MaxSize})
			measure(b, "hosts with a rare name", s.listHosts, &foragerv1.ListHostsRequest{Query: "49999"})
			measure(b, "history", s.getHistory, &pipelinev1.GetHistoryRequest{FeedId: "0"})
			measure(b, "week of activity", s.getActivity, &foragerv1.GetActivityRequest{Period: durationpb.New(activityRetention)})
			measure(b, "report", s.getAccessReport, &reportRequest{})
			measure(b, "largest report page", s.getAccessReport, &reportRequest{PageSize: paging.MaxSize})
			measure(b, "report of the crowded host", s.getAccessReport, &reportRequest{Host: crowdedHost, PageSize: paging.MaxSize})
			measure(b, "report of the last host", s.getAccessReport, &reportRequest{Host: "host99999.example"})
			measure(b, "report of another crawler", s.getAccessReport, &reportRequest{Crawler: new(foragerv1.Crawler_article)})
		})
	}
}

func measure[Request, Response any](b *testing.B, name string, query func(context.Context, Request) (Response, error), request Request) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			if _, err := query(b.Context(), request); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func seed(tx *store.Tx) error {
	now, l := time.Now(), newLedger(tx)
	barred := &foragerv1.Failure{Cause: foragerv1.Failure_robots, Reason: "barred by line 2 of https://crowded.example/robots.txt: Disallow: /"}
	for i := range seededFeeds {
		site := crowdedHost
		if i%2 == 1 {
			site = fmt.Sprintf("host%d.example", i)
		}
		t := &target{site: site, lane: polling, due: now.Add(-time.Duration(i) * time.Second), Target: &recordsv1.Target{
			Id: fmt.Sprint(i), Url: fmt.Sprintf("https://%s/feeds/%d.xml", site, i), State: foragerv1.Feed_blocked, Failure: barred,
		}}
		l.change(t)
		l.hosts[site] = &recordsv1.Host{Name: site, Crawlers: 1}
		recordProblem(tx, t, barred, now)
	}
	l.write()
	tx.Exec(`UPDATE targets SET barred = 0`)
	for ago := 1; ago <= daysPerWeek; ago++ {
		tx.Exec(`INSERT INTO problems SELECT day - $2, crawler, host, place, attempts, first_at, last_at, record FROM problems WHERE day = $1`, dayOf(now), ago)
	}
	for ago := time.Duration(0); ago < activityRetention; ago += time.Minute {
		(&activity{polls: 2000, bytes: 1 << 24}).write(tx, now.Add(-ago))
	}
	return nil
}
