package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

//go:embed templates assets
var files embed.FS

// templates holds each page with the layout and the parts that pages share.
var templates = func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(templateFuncs).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is valid.
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}()

// assetVersion changes with any asset, so that browsers may keep them for good.
var assetVersion = func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*")
	for _, name := range names {
		data, _ := files.ReadFile(name) // It has just been listed.
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}()

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// During an upgrade, the page may have come from a replica of another version.
	if r.FormValue("v") == assetVersion {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}

// notices are what a page says after a redirect. The address names one, and so cannot make the console say anything else.
var notices = map[string]string{
	"subscribed":   "Subscribed.",
	"unsubscribed": "Unsubscribed.",
	"refreshed":    "A fetch has been asked for. It runs as soon as the host's pace allows.",
	"created":      "The app is ready. Give it a token next.",
	"quotas":       "The quotas are saved.",
	"revoked":      "The token is revoked.",
	"tag":          "The tag's sites are saved.",
	"webhook":      "The webhook is saved.",
	"no-webhook":   "The webhook is deleted.",
	"replayed":     "The parked events are being sent again.",
}

// frame is what every page has.
type frame struct {
	Title string
	// Section is the path of the tab that the page is under.
	Section string
	Notice  string
	// Problem is why the request failed.
	Problem *problem
	// Live pages keep themselves up to date. Bare ones have no navigation.
	Live, Bare, SignedIn bool
	// Query is the page's address, and Form what was posted to it.
	Query, Form url.Values
	path        string
}

func (c *Console) frame(r *http.Request, title, section string) frame {
	query := r.URL.Query()
	notice := notices[query.Get("done")]
	query.Del("done")
	return frame{
		Title: title, Section: section, Notice: notice, SignedIn: c.isSignedIn(r),
		Query: query, Form: r.PostForm, path: strings.TrimPrefix(r.URL.Path, "/"),
	}
}

type tab struct {
	Path, Label string
}

func (*frame) Tabs() []tab {
	return []tab{{"", "Overview"}, {"feeds", "Feeds"}, {"pages", "Pages"}, {"hosts", "Hosts"}, {"search", "Search"}, {"report", "Access"}, {"apps", "Apps"}}
}

// Here returns the page's address with some parameters changed. An empty value drops one.
func (f *frame) Here(pairs ...string) string { return address(f.path, with(f.Query, pairs...)) }

// pager is the links under a list.
type pager struct {
	First, Next string
}

// Pager returns the links for the list whose position is in a parameter.
func (f *frame) Pager(parameter, nextToken string) (links pager) {
	if f.Query.Get(parameter) != "" {
		links.First = f.Here(parameter, "")
	}
	if nextToken != "" {
		links.Next = f.Here(parameter, nextToken)
	}
	return links
}

func (f *frame) status() int {
	if f.Problem != nil {
		return f.Problem.status
	}
	return http.StatusOK
}

func with(query url.Values, pairs ...string) url.Values {
	changed := url.Values{}
	maps.Copy(changed, query)
	for pair := range slices.Chunk(pairs, 2) {
		if changed.Del(pair[0]); pair[1] != "" {
			changed.Set(pair[0], pair[1])
		}
	}
	return changed
}

func address(path string, query url.Values) string {
	return strings.TrimSuffix(cmp.Or(path, "./")+"?"+query.Encode(), "?")
}

// link returns the address of a page, given names and values in turn.
func link(path string, pairs ...string) string { return address(path, with(nil, pairs...)) }

// redirect keeps the address relative, which http.Redirect would not.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

func (c *Console) render(w http.ResponseWriter, name string, page interface{ status() int }) {
	var body bytes.Buffer
	if err := templates[name].Execute(&body, page); err != nil {
		c.Log.Error("a page could not be drawn", "page", name, "error", err)
		http.Error(w, "This page could not be drawn; the server's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(page.status())
	_, _ = body.WriteTo(w) // It fails only if the client has gone.
}

// refuse answers with a page that has nothing but the reason.
func (c *Console) refuse(w http.ResponseWriter, r *http.Request, err error) {
	page := c.frame(r, "", "none")
	page.Problem = c.problem(r.Context(), err)
	page.Title = http.StatusText(page.status())
	c.render(w, "refusal", &page)
}
