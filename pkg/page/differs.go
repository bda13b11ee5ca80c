package page

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/feedforager/forager/pkg/identity"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// Differs reports whether a page really changed between two readings: in its
// title, the words of its text, its addresses or noindex. Nil is no reading.
func Differs(before, after *foragerv1.Page) bool {
	if before == nil || after == nil {
		return before != after
	}
	return before.Noindex != after.Noindex ||
		!sameAddress(before.Url, after.Url) || !sameAddress(before.CanonicalUrl, after.CanonicalUrl) ||
		!sameWords(before.Title, after.Title) || !sameWords(before.Text, after.Text)
}

func sameAddress(a, b string) bool {
	return origin(a) == origin(b) && identity.SameLocation(a, b)
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

// restless matches what changes on a page by itself, beyond what does so in a feed.
// A time without seconds is a clock only where it is alone or called one: "doors
// open at 19:30" is content.
var restless = regexp.MustCompile(`(?im)` + strings.Join([]string{
	`(https?://[^\s?]+)\?\S+`,
	`(?:\d{4}-\d\d-\d\d[ t]|\b)\d?\d:\d\d:\d\d(?:\.\d+)?(?: ?[ap]m\b)?`,
	`(?:^|\b(?:time(?: is)?(?: now)?|now|as of|today(?: at)?|yesterday(?: at)?):? )\d?\d:\d\d(?: ?[ap]m)?(?: utc| gmt)?\.?$`,
	`\b(?:\d+|an?|one|a few) ?(?:s|m|h|d|(?:sec|second|min|minute|hr|hour|day|week)s?) ago\b|\bjust now\b|\b(?:generated|rendered|loaded) in [\d.]+`,
	`\b(?:vor|il y a|hace|há) \d+ (?:se[ckg]|min|stund|heure|hora|tag|jour|d[ií]a)\pL*|\d+ (?:minut|or|giorn)\pL fa\b|\d+ \pL+ (?:geleden|назад)`,
	`\d+ ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日)前|\d+ ?(?:초|분|시간|일) 전|(?:阅读|浏览|评论|閲覧)(?:数|量|次数)?[:： (（]*\d+`,
	`\d[\d,.]*k? (?:(?:users|people|members|guests|visitors) (?:are )?(?:online|viewing|watching)|followers|subscribers)\b`,
	`\b(?:visitors?(?: number| no\.)?[:# ]+\d[\d,.]*|(?:viewed|read|shared) \d[\d,.]* times)`,
}, "|"))

func sameWords(a, b string) bool {
	return a == b || identity.SameText(restless.ReplaceAllString(a, "$1"), restless.ReplaceAllString(b, "$1"))
}
