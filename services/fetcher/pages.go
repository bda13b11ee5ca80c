package fetcher

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/feedforager/forager/pkg/page"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

const robotsHeader = "X-Robots-Tag"

// readPage sends what a page says to the indexer.
func (p *poll) readPage(ctx context.Context, response *gate.Response) error {
	var reading *page.Reading
	if err := p.parsing(ctx, func() (err error) {
		reading, err = extract(ctx, p.pageDecoder, response, p.crawler().Agents)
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

func extract(ctx context.Context, decoder *gate.Decoder, response *gate.Response, agents []string) (reading *page.Reading, err error) {
	err = decoder.With(ctx, response, func(body []byte) error {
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
