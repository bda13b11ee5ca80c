package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/feedforager/forager/pkg/botauth"
	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/netguard"
	"github.com/feedforager/forager/pkg/pace"
	"github.com/feedforager/forager/pkg/robots"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/fetcher"
	"github.com/feedforager/forager/services/fetcher/gate"
	"github.com/feedforager/forager/services/indexer"
	"github.com/feedforager/forager/services/scheduler"
	"github.com/feedforager/forager/services/subscription"
)

type serviceName string

const (
	subscriptionService serviceName = "subscription"
	schedulerService    serviceName = "scheduler"
	fetcherService      serviceName = "fetcher"
	indexerService      serviceName = "indexer"

	defaultListen = "127.0.0.1:8080"
)

// network is a CIDR range, or one address.
type network netip.Prefix

func (n *network) UnmarshalText(text []byte) error {
	cidr := strings.TrimSpace(string(text))
	prefix, err := netip.ParsePrefix(cidr)
	if address, notAddress := netip.ParseAddr(cidr); notAddress == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return fmt.Errorf("%q is not an address range such as 10.0.0.0/8", cidr)
	}
	*n = network(prefix.Masked())
	return nil
}

func prefixes(networks []network) []netip.Prefix {
	list := make([]netip.Prefix, len(networks))
	for i, n := range networks {
		list[i] = netip.Prefix(n)
	}
	return list
}

// fetchFlags say how sites are asked.
type fetchFlags struct {
	AllowNet      []network     `group:"Sites" placeholder:"CIDR" help:"Private or other non-public ranges that may be reached. None by default."`
	HostGap       time.Duration `group:"Sites" default:"1s" placeholder:"DURATION" help:"Least time between two requests to a host."`
	FeedRobots    robots.Policy `group:"Sites" default:"named" enum:"named,strict,ignore" placeholder:"POLICY" help:"How feeds obey robots.txt: named, strict or ignore."`
	ContentRobots robots.Policy `group:"Sites" default:"named" enum:"named,strict,ignore" placeholder:"POLICY" help:"The same for pages that an app registered or that carry its tag."`
	ArticleRobots robots.Policy `group:"Sites" default:"strict" enum:"named,strict,ignore" placeholder:"POLICY" help:"The same for the pages behind entries."`
	AgentName     string        `group:"Sites" default:"Forager" help:"Name in the User-Agent and in robots.txt."`
	Contact       string        `group:"Sites" placeholder:"ADDRESS" help:"How site owners reach you. Sent in the User-Agent."`

	hosts []pace.Rule
}

func (f fetchFlags) fetcherConfig() (fetcher.Config, error) {
	sites, err := pace.NewTable(pace.Config{Gap: f.HostGap, Rules: f.hosts})
	return fetcher.Config{
		Agent: fetcher.Agent{Name: f.AgentName, Version: version(), Contact: f.Contact},
		Robots: fetcher.Policies{
			foragerv1.Crawler_feed: f.FeedRobots, foragerv1.Crawler_content: f.ContentRobots, foragerv1.Crawler_article: f.ArticleRobots,
		},
		Gate: gate.Config{Guard: netguard.Guard{Allowed: prefixes(f.AllowNet)}, Sites: sites, Limits: gate.DefaultLimits()},
	}, err
}

type serveCommand struct {
	Services []serviceName `arg:"" optional:"" enum:"subscription,scheduler,fetcher,indexer" help:"Any of subscription, scheduler, fetcher and indexer."`

	Listen    hostPort `group:"Serving" placeholder:"HOST:PORT" help:"Address of the API, console, probes and metrics. 127.0.0.1:8080 for the subscription service; the others listen only if it is set."`
	PublicURL *url.URL `group:"Serving" name:"public-url" placeholder:"URL" help:"Where the API is reached from outside. WebSub hubs call back to it, and the User-Agent links to its page for site owners."`
	Hub       string   `group:"Serving" placeholder:"URL" help:"A WebSub hub for the feeds that name none, such as another Forager's. Needs --public-url."`
	BotKey    string   `group:"Serving" placeholder:"FILE" help:"Ed25519 private key with which requests to sites are signed (Web Bot Auth). Needs --public-url."`
	BotLegacy bool     `group:"Serving" help:"Send Signature-Agent as a bare string, as earlier drafts of Web Bot Auth and some verifiers require."`
	Token     string   `group:"Serving" help:"The operator's token. Required unless only loopback can reach the server."`

	Data     string              `group:"Storage" default:"forager-data" placeholder:"DIR" help:"Folder for SQLite files and the embedded NATS server."`
	Database string              `group:"Storage" placeholder:"URL" help:"PostgreSQL, in place of SQLite."`
	Search   indexer.SearchScope `group:"Storage" default:"all" placeholder:"SCOPE" enum:"all,podcasts,none" help:"What is indexed for search: all, podcasts or none."`

	NATS         string   `group:"NATS" name:"nats" placeholder:"URL" help:"NATS servers with JetStream, in place of the embedded one."`
	NATSListen   hostPort `group:"NATS" name:"nats-listen" default:"127.0.0.1:4222" placeholder:"HOST:PORT" help:"Address of the embedded server. Off loopback, clients must send --token."`
	NATSCreds    string   `group:"NATS" name:"nats-creds" placeholder:"FILE" help:"NATS credentials file."`
	NATSCA       string   `group:"NATS" name:"nats-ca" placeholder:"FILE" help:"CA certificate of the NATS servers."`
	NATSCert     string   `group:"NATS" name:"nats-cert" placeholder:"FILE" and:"nats-cert" help:"Client certificate for NATS."`
	NATSKey      string   `group:"NATS" name:"nats-key" placeholder:"FILE" and:"nats-cert" help:"Key of that certificate."`
	NATSReplicas int      `group:"NATS" name:"nats-replicas" placeholder:"N" help:"Copies of each stream when it is created. 3 on a cluster and 1 otherwise by default."`
	NATSApps     []string `group:"NATS" name:"nats-apps" placeholder:"APP" help:"Apps for which a durable consumer of their events is kept, under their own name."`
	NATSDomain   string   `group:"NATS" name:"nats-domain" placeholder:"NAME" help:"JetStream domain of the home cluster, when joining through a leaf node."`

	Redis      string    `group:"Fetcher" placeholder:"URL" help:"Redis for host leases and the cache, in place of this process's memory."`
	RedisCache string    `group:"Fetcher" placeholder:"URL" help:"A second Redis, for the cache."`
	RedisCA    string    `group:"Fetcher" name:"redis-ca" placeholder:"FILE" help:"CA certificate of the Redis servers, for rediss:// URLs."`
	CacheMB    int       `group:"Fetcher" name:"cache-mb" default:"128" help:"Size of the response cache, in megabytes. robots.txt files get half as much again."`
	Region     string    `group:"Fetcher" default:"default" placeholder:"NAME" help:"Name of the fetcher's region."`
	Egress     []network `group:"Fetcher" placeholder:"CIDR" help:"Address ranges from which sites see this region's requests."`
	Workers    int       `group:"Fetcher" default:"1024" placeholder:"N" help:"Hosts that the fetcher works on at once."`
	fetchFlags

	MaxInterval time.Duration   `group:"Schedule" placeholder:"DURATION" help:"Cap on every planned wait but Retry-After. By default a day for healthy feeds and a week for pages and failing feeds."`
	Eagerness   float64         `group:"Schedule" default:"1" placeholder:"FACTOR" help:"Trades requests for delay: 2 about doubles the polls."`
	Pin         []scheduler.Pin `group:"Schedule" placeholder:"DOMAIN=REGION" help:"Fetch a domain and its subdomains, or an address range, from one region."`
	Retention   time.Duration   `group:"Schedule" default:"720h" placeholder:"DURATION" help:"How long an entry is kept after it has left its feed."`
	TagExpiry   time.Duration   `group:"Schedule" default:"2160h" placeholder:"DURATION" help:"How long after its last view a page that carries a tag is retired."`

	LogLevel   slog.Level `group:"Logs and traces" default:"info" suggest:"debug,info,warn,error" help:"debug, info, warn or error."`
	LogFormat  string     `group:"Logs and traces" default:"text" enum:"text,json" help:"text or json."`
	TraceRatio float64    `group:"Logs and traces" default:"0.01" help:"Share of ordinary polls that are traced beyond five a second; 0 for none. Subscribes and refreshes always are."`
	JaegerURL  *url.URL   `group:"Logs and traces" name:"jaeger-url" placeholder:"URL" help:"Where a browser reaches Jaeger. The console links each traced fetch to it."`
	Profile    bool       `group:"Logs and traces" help:"Serve Go profiles under /debug/pprof/."`
}

func (serveCommand) Help() string {
	return "Each flag is also a variable and a key in the --config file: --host-gap is FORAGER_HOST_GAP and host-gap."
}

// configs are the services' settings, checked.
type configs struct {
	bus          bus.Config
	subscription subscription.Config
	scheduler    scheduler.Config
	fetcher      fetcher.Config
	indexer      indexer.Config
}

func (c *serveCommand) runs(service serviceName) bool {
	return len(c.Services) == 0 || slices.Contains(c.Services, service)
}

func (c *serveCommand) configs() (all configs, err error) {
	if c.Listen == "" && c.runs(subscriptionService) {
		c.Listen = defaultListen
	}
	if all.fetcher, err = c.fetcherConfig(); err != nil {
		return all, err
	}
	all.fetcher.Region, all.fetcher.Workers, all.fetcher.Egress = c.Region, c.Workers, prefixes(c.Egress)
	if c.PublicURL != nil {
		all.fetcher.Agent.Page = c.PublicURL.JoinPath(subscription.BotPath).String()
	}
	if all.fetcher.Gate.Signer, err = c.signer(); err != nil {
		return all, fmt.Errorf("--bot-key: %w", err)
	}
	all.bus = bus.Config{
		URL: c.NATS, Credentials: c.NATSCreds, CA: c.NATSCA, Cert: c.NATSCert, Key: c.NATSKey, Replicas: c.NATSReplicas, Domain: c.NATSDomain,
	}
	all.scheduler = scheduler.Config{Sites: all.fetcher.Gate.Sites, Pins: c.Pin, MaxInterval: c.MaxInterval, Eagerness: c.Eagerness, TraceRatio: c.TraceRatio}
	all.indexer = indexer.Config{Retention: c.Retention, Search: c.Search}
	all.subscription = subscription.Config{
		Token: c.Token, Exposed: c.runs(subscriptionService) && (c.PublicURL != nil || !c.Listen.isLoopback()),
		Bot: subscription.Bot{
			Agent: c.AgentName, Contact: c.Contact, HostGap: c.HostGap, Signs: c.BotKey != "",
			FeedRobots: c.FeedRobots, ContentRobots: c.ContentRobots, ArticleRobots: c.ArticleRobots,
		},
		Outbound: all.fetcher.Gate.Guard, DefaultHub: c.Hub, LocalURL: "http://" + string(c.Listen), TagExpiry: c.TagExpiry, JaegerURL: c.JaegerURL,
	}
	if c.PublicURL != nil {
		all.subscription.PublicURL = strings.TrimSuffix(c.PublicURL.String(), "/")
	}
	// Fetchers elsewhere may reach ranges that this process was not told of.
	if c.runs(fetcherService) || len(c.AllowNet) > 0 {
		all.subscription.Guard = &all.fetcher.Gate.Guard
	}
	for _, app := range c.NATSApps {
		if err := ids.CheckName("app", app); err != nil {
			return all, fmt.Errorf("--nats-apps: %w", err)
		}
	}
	return all, errors.Join(c.contradiction(), all.subscription.Validate(), all.scheduler.Validate(), all.fetcher.Validate(), all.indexer.Validate())
}

func (c *serveCommand) signer() (*botauth.Signer, error) {
	if c.BotKey == "" {
		return nil, nil
	}
	if c.PublicURL == nil {
		return nil, errors.New("it needs --public-url, where sites look the key up")
	}
	key, err := os.ReadFile(c.BotKey)
	if err != nil {
		return nil, err
	}
	signer, err := botauth.NewSigner(key, c.PublicURL.Scheme+"://"+c.PublicURL.Host)
	if err == nil && c.BotLegacy {
		signer = signer.Legacy()
	}
	return signer, err
}

func (c *serveCommand) contradiction() error {
	public := c.PublicURL
	switch {
	case public != nil && (public.Scheme != "http" && public.Scheme != "https" || public.Host == "" || public.User != nil || public.RawQuery != ""):
		return errors.New("--public-url must be like https://forager.example.org")
	case c.NATS == "" && !c.NATSListen.isLoopback() && c.Token == "":
		return errors.New("--token is required with a --nats-listen address that is not loopback")
	case c.NATS == "" && !c.runs(subscriptionService):
		return errors.New("--nats is required: the services find each other through NATS, and only the subscription service can embed it")
	case c.runs(fetcherService) && !c.runs(schedulerService) && c.Redis == "":
		return errors.New("--redis is required: fetchers that run apart take turns at each host through it")
	case c.CacheMB < 16:
		return errors.New("--cache-mb must be at least 16")
	}
	return nil
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
