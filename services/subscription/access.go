package subscription

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/store"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// tokenPrefix starts an app's token, so that one is recognised wherever it turns up.
const tokenPrefix = "forager_"

var errNoToken = connect.NewError(connect.CodeUnauthenticated, errors.New(`send a valid token as "Authorization: Bearer TOKEN", or with --token`))

// caller is who makes a request: an app, or the operator if app is nil.
type caller struct {
	app   *foragerv1.App
	token string
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

func withCaller(ctx context.Context, who caller) context.Context {
	return context.WithValue(ctx, callerKey{}, who)
}

// sourceCheck returns a check that refuses a web page in the operator's browser,
// whether it calls across origins or points its own name at loopback.
func (s *Service) sourceCheck() func(*http.Request) error {
	origins := http.NewCrossOriginProtection()
	if public, err := url.Parse(s.config.PublicURL); err == nil && public.Host != "" {
		// A proxy may have changed the Host header. A scheme and a host are always a valid origin.
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	return func(r *http.Request) error {
		switch {
		case origins.Check(r) != nil:
			return connect.NewError(connect.CodePermissionDenied, errors.New("requests from another origin are not allowed"))
		case s.config.Token == "" && !isLoopback(r.Host):
			return connect.NewError(connect.CodePermissionDenied, errors.New("with no --token, the Host header must be localhost or a loopback address"))
		}
		return nil
	}
}

// admit passes on the requests of the operator and of apps. With no --token, any
// program on this machine is the operator.
func (s *Service) admit(next http.Handler) http.Handler {
	checkSource, refusals := s.sourceCheck(), connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var who caller
		err := checkSource(r)
		if err == nil {
			who, err = s.identify(r.Context(), bearer(r))
		}
		if err == nil && !s.rates.allow(who.app, time.Now()) {
			w.Header().Set("Retry-After", "1")
			err = connect.NewError(connect.CodeResourceExhausted, errTooFast(who.app))
		}
		if err == nil {
			next.ServeHTTP(w, r.WithContext(withCaller(r.Context(), who)))
			return
		}
		if errors.Is(err, errNoToken) {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		_ = refusals.Write(w, r, s.hideFault(r.Context(), err))
	})
}

// Protect admits only the operator.
func (s *Service) Protect(next http.Handler) http.Handler {
	return s.admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if callerOf(r.Context()).app != nil {
			http.Error(w, "This is for the operator alone.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}))
}

func (s *Service) identify(ctx context.Context, token string) (caller, error) {
	hash := hashToken(token)
	switch {
	case s.config.Token != "" && subtle.ConstantTimeCompare(hash, hashToken(s.config.Token)) == 1:
		return caller{}, nil
	case !strings.HasPrefix(token, tokenPrefix) && s.config.Token == "":
		return caller{}, nil
	case !strings.HasPrefix(token, tokenPrefix):
		return caller{}, errNoToken
	}
	app, err := store.Get(ctx, s.db, func(tx *store.Tx) *foragerv1.App {
		return store.Record[foragerv1.App](tx, `SELECT apps.record FROM tokens JOIN apps ON name = app WHERE hash = $1`, hash)
	})
	if err != nil {
		return caller{}, fmt.Errorf("look up a token: %w", err)
	}
	if app == nil {
		return caller{}, errNoToken
	}
	return caller{app: app, token: token}, nil
}

// isRevoked reports whether a call's token has gone since the call was admitted.
func isRevoked(ctx context.Context, tx *store.Tx) bool {
	who, _ := ctx.Value(callerKey{}).(caller)
	return who.app != nil && store.Value[int](tx, `SELECT count(*) FROM tokens WHERE hash = $1`, hashToken(who.token)) == 0 && tx.Err() == nil
}

// hashToken needs no salt or stretching: a token is 130 random bits.
func hashToken(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
