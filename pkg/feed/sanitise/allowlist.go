package sanitise

import (
	"strings"

	"github.com/feedforager/forager/pkg/internal/wordset"
)

type trait uint8

const (
	// void elements have no content and no end tag.
	void trait = 1 << iota
	// block elements end an open paragraph, and separate words in plain text.
	block
	// hidden elements are dropped together with their content.
	hidden
	// drawing elements are kept only inside <svg>.
	drawing
)

type element struct {
	name   string
	traits trait
	// attrs maps each allowed name to itself, so a lookup by bytes gives a string.
	attrs map[string]string
}

func (e *element) is(t trait) bool { return e != nil && e.traits&t != 0 }

// group is a row of the allow-list. Names and attrs are separated by spaces.
type group struct {
	names  string
	traits trait
	attrs  string
}

const (
	globalAttrs = "title lang dir"
	paintAttrs  = "fill fill-rule fill-opacity stroke stroke-width stroke-linecap stroke-linejoin opacity transform"
	mathAttrs   = "display displaystyle mathvariant stretchy fence separator accent linethickness columnalign xmlns"
)

// elements is the allow-list. An element that is not here loses its tags and
// keeps its text. There is no style, class, id or name: they would let an entry
// restyle or take over the page that shows it.
var elements = index([]group{
	{"abbr acronym b bdi bdo big cite code dfn em i kbd mark picture rp rt ruby s samp small span strike strong sub sup tt u var", 0, ""},
	{"address article aside center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header li p pre section summary ul", block, ""},
	{"caption table tbody tfoot thead tr", block, ""},
	{"td th", block, "colspan rowspan scope align"},
	{"colgroup", 0, "span"},
	{"col", void, "span"},
	{"a", 0, "href hreflang"},
	{"blockquote", block, "cite"},
	{"q", 0, "cite"},
	{"del ins time", 0, "cite datetime"},
	{"details", block, "open"},
	{"ol", block, "start reversed type"},
	{"br wbr", void, ""},
	{"hr", void | block, ""},
	{"img", void, "src srcset sizes alt width height"},
	{"audio video", 0, "src poster controls loop muted width height"},
	{"source", void, "src srcset sizes type media"},
	{"track", void, "src kind srclang label"},
	{"math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics", 0, mathAttrs},
	{"svg", 0, "width height viewbox version baseprofile xmlns " + paintAttrs},
	{"g circle ellipse line path polygon polyline rect text tspan desc", drawing, "cx cy r rx ry x y x1 y1 x2 y2 d points width height " + paintAttrs},
	{"title", drawing | hidden, ""},
	{"annotation annotation-xml button defs foreignobject iframe noembed noframes script select style template textarea", hidden, ""},
})

// impliedEnds lists, for an element whose end tag is optional, the start tags that end it.
var impliedEnds = map[string]map[string]bool{
	"li": wordset.Of("li"),
	"dt": wordset.Of("dt dd"),
	"dd": wordset.Of("dt dd"),
	"td": wordset.Of("td th tr tbody tfoot"),
	"th": wordset.Of("td th tr tbody tfoot"),
	"tr": wordset.Of("tr tbody tfoot"),
}

var contactSchemes = wordset.Of("mailto tel sms xmpp geo magnet")

func index(groups []group) map[string]*element {
	byName := map[string]*element{}
	for _, g := range groups {
		attrs := map[string]string{}
		for name := range strings.FieldsSeq(globalAttrs + " " + g.attrs) {
			attrs[name] = name
		}
		for name := range strings.FieldsSeq(g.names) {
			byName[name] = &element{name: name, traits: g.traits, attrs: attrs}
		}
	}
	return byName
}
