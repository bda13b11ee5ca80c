package page

import (
	"cmp"
	"strings"
	"unicode"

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
	detected := detectLanguage(sanitise.Clip(text, sampleBytes))
	if err != nil || confidence != language.Exact {
		return detected
	}
	if detected != "" && len(text) >= minSampleBytes && (detected == "en") != (base.String() == "en") {
		return detected
	}
	return tag.String()
}

// detectLanguage returns "" if it is unsure. The library goes by the commonest
// script, but Latin is mixed into every other, and Japanese may be mostly kanji.
func detectLanguage(sample string) string {
	others := strings.Map(func(r rune) rune {
		if r != ' ' && (!unicode.IsLetter(r) || unicode.Is(unicode.Latin, r)) {
			return -1
		}
		return r
	}, sample)
	if len(others)-strings.Count(others, " ") > len(sample)/4 {
		sample = others
	}
	info := whatlanggo.Detect(sample)
	switch {
	case !info.IsReliable():
		return ""
	case info.Lang == whatlanggo.Cmn && hasMuchKana(others):
		return "ja"
	}
	return cmp.Or(info.Lang.Iso6391(), info.Lang.Iso6393())
}

func hasMuchKana(text string) bool {
	kana, all := 0, 0
	for _, r := range text {
		if all++; unicode.In(r, unicode.Hiragana, unicode.Katakana) {
			kana++
		}
	}
	return kana > all/25
}
