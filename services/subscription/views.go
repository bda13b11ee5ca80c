package subscription

import (
	"context"
	_ "embed"
	"hash/maphash"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/store"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	tagPath       = "/tag"
	tagScriptPath = "/tag.js"

	// Each replica takes so many distinct pages a second from one site: as many as the default pace can crawl.
	siteViewRate, siteViewBurst = 1, 100
	// viewInterval makes a batch of the views that wait, of which there may be maxWaitingViews.
	viewInterval    = 200 * time.Millisecond
	maxWaitingViews = 200
)

//go:embed tag.js
var tagScript []byte

// views takes in what tags report, in fixed memory. Losing a view costs nothing: the next one says the same.
type views struct {
	seed maphash.Seed
	// recent holds hashes of the views that were taken lately, which need not be written again.
	recent [1 << 16]atomic.Uint64
	// sites share the limiters by hash.
	sites   [1 << 10]*rate.Limiter
	waiting chan *order
}

func newViews() *views {
	v := &views{seed: maphash.MakeSeed(), waiting: make(chan *order, maxWaitingViews)}
	for i := range v.sites {
		v.sites[i] = rate.NewLimiter(siteViewRate, siteViewBurst)
	}
	return v
}

// mark stands for an app's page during a period.
func (v *views) mark(o *order, period time.Duration) (slot *atomic.Uint64, mark uint64) {
	page := maphash.Comparable(v.seed, o.key)
	return &v.recent[page%uint64(len(v.recent))], page + uint64(o.published.UnixNano()/int64(period))
}

func (v *views) admit(o *order, site string) bool {
	if !v.sites[maphash.Comparable(v.seed, [2]string{o.app, site})%uint64(len(v.sites))].Allow() {
		return false
	}
	select {
	case v.waiting <- o:
		return true
	default:
		return false
	}
}

func serveTagScript(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	w.Header().Set("Cache-Control", "public, max-age=86400")
	w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
	_, _ = w.Write(tagScript) // It fails only if the client has gone.
}

// takeView reads a tag's report, whose body is the page's URL. Nothing about the visitor is kept.
func (s *Service) takeView(w http.ResponseWriter, r *http.Request) {
	o, ok := s.viewOrder(w, r)
	if !ok {
		http.Error(w, "Post the page's URL, from that page, to "+tagPath+"?app=NAME.", http.StatusBadRequest)
		return
	}
	slot, mark := s.views.mark(o, min(24*time.Hour, s.config.TagExpiry/4))
	if slot.Load() != mark {
		site, err := store.Get(r.Context(), s.db, func(tx *store.Tx) string { return listedSite(tx, o.app, o.address) })
		switch {
		case err != nil:
			http.Error(w, "Try again later.", http.StatusServiceUnavailable)
			return
		case site == "":
			http.Error(w, "The app has not listed this site; see `forager tag --help`.", http.StatusForbidden)
			return
		case !s.views.admit(o, site):
			http.Error(w, "Too many new pages; a later view will count.", http.StatusTooManyRequests)
			return
		}
		slot.Store(mark)
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Service) viewOrder(w http.ResponseWriter, r *http.Request) (*order, bool) {
	url, err := io.ReadAll(http.MaxBytesReader(w, r.Body, feedurl.MaxLength))
	if err != nil {
		return nil, false
	}
	o, err := s.subscribeOrder(&foragerv1.SubscribeRequest{App: r.URL.Query().Get("app"), Url: string(url), Kind: foragerv1.SubscribeRequest_page}, time.Now())
	if err != nil || o.auth != nil {
		return nil, false
	}
	o.subscriber, o.requestedURL, o.bulk = tagSubscriber, o.address.String(), true
	// A browser sends "null" from a page that withholds its referrer.
	origin := r.Header.Get("Origin")
	return o, origin == "" || origin == "null" || origin == o.address.Origin()
}

// storeViews writes the views that wait, once there is one.
func (s *Service) storeViews(ctx context.Context) (time.Duration, error) {
	var orders []*order
	select {
	case o := <-s.views.waiting:
		orders = append(orders, o)
	case <-ctx.Done():
		return 0, nil
	}
	for range len(s.views.waiting) {
		orders = append(orders, <-s.views.waiting)
	}
	err := s.change(ctx, func(l *ledger) error {
		l.takeOrders(orders)
		return nil
	})
	return viewInterval, err
}
