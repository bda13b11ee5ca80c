package scheduler

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/ids"
)

// Pin is the operator's choice of region for a domain or an address range.
type Pin struct {
	domain  string
	network netip.Prefix
	region  string
}

// UnmarshalText reads "example.org=eu" or "192.0.2.0/24=eu".
func (p *Pin) UnmarshalText(text []byte) error {
	what, region, found := strings.Cut(string(text), "=")
	network, notNetwork := netip.ParsePrefix(what)
	domain, notDomain := feedurl.ParseHost(what)
	if !found || notNetwork != nil && notDomain != nil {
		return fmt.Errorf("%q is not like example.org=eu or 192.0.2.0/24=eu", text)
	}
	*p = Pin{domain: strings.TrimSuffix(domain, "."), network: network, region: region}
	return ids.CheckName("region", region)
}

// Pins are tried by domain and then by address; the most specific of each wins.
type Pins []Pin

// region returns "" for a site that is not pinned. address is its server's, once that is known.
func (pins Pins) region(site string, address netip.Addr) (region string) {
	if literal, err := netip.ParseAddr(site); err == nil {
		address = literal
	}
	const domainRank = 1000 // Above any prefix's length.
	best := -1
	for _, pin := range pins {
		rank := -1
		if pin.network.Contains(address) {
			rank = pin.network.Bits()
		} else if pin.domain != "" && strings.HasSuffix("."+site, "."+pin.domain) {
			rank = domainRank + len(pin.domain)
		}
		if rank > best {
			best, region = rank, pin.region
		}
	}
	return region
}
