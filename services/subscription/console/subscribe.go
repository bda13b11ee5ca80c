package console

import (
	"cmp"
	"net/http"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/feedurl"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func chosenKind(form *fields) kind {
	if chosen := choice[foragerv1.SubscribeRequest_Kind](form, "kind", foragerv1.SubscribeRequest_Kind_value); chosen != nil && *chosen == pageKind.value {
		return pageKind
	}
	return feedKind
}

// options reads what subscribing and importing have in common.
func options(form *fields) *foragerv1.SubscribeRequest {
	return &foragerv1.SubscribeRequest{
		Kind: chosenKind(form).value, App: form.text("app"), Subscriber: form.text("subscriber"), Ref: form.text("ref"),
		FullText: form.Has("full_text"), Backfill: form.number("backfill"), BackfillAll: form.Has("backfill_all"), Since: form.day("since"),
	}
}

func credential(form *fields) *foragerv1.Auth {
	auth := &foragerv1.Auth{Username: form.text("username"), Password: form.Get("password"), Bearer: form.text("bearer"), Headers: map[string]string{}}
	for line := range strings.Lines(form.text("headers")) {
		if name, value, found := strings.Cut(line, ":"); found {
			auth.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if strings.TrimSpace(line) != "" {
			form.fail("headers", `one to a line, as "Name: value"`)
		}
	}
	if proto.Size(auth) == 0 {
		return nil
	}
	return auth
}

// formFrame is for a page whose form starts from the address, or from what was posted.
func (c *Console) formFrame(r *http.Request, title string) frame {
	page := c.frame(r, title, "")
	if r.Method != http.MethodPost {
		page.Form = page.Query
	}
	page.Section = chosenKind(&fields{Values: page.Form}).List
	return page
}

func (c *Console) showSubscribe(w http.ResponseWriter, r *http.Request) { c.askForURL(w, r, nil) }

func (c *Console) askForURL(w http.ResponseWriter, r *http.Request, refusal *problem) {
	page := c.formFrame(r, "Subscribe")
	page.Problem, page.Form = refusal, with(page.Form, "url", feedurl.Redact(page.Form.Get("url")))
	c.render(w, "subscribe", &page)
}

func (c *Console) subscribe(w http.ResponseWriter, r *http.Request) {
	form := fields{Values: r.PostForm}
	request := options(&form)
	request.Url, request.Auth = form.text("url"), credential(&form)
	address, err := feedurl.Parse(request.Url)
	if err != nil {
		err = invalid("%w", err)
	}
	if err = cmp.Or(err, form.err); err == nil {
		_, err = c.API.Subscribe(r.Context(), request)
	}
	if err != nil {
		c.askForURL(w, r, c.problem(r.Context(), err))
		return
	}
	// The normalised URL has no password.
	redirect(w, link("subscription", "url", address.String(), "app", request.App, "subscriber", request.Subscriber, "kind", request.Kind.String()))
}

// showSubscription follows a new subscription until its first fetch has settled it. By
// then its feed may be another one, which a page named, or there may be none.
func (c *Console) showSubscription(w http.ResponseWriter, r *http.Request) {
	query := fields{Values: r.URL.Query()}
	k := chosenKind(&query)
	found, err := c.API.GetSubscription(r.Context(),
		&foragerv1.GetSubscriptionRequest{Url: query.Get("url"), App: query.Get("app"), Subscriber: query.Get("subscriber"), Kind: k.value})
	if err != nil {
		c.refuse(w, r, err)
		return
	}
	switch subscription := found.Subscription; subscription.State {
	case foragerv1.Subscription_active:
		redirect(w, link(k.Name, "id", subscription.FeedId, "done", "subscribed"))
	case foragerv1.Subscription_rejected:
		c.askForURL(w, r, &problem{Message: sentence("the subscription was rejected: " + subscription.GetReason()), status: http.StatusOK})
	default:
		c.renderFeed(w, r, subscription.FeedId)
	}
}
