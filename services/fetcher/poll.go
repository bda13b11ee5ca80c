package fetcher

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher/gate"
)

// maxValidator is the longest ETag or Last-Modified that is kept.
const maxValidator = 1024

// poll is one task on its way to an outcome.
type poll struct {
	*Service
	visit   *gate.Visit
	task    *pipelinev1.Task
	outcome *pipelinev1.Outcome
	// handedOver is set once the indexer has the document, and with it the outcome.
	handedOver bool
}

func (p *poll) crawler() gate.Crawler { return p.crawlers[p.task.Ticket.Crawler] }

func (p *poll) run(ctx context.Context) error {
	p.outcome.Fetched, p.outcome.Attempt = timestamppb.Now(), &pipelinev1.Attempt{Region: p.config.Region}
	address, err := feedurl.Parse(p.task.Url)
	if err != nil {
		return gate.Fail(foragerv1.Failure_unknown, "%v", err)
	}
	result, err := p.visit.Fetch(ctx, gate.Request{
		Crawler: p.crawler(), UserAgent: p.config.Agent.header(p.task.Ticket.Crawler, p.task.Subscribers),
		Address: address, Auth: p.task.Auth, CredentialID: p.task.Ticket.FeedId,
		Validators: p.task.Validators, FreshAfter: p.task.FreshAfter.AsTime(),
		First:   p.task.State == foragerv1.Feed_pending && p.task.Ticket.Crawler != foragerv1.Crawler_article,
		Healthy: p.task.State == foragerv1.Feed_active, Blocked: p.task.State == foragerv1.Feed_blocked,
	})
	if err != nil {
		p.outcome.Attempt.Milliseconds = uint32(time.Since(p.outcome.Fetched.AsTime()).Milliseconds())
		// Whatever was cached along the way has now been seen.
		p.outcome.Fetched = timestamppb.Now()
		return err
	}
	defer result.Close()
	attempt := p.outcome.Attempt
	attempt.Status, attempt.Bytes, attempt.Cached = uint32(result.Status), uint64(len(result.Raw)), result.Cached
	attempt.Milliseconds = uint32(result.Received.Sub(result.Requested).Milliseconds())
	p.outcome.Fetched, p.outcome.PermanentUrl = timestamppb.New(result.Newest), result.Permanent
	if fresh, stated := result.FreshFor(); stated {
		p.outcome.FreshFor = durationpb.New(fresh)
	}
	if result.Hold > 0 {
		p.outcome.NotBefore = timestamppb.New(result.Received.Add(result.Hold))
	}
	switch {
	case result.Status == http.StatusNotModified && p.wasConditional(result.Address):
		if p.outcome.Result = pipelinev1.Outcome_unchanged; p.hasNewRobotsHeader(result.Header) {
			p.outcome.Result = pipelinev1.Outcome_resend
		}
		return nil
	case result.Status/100 != 2:
		return gate.StatusFailure(result.Response)
	}
	p.outcome.Validators, p.outcome.DoubtfulValidators = validatorsOf(result.Response), result.ModifiedInFuture()
	if known := p.task.Validators; known.GetDigest() == p.outcome.Validators.Digest {
		p.outcome.Result = pipelinev1.Outcome_unchanged
		p.outcome.Validators.Fingerprints, p.outcome.Validators.HeadDigest = known.Fingerprints, known.HeadDigest
		return nil
	}
	if p.task.Ticket.Crawler == foragerv1.Crawler_feed {
		return p.readFeed(ctx, result.Response)
	}
	return p.readPage(ctx, result.Response)
}

func (p *poll) wasConditional(address feedurl.Address) bool {
	known := p.task.Validators
	return known.GetUrl() == address.String() && len(known.Etag)+len(known.LastModified) > 0
}

func validatorsOf(response *gate.Response) *pipelinev1.Validators {
	usable := func(name string) []byte {
		if value := response.Header.Get(name); len(value) <= maxValidator && httpguts.ValidHeaderFieldValue(value) {
			return []byte(value)
		}
		return nil
	}
	url := response.Address.String()
	// The same bytes read differently from another address or under other headers.
	context := xxh3.HashString(url+"\n"+response.Header.Get("Content-Type")+"\n"+strings.Join(response.Header["Link"], ",")) ^ robotsDigest(response.Header)
	return &pipelinev1.Validators{
		Url: url, Etag: usable("Etag"), LastModified: usable("Last-Modified"), Digest: xxh3.HashSeed(response.Raw, context),
		BodyBytes: uint64(len(response.Raw)),
	}
}

// parsing runs a parser under its span. A library's bug must cost one document, not the fetcher.
func (p *poll) parsing(ctx context.Context, parse func() error) (err error) {
	_, span := p.kit.Tracer.Child(ctx, "parse")
	defer func() {
		if fault := recover(); fault != nil {
			p.kit.Log.Error("the parser panicked", "feed", p.task.Ticket.FeedId, "panic", fault)
			err = gate.Fail(foragerv1.Failure_unknown, "the parser failed: %v", fault)
		}
		telemetry.End(span, err)
	}()
	return parse()
}

// handOver sends a document to the indexer, and the outcome with it.
func (p *poll) handOver(ctx context.Context, document *pipelinev1.Document) error {
	p.outcome.Pace, document.Outcome = p.visit.Pace(), p.outcome
	err := p.bus.PublishDocument(ctx, document)
	if errors.Is(err, bus.ErrUnencodable) {
		return gate.Fail(foragerv1.Failure_unknown, "%v", err)
	}
	p.handedOver = err == nil
	return err
}

// settle completes an outcome that goes straight to the scheduler.
func (p *poll) settle(err error) {
	if p.outcome.Pace == nil {
		p.outcome.Pace = p.visit.Pace()
	}
	if err == nil {
		return
	}
	p.outcome.Validators = nil
	if failure, ok := errors.AsType[*gate.Failure](err); ok {
		p.outcome.Result, p.outcome.Failure = pipelinev1.Outcome_failed, &foragerv1.Failure{Cause: failure.Cause, Reason: failure.Reason}
		return
	}
	postponed, ok := errors.AsType[*gate.PostponedError](err)
	if !ok {
		postponed = &gate.PostponedError{Until: time.Now(), Reason: err}
	}
	p.outcome.Result = pipelinev1.Outcome_postponed
	if !postponed.Until.IsZero() {
		p.outcome.NotBefore = timestamppb.New(postponed.Until)
	}
	if postponed.Reason != nil {
		p.kit.Log.Warn("fetch put off; the fault is not the feed's", "feed", p.task.Ticket.FeedId, "error", postponed.Reason)
	}
}
