package subscription

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/telemetry"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func TestRequestPublishedLastWinsHoweverRequestsArrive(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		type who struct{ app, subscriber string }
		type wish struct{ bearer, ref string }
		run := 0
		rapid.Check(t, func(t *rapid.T) {
			run++
			address := fmt.Sprintf("example.com/%d", run)
			model := map[who]wish{}
			var deliveries []jetstream.Msg
			for i := range rapid.IntRange(1, 10).Draw(t, "requests") {
				w := who{rapid.SampledFrom([]string{"a", "b"}).Draw(t, "app"), rapid.SampledFrom([]string{"", "alice"}).Draw(t, "subscriber")}
				spelling := rapid.SampledFrom([]string{"", "HTTPS://"}).Draw(t, "scheme") + address
				m := message{subject: "forager.unsubscribe." + w.app, sequence: i, body: fmt.Sprintf(`{"url":%q,"subscriber":%q}`, spelling, w.subscriber)}
				if delete(model, w); rapid.IntRange(0, 2).Draw(t, "verb") > 0 {
					model[w] = wish{rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "bearer"), fmt.Sprint(i)}
					m.subject = "forager.subscribe." + w.app
					m.body = fmt.Sprintf(`{"url":%q,"subscriber":%q,"ref":%q,"auth":{"bearer":%q}}`, spelling, w.subscriber, model[w].ref, model[w].bearer)
				}
				deliveries = append(deliveries, slices.Repeat([]jetstream.Msg{m}, rapid.IntRange(1, 2).Draw(t, "copies"))...)
			}
			for batch := range slices.Chunk(rapid.Permutation(deliveries).Draw(t, "arrival"), rapid.IntRange(1, 8).Draw(t, "batch")) {
				h.must(h.takeRequests(t.Context(), batch))
			}

			got := map[who]wish{}
			err := h.view(t.Context(), func(l *ledger) error {
				feeds, err := l.find(address, "")
				for _, f := range feeds {
					subs := l.subscriptions(`feed_id = $1`, f.Id)
					if int(f.subscribers()) != len(subs) {
						return fmt.Errorf("a feed counts %d subscribers and has %d", f.subscribers(), len(subs))
					}
					for _, sub := range subs {
						got[who{sub.App, sub.Subscriber}] = wish{f.Auth.GetBearer(), sub.Ref}
					}
				}
				return err
			})
			if err != nil && connect.CodeOf(err) != connect.CodeNotFound || !maps.Equal(got, model) {
				t.Fatalf("got %v, %v; want %v", got, err, model)
			}
		})
	})
}

func TestBadRequestThatComesTwiceIsRejectedUnderOneID(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		bad := message{subject: "forager.subscribe.a", body: `{"url":"example.com","subscriber":"\u0000"}`}
		h.must(h.takeRequests(t.Context(), []jetstream.Msg{bad}))
		h.must(h.takeRequests(t.Context(), []jetstream.Msg{bad, message{subject: bad.subject, body: bad.body, sequence: 1}}))
		page, err := h.ListEvents(t.Context(), &foragerv1.ListEventsRequest{App: "a"})
		h.must(err)
		if e := page.Events; len(e) != 3 || e[0].Id != e[1].Id || e[1].Id == e[2].Id {
			t.Fatalf("got %v", e)
		}
	})
}

func TestRefusedAddressRejectsEverySubscriber(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.subscribe("a", "alice", oldURL)
		id := h.subscribe("b", "bob", oldURL)
		h.fail(id, foragerv1.Failure_refused_address)
		expect(t, slices.Sorted(slices.Values(h.events())), "a subscription.rejected", "b subscription.rejected")
		found, err := h.GetSubscription(t.Context(), &foragerv1.GetSubscriptionRequest{App: "a", Subscriber: "alice", Url: oldURL})
		h.must(err)
		if found.Subscription.State != foragerv1.Subscription_rejected || h.feed(id).watched() {
			t.Fatalf("left %v on %v", found, h.feed(id))
		}
	})
}

func TestContentOfAnEarlierSpellIsNotAnnounced(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		id := h.subscribe("a", "", oldURL)
		earlier := h.feed(id).WatchedSince
		h.unsubscribe("", oldURL)
		h.subscribe("a", "", oldURL)
		h.content(&pipelinev1.ContentChange{FeedId: id, WatchedSince: earlier, Revision: 1})
		expect(t, h.events())
		h.index(id)
		expect(t, h.events(), "a subscription.active")
	})
}

// answerTo returns the order that a request makes, or the event that rejects it.
func answerTo(m message) (*order, *foragerv1.Event) {
	l := (&Service{kit: telemetry.Discard()}).newLedger(nil)
	r := readRequest(m)
	orders, err := l.ordersOf(r)
	if err == nil {
		return orders[0], nil
	}
	l.reject(r, err, "")
	return nil, l.events[0]
}

// Anything that could not be stored or published would hold up every request behind it.
func FuzzRequestIsTakenOrRejected(f *testing.F) {
	for _, body := range []string{
		``, `null`, `[]`, `{"url":`, `{"url":"example.com","backfill":3,"since":"2026-01-01T00:00:00Z"}`, `{"url":"ftp://u:p@example.com"}`,
		`{"url":"example.com","auth":{"headers":{"x-key":"k"}}}`, "{\"\xff\":1}", `{"url":"\ud800","ref":"\u0000"}`,
		`{"ref":"` + strings.Repeat("\x01", maxRequestBytes-20) + `"}`,
	} {
		f.Add(".app", body, false)
		f.Add(".A.\xff", body, true)
	}
	f.Fuzz(func(t *testing.T, app, body string, unsubscribe bool) {
		subject := bus.SubscribeSubject
		if unsubscribe {
			subject = bus.UnsubscribeSubject
		}
		o, rejection := answerTo(message{subject: subject + app, body: body})
		if o != nil {
			_, err := proto.Marshal(&foragerv1.SubscribeRequest{App: o.app, Subscriber: o.subscriber, Url: o.requestedURL, Ref: o.ref, Auth: o.auth})
			if err != nil || strings.Contains(o.app+o.subscriber, "\x00") {
				t.Fatalf("took %+v: %v", o, err)
			}
			return
		}
		sent, err := eventMessage(rejection)
		if err != nil || len(sent.Data) > bus.MaxData || !json.Valid(sent.Data) || ids.CheckName("app", rejection.App) != nil || rejection.Data.GetReason() == "" {
			t.Fatalf("rejected with %v: %v", rejection, err)
		}
	})
}

func TestRejectionQuotesNoSecret(t *testing.T) {
	const secret = "hunter2"
	inURL := url.UserPassword("alice", secret).String()
	for _, body := range []string{
		`{"url":"ftp://` + inURL + `@example.com"}`,
		`{"url":"https://` + inURL + `/x@example.com"}`,
		`{"url":"https://` + inURL + `@example.com","unknown":1}`,
		`{"url":"https://` + inURL + `@example.com","auth":{"bearer":"` + secret + `"}}`,
		`{"url":"example.com","auth":"` + secret + `"}`,
		`{"url":"example.com","auth":{"password":` + secret + `}}`,
		`{"url":"example.com","auth":{"headers":{"Host":"` + secret + `"}}}`,
		`{"url":"example.com","auth":{"headers":{"X-Key: ` + secret + `":""}}}`,
		`{"url":"example.com","auth":{"bearer":"` + secret + `\n"}}`,
	} {
		if _, rejection := answerTo(message{subject: bus.SubscribeSubject, body: body}); rejection == nil || strings.Contains(rejection.String(), secret) {
			t.Errorf("%s was answered with %v", body, rejection)
		}
	}
}
