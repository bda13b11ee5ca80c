package subscription

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/accessreport"
	"github.com/feedforager/forager/pkg/paging"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// serveReportCSV sends a whole report to a caller that has been admitted.
func (s *Service) serveReportCSV(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	request, err := reportRequest(r.URL.Query())
	if err == nil {
		err = confine(ctx, request)
	}
	var first *foragerv1.GetAccessReportResponse
	if err == nil {
		first, err = api{Service: s}.GetAccessReport(ctx, request)
	}
	if err != nil {
		_ = connect.NewErrorWriter().Write(w, r, s.hideFault(ctx, err))
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="access-report-%s.csv"`, first.From.AsTime().Format("2006-01-02")))
	if err := accessreport.WriteCSV(w, api{Service: s}.problemsFrom(ctx, request, first)); err != nil {
		_ = s.hideFault(ctx, err)
		// Breaking the connection keeps part of a report from passing for the whole.
		panic(http.ErrAbortHandler)
	}
}

func reportRequest(query url.Values) (*foragerv1.GetAccessReportRequest, error) {
	weeksAgo, err := strconv.ParseUint(cmp.Or(query.Get("weeks_ago"), "0"), 10, 32)
	if err != nil {
		return nil, invalid(fmt.Errorf("weeks_ago must be a number from 0 to %d", accessreport.Weeks-1))
	}
	request := &foragerv1.GetAccessReportRequest{App: query.Get("app"), WeeksAgo: uint32(weeksAgo), PageSize: paging.MaxSize}
	if err := checkNames(request.App, ""); err != nil {
		return nil, invalid(err)
	}
	if typed := query.Get("host"); typed != "" {
		if request.Host, err = accessreport.Host(typed); err != nil {
			return nil, invalid(err)
		}
	}
	request.Crawler, err = accessreport.Crawler(query.Get("crawler"))
	if err != nil {
		return nil, invalid(err)
	}
	return request, nil
}

// problemsFrom yields the problems of a page and of those that follow it.
func (a api) problemsFrom(ctx context.Context, request *foragerv1.GetAccessReportRequest, page *foragerv1.GetAccessReportResponse) iter.Seq2[*foragerv1.AccessProblem, error] {
	return func(yield func(*foragerv1.AccessProblem, error) bool) {
		for {
			for _, problem := range page.Problems {
				if !yield(problem, nil) {
					return
				}
			}
			if request.PageToken = page.NextPageToken; request.PageToken == "" {
				return
			}
			var err error
			if page, err = a.GetAccessReport(ctx, request); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}
