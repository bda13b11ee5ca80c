package page

import (
	"cmp"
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

// pageLanguage trusts a declaration unless the text is plainly something else and
// one of the two is English, which is what templates come with. Between other
// languages, often close kin, a publisher knows better than the detector.
func pageLanguage(declared, text string) string {
	first, _, _ := strings.Cut(declared, ",")
	tag, err := language.Parse(line(first, maxLanguageBytes))
	base, confidence := tag.Base()
	info := whatlanggo.Detect(sanitise.Clip(text, sampleBytes))
	detected := ""
	if info.IsReliable() {
		detected = cmp.Or(info.Lang.Iso6391(), info.Lang.Iso6393())
	}
	if err != nil || confidence != language.Exact {
		return detected
	}
	if detected != "" && len(text) >= minSampleBytes && (detected == "en") != (base.String() == "en") {
		return detected
	}
	return tag.String()
}
