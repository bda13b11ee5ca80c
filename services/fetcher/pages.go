package fetcher

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/semaphore"

	"github.com/feedforager/forager/pkg/page"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

const (
	robotsHeader = "X-Robots-Tag"
	// maxPagesAtOnce bounds the memory of their trees, each of which can take a few hundred megabytes.
	maxPagesAtOnce = 2
)

// readPage sends what a page says to the indexer.
func (p *poll) readPage(ctx context.Context, response *gate.Response) error {
	var reading *page.Reading
	if err := p.parsing(ctx, func() (err error) {
		reading, err = p.pages.read(ctx, response, p.crawler().Agents)
		return err
	}); err != nil {
		return err
	}
	if p.task.Ticket.Crawler == foragerv1.Crawler_article && reading.Page.Text == "" {
		return gate.Fail(foragerv1.Failure_not_a_page, "the page has no text; it may need JavaScript to show any")
	}
	p.outcome.Result, p.outcome.Validators.HeadDigest = pipelinev1.Outcome_read, robotsDigest(response.Header)
	return p.handOver(ctx, &pipelinev1.Document{Page: reading.Page, Tags: reading.Tags})
}

// pageReader has a decoder of its own and at most half the cores, so that pages hold up no feed.
type pageReader struct {
	decoder *gate.Decoder
	cores   *semaphore.Weighted
}

func newPageReader(limits gate.Limits) *pageReader {
	limits.MaxBody = min(limits.MaxBody, page.MaxBytes)
	return &pageReader{decoder: gate.NewDecoder(limits), cores: semaphore.NewWeighted(int64(min(max(runtime.GOMAXPROCS(0)/2, 1), maxPagesAtOnce)))}
}

func (r *pageReader) read(ctx context.Context, response *gate.Response, agents []string) (reading *page.Reading, err error) {
	if err := r.cores.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.cores.Release(1)
	err = r.decoder.With(ctx, response, func(body []byte) error {
		reading, err = page.Read(page.Source{
			Body: body, URL: response.Address.String(), ContentType: response.Header.Get("Content-Type"),
			ContentLanguage: response.Header.Get("Content-Language"), RobotsTags: response.Header[robotsHeader], Agents: agents,
		})
		switch {
		case errors.Is(err, page.ErrLimit):
			return gate.Fail(foragerv1.Failure_too_large, "%v", err)
		case err != nil:
			return gate.Fail(foragerv1.Failure_not_a_page, "%v", err)
		case len(reading.Page.Text) < maxChallengeText && response.IsBotWall(body):
			return gate.Fail(foragerv1.Failure_bot_wall, "a bot wall asks for a browser in place of the page")
		}
		return nil
	})
	return reading, err
}

// maxChallengeText tells a bot wall from a real page that only loads a wall's script.
const maxChallengeText = 500

// hasNewRobotsHeader reports a 304 that changes what may be done with the page, as adding noindex at the server does.
func (p *poll) hasNewRobotsHeader(header http.Header) bool {
	return p.task.Ticket.Crawler != foragerv1.Crawler_feed && header[robotsHeader] != nil && robotsDigest(header) != p.task.Validators.GetHeadDigest()
}

func robotsDigest(header http.Header) uint64 {
	return xxh3.HashString(strings.Join(header[robotsHeader], ","))
}
