package gate

import (
	"bytes"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/feedurl"
)

// Response is a site's answer. Close it once its body is no longer needed.
type Response struct {
	Address             feedurl.Address
	Status              int
	Header              http.Header
	Requested, Received time.Time
	// Hold is how long the site asked to be left alone; 0 in a cached response.
	Hold time.Duration
	// Raw is the body as it came, perhaps compressed.
	Raw []byte
	// Cached is set if the site was not asked.
	Cached bool

	// latency and server are known only to the fetcher that made the request.
	latency  time.Duration
	server   netip.Addr
	releases []func()
}

// Close returns the response's shares of the memory budgets.
func (r *Response) Close() {
	for _, release := range r.releases {
		release()
	}
	r.releases = nil
}

// maxHold keeps a bad header from parking a site for years.
const maxHold = 7 * 24 * time.Hour

// hold is how long a 429 or 503 keeps the fleet away (RFC 9110, 10.2.3).
func (r *Response) hold(otherwise time.Duration, robots bool) time.Duration {
	if r.Status != http.StatusTooManyRequests && r.Status != http.StatusServiceUnavailable {
		return 0
	}
	value := r.Header.Get("Retry-After")
	if wait, ok := seconds(value); ok {
		return min(max(wait, time.Millisecond), maxHold)
	}
	if at, err := http.ParseTime(value); err == nil {
		// Whichever clock is behind, the site's or ours, the wait is not cut short.
		return min(max(at.Sub(r.date()), at.Sub(r.Received), time.Millisecond), maxHold)
	}
	if robots && r.Status == http.StatusServiceUnavailable {
		// Many a site that serves its feed well has a broken robots.txt.
		return 0
	}
	return otherwise
}

// FreshFor returns how long the caching headers say that the response stays
// fresh (RFC 9111, 4.2), and whether they say anything.
func (r *Response) FreshFor() (time.Duration, bool) {
	lifetime, stated := time.Duration(0), false
	if expires := r.Header.Get("Expires"); expires != "" {
		stated = true
		if at, err := http.ParseTime(expires); err == nil {
			lifetime = at.Sub(r.date())
		}
	}
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(r.Header["Cache-Control"], ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "max-age":
			lifetime, _ = seconds(strings.Trim(value, `"`))
			stated = true
		case "no-store", "no-cache":
			if value == "" {
				return 0, true
			}
		}
	}
	age, _ := seconds(r.Header.Get("Age"))
	return max(max(lifetime, 0)-age, 0), stated
}

// ModifiedInFuture reports a Last-Modified against which every request would count as not modified.
func (r *Response) ModifiedInFuture() bool {
	value := r.Header.Get("Last-Modified")
	if value == "" {
		return false
	}
	modified, err := http.ParseTime(value)
	return err == nil && modified.After(r.Received.Add(time.Minute))
}

// date is the time by the site's clock.
func (r *Response) date() time.Time {
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		return date
	}
	return r.Received
}

func seconds(value string) (time.Duration, bool) {
	if value == "" || strings.Trim(value, "0123456789") != "" {
		return 0, false
	}
	count, _ := strconv.ParseUint(value, 10, 32) // Too large a number gives the largest.
	return time.Duration(count) * time.Second, true
}

// challengeMarks appear in the pages with which common services test for a browser.
var challengeMarks = []string{
	"/cdn-cgi/challenge-platform/h/", "<title>Just a moment...", "<title>Attention Required!", "anubis_challenge",
	"_Incapsula_Resource", "captcha-delivery.com", "/.well-known/sgcaptcha", "px-captcha", "sucuri_cloudproxy_js", "awswaf.com",
}

// IsBotWall reports whether the response, whose decoded body is given, asks for proof of a browser.
func (r *Response) IsBotWall(body []byte) bool {
	body = body[:min(len(body), maxErrorBody)]
	for _, mark := range challengeMarks {
		if bytes.Contains(body, []byte(mark)) {
			return true
		}
	}
	return r.Header.Get("Cf-Mitigated") == "challenge"
}
