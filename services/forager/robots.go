package main

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/feedforager/forager/pkg/feedurl"
	"github.com/feedforager/forager/pkg/robots"
	"github.com/feedforager/forager/services/fetcher"
	"github.com/feedforager/forager/services/forager/terminal"
)

const barredStatus = 1

type robotsCommand struct {
	File   string         `arg:"" placeholder:"FILE" help:"A robots.txt file; - for standard input."`
	URL    string         `arg:"" help:"The URL, or just the path, to test."`
	Agent  string         `default:"Forager-Feed" help:"The crawler's token."`
	Policy *robots.Policy `enum:"named,strict,ignore" help:"strict obeys \"User-agent: *\" too; named, only a group that names the crawler. By default strict for the article crawler, and otherwise named."`
	JSON   bool           `name:"json" help:"Print one JSON object."`
}

func (robotsCommand) Help() string {
	return "It exits with 0 if the URL is allowed, 1 if it is barred, and 2 on an error."
}

type robotsReport struct {
	Allowed    bool    `json:"allowed"`
	Line       int     `json:"line"`
	Rule       string  `json:"rule"`
	CrawlDelay float64 `json:"crawl_delay"`
}

func (c *robotsCommand) policy() robots.Policy {
	switch {
	case c.Policy != nil:
		return *c.Policy
	case strings.HasSuffix(strings.ToLower(c.Agent), "-article"):
		return robots.Strict
	}
	return robots.Named
}

func (c *robotsCommand) Run(out *terminal.Printer) error {
	verdict, err := c.verdict()
	if err != nil {
		return exitError{status: usageStatus, cause: err}
	}
	word := map[bool]string{true: "allowed", false: "barred"}[verdict.Allowed]
	switch {
	case c.JSON:
		err = json.NewEncoder(out).Encode(robotsReport{verdict.Allowed, verdict.Line, verdict.Rule, verdict.CrawlDelay.Seconds()})
	case verdict.Rule == "":
		out.Line("%s: no rule applies", word)
	default:
		out.Line("%s by line %d: %s", word, verdict.Line, verdict.Rule)
	}
	if verdict.CrawlDelay > 0 && !c.JSON {
		out.Line("crawl delay: %s", verdict.CrawlDelay)
	}
	if err = cmp.Or(err, out.Flush()); err != nil {
		return exitError{status: usageStatus, cause: err}
	}
	if !verdict.Allowed {
		return exitError{status: barredStatus}
	}
	return nil
}

func (c *robotsCommand) verdict() (robots.Verdict, error) {
	url := c.URL
	if url == "" || strings.HasPrefix(url, "/") {
		url = "http://site" + url
	}
	address, err := feedurl.Parse(url)
	if err != nil {
		return robots.Verdict{}, err
	}
	file, err := openInput(c.File)
	if err != nil {
		return robots.Verdict{}, unreadable(c.File, err)
	}
	defer file.Close()
	body, err := io.ReadAll(io.LimitReader(file, robots.MaxBytes+1))
	if err != nil {
		return robots.Verdict{}, unreadable(c.File, err)
	}
	return robots.Parse(body).Check(c.policy(), fetcher.RobotsNames(c.Agent), address.URL()), nil
}
