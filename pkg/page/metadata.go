package page

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/publicsuffix"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/feed/dates"
	"github.com/feedforager/forager/pkg/feed/sanitise"
	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/page/internal/tree"
)

const (
	maxTags     = 16
	maxHeadings = 8
)

// metadata is what a page says of itself.
type metadata struct {
	address, base *url.URL
	// values holds each meta element's content under its name, property or
	// itemprop, and each link's address under "link:" and its relation.
	values    map[string][]string
	linked    linkedData
	lang      string
	titleText string
	// headings are the h1 elements, but for the masthead, which links to the home page.
	headings []string
	// subheadings are the letters of the first h2 elements.
	subheadings []string
	masthead    string
	tags        []string
}

func readMetadata(doc tree.Document, address string) *metadata {
	m := &metadata{
		address: sanitise.Rebase(nil, address),
		values:  map[string][]string{},
		lang:    cmp.Or(tree.Attr(doc.HTML, "lang"), tree.Attr(doc.HTML, "xml:lang"), tree.Attr(doc.Body, "lang")),
	}
	tree.Walk(doc.Body, func(n *html.Node) bool {
		m.note(n)
		return n.DataAtom != atom.Svg && n.DataAtom != atom.Template
	})
	m.base = sanitise.Rebase(m.address, m.first("link:base"))
	return m
}

func (m *metadata) note(n *html.Node) {
	switch n.DataAtom {
	case atom.Meta:
		for _, key := range []string{"name", "property", "itemprop", "http-equiv"} {
			m.add("", tree.Attr(n, key), tree.Attr(n, "content"))
		}
	case atom.Link:
		m.add("link:", tree.Attr(n, "rel"), tree.Attr(n, "href"))
	case atom.Base:
		m.add("link:", "base", tree.Attr(n, "href"))
	case atom.Title:
		m.titleText = cmp.Or(m.titleText, line(tree.Text(n), maxTitleBytes))
	case atom.H1:
		m.noteHeading(n)
	case atom.H2:
		if len(m.subheadings) < maxHeadings {
			m.subheadings = append(m.subheadings, letters(line(tree.Text(n), maxTitleBytes)))
		}
	case atom.Script:
		if app := strings.TrimSpace(tree.Attr(n, "data-forager")); len(m.tags) < maxTags && ids.CheckName("app", app) == nil && !slices.Contains(m.tags, app) {
			m.tags = append(m.tags, app)
		}
		if tree.IsLinkedData(n) {
			m.linked.read(tree.Text(n))
		}
	default:
		if strings.EqualFold(tree.Attr(n, "itemprop"), "datePublished") {
			m.add("", "datepublished", cmp.Or(tree.Attr(n, "datetime"), tree.Attr(n, "content")))
		} else if n.DataAtom == atom.Time && len(m.values["time:"]) == 0 {
			m.add("", "time:", tree.Attr(n, "datetime"))
		}
	}
}

func (m *metadata) noteHeading(h1 *html.Node) {
	if len(m.headings) == maxHeadings {
		return
	}
	text := line(tree.Text(h1), maxTitleBytes)
	for n := range h1.Descendants() {
		if href := tree.Attr(n, "href"); m.masthead == "" && href != "" && sanitise.URL(m.address, href) == sanitise.URL(m.address, "/") {
			m.masthead, text = text, ""
			break
		}
	}
	m.headings = append(m.headings, text)
}

func (m *metadata) add(prefix, names, value string) {
	const maxNamesBytes = 100
	if value = strings.TrimSpace(value); value == "" || len(names) > maxNamesBytes {
		return
	}
	for name := range strings.FieldsSeq(strings.ToLower(names)) {
		m.values[prefix+name] = append(m.values[prefix+name], value)
	}
}

// each returns the first value under each of the names that has one.
func (m *metadata) each(names ...string) (values []string) {
	for _, name := range names {
		if all := m.values[name]; len(all) > 0 {
			values = append(values, all[0])
		}
	}
	return values
}

func (m *metadata) first(names ...string) string { return cmp.Or(m.each(names...)...) }

// firstURL returns the first reference that is a web address.
func (m *metadata) firstURL(refs []string) string {
	for _, ref := range refs {
		if address := sanitise.URL(m.base, ref); address != "" {
			return address
		}
	}
	return ""
}

// domain returns the registered domain of the page, or its host if it has none.
func (m *metadata) domain() string {
	if m.address == nil {
		return ""
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(m.address.Hostname())
	return cmp.Or(domain, m.address.Hostname())
}

// topics returns the keywords that the page claims.
func (m *metadata) topics() []string {
	claimed := strings.Join(slices.Concat(m.values["article:tag"], m.each("news_keywords", "keywords")), ",")
	return strings.FieldsFunc(line(claimed, maxDescriptionBytes), func(r rune) bool { return strings.ContainsRune(",;，、", r) })
}

func (m *metadata) isArticle() bool {
	return m.linked.article || strings.EqualFold(m.first("og:type"), "article")
}

func (m *metadata) description() string {
	return plain(cmp.Or(m.first("og:description", "description", "twitter:description", "dc.description"), m.linked.description), maxDescriptionBytes)
}

func (m *metadata) image() string {
	return m.firstURL(append(m.each("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src", "link:image_src"), m.linked.image))
}

func (m *metadata) canonical() string { return m.firstURL(m.each("link:canonical", "og:url")) }

func (m *metadata) language(header string) string {
	return cmp.Or(m.lang, m.first("content-language"), header, m.first("og:locale", "dc.language"))
}

func (m *metadata) published() *timestamppb.Timestamp {
	spellings := slices.Concat(m.each("article:published_time"), []string{m.linked.published},
		m.each("datepublished", "article:published", "og:published_time", "citation_publication_date", "dcterms.issued",
			"dc.date.issued", "dcterms.created", "dc.date", "parsely-pub-date", "pubdate", "publishdate", "date"))
	if m.isArticle() {
		spellings = append(spellings, m.first("time:"))
	}
	for _, spelling := range spellings {
		// Software writes the start of its calendar for a date that it lacks.
		if t, _ := dates.Parse(spelling); t.Year() > 1 && t.Unix() != 0 {
			return timestamppb.New(t)
		}
	}
	return nil
}

// plain reads a value that should be text, which many sites escape twice or fill with markup.
func plain(value string, limit int) string {
	if value = sanitise.Clip(value, 4*limit); sanitise.HasTags(value) {
		return line(sanitise.Text(value), limit)
	}
	if strings.Contains(value, ";") {
		value = html.UnescapeString(value)
	}
	return line(value, limit)
}
