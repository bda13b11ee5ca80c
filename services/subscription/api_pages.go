package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"golang.org/x/net/publicsuffix"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const maxTagSites = 50_000

func (a api) GetPage(ctx context.Context, request *foragerv1.GetPageRequest) (*foragerv1.GetPageResponse, error) {
	f, err := a.findPage(ctx, request.Url, request.App)
	if err != nil {
		return nil, err
	}
	response := &foragerv1.GetPageResponse{Id: f.Id, Url: f.Url, State: f.State}
	if f.Failure != nil {
		response.Cause, response.Reason = &f.Failure.Cause, &f.Failure.Reason
	}
	if !f.hasBaseline() || f.Withdrawn {
		return response, nil
	}
	stored, err := bus.GetPage.Call(ctx, a.bus, &pipelinev1.GetPageRequest{PageId: f.Id})
	response.Page, response.Changed = stored.GetPage(), stored.GetChanged()
	return response, err
}

// findPage returns the page that an id or a URL names, or else one that redirects to that URL.
func (a api) findPage(ctx context.Context, name, app string) (*feed, error) {
	var found []*feed
	err := a.view(ctx, func(l *ledger) (err error) {
		found, err = l.lookUp(name, app, ids.Page)
		return err
	})
	if address, notURL := feedurl.Parse(name); err == nil && len(found) == 0 && notURL == nil {
		found, err = a.redirecting(ctx, address, app)
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, (*feed).isPage); i >= 0 {
		return found[i], nil
	}
	return nil, connect.NewError(connect.CodeNotFound,
		fmt.Errorf("%s is not a crawled page; subscribe to it with the kind page, or put the app's tag on it", feedurl.Redact(name)))
}

func (a api) redirecting(ctx context.Context, to feedurl.Address, app string) (found []*feed, err error) {
	sources, err := bus.FindRedirects.Call(ctx, a.bus, &pipelinev1.FindRedirectsRequest{PageId: ids.Page(to.String())})
	if err != nil || len(sources.PageIds) == 0 {
		return nil, err
	}
	err = a.view(ctx, func(l *ledger) error {
		found = l.followed(sources.PageIds, app)
		return nil
	})
	// One that works has the newer word on where it leads.
	slices.SortStableFunc(found, func(a, b *feed) int { return cmp.Compare(a.State, b.State) })
	return found, err
}

func (a api) GetTag(ctx context.Context, request *foragerv1.GetTagRequest) (*foragerv1.GetTagResponse, error) {
	if err := checkNames(request.App, ""); err != nil {
		return nil, invalid(err)
	}
	return store.Get(ctx, a.db, func(tx *store.Tx) *foragerv1.GetTagResponse {
		return &foragerv1.GetTagResponse{Tag: a.tag(tx, cmp.Or(request.App, defaultApp))}
	})
}

func (a api) UpdateTag(ctx context.Context, request *foragerv1.UpdateTagRequest) (*foragerv1.UpdateTagResponse, error) {
	added, badAdded := parseSites(request.AddSites)
	removed, badRemoved := parseSites(request.RemoveSites)
	if err := cmp.Or(checkNames(request.App, ""), badAdded, badRemoved); err != nil {
		return nil, invalid(err)
	}
	app, response := cmp.Or(request.App, defaultApp), &foragerv1.UpdateTagResponse{}
	err := a.db.Write(ctx, func(tx *store.Tx) error {
		tx.Exec(`DELETE FROM tag_sites WHERE app = $1 AND site = ANY($2)`, app, removed)
		for _, site := range added {
			tx.Exec(`INSERT INTO tag_sites (app, site) VALUES ($1, $2) ON CONFLICT DO NOTHING`, app, site)
		}
		if response.Tag = a.tag(tx, app); len(response.Tag.Sites) > maxTagSites {
			return connect.NewError(connect.CodeResourceExhausted, errTooManySites)
		}
		return nil
	})
	if err == nil && len(removed) > 0 {
		err = a.dropUnlisted(ctx, app)
	}
	return response, err
}

var errTooManySites = fmt.Errorf("an app may list at most %d sites", maxTagSites)

func (a api) tag(tx *store.Tx, app string) *foragerv1.Tag {
	script := cmp.Or(a.config.PublicURL, a.config.LocalURL) + tagScriptPath
	return &foragerv1.Tag{
		App: app, Sites: store.Values[string](tx, `SELECT site FROM tag_sites WHERE app = $1 ORDER BY site`, app),
		Snippet: `<script async src="` + html.EscapeString(script) + `" data-forager="` + app + `"></script>`,
	}
}

// parseSites takes domains as people type them, URLs too.
func parseSites(typed []string) ([]string, error) {
	if len(typed) > maxTagSites {
		return nil, errTooManySites
	}
	sites := make([]string, len(typed))
	for i, site := range typed {
		address, err := feedurl.Parse(strings.TrimPrefix(strings.TrimSpace(site), "*."))
		if err != nil {
			return nil, err
		}
		sites[i] = address.Site()
		if suffix, icann := publicsuffix.PublicSuffix(sites[i]); suffix == sites[i] && (icann || strings.Contains(suffix, ".") && !isAddress(suffix)) {
			return nil, errors.New(suffix + " is shared by many owners; list a domain under it")
		}
	}
	return sites, nil
}
