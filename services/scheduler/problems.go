package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/accessreport"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/paging"
	"github.com/feedforager/forager/pkg/store"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	daysPerWeek = 7
	// pastAll sorts after any host or place, which are ASCII.
	pastAll = "\x7f"
)

func dayOf(at time.Time) int64 { return at.Unix() / int64(day/time.Second) }

func startOfDay(number int64) time.Time { return time.Unix(number*int64(day/time.Second), 0) }

func recordProblem(tx *store.Tx, t *target, failure *foragerv1.Failure, now time.Time) {
	address, _ := feedurl.Parse(t.Url) // Only normalised URLs get here.
	problem := &foragerv1.AccessProblem{Url: t.Url, FeedId: t.Id, Cause: failure.GetCause(), Reason: failure.GetReason()}
	if t.Entry != nil {
		problem.FeedId = t.Entry.FeedId
	}
	tx.Exec(`INSERT INTO problems AS p (day, crawler, host, place, attempts, first_at, last_at, record) VALUES ($1, $2, $3, $4, 1, $5, $5, $6)
		ON CONFLICT (day, crawler, host, place) DO UPDATE SET attempts = p.attempts + 1, last_at = $5, record = $6`,
		dayOf(now), int64(t.Crawler), address.Site(), accessreport.PositionOf(problem).Place, now.UnixNano(), problem)
}

// forgetProblems drops those that no report reaches, and reports whether there may be more.
func forgetProblems(tx *store.Tx, now time.Time) bool {
	return len(store.Values[int64](tx, `DELETE FROM problems WHERE (day, crawler, host, place) IN (
		SELECT day, crawler, host, place FROM problems WHERE day < $1 ORDER BY day LIMIT $2) RETURNING day`,
		dayOf(now)-accessreport.Weeks*daysPerWeek, sweepBatch)) == sweepBatch
}

func (s *Service) getAccessReport(ctx context.Context, request *foragerv1.GetAccessReportRequest) (*foragerv1.GetAccessReportResponse, error) {
	page, err := newReportPage(request)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.GetAccessReportResponse { return page.read(tx, time.Now()) })
}

// reportPage merges a week's days. Each crawler's day is a range of the primary
// key in the report's order, so no page reads more than its size from each.
type reportPage struct {
	// host is empty for every site.
	host     string
	crawlers []foragerv1.Crawler_Name
	weeksAgo int64
	after    accessreport.Position
	size     int

	found map[accessreport.Position]*foragerv1.AccessProblem
	// last is the position of the page's last problem, once it is full.
	last accessreport.Position
}

func newReportPage(request *foragerv1.GetAccessReportRequest) (page *reportPage, err error) {
	page = &reportPage{
		crawlers: crawlers, weeksAgo: int64(request.WeeksAgo), size: paging.Size(request.PageSize),
		found: map[accessreport.Position]*foragerv1.AccessProblem{}, last: accessreport.Position{Host: pastAll},
	}
	if request.Crawler != nil {
		page.crawlers = []foragerv1.Crawler_Name{*request.Crawler}
	}
	switch {
	case request.WeeksAgo >= accessreport.Weeks:
		err = fmt.Errorf("%d weeks are kept, so the earliest is %d weeks ago", accessreport.Weeks, accessreport.Weeks-1)
	case !slices.Contains(crawlers, request.GetCrawler()):
		err = accessreport.ErrNoCrawler
	case request.Host != "":
		page.host, err = accessreport.Host(request.Host)
	}
	if err != nil {
		return nil, connect.NewError(connect.CodeInvalidArgument, err)
	}
	page.after, err = paging.Position(request.PageToken, accessreport.Position{})
	return page, err
}

func (r *reportPage) read(tx *store.Tx, now time.Time) *foragerv1.GetAccessReportResponse {
	end := dayOf(now) - r.weeksAgo*daysPerWeek
	start := end - daysPerWeek
	response := &foragerv1.GetAccessReportResponse{From: timestamppb.New(startOfDay(start)), Until: timestamppb.New(startOfDay(end))}
	if r.weeksAgo == 0 {
		// Today comes on top of seven whole days, so that a URL which is tried weekly never drops out.
		end, response.Until = end+1, timestamppb.New(now)
	}
	for day := start; day < end; day++ {
		for _, crawler := range r.crawlers {
			r.addDay(tx, day, crawler)
		}
	}
	for _, position := range r.trim() {
		response.Problems = append(response.Problems, r.found[position])
	}
	if len(response.Problems) == r.size {
		response.NextPageToken = paging.Token(r.last)
	}
	return response
}

// addDay must be given the days in order, so that the latest reason stands.
func (r *reportPage) addDay(tx *store.Tx, day int64, crawler foragerv1.Crawler_Name) {
	from, lastHost := r.after, r.last.Host
	if crawler < from.Crawler {
		from.Place = pastAll
	} else if crawler > from.Crawler {
		from.Place = ""
	}
	if r.host != "" {
		if lastHost = r.host; from.Host < r.host {
			from.Host, from.Place = r.host, ""
		}
	}
	known := len(r.found)
	tx.Each(func(row store.Row) error {
		problem, position := &foragerv1.AccessProblem{}, accessreport.Position{Crawler: crawler}
		var attempts uint32
		var first, last int64
		if err := row.Scan(&position.Host, &position.Place, &attempts, &first, &last, store.Into(problem)); err != nil {
			return err
		}
		if position.Compare(r.last) > 0 {
			return store.ErrStop
		}
		problem.Host, problem.Crawler, problem.Attempts = position.Host, crawler, attempts
		problem.First, problem.Last = timestamppb.New(time.Unix(0, first)), timestamppb.New(time.Unix(0, last))
		if earlier := r.found[position]; earlier != nil {
			problem.First, problem.Attempts = earlier.First, earlier.Attempts+attempts
		}
		r.found[position] = problem
		return nil
	}, `SELECT host, place, attempts, first_at, last_at, record FROM problems
		WHERE day = $1 AND crawler = $2 AND (host, place) > ($3, $4) AND host <= $5 ORDER BY host, place LIMIT $6`,
		day, int64(crawler), from.Host, from.Place, lastHost, r.size)
	if len(r.found) > known {
		r.trim()
	}
}

// trim drops the problems that are past the page's size, and returns the positions of the rest in order.
func (r *reportPage) trim() []accessreport.Position {
	positions := slices.SortedFunc(maps.Keys(r.found), accessreport.Position.Compare)
	if len(positions) < r.size {
		return positions
	}
	for _, position := range positions[r.size:] {
		delete(r.found, position)
	}
	r.last = positions[r.size-1]
	return positions[:r.size]
}
