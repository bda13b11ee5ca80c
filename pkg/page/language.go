package page

import (
	"strings"

	"github.com/RadhiFadlillah/whatlanggo"
	"golang.org/x/text/language"

	"github.com/feedforager/forager/pkg/feed/sanitise"
)

const (
	sampleBytes = 2 << 10
	// minSampleBytes is the least text that can outweigh a declaration.
	minSampleBytes   = 100
	maxLanguageBytes = 35
)

// pageLanguage trusts the declaration, unless it is the "en" that templates come with.
func pageLanguage(declared, text string) string {
	first, _, _ := strings.Cut(declared, ",")
	tag, err := language.Parse(line(first, maxLanguageBytes))
	base, confidence := tag.Base()
	known := err == nil && confidence == language.Exact
	if known && (base.String() != "en" || len(text) < minSampleBytes) {
		return tag.String()
	}
	info := whatlanggo.Detect(sanitise.Clip(text, sampleBytes))
	switch {
	case info.IsReliable() && (!known || info.Lang != whatlanggo.Eng):
		return info.Lang.Iso6391()
	case known:
		return tag.String()
	}
	return ""
}
