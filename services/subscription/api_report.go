package subscription

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/accessreport"
	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/paging"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// reportRounds is how many of the scheduler's pages one call sifts for an app.
const reportRounds = 2

func (a api) GetActivity(ctx context.Context, request *foragerv1.GetActivityRequest) (*foragerv1.GetActivityResponse, error) {
	return bus.GetActivity.Call(ctx, a.bus, request)
}

func (a api) GetAccessReport(ctx context.Context, request *foragerv1.GetAccessReportRequest) (report *foragerv1.GetAccessReportResponse, err error) {
	if request.App == "" {
		report, err = bus.GetAccessReport.Call(ctx, a.bus, request)
	} else {
		report, err = a.appReport(ctx, request)
	}
	for _, problem := range report.GetProblems() {
		problem.Fix = accessreport.Fix(a.config.Bot.Agent, problem.Crawler, problem.Cause)
	}
	return report, err
}

// appReport returns the problems of what an app follows. Its page token may name another app's URL, and so is sealed.
func (a api) appReport(ctx context.Context, request *foragerv1.GetAccessReportRequest) (*foragerv1.GetAccessReportResponse, error) {
	seal, err := a.tokenSeal(request.App)
	if err != nil {
		return nil, err
	}
	inner := proto.CloneOf(request)
	if inner.PageToken, err = seal.open(request.PageToken); err != nil {
		return nil, err
	}
	size, report := paging.Size(request.PageSize), &foragerv1.GetAccessReportResponse{}
	for range reportRounds {
		page, err := bus.GetAccessReport.Call(ctx, a.bus, inner)
		if err != nil {
			return nil, err
		}
		own, err := a.followedProblems(ctx, request.App, page.Problems)
		if err != nil {
			return nil, err
		}
		report.From, report.Until, report.Problems = page.From, page.Until, append(report.Problems, own...)
		inner.PageToken, inner.PageSize = page.NextPageToken, paging.MaxSize
		if len(report.Problems) > size {
			report.Problems = report.Problems[:size]
			inner.PageToken = paging.Token(accessreport.PositionOf(report.Problems[size-1]))
		}
		if len(report.Problems) == size || inner.PageToken == "" {
			break
		}
	}
	report.NextPageToken = seal.close(inner.PageToken)
	return report, nil
}

func (a api) followedProblems(ctx context.Context, app string, problems []*foragerv1.AccessProblem) ([]*foragerv1.AccessProblem, error) {
	ids := make([]string, len(problems))
	for i, problem := range problems {
		ids[i] = problem.FeedId
	}
	err := a.view(ctx, func(l *ledger) error {
		l.load(ids...)
		problems = slices.DeleteFunc(problems, func(problem *foragerv1.AccessProblem) bool {
			follower := l.feed(problem.FeedId).follower(app)
			return follower == nil || problem.Crawler == foragerv1.Crawler_article && follower.FullText == 0
		})
		return nil
	})
	return problems, err
}
