package fetcher

import (
	"context"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/feed"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

// readFeed sends a feed to the indexer, unless the indexer has all that is in it.
func (p *poll) readFeed(ctx context.Context, response *gate.Response) error {
	var parsed *feed.Document
	if err := p.decoder.With(ctx, response, func(body []byte) error {
		return p.parsing(ctx, func() (err error) {
			parsed, err = p.parseFeed(response, body)
			return err
		})
	}); err != nil {
		return err
	}
	response.Raw = nil // A large body can be collected before the document is encoded.
	p.outcome.Hints = &pipelinev1.Hints{
		Ttl: durationpb.New(parsed.Hints.TTL), SkipHours: parsed.Hints.SkipHours,
		SkipDays: uint32(parsed.Hints.SkipDays), NewFeedUrl: parsed.Hints.NewFeedURL,
	}
	if p.task.Ticket.Probe {
		p.outcome.Result = pipelinev1.Outcome_verified
		return nil
	}
	p.outcome.Result = pipelinev1.Outcome_read
	document := &pipelinev1.Document{Info: parsed.Info, Partial: parsed.Partial}
	validators, known := p.outcome.Validators, p.task.Validators
	head, err := proto.MarshalOptions{Deterministic: true}.Marshal(document)
	if err != nil {
		return gate.Fail(foragerv1.Failure_unknown, "the feed cannot be stored: %v", err)
	}
	validators.HeadDigest = xxh3.Hash(head)
	for _, item := range parsed.Items {
		validators.Fingerprints = append(validators.Fingerprints, uint64(item.Fingerprint))
	}
	if known.GetHeadDigest() == validators.HeadDigest && slices.Equal(known.Fingerprints, validators.Fingerprints) {
		return nil
	}
	for _, item := range parsed.Items {
		document.Items = append(document.Items, &pipelinev1.Document_Item{Fingerprint: uint64(item.Fingerprint), Entry: item.Entry})
	}
	document.Warnings = parsed.Warnings
	return p.handOver(ctx, document)
}

func sourceOf(response *gate.Response, body []byte) feed.Source {
	return feed.Source{
		Body: body, URL: response.Address.String(), ContentType: response.Header.Get("Content-Type"), Link: response.Header["Link"],
		ContentLocation: response.Header.Get("Content-Location"), ContentLanguage: response.Header.Get("Content-Language"),
	}
}

// parseFeed also notes the feed that a page points to.
func (p *poll) parseFeed(response *gate.Response, body []byte) (*feed.Document, error) {
	source, known := sourceOf(response, body), slices.Sorted(slices.Values(p.task.Validators.GetFingerprints()))
	parsed, err := feed.Parse(source, func(fingerprint feed.Fingerprint) bool {
		_, found := slices.BinarySearch(known, uint64(fingerprint))
		return found
	})
	if err == nil {
		return parsed, nil
	}
	if p.task.Discover && errors.Is(err, feed.ErrNotAFeed) {
		if links := feed.Discover(source); len(links) > 0 {
			p.outcome.DiscoveredUrl = links[0].URL
		}
	}
	return nil, parseFailure(response, body, err)
}

func parseFailure(response *gate.Response, body []byte, err error) *gate.Failure {
	switch {
	case errors.Is(err, feed.ErrLimit):
		return gate.Fail(foragerv1.Failure_too_large, "%v", err)
	case response.IsBotWall(body):
		return gate.Fail(foragerv1.Failure_bot_wall, "a bot wall asks for a browser in place of the feed")
	}
	return gate.Fail(foragerv1.Failure_not_a_feed, "%v", err)
}
