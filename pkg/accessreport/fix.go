package accessreport

import (
	"cmp"
	"strings"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// In a fix, {token} is the crawler's name in robots.txt and the User-Agent, and {thing} is what it reads.
var fixes = map[foragerv1.Failure_Cause]string{
	foragerv1.Failure_unknown:         "Nothing: the fault is the crawler's, and its log may say more.",
	foragerv1.Failure_dns:             "Check that the domain has not expired, and that public DNS has an A or AAAA record for the host.",
	foragerv1.Failure_connection:      "Check that the web server is running on this port, and that no firewall turns away the crawler's addresses.",
	foragerv1.Failure_tls:             "Serve a certificate that is in date, names this host and comes with its full chain, over TLS 1.2 or later.",
	foragerv1.Failure_timeout:         "Have the server answer within 20 seconds, as by caching the {thing}, and check that no firewall drops the crawler's requests.",
	foragerv1.Failure_refused_address: "Point the host at a public address. If it is meant to be private, whoever runs the crawler can allow it with --allow-net.",
	foragerv1.Failure_not_found:       "Put the {thing} back, or redirect to its new address with 301. If it is gone for good, answer 410.",
	foragerv1.Failure_removed:         "Nothing, if the {thing} is meant to be gone. If not, stop answering 410 and ask whoever runs the crawler to try it again.",
	foragerv1.Failure_unauthorized:    "Let the {thing} be read without a login.",
	foragerv1.Failure_bot_wall:        "Exempt this URL, or the User-Agent {token}, from the browser challenge of your CDN or firewall.",
	foragerv1.Failure_throttled:       "Raise the rate limit for {token}, or give it a Crawl-delay in robots.txt. A 503 may also mean that the server is down or overloaded.",
	foragerv1.Failure_server_error:    "Look in the server's error log for requests from {token} at these times, and mend what fails.",
	foragerv1.Failure_http_status:     "Have the server answer a plain GET of this URL, with no cookies, with 200 and the {thing}.",
	foragerv1.Failure_redirect:        "Redirect straight to the final http or https address, with no loop and no need for cookies.",
	foragerv1.Failure_too_large:       "Make the {thing} smaller than the limit that it passed.",
	foragerv1.Failure_not_a_feed:      "Serve RSS, Atom or JSON Feed at this URL, or redirect it to the feed with 301.",
	foragerv1.Failure_robots:          `To let it in, remove that rule from robots.txt, or give "User-agent: {token}" a group that allows the path. If you mean to keep it out, do nothing.`,
	foragerv1.Failure_bad_response:    "Check that the server, and any proxy before it, sends the whole body with a true Content-Length and Content-Encoding.",
	foragerv1.Failure_forbidden:       "Allow {token} in the access rules of your server, CDN or firewall, including any rules by country or address.",
	foragerv1.Failure_not_a_page:      "Serve HTML whose text is there without running scripts. Nothing is needed if the URL is meant to be a file.",
}

// feedFixes stand in where a feed has more ways out than a page.
var feedFixes = map[foragerv1.Failure_Cause]string{
	foragerv1.Failure_unauthorized: "Let the feed be read without a login. If it is private, its subscribers must subscribe again with a credential that works.",
	foragerv1.Failure_too_large:    "List fewer entries in the feed, or shorter ones.",
}

// Fix says what a site's owner can do about a failure. agent is the fleet's name, as in --agent-name.
func Fix(agent string, crawler foragerv1.Crawler_Name, cause foragerv1.Failure_Cause) string {
	fix, thing := cmp.Or(fixes[cause], fixes[foragerv1.Failure_unknown]), "page"
	if crawler == foragerv1.Crawler_feed {
		fix, thing = cmp.Or(feedFixes[cause], fix), "feed"
	}
	name := crawler.String()
	token := agent + "-" + strings.ToUpper(name[:1]) + name[1:]
	return strings.ReplaceAll(strings.ReplaceAll(fix, "{thing}", thing), "{token}", token)
}
