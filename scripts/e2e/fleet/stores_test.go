package fleet

import (
	"context"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/feedforager/forager/pkg/testenv/must"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

func startNATSCluster(t *testing.T, config rig.NATSConfig) rig.NATSCluster {
	cluster, err := rig.StartNATSCluster(t.Context(), config)
	must.OK(t, err)
	for _, node := range cluster {
		rig.Adopt(t, nil, node.Process)
	}
	return cluster
}

// relay checks that entries flow from new feeds to an app.
func relay(t *testing.T, door *rig.Forager) {
	t.Helper()
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 8})
	api := door.Client()
	for _, feed := range feedOnEachHost(web) {
		if shown := door.CLITest(t, "subscribe", feed.URL()); !strings.Contains(shown, feed.Title()) {
			t.Fatalf("subscribe printed %s", shown)
		}
		entry := feed.Publish()
		door.CLITest(t, "refresh", feed.URL())
		for ctx, request := rig.Patiently(t), (&foragerv1.ListEventsRequest{}); ; {
			page, err := api.ListEvents(ctx, request)
			must.OK(t, err)
			if strings.Contains(page.String(), entry.URL) {
				break
			}
			request = &foragerv1.ListEventsRequest{Cursor: page.Cursor, Wait: durationpb.New(time.Minute)}
		}
	}
}

func TestNATSClusterAndRedisGroupsWorkWithTLSAndPasswords(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(context.Context, *rig.Security) (*rig.RedisGroup, error){
		"sentinel": rig.StartRedisSentinel, "cluster": rig.StartRedisCluster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			security, err := rig.NewSecurity(t.TempDir())
			must.OK(t, err)
			group, err := start(t.Context(), security)
			rig.Adopt(t, err, group.Processes()...)
			nats := startNATSCluster(t, rig.NATSConfig{Nodes: 3, Security: security})
			door := rig.ServeTest(t, rig.Config{NATS: nats.URL(), Flags: rig.Loopback("--nats-ca", security.Cert, "--redis", group.URL, "--redis-ca", security.Cert)})
			relay(t, door)

			cached := 0
			for _, server := range group.Servers {
				cached += len(server.Client.Keys(t.Context(), "*responses*").Val())
			}
			if cached == 0 {
				t.Error("nothing was cached in Redis")
			}
			if strings.Contains(door.Log(), security.Password) {
				t.Error("the log shows a password")
			}
		})
	}
}

func TestFarRegionJoinsThroughALeafNodeWithItsOwnCache(t *testing.T) {
	t.Parallel()
	leases, cache := rig.StartRedisTest(t), rig.StartRedisTest(t)
	nats := startNATSCluster(t, rig.NATSConfig{Nodes: 1, Domain: "home"})
	leaf, err := nats.StartLeaf(t.Context())
	must.OK(t, err)
	rig.Adopt(t, nil, leaf.Process)
	team := rig.StartTeamTest(t, rig.Config{Services: home, NATS: nats.URL(), Flags: rig.Loopback()},
		rig.Config{Services: fetcher, NATS: leaf.URL, Flags: rig.Loopback("--nats-domain", "home", "--region", "far", "--redis", leases.URL, "--redis-cache", cache.URL)})
	relay(t, team[0])
	if listed := team[0].CLITest(t, "feeds", "--json"); strings.Count(listed, `"region":"far"`) != 8 {
		t.Errorf("not every feed is fetched from the far region:\n%s", listed)
	}
}

func TestSecondProcessOnTheSameFilesIsRefused(t *testing.T) {
	t.Parallel()
	first := rig.ServeTest(t, rig.Config{})
	second, err := first.CLI(rig.Patiently(t), "serve", "indexer", "--nats", first.NATSURL, "--data", first.DataDir())
	must.OK(t, err)
	if second.ExitCode == 0 || !strings.Contains(second.Stderr, "indexer.db is in use by another process") {
		t.Errorf("the second process exited with %d: %s", second.ExitCode, second.Stderr)
	}
}

func TestCopiedInstallCarriesOnInPostgreSQL(t *testing.T) {
	t.Parallel()
	postgres := rig.StartPostgresTest(t)
	web := sampleweb.StartTest(t, sampleweb.Config{Hosts: 5})
	feeds := feedOnEachHost(web)
	before := rig.ServeTest(t, rig.Config{Flags: rig.Loopback()})
	app := before.AppTest(t, rig.DefaultApp)
	follow(t, before, app, feeds...)
	private := strings.Replace(web.Host(0).AddFeed(sampleweb.FeedConfig{}).URL(), "//", "//reader:secret@", 1)
	before.CLITest(t, "subscribe", private)
	entries := before.CLITest(t, "entries", "--json", feeds[0].URL())
	copyInstall := func() rig.Output {
		output, err := before.CLI(rig.Patiently(t), "copy", "--data", before.DataDir(), "--database", postgres.URL)
		must.OK(t, err)
		return output
	}
	if output := copyInstall(); output.ExitCode == 0 || !strings.Contains(output.Stderr, "in use") {
		t.Fatalf("copying a running install: %+v", output)
	}
	must.OK(t, before.Stop(rig.Patiently(t)))
	if output := copyInstall(); output.ExitCode != 0 {
		t.Fatal(output.Stderr)
	}
	if output := copyInstall(); output.ExitCode == 0 {
		t.Fatal("a second copy overwrote the first")
	}

	requests := web.Log().Total()
	after := rig.ServeTest(t, rig.Config{Flags: rig.Loopback("--database", postgres.URL)})
	if got := after.CLITest(t, "entries", "--json", feeds[0].URL()); got != entries {
		t.Errorf("the entries changed:\n%s", got)
	}
	// The credential's key came along, so this is the same feed.
	if after.CLITest(t, "subscribe", "--subscriber", "second", private); web.Log().Total() != requests {
		t.Errorf("the move cost the sites %d requests", web.Log().Total()-requests)
	}
	app = after.AppTest(t, rig.DefaultApp)
	added := web.Host(1).AddFeed(sampleweb.FeedConfig{})
	after.CLITest(t, "subscribe", added.URL())
	entry := feeds[0].Publish()
	after.CLITest(t, "refresh", "--all")
	created, err := app.WaitFor(rig.Patiently(t), "entry.created", 1)
	must.OK(t, err)
	if len(created) != 1 || created[0].Data.Entry.Url != entry.URL {
		t.Errorf("got %v, want only %s", created, entry.URL)
	}
}
