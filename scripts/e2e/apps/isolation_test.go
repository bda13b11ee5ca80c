package apps

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// forApps are the calls that an app's token may make. Every other must refuse it.
var forApps = []protoreflect.Name{
	"Subscribe", "Import", "Unsubscribe", "GetSubscription", "Refresh", "GetFeed", "ListFeeds", "ListEntries", "ListSubscribers",
	"ListEvents", "StreamEvents", "SetWebhook", "GetWebhook", "DeleteWebhook", "ListParked", "ReplayParked",
	"ExplainFeed", "GetPage", "GetTag", "UpdateTag", "Search", "GetAccessReport",
}

// owner is an app with one of everything, and a feed that only its credential opens.
type owner struct {
	*endpoint
	feedURL, feedID string
	// secrets are what no request of the walk holds, and no answer may.
	secrets []string
}

func newOwner(ctx context.Context, t *testing.T) *owner {
	o := &owner{endpoint: newApp(ctx, t, shared).newEndpoint()}
	bearer, ref, title := rand.Text(), rand.Text(), rand.Text()
	o.feed.SetTitle(title)
	o.feedURL = o.web.Host(0).Handle(o.feed.Path(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+bearer {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		o.feed.ServeHTTP(w, r)
	}))
	subscribed, err := o.Subscribe(ctx, &foragerv1.SubscribeRequest{Url: o.feedURL, Subscriber: "alice", Ref: ref, Auth: &foragerv1.Auth{Bearer: bearer}})
	must.OK(t, err)
	o.feedID = subscribed.Subscription.FeedId
	answer, entry := o.read("subscription.active"), o.announce()
	o.receive(answer, entry)
	must.Reach(ctx, t, "the queue to empty", func() bool { return o.webhook().Pending == 0 })
	o.secrets = []string{bearer, ref, title, answer.Id, entry.Id, entry.Data.Entry.Id, o.url, o.secret, o.token.Secret, o.token.Token.Note}
	return o
}

// state is all that the operator can see of the app.
func (o *owner) state() (lines []string) {
	add := func(answer proto.Message, err error) { must.OK(o.t, err); lines = append(lines, fmt.Sprint(answer)) }
	operator := shared.Client()
	add(operator.ListSubscribers(o.ctx, &foragerv1.ListSubscribersRequest{Feed: o.feedID}))
	add(operator.ListEvents(o.ctx, &foragerv1.ListEventsRequest{App: o.name, PageSize: 2}))
	add(operator.GetWebhook(o.ctx, &foragerv1.GetWebhookRequest{App: o.name}))
	add(operator.GetTag(o.ctx, &foragerv1.GetTagRequest{App: o.name}))
	add(operator.ListTokens(o.ctx, &foragerv1.ListTokensRequest{App: o.name}))
	listed, err := operator.ListApps(o.ctx, &foragerv1.ListAppsRequest{})
	must.OK(o.t, err)
	add(listed.Apps[slices.IndexFunc(listed.Apps, func(each *foragerv1.App) bool { return each.Name == o.name })], nil)
	return lines
}

// aim fills a request with the owner's things. A text field that it does not know fails the test.
func (o *owner) aim(request protoreflect.Message, app, feed string) {
	texts := map[protoreflect.Name]string{
		"app": app, "name": o.name, "id": o.token.Token.Id, "url": o.feedURL, "feed": feed, "feeds": feed, "subscriber": "alice",
		"ref": "", "note": "", "cursor": "", "page_token": "", "types": "entry.created",
		"query": "", "language": "", "host": "", "add_sites": "example.org", "remove_sites": "example.net",
	}
	fields := request.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		text, known := texts[field.Name()]
		switch {
		case field.IsList() && field.Message() != nil:
			o.aim(request.Mutable(field).List().AppendMutable().Message(), app, feed)
		case field.Name() == "rotate_secret":
			request.Set(field, protoreflect.ValueOf(true))
		case strings.HasPrefix(string(field.Name()), "max_"):
			request.Set(field, protoreflect.ValueOf(uint32(1)))
		case field.Kind() != protoreflect.StringKind:
		case !known:
			o.t.Fatalf("say what of another app's %s could name", field.FullName())
		case field.IsList():
			request.Mutable(field).List().Append(protoreflect.ValueOf(text))
		default:
			request.Set(field, protoreflect.ValueOf(text))
		}
	}
}

// call returns a method's answer, or the first message of its stream.
func call(ctx context.Context, method protoreflect.MethodDescriptor, token string, message *dynamicpb.Message) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	caller := connect.NewClient[dynamicpb.Message, dynamicpb.Message](http.DefaultClient,
		fmt.Sprintf("%s/%s/%s", shared.URL, method.Parent().FullName(), method.Name()),
		connect.WithResponseInitializer(func(_ connect.Spec, response any) error {
			*response.(*dynamicpb.Message) = *dynamicpb.NewMessage(method.Output())
			return nil
		}))
	request := connect.NewRequest(message)
	if token != "" {
		request.Header().Set("Authorization", "Bearer "+token)
	}
	if !method.IsStreamingServer() {
		response, err := caller.CallUnary(ctx, request)
		if err != nil {
			return "", err
		}
		return response.Msg.String(), nil
	}
	stream, err := caller.CallServerStream(ctx, request)
	if err != nil {
		return "", err
	}
	defer func() { cancel(); stream.Close() }()
	if !stream.Receive() {
		return "", stream.Err()
	}
	return stream.Msg().String(), nil
}

func TestNoCallShowsOrChangesAnAppsThingsWithoutItsToken(t *testing.T) {
	ctx := begin(t)
	o, stranger := newOwner(ctx, t), newApp(ctx, t, shared)
	revoked := o.newToken()
	o.revoke(revoked)
	before := o.state()

	methods := foragerv1.File_forager_v1_api_proto.Services().ByName("ForagerService").Methods()
	for i := range methods.Len() {
		method := methods.Get(i)
		try := func(who, token, app, feed string, want connect.Code) {
			request := dynamicpb.NewMessage(method.Input())
			o.aim(request, app, feed)
			answer, err := call(ctx, method, token, request)
			if want != 0 && connect.CodeOf(err) != want || want == 0 && err != nil && connect.CodeOf(err) != connect.CodeNotFound {
				t.Errorf("%s {%v} with %s: got %q and the error %v", method.Name(), request, who, answer, err)
			}
			for _, secret := range o.secrets {
				if shown := fmt.Sprint(answer, err); strings.Contains(shown, secret) {
					t.Errorf("%s {%v} with %s shows %s", method.Name(), request, who, shown)
				}
			}
		}
		for _, feed := range []string{o.feedURL, o.feedID} {
			for _, app := range []string{o.name, ""} {
				try("no token", "", app, feed, connect.CodeUnauthenticated)
				try("a revoked token", revoked.Secret, app, feed, connect.CodeUnauthenticated)
				if app == "" && slices.Contains(forApps, method.Name()) {
					// It acts on the stranger's own things, or finds none.
					try("another app's token", stranger.token.Secret, app, feed, 0)
				} else {
					try("another app's token", stranger.token.Secret, app, feed, connect.CodePermissionDenied)
				}
			}
		}
	}

	must.List(t, o.state(), before...)
	// The app can still refresh, has had no other event, and its webhook has the same secret.
	o.feed.Publish()
	_, err := o.Refresh(ctx, &foragerv1.RefreshRequest{Feeds: []string{o.feedID}})
	must.OK(t, err)
	o.receive(o.read("entry.created"))
}

func TestAppsThatShareAFeedSeeOnlyTheirOwnSubscribersAndEvents(t *testing.T) {
	ctx := begin(t)
	a, b := newApp(ctx, t, shared), newApp(ctx, t, shared)
	b.feed = a.feed
	a.follow()
	b.follow()
	must.List(t, []string{a.announce().App, b.read("entry.created").App}, a.name, b.name)
	listed, err := b.ListSubscribers(ctx, &foragerv1.ListSubscribersRequest{Feed: b.feed.URL()})
	must.OK(t, err)
	found, err := b.GetFeed(ctx, &foragerv1.GetFeedRequest{Feed: b.feed.URL()})
	must.OK(t, err)
	must.List[any](t, []any{len(listed.Subscribers), listed.Subscribers[0].App, found.Feed.Subscribers}, 1, b.name, uint32(1))
}

func TestMetricsAreForTheOperatorAlone(t *testing.T) {
	a := newApp(begin(t), t, shared)
	for token, want := range map[string]int{"": http.StatusUnauthorized, a.token.Secret: http.StatusForbidden, operatorToken: http.StatusOK} {
		request, err := http.NewRequestWithContext(a.ctx, http.MethodGet, shared.URL+"/metrics", nil)
		must.OK(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		must.OK(t, err)
		response.Body.Close()
		must.List(t, []int{response.StatusCode}, want)
	}
}

func TestTokensAreInNoFileAndWebhookSecretsInNoLog(t *testing.T) {
	ctx := begin(t)
	a := newApp(ctx, t, serve(t, "--log-level", "debug"))
	hook := a.newEndpoint()
	hook.down.Store(true)
	a.follow()
	a.waitForFailure()
	must.OK(t, a.server.Stop(ctx))

	var stored strings.Builder
	must.OK(t, filepath.WalkDir(a.server.DataDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, readErr := os.ReadFile(path)
		_, err = stored.Write(content)
		return errors.Join(readErr, err)
	}))
	if !strings.Contains(stored.String(), a.token.Token.Note) {
		t.Fatal("the search did not reach the token's record")
	}
	for _, token := range []string{strings.TrimPrefix(a.token.Secret, "forager_"), operatorToken} {
		if strings.Contains(stored.String(), token) || strings.Contains(a.server.Log(), token) {
			t.Errorf("%s is stored or logged", token)
		}
	}
	for _, secret := range []string{hook.secret, hook.url} {
		if strings.Contains(a.server.Log(), secret) {
			t.Errorf("%s is logged", secret)
		}
	}
}
