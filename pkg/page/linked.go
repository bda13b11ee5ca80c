package page

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// maxLinkedBytes is how much JSON-LD is read from one page.
const maxLinkedBytes = 256 << 10

// linkedData is what a page says of itself in schema.org's terms, as JSON-LD.
type linkedData struct {
	headline, description, image, published, site string
	article                                       bool
	bytesRead                                     int
}

func (l *linkedData) read(script string) {
	if l.bytesRead+len(script) > maxLinkedBytes {
		return
	}
	l.bytesRead += len(script)
	// Any value in JSON-LD may be a string, an object or a list of either.
	var value any
	// Raw line ends in strings are the commonest fault.
	if json.Unmarshal([]byte(strings.Join(strings.Fields(script), " ")), &value) == nil {
		l.note(value)
	}
}

func (l *linkedData) note(value any) {
	switch value := value.(type) {
	case []any:
		for _, member := range value {
			l.note(member)
		}
	case map[string]any:
		l.noteThing(value)
		l.note(value["@graph"])
		l.note(value["mainEntity"])
	}
}

func (l *linkedData) noteThing(thing map[string]any) {
	kind := linkedString(thing["@type"], "")
	hasKind := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(kind, suffix) })
	}
	switch {
	case hasKind("WebSite"):
		l.site = cmp.Or(l.site, linkedString(thing["name"], "@value"))
	case hasKind("Article", "Posting", "Page", "Product", "Recipe", "Review", "Episode", "VideoObject"):
		l.article = l.article || hasKind("Article", "BlogPosting")
		l.headline = cmp.Or(l.headline, linkedString(thing["headline"], "@value"))
		l.description = cmp.Or(l.description, linkedString(thing["description"], "@value"))
		l.image = cmp.Or(l.image, linkedString(thing["image"], "url"))
		l.published = cmp.Or(l.published, linkedString(thing["datePublished"], "@value"))
		l.site = cmp.Or(l.site, linkedString(thing["publisher"], "name"))
	}
}

// linkedString returns a string, the first of a list, or an object's value for key.
func linkedString(value any, key string) string {
	switch value := value.(type) {
	case string:
		return value
	case map[string]any:
		return linkedString(value[key], key)
	case []any:
		if len(value) > 0 {
			return linkedString(value[0], key)
		}
	}
	return ""
}
