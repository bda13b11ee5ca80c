// Package repair rewrites a feed's head, or one entry, as XML that gofeed reads
// without loss: well-formed, in UTF-8, with the usual prefixes and spellings,
// and with nothing that is not going to be used.
package repair

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/feedforager/forager/pkg/feed/dates"
	"github.com/feedforager/forager/pkg/feed/internal/scan"
	"github.com/feedforager/forager/pkg/feed/sanitise"
)

const (
	// maxElements bounds what gofeed builds for one fragment.
	maxElements = 2000
	// maxRepeats keeps one repeated element from using all of maxElements.
	maxRepeats   = 200
	maxNameBytes = 64
)

// Fragment is a feed document for gofeed that holds only a head or one entry.
// It is valid until the Mender's next call.
type Fragment struct {
	XML []byte
	// Atom tells which of gofeed's parsers to use.
	Atom bool
	// Language is the head's xml:lang, or an entry's where it differs.
	Language string
	// Base is the URL that the head or entry is relative to. It may be nil.
	Base *url.URL
}

// Mender repairs the parts of one document: first its head, then any entries.
type Mender struct {
	entities map[string]string
	note     func(string)
	// outer is the scope that entries lie in.
	outer scope

	atom    bool
	out     []byte
	values  []Value
	repeats map[string]int
	written int
}

// New returns a Mender that knows a DOCTYPE's entities and describes each repair to note.
func New(entities map[string]string, note func(string)) *Mender {
	return &Mender{entities: entities, note: note, out: make([]byte, 0, 1024), repeats: map[string]int{}}
}

// Head repairs a document's root element, from which the entries have been cut.
// It reports false if there is no feed or channel in it.
func (m *Mender) Head(head []byte, base *url.URL) (Fragment, bool) {
	m.outer = scope{base: base}
	root := scan.Span{Raw: head}.Element()
	m.outer = m.enterOwn(m.outer, root)
	_, local := scan.SplitName(root.Name)
	if scan.Is(local, "feed") {
		m.begin(true, "<feed>")
		m.children(root.Inner, m.outer, atomFeed)
		return m.finish("</feed>", m.outer), true
	}
	m.begin(false, "<rss><channel>")
	found, rootScope := !scan.Is(local, "rdf"), m.outer
	for el := range scan.Children(root.Inner) {
		if _, name := scan.SplitName(el.Name); scan.Is(name, "channel") {
			found, m.outer = true, m.enterOwn(rootScope, el)
			m.children(el.Inner, m.outer, rssChannel)
		} else {
			// RSS 1.0 puts the image beside the channel, and some feeds everything.
			m.element(el, rootScope, rssChannel)
		}
	}
	return m.finish("</channel></rss>", m.outer), found
}

// Context returns what entries inherit from the head, for their fingerprints.
func (m *Mender) Context() []byte {
	context := m.outer.appendTo(make([]byte, 0, 256))
	for _, name := range slices.Sorted(maps.Keys(m.entities)) {
		context = fmt.Appendf(context, "\x00%s=%s", name, m.entities[name])
	}
	return context
}

// Entry repairs one item or entry.
func (m *Mender) Entry(el scan.Element) Fragment {
	inner := m.enterOwn(m.outer, el)
	if inner.language == m.outer.language {
		inner.language = ""
	}
	if _, local := scan.SplitName(el.Name); scan.Is(local, "entry") {
		m.begin(true, "<feed><entry>")
		m.children(el.Inner, inner, atomEntry)
		return m.finish("</entry></feed>", inner)
	}
	m.begin(false, "<rss><item>")
	if about := scan.Attr(el.Attrs, "rdf:about"); about != nil {
		m.wrap("guid", m.short(about))
	}
	m.children(el.Inner, inner, rssItem)
	return m.finish("</item></rss>", inner)
}

func (m *Mender) enterOwn(outer scope, el scan.Element) scope {
	inner := m.enter(outer, el.Attrs)
	inner.adopt(el.Name)
	return inner
}

func (m *Mender) begin(atom bool, startTags string) {
	m.atom, m.out, m.values, m.written = atom, append(m.out[:0], startTags...), m.values[:0], 0
	clear(m.repeats)
}

func (m *Mender) finish(endTags string, s scope) Fragment {
	m.out = append(m.out, endTags...)
	return Fragment{XML: m.out, Atom: m.atom, Language: s.language, Base: s.base}
}

func (m *Mender) children(content []byte, s scope, v vocabulary) {
	for el := range scan.Children(content) {
		m.element(el, s, v)
	}
}

func (m *Mender) element(el scan.Element, outer scope, v vocabulary) {
	s := m.enter(outer, el.Attrs)
	prefix, local := scan.SplitName(el.Name)
	space := s.vocabulary(prefix)
	r, known := v.lookup(space, local)
	if space == "atom" && (m.atom || !known) {
		r, known = v.lookup(native, local)
	}
	if !known || !m.admit(r) {
		return
	}
	if el.Unclosed {
		m.note(fmt.Sprintf("<%s> has no end tag", sanitise.Chars(string(el.Name))))
	}
	switch r.role {
	case date:
		m.date(r.as, el)
	case person:
		m.person(r.as, el, s)
	default:
		m.write(r, el, s)
	}
}

func (v vocabulary) lookup(space string, local []byte) (rule, bool) {
	if len(local) > maxNameBytes {
		return rule{}, false
	}
	key := append(make([]byte, 0, 2*maxNameBytes), space...)
	if space != native {
		key = append(key, ':')
	}
	for _, c := range local {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		key = append(key, c)
	}
	r, known := v[string(key)]
	return r, known
}

func (m *Mender) admit(r rule) bool {
	if m.written >= maxElements || m.repeats[r.as] >= maxRepeats {
		m.note("has too many elements; the last were left out")
		return false
	}
	m.written++
	m.repeats[r.as]++
	return true
}

// write leaves out an element that says nothing, as gofeed would let it replace
// an earlier one of its name.
func (m *Mender) write(r rule, el scan.Element, s scope) {
	from := len(m.out)
	m.out = append(append(m.out, '<'), r.as...)
	// Value deals with a text's type, which gofeed would apply to the reference.
	wroteAttrs := m.attrs(el.Attrs, s, r.role == aside && r.as != "link")
	if m.atom && r.as == "link" && scan.Attr(el.Attrs, "href") == nil && !isBlank(el.Inner) {
		// The address is in the content, as RSS would have it.
		m.out = sanitise.AppendAttr(m.out, "href", m.setAside(Value{raw: el.Inner, base: s.base}))
	}
	m.out = append(m.out, '>')
	contentFrom := len(m.out)
	switch {
	case r.role == parent:
		m.children(el.Inner, s, r.children)
	case isBlank(el.Inner):
	case r.role == aside:
		m.out = append(m.out, m.setAside(Value{raw: el.Inner, attrs: el.Attrs, base: s.base})...)
	default:
		m.out = sanitise.AppendEscaped(m.out, m.short(el.Inner))
	}
	if !wroteAttrs && len(m.out) == contentFrom {
		m.out = m.out[:from]
		return
	}
	m.endTag(r.as)
}

func isBlank(content []byte) bool {
	content = bytes.TrimSpace(content)
	return len(content) == 0 || string(content) == "<![CDATA[]]>"
}

func (m *Mender) attrs(body []byte, s scope, onlyURLs bool) (wrote bool) {
	seen := make([]string, 0, 8)
	for name, value := range scan.Attrs(body) {
		prefix, local := scan.SplitName(name)
		r, known := attributes.lookup(native, local)
		ours := len(prefix) == 0 || s.vocabulary(prefix) != foreign
		if !known || !ours || onlyURLs && r.role != aside || slices.Contains(seen, r.as) {
			continue
		}
		if seen = append(seen, r.as); r.role == aside {
			m.out = sanitise.AppendAttr(m.out, r.as, m.setAside(Value{raw: value, base: s.base}))
		} else {
			m.out = sanitise.AppendAttr(m.out, r.as, m.short(value))
		}
	}
	return len(seen) > 0
}

func (m *Mender) date(name string, el scan.Element) {
	text := m.short(el.Inner)
	t, err := dates.Parse(text)
	if err != nil {
		m.note(fmt.Sprintf("%.40q %v", text, err))
	}
	if !t.IsZero() {
		m.wrap(name, t.Format(time.RFC3339Nano))
	}
}

// person writes an Atom person, which in RSS is an extension and so may repeat.
func (m *Mender) person(name string, el scan.Element, s scope) {
	if !m.atom {
		name = "atom:author"
	}
	m.startTag(name)
	from := len(m.out)
	if m.children(el.Inner, s, personParts); len(m.out) == from {
		m.wrap("name", m.short(el.Inner))
	}
	m.endTag(name)
}

func (m *Mender) wrap(name, text string) {
	m.startTag(name)
	m.out = sanitise.AppendEscaped(m.out, text)
	m.endTag(name)
}

func (m *Mender) startTag(name string) { m.out = append(append(append(m.out, '<'), name...), '>') }

func (m *Mender) endTag(name string) { m.out = append(append(append(m.out, "</"...), name...), '>') }
