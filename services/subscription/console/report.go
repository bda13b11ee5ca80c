package console

import (
	"net/http"

	"github.com/feedforager/forager/pkg/accessreport"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

type reportPage struct {
	frame
	Report panel[foragerv1.GetAccessReportResponse]
}

func (c *Console) showReport(w http.ResponseWriter, r *http.Request) {
	page, calls := &reportPage{frame: c.frame(r, "Access report", "report")}, c.loader(r)
	query := fields{Values: page.Query}
	request := &foragerv1.GetAccessReportRequest{
		Host: query.text("host"), App: query.text("app"), WeeksAgo: query.number("weeks_ago"), PageSize: pageSize, PageToken: query.text("page"),
		Crawler: choice[foragerv1.Crawler_Name](&query, "crawler", foragerv1.Crawler_Name_value),
	}
	if query.err != nil {
		c.refuse(w, r, query.err)
		return
	}
	load(calls, &page.Report, c.API.GetAccessReport, request)
	calls.Wait()
	c.render(w, "report", page)
}

func (*reportPage) MostWeeksAgo() int { return accessreport.Weeks - 1 }

// CSV returns the address of the whole report, under the same filters.
func (p *reportPage) CSV() string { return address("report-csv", with(p.Query, "page", "")) }
