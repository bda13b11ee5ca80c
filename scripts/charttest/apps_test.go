package charttest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

// startChartNATS runs a server on the chart's own config, in which every password is "secret".
func startChartNATS(t *testing.T, rendered release) string {
	for _, variable := range []string{"SERVICE_PASSWORD", "APP_PASSWORD", "APP_PASSWORD_0", "APP_PASSWORD_1", "POD_NAME"} {
		t.Setenv(variable, "secret")
	}
	file := filepath.Join(t.TempDir(), "nats.conf")
	must.OK(t, os.WriteFile(file, []byte(rendered.get(t, "ConfigMap", "forager-nats").Data["nats.conf"]), 0o600))
	options, err := server.ProcessConfigFile(file)
	must.OK(t, err)
	options.Host, options.Port, options.HTTPPort, options.StoreDir, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, 0, t.TempDir(), true
	running, err := server.NewServer(options)
	must.OK(t, err)
	running.Start()
	t.Cleanup(func() { running.Shutdown(); running.WaitForShutdown() })
	if !running.ReadyForConnections(testenv.Patience) {
		t.Fatal("NATS did not start")
	}
	return running.Addr().String()
}

// natsUser is a connection that also overhears all that it is allowed to.
type natsUser struct {
	*nats.Conn
	js    jetstream.JetStream
	heard *nats.Subscription
}

func connectAs(t *testing.T, address, user string) natsUser {
	conn, err := nats.Connect("nats://" + user + ":secret@" + address)
	must.OK(t, err)
	t.Cleanup(conn.Close)
	js, _ := jetstream.NewWithDomain(conn, "forager")
	heard, err := conn.SubscribeSync("forager.>")
	must.OK(t, errors.Join(err, conn.Flush()))
	return natsUser{conn, js, heard}
}

// overheard returns the subjects of the messages so far.
func (u natsUser) overheard(t *testing.T) (subjects []string) {
	must.OK(t, u.Flush())
	for pending, _, _ := u.heard.Pending(); pending > 0; pending-- {
		message, err := u.heard.NextMsg(testenv.Patience)
		must.OK(t, err)
		subjects = append(subjects, message.Subject)
	}
	return subjects
}

// subscribe follows a feed as an app, and returns the next event of its consumer.
func (u natsUser) subscribe(t *testing.T, app, url string) string {
	_, err := u.js.Publish(t.Context(), "forager.subscribe."+app, fmt.Appendf(nil, `{"url": %q}`, url))
	must.OK(t, err)
	var consumer jetstream.Consumer
	testenv.Eventually(t, "the app's consumer", func() bool {
		consumer, _ = u.js.Consumer(t.Context(), "FORAGER_EVENTS", app)
		return consumer != nil
	})
	event, err := consumer.Next(jetstream.FetchMaxWait(testenv.Patience))
	must.OK(t, err)
	must.OK(t, event.DoubleAck(t.Context()))
	return event.Subject() + " " + string(event.Data())
}

func TestAListedAppReachesOnlyItsOwnSubjectsAndEvents(t *testing.T) {
	rendered := render(t, "--set=apps={reader,poster},nats.replicas=1")
	address, args := startChartNATS(t, rendered), rendered.container(t, "forager-subscription").Args
	rig.ServeTest(t, rig.Config{NATS: "nats://forager:secret@" + address, Flags: rig.Loopback(args[len(args)-1])})
	service, reader, poster := connectAs(t, address, "forager"), connectAs(t, address, "app-reader"), connectAs(t, address, "app-poster")
	site := sampleweb.StartTest(t, sampleweb.Config{}).Host(0)
	follow := func(user natsUser, app string) {
		t.Helper()
		url := site.AddFeed(sampleweb.FeedConfig{}).URL()
		if event := user.subscribe(t, app, url); !strings.HasPrefix(event, "forager.events."+app+".subscription.active ") || !strings.Contains(event, url) {
			t.Fatalf("%s got %s", app, event)
		}
	}
	follow(poster, "poster")
	follow(reader, "reader")
	if heard := slices.DeleteFunc(reader.overheard(t), func(subject string) bool { return subject == "forager.subscribe.reader" }); len(heard) > 0 {
		t.Errorf("an app overheard %q", heard)
	}

	must.OK(t, reader.heard.Unsubscribe())
	const forged = "forager.events.poster.forged"
	for _, subject := range []string{
		"forager.subscribe", "forager.subscribe.poster", "forager.unsubscribe.poster", forged,
		"forager.internal.rpc.SubscriptionService.ReadWatches", "forager.internal.outcomes", "forager.internal.jobs.default",
		"$JS.API.CONSUMER.MSG.NEXT.FORAGER_EVENTS.poster", "$JS.API.CONSUMER.INFO.FORAGER_EVENTS.poster", "$JS.API.CONSUMER.DELETE.FORAGER_EVENTS.poster",
		"$JS.API.CONSUMER.CREATE.FORAGER_EVENTS.reader", "$JS.API.CONSUMER.MSG.NEXT.FORAGER_JOBS.fetcher-default",
		"$JS.API.STREAM.MSG.GET.FORAGER_EVENTS", "$JS.API.STREAM.INFO.FORAGER_EVENTS", "$JS.API.STREAM.PURGE.FORAGER_EVENTS",
	} {
		if reply, err := reader.Request(strings.Replace(subject, "$JS.API", "$JS.forager.API", 1), nil, 5*time.Second); !errors.Is(err, nats.ErrNoResponders) {
			t.Errorf("%s answered %v, %v", subject, reply, err)
		}
	}
	own, _ := jetstream.New(reader.Conn)
	if _, err := own.Stream(t.Context(), "FORAGER_EVENTS"); !errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
		t.Errorf("outside the domain, got %v", err)
	}
	// An answer that it is owed cannot be sent to another's subject either.
	must.OK(t, reader.PublishRequest("$JS.forager.API.CONSUMER.INFO.FORAGER_EVENTS.reader", forged, nil))
	follow(reader, "reader")
	follow(poster, "poster")
	if heard := service.overheard(t); slices.Contains(heard, forged) || !slices.Contains(heard, "forager.subscribe.reader") {
		t.Errorf("the services' account heard %q", heard)
	}
}
