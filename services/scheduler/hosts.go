package scheduler

import (
	"context"
	"fmt"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/accessreport"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var crawlers = []foragerv1.Crawler_Name{foragerv1.Crawler_feed, foragerv1.Crawler_content, foragerv1.Crawler_article}

func (s *Service) listHosts(ctx context.Context, request *foragerv1.ListHostsRequest) (*foragerv1.ListHostsResponse, error) {
	after, err := paging.Position(request.PageToken, "")
	if err != nil {
		return nil, err
	}
	if len(request.Query) > feedurl.MaxLength {
		return nil, connect.NewError(connect.CodeInvalidArgument, fmt.Errorf("query is longer than %d bytes", feedurl.MaxLength))
	}
	return store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.ListHostsResponse {
		size := paging.Size(request.PageSize)
		// As a subquery with a limit, the test for a watched target is not turned into a join over all of them.
		hosts := store.Records[recordsv1.Host](tx, `SELECT record FROM hosts WHERE name > $1 AND name LIKE $2 ESCAPE '\'
			AND (SELECT lane FROM targets WHERE site = name ORDER BY lane LIMIT 1) < 4 ORDER BY name LIMIT $3`, after, hostPattern(request.Query), size)
		response := &foragerv1.ListHostsResponse{Hosts: s.describeHosts(tx, hosts, time.Now())}
		if len(hosts) == size {
			response.NextPageToken = paging.Token(hosts[size-1].Name)
		}
		return response
	})
}

// hostPattern matches the names that hold a query. A URL or an international name is first spelled as hosts are.
func hostPattern(query string) string {
	query = strings.ToLower(strings.TrimSpace(query))
	if host, err := accessreport.Host(query); err == nil && !strings.Contains(host, query) {
		query = host
	}
	return "%" + store.EscapeLike(query) + "%"
}

func (s *Service) describeHosts(tx *store.Tx, hosts []*recordsv1.Host, now time.Time) []*foragerv1.Host {
	regions, names := s.roster.fleet(now), make([]string, len(hosts))
	shown, byName := make([]*foragerv1.Host, len(hosts)), make(map[string]*foragerv1.Host, len(hosts))
	for i, host := range hosts {
		names[i], shown[i] = host.Name, s.describeHost(host, regions, now)
		byName[host.Name] = shown[i]
	}
	countBacklogs(tx, names, byName, now)
	countBarred(tx, names, byName)
	return shown
}

func (s *Service) describeHost(host *recordsv1.Host, regions fleet, now time.Time) *foragerv1.Host {
	shown := &foragerv1.Host{
		Name: host.Name, Region: regions.serving(host), Timings: map[string]*durationpb.Duration{},
		Gap: durationpb.New(max(host.Gap.AsDuration(), s.policy.slowedGap(s.config.Sites.Site(host.Name).Gap, host.Strain))),
	}
	for _, timing := range host.Timings {
		if best, answered := quickest(timing); answered {
			shown.Timings[timing.Region] = durationpb.New(best)
		}
	}
	if host.HeldUntil.AsTime().After(now) {
		shown.HeldUntil = host.HeldUntil
	}
	for _, crawler := range crawlers {
		if host.Crawlers>>crawler&1 == 1 {
			shown.Robots = append(shown.Robots, &foragerv1.RobotsVerdict{Crawler: crawler})
		}
	}
	return shown
}

func countBacklogs(tx *store.Tx, names []string, hosts map[string]*foragerv1.Host, now time.Time) {
	tx.Each(func(row store.Row) error {
		var name string
		var feeds, backlog uint32
		var firstDue int64
		if err := row.Scan(&name, &feeds, &backlog, &firstDue); err != nil {
			return err
		}
		host := hosts[name]
		host.Feeds, host.Backlog, host.Lateness = feeds, backlog, durationpb.New(now.Sub(time.Unix(0, firstDue)).Round(time.Millisecond))
		return nil
	}, `SELECT site, count(*), count(*) FILTER (WHERE lane < 3 AND due <= $2), coalesce(min(due) FILTER (WHERE lane < 3 AND due <= $2), $2)
		FROM targets WHERE site = ANY($1) AND lane < 4 GROUP BY site`, names, now.UnixNano())
}

// countBarred fills in the verdicts. Of a crawler's barred targets, the one due last was barred last.
func countBarred(tx *store.Tx, names []string, hosts map[string]*foragerv1.Host) {
	tx.Each(func(row store.Row) error {
		var name string
		var count uint32
		latest := &recordsv1.Target{}
		err := row.Scan(&name, &count, store.Into(latest))
		for _, verdict := range hosts[name].GetRobots() {
			if verdict.Crawler == latest.Crawler {
				verdict.Barred, verdict.Reason = count, new(latest.Failure.GetReason())
			}
		}
		return err
	}, `SELECT site, total, (SELECT record FROM targets WHERE site = found.site AND barred = found.barred ORDER BY due DESC LIMIT 1)
		FROM (SELECT site, barred, count(*) AS total FROM targets WHERE site = ANY($1) AND barred IS NOT NULL GROUP BY site, barred) AS found`, names)
}
