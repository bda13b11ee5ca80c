package console

import (
	"net/http"
	"strings"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

type hostsPage struct {
	frame
	Hosts panel[foragerv1.ListHostsResponse]
}

func (c *Console) showHosts(w http.ResponseWriter, r *http.Request) {
	page, calls := &hostsPage{frame: c.frame(r, "Hosts", "hosts")}, c.loader(r)
	load(calls, &page.Hosts, c.API.ListHosts,
		&foragerv1.ListHostsRequest{Query: strings.TrimSpace(page.Query.Get("q")), PageSize: pageSize, PageToken: page.Query.Get("page")})
	calls.Wait()
	c.render(w, "hosts", page)
}
