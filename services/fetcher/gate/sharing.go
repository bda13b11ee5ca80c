package gate

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
)

// maxCachedBody keeps a cache hit from taking more memory than its download's share would.
const maxCachedBody = 8 << 20

// refusalTTL is how long a site's refusal keeps other crawlers' copies from the crawler that it refused.
const refusalTTL = 7 * 24 * time.Hour

// keptHeaders are those that are read once the request is over.
var keptHeaders = []string{
	"Age", "Cache-Control", "Cf-Mitigated", "Content-Encoding", "Content-Language", "Content-Location", "Content-Type",
	"Date", "Etag", "Expires", "Last-Modified", "Link", "Location", "Retry-After", "X-Robots-Tag",
}

// cached returns the newest response that the hop may use, or nil. A cache that fails has nothing.
func (v *Visit) cached(ctx context.Context, h hop) *Response {
	ctx, span := v.gate.kit.Tracer.Child(ctx, "cache")
	defer span.End()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	values, _ := h.purpose.cache.Get(ctx, h.key, "", h.crawler)
	var newest *recordsv1.Response
	if len(values) > 0 {
		newest = h.choose(decodeStored(values[0]), decodeStored(values[1]), time.Now())
	}
	span.SetAttributes(attribute.Bool("forager.hit", newest != nil))
	if newest == nil {
		return nil
	}
	v.gate.lookups.WithLabelValues("hit").Inc()
	v.gate.saved.WithLabelValues("cache").Add(float64(len(newest.Body)))
	response := &Response{
		Address: h.address, Status: int(newest.Status), Header: http.Header{}, Raw: newest.Body, Cached: true,
		Requested: newest.Requested.AsTime(), Received: newest.Received.AsTime(),
	}
	for _, header := range newest.Headers {
		response.Header.Add(header.Name, string(header.Value))
	}
	return response
}

func decodeStored(value []byte) *recordsv1.Response {
	if stored := (&recordsv1.Response{}); value != nil && proto.Unmarshal(value, stored) == nil {
		return stored
	}
	return nil
}

// choose picks the newer of the copy that all crawlers share and this crawler's own error. Either may be nil.
func (h hop) choose(shared, own *recordsv1.Response, now time.Time) *recordsv1.Response {
	if isRefusal(int(own.GetStatus())) {
		if shared.GetCrawler() != h.crawler {
			shared = nil
		}
		if now.Sub(own.Received.AsTime()) > h.purpose.errorTTL {
			own = nil
		}
	}
	var newest *recordsv1.Response
	for _, stored := range [...]*recordsv1.Response{shared, own} {
		if stored != nil && h.accepts(stored, now) && stored.Requested.AsTime().After(newest.GetRequested().AsTime()) {
			newest = stored
		}
	}
	return newest
}

func isRefusal(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusUnavailableForLegalReasons
}

func (h hop) accepts(stored *recordsv1.Response, now time.Time) bool {
	if stored.Accept != "" && stored.Accept != h.header.Get("Accept") {
		return false
	}
	// Another crawler's copy may have been stored for longer than this one would keep it.
	if stored.Crawler != h.crawler && now.Sub(stored.Received.AsTime()) > h.purpose.ttl {
		return false
	}
	if stored.Status == http.StatusNotModified &&
		(string(stored.IfNoneMatch) != h.header.Get("If-None-Match") || string(stored.IfModifiedSince) != h.header.Get("If-Modified-Since")) {
		return false
	}
	return stored.Requested.AsTime().After(h.freshAfter)
}

// store shares a response. If that fails, the site may be asked once more.
func (v *Visit) store(ctx context.Context, h hop, response *Response, gap time.Duration) {
	if len(response.Raw) > maxCachedBody {
		return
	}
	stored := &recordsv1.Response{
		Requested: timestamppb.New(response.Requested), Received: timestamppb.New(response.Received),
		Status: int32(response.Status), Body: response.Raw, Crawler: h.crawler,
	}
	if httpguts.HeaderValuesContainsToken(response.Header["Vary"], "Accept") {
		stored.Accept = h.header.Get("Accept")
	}
	if response.Status == http.StatusNotModified {
		stored.IfNoneMatch, stored.IfModifiedSince = []byte(h.header.Get("If-None-Match")), []byte(h.header.Get("If-Modified-Since"))
	}
	for _, name := range keptHeaders {
		for _, value := range response.Header[name] {
			stored.Headers = append(stored.Headers, &recordsv1.Header{Name: name, Value: []byte(value)})
		}
	}
	variant, ttl := "", h.purpose.ttl
	if h.purpose.isError(response.Status) {
		variant, ttl = h.crawler, response.Hold+h.purpose.errorTTL
		if isRefusal(response.Status) {
			ttl = refusalTTL
		}
	} else if response.Header.Get("Location") != "" {
		// A redirect must last until the rest of its chain has had its turns.
		ttl += maxRedirects * gap
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	value, err := proto.Marshal(stored)
	if err == nil {
		err = h.purpose.cache.Put(ctx, h.key, variant, value, ttl)
	}
	if err != nil {
		v.gate.kit.Log.Debug("response not cached", "host", h.address.Host, "error", err)
	}
}
