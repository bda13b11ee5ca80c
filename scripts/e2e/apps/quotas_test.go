package apps

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
)

func (a *app) limit(quotas *foragerv1.PutAppRequest) {
	a.t.Helper()
	quotas.Name = a.name
	_, err := a.server.Client().PutApp(a.ctx, quotas)
	must.OK(a.t, err)
}

func (a *app) requestFor(subscriber string) *foragerv1.SubscribeRequest {
	return &foragerv1.SubscribeRequest{Url: a.feed.URL(), Subscriber: subscriber}
}

func TestSubscriptionQuotaHoldsByAPIImportAndNATS(t *testing.T) {
	a := newApp(begin(t), t, shared)
	a.limit(&foragerv1.PutAppRequest{MaxSubscriptions: new(uint32(1))})
	a.follow()

	_, err := a.Subscribe(a.ctx, a.requestFor("by API"))
	expectCode(t, err, connect.CodeResourceExhausted)
	imported, err := a.Import(a.ctx, &foragerv1.ImportRequest{Subscriptions: []*foragerv1.SubscribeRequest{a.requestFor(""), a.requestFor("imported")}})
	must.OK(t, err)
	must.List(t, []int{int(imported.Added), int(imported.Existing), len(imported.Rejections)}, 0, 1, 1)
	bus := shared.AppTest(t, a.name)
	must.OK(t, bus.Subscribe(a.requestFor("by NATS")))
	if refusal := a.read("subscription.rejected").Data; refusal.GetSubscriber() != "by NATS" || !strings.Contains(refusal.GetReason(), "quota of 1 subscriptions") {
		t.Fatalf("rejected with %v", refusal)
	}

	must.OK(t, bus.Unsubscribe(&foragerv1.UnsubscribeRequest{Url: a.feed.URL()}))
	must.OK(t, bus.Subscribe(a.requestFor("in the freed place")))
	must.List(t, []string{a.read("subscription.active").Data.GetSubscriber()}, "in the freed place")
}

func TestCallsOverTheRateAreRefusedForThatAppAlone(t *testing.T) {
	ctx := begin(t)
	a, other := newApp(ctx, t, shared), newApp(ctx, t, shared)
	a.limit(&foragerv1.PutAppRequest{MaxRate: new(uint32(1))})
	var err error
	for err == nil {
		_, err = a.ListEvents(ctx, &foragerv1.ListEventsRequest{})
	}
	expectCode(t, err, connect.CodeResourceExhausted)
	refusal, _ := errors.AsType[*connect.Error](err)
	must.List(t, refusal.Meta().Values("Retry-After"), "1")
	other.follow()
}

func TestRequestsOverTheRateOnNATSAreRejected(t *testing.T) {
	a := newApp(begin(t), t, shared)
	a.limit(&foragerv1.PutAppRequest{MaxRate: new(uint32(1))})
	bus := shared.AppTest(t, a.name)
	const requests, savedUp = 80, 10
	for i := range requests {
		must.OK(t, bus.Subscribe(a.requestFor(strconv.Itoa(i))))
	}
	answers, err := bus.Wait(a.ctx, func(events rig.Events) bool { return len(events.Distinct()) == requests })
	must.OK(t, err)
	rejected := answers.OfType("subscription.rejected").Distinct()
	if len(rejected) == 0 || len(rejected) > requests-savedUp || !strings.Contains(rejected[0].Data.GetReason(), "1 requests a second") {
		t.Fatalf("rejected %v", rejected)
	}
}
