package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	jsonfeed "github.com/mmcdole/gofeed/json"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feed/dates"
	"github.com/feedforager/forager/pkg/feed/internal/repair"
	"github.com/feedforager/forager/pkg/feed/internal/scan"
	"github.com/feedforager/forager/pkg/feed/sanitise"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var errNotAnItem = errors.New("it is not an object with an id, a URL or any text")

// jsonFormat reads JSON Feed 1.0 and 1.1.
type jsonFormat struct {
	*reader
	base *url.URL
}

// jsonHubs is the member that gofeed does not read.
type jsonHubs struct {
	Hubs []struct{ Type, URL string }
}

func (j *jsonFormat) inherited() []byte {
	if j.base == nil {
		return nil
	}
	return []byte(j.base.String())
}

func (j *jsonFormat) head(raw []byte, base *url.URL) error {
	j.base = base
	feed, _ := repair.DecodeJSON[jsonfeed.Feed](raw, MaxTextBytes, j.note)
	if feed == nil || !isJSONFeed(feed) {
		return notAFeed("JSON, but not a JSON Feed")
	}
	info := &foragerv1.FeedInfo{
		Format:      foragerv1.FeedInfo_json,
		Title:       jsonTitle(feed.Title),
		SiteUrl:     j.url(feed.HomePageURL),
		SelfUrl:     optional(j.url(feed.FeedURL)),
		Description: line(feed.Description, maxDescriptionBytes),
		ImageUrl:    j.url(cmp.Or(feed.Icon, feed.Favicon)),
		IconUrl:     optional(j.url(feed.Favicon)),
		Language:    label(feed.Language),
		Authors:     j.people(feed.Authors, feed.Author),
	}
	if bytes.Contains(raw, []byte(`"hubs"`)) {
		if extra, _ := repair.DecodeJSON[jsonHubs](raw, MaxTextBytes, j.note); extra != nil {
			for _, hub := range extra.Hubs {
				if !strings.EqualFold(hub.Type, "rssCloud") {
					addHub(info, j.url(hub.URL))
				}
			}
		}
	}
	j.doc.Info, j.authors = info, inheritable(info.Authors)
	return nil
}

// isJSONFeed forgives a missing version, but many APIs have "items" too.
func isJSONFeed(feed *jsonfeed.Feed) bool {
	return strings.Contains(feed.Version, "jsonfeed.org") ||
		feed.Items != nil && cmp.Or(feed.Title, feed.HomePageURL, feed.FeedURL) != ""
}

func (j *jsonFormat) entry(span scan.Span) (*foragerv1.Entry, entryText, error) {
	item, tooLarge := repair.DecodeJSON[jsonfeed.Item](span.Raw, MaxTextBytes, j.note)
	if item == nil || cmp.Or(item.ID, item.URL, item.Title, item.ContentHTML, item.ContentText, item.Summary) == "" {
		return nil, entryText{}, errNotAnItem
	}
	if !utf8.Valid(span.Raw) {
		j.note("has bytes that are not valid in its charset")
	}
	e := &foragerv1.Entry{
		Guid:        boundGUID(strings.TrimSpace(item.ID)),
		ExternalUrl: optional(j.url(item.ExternalURL)),
		Title:       jsonTitle(item.Title),
		Authors:     j.people(item.Authors, item.Author),
		Published:   j.date(item.DatePublished),
		Updated:     j.date(item.DateModified),
		Language:    optional(label(item.Language)),
		ImageUrl:    optional(j.url(cmp.Or(item.Image, item.BannerImage))),
	}
	e.Url = cmp.Or(j.url(item.URL), e.GetExternalUrl(), permalink(j.base, item.ID))
	for _, tag := range item.Tags {
		e.Categories = addLabel(e.Categories, tag)
	}
	if item.Attachments != nil {
		for _, a := range *item.Attachments {
			addEnclosure(e, &foragerv1.Enclosure{
				Url: j.url(a.URL), Type: label(a.MimeType), Title: optional(label(a.Title)),
				Length: float64(max(a.SizeInBytes, 0)), DurationSeconds: optional(float64(max(a.DurationInSeconds, 0))),
			})
		}
	}
	if item.ContentHTML == "" {
		item.ContentHTML = sanitise.FromText(item.ContentText)
	}
	if !sanitise.HasTags(item.Summary) {
		item.Summary = sanitise.FromText(item.Summary)
	}
	return e, entryText{summary: markup{item.Summary, j.base}, content: markup{item.ContentHTML, j.base}, tooLarge: tooLarge}, nil
}

// jsonTitle decodes entities, which blog engines leave in although a title is plain text.
func jsonTitle(text string) string { return line(repair.UnescapeHTML(text), maxTitleBytes) }

func (j *jsonFormat) url(ref string) string { return j.link(j.base, ref) }

func (j *jsonFormat) date(text string) *timestamppb.Timestamp {
	t, err := dates.Parse(text)
	if err != nil {
		j.note(fmt.Sprintf("%.40q %v", text, err))
	}
	return timestamp(&t)
}

// people prefers version 1.1's list to 1.0's single author.
func (j *jsonFormat) people(authors []*jsonfeed.Author, single *jsonfeed.Author) (people []*foragerv1.Person) {
	if len(authors) == 0 {
		authors = []*jsonfeed.Author{single}
	}
	for _, a := range authors {
		if a != nil {
			people = addPerson(people, newPerson(a.Name, "", sanitise.URL(j.base, a.URL)))
		}
	}
	return people
}
