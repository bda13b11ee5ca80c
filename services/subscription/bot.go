package subscription

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/bus"
	"github.com/feedforager/forager/pkg/robots"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// BotPath is the page that the User-Agent links to.
const BotPath = "/bot"

const egressPath = BotPath + "/egress.json"

// Bot is what site owners are told about this fleet.
type Bot struct {
	Agent, Contact                           string
	FeedRobots, ContentRobots, ArticleRobots robots.Policy
	HostGap                                  time.Duration
	// Signs is set if requests carry a Web Bot Auth signature.
	Signs bool
}

var (
	//go:embed bot.html
	botHTML string
	botPage = template.Must(template.New("bot").Parse(botHTML))
)

func (s *Service) serveBotPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	_ = botPage.Execute(w, s.config.Bot) // It fails only if the client has gone.
}

// egressList has the form in which search engines publish their crawlers' addresses.
type egressList struct {
	CreationTime string         `json:"creationTime"`
	Prefixes     []egressPrefix `json:"prefixes"`
}

type egressPrefix struct {
	IPv4 string `json:"ipv4Prefix,omitempty"`
	IPv6 string `json:"ipv6Prefix,omitempty"`
}

func (s *Service) serveEgress(w http.ResponseWriter, r *http.Request) {
	regions, err := bus.ListRegions.Call(r.Context(), s.bus, &foragerv1.ListRegionsRequest{})
	if err != nil {
		// An empty list could end up in a firewall.
		http.Error(w, "The list is not available. Try again shortly.", http.StatusServiceUnavailable)
		return
	}
	var ranges []string
	for _, region := range regions.Regions {
		ranges = append(ranges, region.Egress...)
	}
	slices.Sort(ranges)
	list := egressList{CreationTime: time.Now().UTC().Format(time.RFC3339), Prefixes: []egressPrefix{}}
	for _, cidr := range slices.Compact(ranges) {
		if prefix, _ := netip.ParsePrefix(cidr); prefix.Addr().Is4() {
			list.Prefixes = append(list.Prefixes, egressPrefix{IPv4: cidr})
		} else {
			list.Prefixes = append(list.Prefixes, egressPrefix{IPv6: cidr})
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "max-age=3600")
	_ = json.NewEncoder(w).Encode(list)
}
