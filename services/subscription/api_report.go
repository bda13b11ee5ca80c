package subscription

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"connectrpc.com/connect"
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

// tokenSeal encrypts page tokens. An empty one stays empty.
type tokenSeal struct {
	cipher.AEAD
}

func (s *Service) tokenSeal(app string) (tokenSeal, error) {
	key, err := hkdf.Key(sha256.New, s.credentialKey, nil, "page tokens of "+app, sha256.Size)
	if err != nil {
		return tokenSeal{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return tokenSeal{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return tokenSeal{aead}, err
}

func (t tokenSeal) close(token string) string {
	if token == "" {
		return ""
	}
	return paging.Token(t.Seal(nil, nil, []byte(token), nil))
}

func (t tokenSeal) open(token string) (string, error) {
	sealed, err := paging.Position[[]byte](token, nil)
	if token == "" || err != nil {
		return "", err
	}
	plain, err := t.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", invalid(errors.New("page_token is not one that this call returned"))
	}
	return string(plain), nil
}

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
