// Package console is the operator's web console. It reads and acts only through
// the public API, and its pages work without JavaScript.
//
// Every page is at the top level and every link is relative, so the console
// works under whatever path a proxy gives it.
package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/feedforager/forager/proto/forager/v1/foragerv1connect"
)

// maxFormBytes bounds a request's body. The largest is a list to import.
const maxFormBytes = 32 << 20

// Door is the API's rules of access. Its errors carry Connect codes.
type Door interface {
	// CheckSource refuses a request that another site has caused.
	CheckSource(*http.Request) error
	// CheckBearer passes a request that the API would take for the operator's.
	CheckBearer(*http.Request) error
	// CheckToken passes only the operator's token.
	CheckToken(ctx context.Context, token string) error
	// AsOperator returns a context in which calls to the API are the operator's.
	AsOperator(context.Context) context.Context
	// HideFault replaces an error whose details belong in the log.
	HideFault(context.Context, error) error
}

// Config is what a console needs.
type Config struct {
	API foragerv1connect.ForagerServiceHandler
	// ReportCSV is the API's download of the access report.
	ReportCSV http.HandlerFunc
	Door      Door
	Log       *slog.Logger
	// SessionSecret signs sessions, and so ends them all when it changes. Without one there is no sign-in.
	SessionSecret []byte
	PublicURL     string
	// JaegerURL, if set, is where traces link to.
	JaegerURL *url.URL
	// EventTypes are those that a webhook can choose from.
	EventTypes []string
}

// Console serves the pages.
type Console struct {
	Config
	// pages are the operator's, by path.
	pages map[string]route
}

// route is how a page is shown, and what its forms do. A form is posted to its own page, and names its action in "do".
type route struct {
	show    http.HandlerFunc
	actions map[string]http.HandlerFunc
}

// New returns a console that is ready to mount.
func New(config Config) *Console {
	c := &Console{Config: config}
	feed := route{c.showFeed, map[string]http.HandlerFunc{"refresh": c.refresh, "unsubscribe": c.unsubscribe}}
	c.pages = map[string]route{
		"":             {show: c.showOverview},
		feedKind.List:  {show: c.showFeeds(feedKind)},
		pageKind.List:  {show: c.showFeeds(pageKind)},
		feedKind.Name:  feed,
		pageKind.Name:  feed,
		"subscribe":    {c.showSubscribe, map[string]http.HandlerFunc{"subscribe": c.subscribe}},
		"subscription": {show: c.showSubscription},
		"import":       {c.showImport, map[string]http.HandlerFunc{"import": c.importList}},
		"hosts":        {show: c.showHosts},
		"search":       {show: c.showSearch},
		"report":       {show: c.showReport},
		"report-csv":   {show: c.ReportCSV},
		"apps":         {c.showApps, map[string]http.HandlerFunc{"create": c.createApp}},
		"app": {c.showApp, map[string]http.HandlerFunc{
			"set-quotas": c.onApp(c.setQuotas), "create-token": c.onApp(c.createToken), "revoke-token": c.onApp(c.revokeToken),
			"update-tag": c.onApp(c.updateTag), "set-webhook": c.onApp(c.setWebhook), "delete-webhook": c.onApp(c.deleteWebhook),
			"replay": c.onApp(c.replayParked),
		}},
	}
	return c
}

// Mount adds the console to a server.
func (c *Console) Mount(mux *http.ServeMux) {
	for path, page := range c.pages {
		if path == "" {
			path = "{$}"
		}
		mux.Handle("GET /"+path, c.screen(c.admit(page.show)))
		if page.actions != nil {
			mux.Handle("POST /"+path, c.screen(c.admit(c.dispatch(page.actions))))
		}
	}
	mux.Handle("GET /sign-in", c.screen(c.showSignIn))
	mux.Handle("POST /sign-in", c.screen(c.signIn))
	mux.Handle("POST /sign-out", c.screen(c.signOut))
	mux.HandleFunc("GET /assets/{name}", serveAsset)
}

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-DNS-Prefetch-Control":       "off",
	"X-Frame-Options":              "DENY",
}

// screen keeps other sites out of a page, whoever is signed in.
func (c *Console) screen(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		if err := cmp.Or(c.Door.CheckSource(r), checkText(r.URL.Query())); err != nil {
			c.refuse(w, r, err)
			return
		}
		next(w, r)
	}
}

func (c *Console) dispatch(actions map[string]http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := readForm(w, r, maxFormBytes); err != nil {
			c.refuse(w, r, err)
		} else if act := actions[r.PostFormValue("do")]; act == nil {
			c.refuse(w, r, invalid("this page has no such action"))
		} else {
			act(w, r)
		}
	}
}
