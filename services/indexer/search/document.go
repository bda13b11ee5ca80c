package search

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feed/sanitise"
	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// maxFieldBytes is how much of one field is read.
const maxFieldBytes = 512 << 10

// key names a document: an entry by its feed's number and its identity, or a page or a show by own.
type key struct{ feed, identity int64 }

// own is the identity of what a row of the feeds table says of itself. Entries' identities are hashes.
const own = 0

// document is something that can be found.
type document struct {
	key
	// result has all but the snippet and the score.
	result *foragerv1.SearchResult
	apps   []string
	// unlisted is set if the publisher asks directories not to list it.
	unlisted bool
	// dated is in seconds.
	dated int64
	// markup and then text make the body.
	markup, text []string
}

// listed reports whether anything of a feed's is to be indexed.
func (s Scope) listed(feed *recordsv1.IndexedFeed) bool {
	return len(feed.GetApps()) > 0 && (s == All || s == Podcasts && feed.Info.GetPodcast())
}

// ownDocument returns a page or a podcast's show, or nil if the feed is neither or may not be found.
func ownDocument(feed *recordsv1.IndexedFeed) *document {
	d := &document{key: key{feed.Number, own}, apps: feed.Apps}
	if page := feed.Page.GetPage(); page != nil && !page.Noindex {
		d.result = &foragerv1.SearchResult{Kind: foragerv1.SearchResult_page, Url: page.Url, Title: page.Title, Language: page.Language, Published: page.Published}
		d.dated, d.text = cmp.Or(page.Published, feed.Page.Changed).GetSeconds(), []string{page.Text, page.Description}
	} else if info := feed.Info; info.GetPodcast() {
		d.result = &foragerv1.SearchResult{Kind: foragerv1.SearchResult_podcast, Url: info.SiteUrl, Title: info.Title, Language: info.Language}
		d.dated, d.unlisted = feed.WatchedSince.GetSeconds(), info.Show.GetBlocked()
		d.text = slices.Concat([]string{info.Description, info.Show.GetSubtitle()},
			names(info.Authors), names(info.Show.GetPeople()), info.Categories, info.Show.GetKeywords())
	} else {
		return nil
	}
	d.result.Id, d.result.Feed = feed.Id, &foragerv1.FeedRef{Id: feed.Id}
	return d
}

// entryDocuments returns a feed's entries that meet a condition, whose first parameter is $2.
func entryDocuments(tx *store.Tx, feed *recordsv1.IndexedFeed, each func(*document) error, condition string, args ...any) {
	tx.Each(func(row store.Row) error {
		d := &document{key: key{feed: feed.Number}, apps: feed.Apps}
		entry, article := &foragerv1.Entry{}, &recordsv1.Article{}
		if err := row.Scan(&d.identity, &d.dated, store.Into(entry), store.Into(article)); err != nil {
			return err
		}
		d.result = &foragerv1.SearchResult{
			Id: entry.Id, Url: entry.Url, Title: entry.Title, Feed: &foragerv1.FeedRef{Id: feed.Id},
			Language: cmp.Or(entry.GetLanguage(), feed.Info.GetLanguage()), Published: cmp.Or(entry.Published, entry.Updated),
		}
		d.dated = cmp.Or(d.result.Published, &timestamppb.Timestamp{Seconds: d.dated}).Seconds
		d.unlisted = feed.Info.GetShow().GetBlocked() || entry.Episode.GetBlocked()
		if d.markup = []string{entry.ContentHtml}; entry.Summary != entry.ContentHtml {
			d.markup = append(d.markup, entry.Summary)
		}
		if !article.Noindex {
			d.text = []string{article.Text}
		}
		d.text = slices.Concat(d.text, []string{entry.Episode.GetSubtitle()},
			names(entry.Authors), names(entry.Episode.GetPeople()), entry.Categories, entry.Episode.GetKeywords())
		return each(d)
	}, `SELECT identity, dated, record, article FROM entries WHERE feed = $1 AND `+condition, append([]any{feed.Number}, args...)...)
}

func names[Person interface{ GetName() string }](people []Person) (all []string) {
	for _, person := range people {
		all = append(all, person.GetName())
	}
	return all
}

// body is all of a document's text but the title.
func (d *document) body() string {
	var fields []string
	for _, markup := range d.markup {
		fields = append(fields, sanitise.Strip(sanitise.Clip(markup, maxFieldBytes)))
	}
	for _, text := range d.text {
		fields = append(fields, sanitise.Clip(text, maxFieldBytes))
	}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), string(fieldBreak))
}

func (d *document) tags() []string {
	tags := slices.Concat([]string{feedTag(d.feed), kindTag(d.result.Kind)}, dateTags(d.dated), languageTags(d.result.Language))
	for _, app := range d.apps {
		tags = append(tags, appTag(app))
	}
	if d.unlisted {
		tags = append(tags, unlistedTag)
	}
	return tags
}

// row is a document as it is indexed.
type row struct {
	key
	// number rises in the order in which documents were first indexed.
	number      int64
	dated       int64
	title, body prints
	tokens      string
}

func (d *document) row(tokens *tokenSet) *row {
	r := &row{key: d.key, dated: d.dated}
	r.title = analyse(d.result.Title, func(token []byte, _ bool) {
		tokens.add("", token)
		tokens.add(titleSign, token)
	})
	r.body = analyse(d.body(), func(token []byte, _ bool) { tokens.add("", token) })
	for _, tag := range d.tags() {
		tokens.add(tag, nil)
	}
	r.tokens = tokens.take()
	return r
}

func feedByNumber(tx *store.Tx, number int64) *recordsv1.IndexedFeed {
	return store.Record[recordsv1.IndexedFeed](tx, `SELECT record FROM feeds WHERE number = $1`, number)
}
