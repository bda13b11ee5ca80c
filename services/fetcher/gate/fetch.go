package gate

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/robots"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	maxRedirects = 10
	errorTTL     = time.Minute
)

// Crawler is who asks.
type Crawler struct {
	// Agents are its names in robots.txt, the most specific first.
	Agents []string
	Policy robots.Policy
	Accept string
	// CacheTTL is how long its responses are shared.
	CacheTTL time.Duration
	// MaxBody, if set, lowers the limit on a body.
	MaxBody int64
	// Unwanted, if set, can end a download at its headers.
	Unwanted func(contentType string) *Failure
}

// Request is a URL to fetch, through any redirects.
type Request struct {
	Crawler   Crawler
	UserAgent string
	Address   feedurl.Address
	// Auth goes only to Address's origin. CredentialID stands for it in the cache.
	Auth         *foragerv1.Auth
	CredentialID string
	// Validators go only to the address that issued them.
	Validators *pipelinev1.Validators
	// A cached response serves only if it was requested after FreshAfter.
	FreshAfter time.Time
	// First, Healthy and Blocked say how the URL has fared so far.
	First, Healthy, Blocked bool
}

// Result is the end of a chain of redirects.
type Result struct {
	*Response
	// Newest is when the latest response of the chain was requested.
	Newest time.Time
	// Permanent is where the 301s and 308s at the start of the chain lead, if there are any.
	Permanent string
}

// Fetch returns the final response whatever its status, a *Failure or a *PostponedError.
func (v *Visit) Fetch(ctx context.Context, request Request) (*Result, error) {
	documents := purpose{
		cache: v.gate.config.Responses, ttl: request.Crawler.CacheTTL, errorTTL: errorTTL,
		maxBody: request.Crawler.MaxBody, unwanted: request.Crawler.Unwanted,
		isError: func(status int) bool { return status >= http.StatusBadRequest },
	}
	trusted := true
	result, err := follow(request.Address, maxRedirects, func(address feedurl.Address) (*Response, error) {
		crawlDelay, err := v.permit(ctx, request, address)
		if err != nil {
			return nil, err
		}
		// Once a chain has left the origin, another site chooses where it leads.
		trusted = trusted && address.Origin() == request.Address.Origin()
		h := request.hop(address, documents)
		h.crawlDelay = crawlDelay
		h.header["Accept"] = []string{request.Crawler.Accept}
		if request.Auth != nil && trusted {
			h.key += request.CredentialID
			authorize(h.header, request.Auth)
		}
		if request.Validators.GetUrl() == address.String() {
			setIfAny(h.header, "If-None-Match", request.Validators.Etag)
			setIfAny(h.header, "If-Modified-Since", request.Validators.LastModified)
		}
		return v.get(ctx, h)
	})
	if err == nil && result.Status == http.StatusNotModified {
		v.gate.saved.WithLabelValues("not_modified").Add(float64(request.Validators.GetBodyBytes()))
	}
	return result, v.gate.client.excuse(ctx, request, err)
}

func (r Request) hop(address feedurl.Address, p purpose) hop {
	return hop{
		address: address, key: ids.URL(address.String()), crawler: r.Crawler.Agents[0], freshAfter: r.FreshAfter, purpose: p,
		header: http.Header{"User-Agent": {r.UserAgent}, "Accept-Encoding": {acceptEncoding}},
	}
}

func setIfAny(header http.Header, name string, value []byte) {
	if len(value) > 0 {
		header[name] = []string{string(value)}
	}
}

func authorize(header http.Header, auth *foragerv1.Auth) {
	for name, value := range auth.Headers {
		header.Set(name, value)
	}
	switch {
	case auth.Bearer != "":
		header.Set("Authorization", "Bearer "+auth.Bearer)
	case auth.Username != "" || auth.Password != "":
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(auth.Username+":"+auth.Password)))
	}
}

// follow calls get for an address and for each one that it redirects to.
func follow(address feedurl.Address, limit int, get func(feedurl.Address) (*Response, error)) (*Result, error) {
	result := &Result{}
	var visited []string
	for permanent := true; ; {
		response, err := get(address)
		if err != nil {
			return nil, err
		}
		if response.Requested.After(result.Newest) {
			result.Newest = response.Requested
		}
		switch response.Status {
		case http.StatusMovedPermanently, http.StatusPermanentRedirect:
		case http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect:
			permanent = false
		default:
			result.Response = response
			return result, nil
		}
		visited = append(visited, address.String())
		location := response.Header.Get("Location")
		next, err := address.Resolve(location)
		switch {
		case err != nil || location == "":
			return nil, Fail(foragerv1.Failure_redirect, "%s redirects to something that is not an http or https URL", address.Host)
		case slices.Contains(visited, next.String()):
			return nil, Fail(foragerv1.Failure_redirect, "redirect loop at %s", next.Host)
		case len(visited) > limit:
			return nil, Fail(foragerv1.Failure_redirect, "more than %d redirects", limit)
		}
		if address = next; permanent {
			result.Permanent = address.String()
		}
	}
}
