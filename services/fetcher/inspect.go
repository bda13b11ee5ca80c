package fetcher

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/feed"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/loop"
	"github.com/feedforager/forager/pkg/page"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

// inspectPatience is the longest that a person is kept waiting for a site's pace.
const inspectPatience = 30 * time.Second

// inspection fetches outside the pipeline, through the same gate.
type inspection struct {
	gate    *gate.Gate
	visit   *gate.Visit
	request gate.Request
}

func newInspection(config Config, crawler foragerv1.Crawler_Name, address feedurl.Address) *inspection {
	i := &inspection{gate: gate.New(config.Gate, telemetry.Discard()), request: gate.Request{
		Crawler: config.crawler(crawler), UserAgent: config.Agent.header(crawler, 0), Address: address, First: true,
	}}
	i.visit = i.gate.Visit(&pipelinev1.Job{Host: address.Site(), RobotsMaxAge: durationpb.New(time.Hour)}, nil)
	if address.User != nil {
		password, _ := address.User.Password()
		i.request.Auth = &foragerv1.Auth{Username: address.User.Username(), Password: password}
	}
	return i
}

// InspectPage fetches and reads one page as the content crawler would.
func InspectPage(ctx context.Context, config Config, address feedurl.Address) (reading *page.Reading, err error) {
	i := newInspection(config, foragerv1.Crawler_content, address)
	defer i.gate.Close()
	err = i.fetch(ctx, func(response *gate.Response) (err error) {
		reading, err = newPageReader(config.Gate.Limits).read(ctx, response, i.request.Crawler.Agents)
		return err
	})
	return reading, err
}

// InspectFeed fetches and parses one feed. Given a page, it reads the feed
// that the page names. It also returns the address that it read.
func InspectFeed(ctx context.Context, config Config, address feedurl.Address) (document *feed.Document, read string, err error) {
	i := newInspection(config, foragerv1.Crawler_feed, address)
	defer i.gate.Close()
	decoder := gate.NewDecoder(config.Gate.Limits)
	var links []feed.Link
	parse := func(response *gate.Response) error {
		return decoder.With(ctx, response, func(body []byte) (err error) {
			source := sourceOf(response, body)
			if document, err = feed.Parse(source, nil); err != nil {
				links = feed.Discover(source)
				return parseFailure(response, body, err)
			}
			read = source.URL
			return nil
		})
	}
	if err = i.fetch(ctx, parse); len(links) > 0 {
		if i.request.Address, err = feedurl.Parse(links[0].URL); err != nil {
			return nil, "", err
		}
		if i.request.Address.Origin() != address.Origin() {
			i.request.Auth = nil
		}
		err = i.fetch(ctx, parse)
	}
	return document, read, err
}

// fetch waits for the site's pace, and calls read with a successful response.
func (i *inspection) fetch(ctx context.Context, read func(*gate.Response) error) error {
	result, err := i.visit.Fetch(ctx, i.request)
	for giveUp := time.Now().Add(inspectPatience); ; result, err = i.visit.Fetch(ctx, i.request) {
		postponed, ok := errors.AsType[*gate.PostponedError](err)
		if !ok || postponed.Reason != nil || i.visit.Ready().After(giveUp) || postponed.Until.After(giveUp) ||
			!loop.Sleep(ctx, max(time.Until(i.visit.Ready()), time.Until(postponed.Until)), nil) {
			break
		}
	}
	if err != nil {
		return err
	}
	defer result.Close()
	if result.Status/100 != 2 {
		return gate.StatusFailure(result.Response)
	}
	return read(result.Response)
}
