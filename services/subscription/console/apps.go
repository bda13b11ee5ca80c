package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"connectrpc.com/connect"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

type appsPage struct {
	frame
	Apps panel[foragerv1.ListAppsResponse]
	Next string
}

func (c *Console) showApps(w http.ResponseWriter, r *http.Request) { c.renderApps(w, r, nil) }

func (c *Console) renderApps(w http.ResponseWriter, r *http.Request, refusal error) {
	page, calls := &appsPage{frame: c.frame(r, "Apps", "apps")}, c.loader(r)
	page.Problem = c.problem(r.Context(), refusal)
	load(calls, &page.Apps, c.API.ListApps, &foragerv1.ListAppsRequest{})
	calls.Wait()
	page.Apps.Value.Apps, page.Next = cut(page.Apps.Value.Apps, page.Query.Get("page"), pageSize)
	c.render(w, "apps", page)
}

func (c *Console) createApp(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSpace(r.PostFormValue("name"))
	// Creating one that has only subscribed so far would put it under the default quotas.
	if _, err := c.findApp(r.Context(), name); err == nil {
		c.renderApps(w, r, invalid("there is already an app named %s", name))
	} else if _, err := c.API.PutApp(r.Context(), &foragerv1.PutAppRequest{Name: name}); err != nil {
		c.renderApps(w, r, err)
	} else {
		redirect(w, link("app", "name", name, "done", "created"))
	}
}

func (c *Console) findApp(ctx context.Context, name string) (*foragerv1.App, error) {
	all, err := c.API.ListApps(ctx, &foragerv1.ListAppsRequest{})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all.Apps, func(app *foragerv1.App) bool { return app.Name == name }); i >= 0 {
		return all.Apps[i], nil
	}
	return nil, connect.NewError(connect.CodeNotFound, errors.New("there is no such app"))
}

type appPage struct {
	frame
	App        *foragerv1.App
	Secret     *secret
	EventTypes []string
	Tokens     panel[foragerv1.ListTokensResponse]
	NextTokens string
	Tag        panel[foragerv1.GetTagResponse]
	NextSites  string
	Webhook    panel[foragerv1.GetWebhookResponse]
	Parked     panel[foragerv1.ListParkedResponse]
}

// secret is shown once, in the answer to the form that made it, and never in an address.
type secret struct {
	Name, Value string
}

// outcome is what an action on an app has to show: one of the notices, or a secret.
type outcome struct {
	notice string
	secret *secret
}

func (c *Console) showApp(w http.ResponseWriter, r *http.Request) { c.renderApp(w, r, nil, nil) }

func (c *Console) renderApp(w http.ResponseWriter, r *http.Request, shown *secret, refusal error) {
	name := r.URL.Query().Get("name")
	app, err := c.findApp(r.Context(), name)
	if err != nil {
		c.refuse(w, r, err)
		return
	}
	page, calls := &appPage{frame: c.frame(r, name, "apps"), App: app, Secret: shown, EventTypes: c.EventTypes}, c.loader(r)
	page.Problem = c.problem(r.Context(), refusal)
	load(calls, &page.Tokens, c.API.ListTokens, &foragerv1.ListTokensRequest{App: name})
	load(calls, &page.Tag, c.API.GetTag, &foragerv1.GetTagRequest{App: name})
	load(calls, &page.Webhook, c.API.GetWebhook, &foragerv1.GetWebhookRequest{App: name})
	load(calls, &page.Parked, c.API.ListParked, &foragerv1.ListParkedRequest{App: name, PageSize: panelSize, PageToken: page.Query.Get("parked")})
	calls.Wait()
	page.Tokens.Value.Tokens, page.NextTokens = cut(page.Tokens.Value.Tokens, page.Query.Get("tokens"), panelSize)
	if tag := page.Tag.Value.Tag; tag != nil {
		tag.Sites, page.NextSites = cut(tag.Sites, page.Query.Get("sites"), panelSize)
	}
	c.render(w, "app", page)
}

// Sends reports whether the webhook has chosen a type of event.
func (p *appPage) Sends(eventType string) bool {
	return slices.Contains(p.Webhook.Value.Webhook.GetTypes(), eventType)
}

func (c *Console) onApp(act func(ctx context.Context, app string, form *fields) (outcome, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Query().Get("name")
		if _, err := c.findApp(r.Context(), name); err != nil {
			c.refuse(w, r, err)
		} else if done, err := act(r.Context(), name, &fields{Values: r.PostForm}); err != nil {
			c.renderApp(w, r, nil, err)
		} else if done.secret != nil {
			c.renderApp(w, r, done.secret, nil)
		} else {
			redirect(w, link("app", "name", name, "done", done.notice))
		}
	}
}

func (c *Console) setQuotas(ctx context.Context, app string, form *fields) (outcome, error) {
	request := &foragerv1.PutAppRequest{Name: app, MaxSubscriptions: new(form.number("max_subscriptions")), MaxRate: new(form.number("max_rate"))}
	if form.err != nil {
		return outcome{}, form.err
	}
	_, err := c.API.PutApp(ctx, request)
	return outcome{notice: "quotas"}, err
}

func (c *Console) createToken(ctx context.Context, app string, form *fields) (outcome, error) {
	created, err := c.API.CreateToken(ctx, &foragerv1.CreateTokenRequest{App: app, Note: form.text("note")})
	return outcome{secret: &secret{"The new token", created.GetSecret()}}, err
}

func (c *Console) revokeToken(ctx context.Context, _ string, form *fields) (outcome, error) {
	_, err := c.API.RevokeToken(ctx, &foragerv1.RevokeTokenRequest{Id: form.text("id")})
	return outcome{notice: "revoked"}, err
}

func (c *Console) updateTag(ctx context.Context, app string, form *fields) (outcome, error) {
	_, err := c.API.UpdateTag(ctx, &foragerv1.UpdateTagRequest{
		App: app, AddSites: strings.Fields(strings.ReplaceAll(form.Get("add"), ",", " ")), RemoveSites: form.Values["remove"],
	})
	return outcome{notice: "tag"}, err
}

func (c *Console) setWebhook(ctx context.Context, app string, form *fields) (outcome, error) {
	set, err := c.API.SetWebhook(ctx, &foragerv1.SetWebhookRequest{App: app, Url: form.text("url"), Types: form.Values["type"], RotateSecret: form.Has("rotate")})
	if set.GetSecret() != "" {
		return outcome{secret: &secret{"The webhook's signing secret", set.GetSecret()}}, err
	}
	return outcome{notice: "webhook"}, err
}

func (c *Console) deleteWebhook(ctx context.Context, app string, _ *fields) (outcome, error) {
	_, err := c.API.DeleteWebhook(ctx, &foragerv1.DeleteWebhookRequest{App: app})
	return outcome{notice: "no-webhook"}, err
}

func (c *Console) replayParked(ctx context.Context, app string, _ *fields) (outcome, error) {
	_, err := c.API.ReplayParked(ctx, &foragerv1.ReplayParkedRequest{App: app})
	return outcome{notice: "replayed"}, err
}
