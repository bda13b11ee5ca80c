package subscription

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	defaultApp    = "default"
	maxSubscriber = 256
	maxRef        = 2048
	maxAuth       = 8 << 10
)

// fetcherHeaders are the fetcher's own, on which its promises to sites rest.
var fetcherHeaders = []string{
	"Accept-Encoding", "Cache-Control", "Connection", "Content-Length", "Expect", "Host", "If-Match", "If-Modified-Since",
	"If-None-Match", "If-Range", "If-Unmodified-Since", "Keep-Alive", "Pragma", "Proxy-Authorization", "Proxy-Connection", "Range",
	"Referer", "Signature", "Signature-Agent", "Signature-Input", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
}

// key names a subscription. A subscriber has one of each kind for a URL, whatever its credential.
type key struct {
	urlID, app, subscriber string
}

// order is a request to subscribe or unsubscribe that has been checked.
type order struct {
	key
	kind        foragerv1.SubscribeRequest_Kind
	unsubscribe bool
	// published orders the requests for one subscription.
	published   time.Time
	traceparent string
	bulk        bool

	address                   feedurl.Address
	feedID, requestedURL, ref string
	auth                      *foragerv1.Auth
	backfill                  *recordsv1.Backfill
	fullText                  bool
}

func (o *order) isView() bool { return o.subscriber == tagSubscriber && !o.unsubscribe }

func checkKind(kind foragerv1.SubscribeRequest_Kind) error {
	if kind != foragerv1.SubscribeRequest_feed && kind != foragerv1.SubscribeRequest_page {
		return errors.New(`kind must be "feed" or "page"`)
	}
	return nil
}

func crawlerOf(kind foragerv1.SubscribeRequest_Kind) foragerv1.Crawler_Name {
	if kind == foragerv1.SubscribeRequest_page {
		return foragerv1.Crawler_content
	}
	return foragerv1.Crawler_feed
}

// checkNames refuses what can name no app or subscriber. Either may be empty.
func checkNames(app, subscriber string) error {
	if len(subscriber) > maxSubscriber || strings.ContainsFunc(subscriber, unicode.IsControl) {
		return fmt.Errorf("subscriber must be at most %d bytes, with no control characters", maxSubscriber)
	}
	return ids.CheckName("app", cmp.Or(app, defaultApp))
}

func parseKey(app, subscriber, url string, kind foragerv1.SubscribeRequest_Kind) (key, feedurl.Address, error) {
	k := key{app: cmp.Or(app, defaultApp), subscriber: subscriber}
	if err := cmp.Or(checkNames(app, subscriber), checkKind(kind)); err != nil {
		return k, feedurl.Address{}, err
	}
	if url == "" {
		return k, feedurl.Address{}, errors.New("url is required")
	}
	address, err := feedurl.Parse(url)
	if k.urlID = ids.URL(address.String()); kind == foragerv1.SubscribeRequest_page {
		k.urlID = ids.Page(address.String())
	}
	return k, address, err
}

func unsubscribeOrder(request *foragerv1.UnsubscribeRequest, published time.Time) (*order, error) {
	k, _, err := parseKey(request.App, request.Subscriber, request.Url, request.GetKind())
	return &order{key: k, kind: request.GetKind(), unsubscribe: true, published: published}, err
}

// unsubscribeOrders covers both kinds if the request names neither.
func unsubscribeOrders(request *foragerv1.UnsubscribeRequest, published time.Time) ([]*order, error) {
	first, err := unsubscribeOrder(request, published)
	if err != nil || request.Kind != nil {
		return []*order{first}, err
	}
	request.Kind = foragerv1.SubscribeRequest_page.Enum()
	second, err := unsubscribeOrder(request, published)
	return []*order{first, second}, err
}

func (s *Service) subscribeOrder(request *foragerv1.SubscribeRequest, published time.Time) (*order, error) {
	k, address, err := parseKey(request.App, request.Subscriber, request.Url, request.Kind)
	switch {
	case err != nil:
		return nil, err
	case len(request.Ref) > maxRef:
		return nil, fmt.Errorf("ref must be at most %d bytes", maxRef)
	case len(request.Url) > 2*feedurl.MaxLength:
		return nil, fmt.Errorf("url must be at most %d bytes", feedurl.MaxLength)
	case request.Subscriber == tagSubscriber:
		return nil, errors.New("the subscriber " + tagSubscriber + " is kept for the tag")
	case request.Kind == foragerv1.SubscribeRequest_page && (request.Backfill > 0 || request.BackfillAll || request.Since != nil):
		return nil, errors.New("a page has no entries to replay: leave out backfill and since")
	case request.Since != nil && !request.Since.IsValid():
		return nil, errors.New("since is not a valid time")
	}
	if s.config.Guard != nil {
		if err := s.config.Guard.CheckHost(address.Host); err != nil {
			return nil, err
		}
	}
	o := &order{
		key: k, kind: request.Kind, published: published, address: address, requestedURL: feedurl.Redact(request.Url), ref: request.Ref, fullText: request.FullText,
	}
	if o.auth, err = credential(address, request.Auth); err != nil {
		return nil, err
	}
	o.feedID = s.feedID(k.urlID, o.auth)
	if request.BackfillAll {
		o.backfill = &recordsv1.Backfill{Since: request.Since}
	} else if request.Backfill > 0 || request.Since != nil {
		o.backfill = &recordsv1.Backfill{Latest: request.Backfill, Since: request.Since}
	}
	return o, nil
}

// credential returns the one form of what a URL and an auth object say, or nil. Its errors quote no secret.
func credential(address feedurl.Address, given *foragerv1.Auth) (*foragerv1.Auth, error) {
	auth := &foragerv1.Auth{Username: given.GetUsername(), Password: given.GetPassword(), Bearer: given.GetBearer()}
	ways := 0
	if address.User.String() != "" {
		ways++
		auth.Username = address.User.Username()
		auth.Password, _ = address.User.Password()
	}
	for name, value := range given.GetHeaders() {
		canonical := http.CanonicalHeaderKey(name)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("auth.headers has a name or value that HTTP does not allow")
		}
		if _, repeated := auth.Headers[canonical]; repeated || slices.Contains(fetcherHeaders, canonical) {
			return nil, fmt.Errorf("auth.headers cannot set %s", canonical)
		}
		if auth.Headers == nil {
			auth.Headers = map[string]string{}
		}
		auth.Headers[canonical] = value
	}
	for _, way := range []string{given.GetUsername() + given.GetPassword(), auth.Bearer, auth.Headers["Authorization"]} {
		ways += min(len(way), 1)
	}
	encoded, err := proto.Marshal(auth)
	switch {
	case ways > 1:
		return nil, errors.New("give only one of a password in the URL, auth.username and password, auth.bearer, and an Authorization header")
	case err != nil || !httpguts.ValidHeaderFieldValue(auth.Bearer) || strings.Contains(auth.Username, ":"):
		return nil, errors.New("the credential has a character that HTTP does not allow there")
	case len(encoded) > maxAuth:
		return nil, fmt.Errorf("the credential must be at most %d bytes", maxAuth)
	case len(encoded) == 0:
		return nil, nil
	}
	return auth, nil
}

func (s *Service) feedID(urlID string, auth *foragerv1.Auth) string {
	if auth == nil {
		return urlID
	}
	parts := []string{auth.Username, auth.Password, auth.Bearer}
	for _, name := range slices.Sorted(maps.Keys(auth.Headers)) {
		parts = append(parts, name, auth.Headers[name])
	}
	return ids.WithCredential(urlID, s.credentialKey, parts...)
}
