package sanitise

import (
	"strings"

	"golang.org/x/net/html"
)

// Strip returns the text of markup that HTML or FromText wrote, with its spacing as
// it falls. It is several times as fast as Text, since such markup needs no tokeniser.
func Strip(sanitised string) string {
	var text strings.Builder
	text.Grow(len(sanitised))
	for sanitised != "" {
		before, rest, _ := strings.Cut(sanitised, "<")
		text.WriteString(html.UnescapeString(before))
		var tag string
		tag, sanitised, _ = strings.Cut(rest, ">")
		if name, _, _ := strings.Cut(strings.TrimPrefix(tag, "/"), " "); name == "br" || elements[name].is(block) {
			text.WriteByte(' ')
		}
	}
	return text.String()
}
