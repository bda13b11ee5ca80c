package keywords

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/zoomio/stopwords"
)

// lists has a file for each language. A line starts with the kind of its words.
//
//go:embed stop/*.txt
var lists embed.FS

var kindNames = map[string]kind{"telling:": telling, "vague:": vague, "joiner:": joiner, "number:": number, "stop:": stop}

var publishedLists = map[string]string{
	"ar": stopwords.StopWordsAr, "de": stopwords.StopWordsDe, "es": stopwords.StopWordsEs, "fr": stopwords.StopWordsFr,
	"he": stopwords.StopWordsHe, "hi": stopwords.StopWordsHi, "ja": stopwords.StopWordsJa, "ko": stopwords.StopWordsKo,
	"ru": stopwords.StopWordsRu, "zh": stopwords.StopWordsZh,
}

type language struct {
	// code is empty for a language with no list of its own.
	code  string
	kinds map[string]kind
}

var languages = sync.OnceValue(func() map[string]*language {
	all := map[string]*language{"": newLanguage("")}
	for code := range publishedLists {
		all[code] = newLanguage(code)
	}
	files, _ := fs.Glob(lists, "stop/*.txt")
	for _, file := range files {
		code := strings.TrimSuffix(path.Base(file), ".txt")
		all[code] = newLanguage(code)
	}
	return all
})

func newLanguage(code string) *language {
	l := &language{code: code, kinds: map[string]kind{}}
	// English turns up on pages in every language.
	l.learn("en")
	for w := range strings.FieldsSeq(publishedLists[code]) {
		if l.kinds[w] = stop; code == "zh" && utf8.RuneCountInString(w) == 1 {
			// Most of these characters also occur in words that matter.
			l.kinds[w] = telling
		}
	}
	l.learn(code)
	return l
}

func (l *language) learn(code string) {
	list, _ := lists.ReadFile("stop/" + code + ".txt") // Not every language has one.
	for line := range strings.Lines(string(list)) {
		words := strings.Fields(line)
		for _, w := range words[1:] {
			l.kinds[w] = kindNames[words[0]]
		}
	}
}

func languageOf(tag string) *language {
	code, _, _ := strings.Cut(tag, "-")
	if code == "" {
		code = "en"
	}
	if l := languages()[code]; l != nil {
		return l
	}
	return languages()[""]
}

func (l *language) capitalisesNouns() bool { return l.code == "de" }

func (l *language) lower(spelling string) string {
	if l.code == "tr" {
		return strings.ToLowerSpecial(unicode.TurkishCase, spelling)
	}
	return strings.ToLower(spelling)
}

// minLetters is the length of the shortest word that may be a keyword. With no
// list to go by, short words are taken for grammar.
func (l *language) minLetters(w string) int {
	const firstWide = '\u2e80'
	switch first, _ := utf8.DecodeRuneInString(w); {
	case first >= firstWide:
		return 2
	case l.code == "":
		return 5
	}
	return 3
}

var contractions = map[string]bool{"s": true, "d": true, "m": true, "re": true, "ve": true, "ll": true}

var koreanParticles = strings.Fields("에서는 에서도 으로는 에게는 이라는 이라고 에서 에게 으로 부터 까지 보다 처럼 에는 에도 과의 와의 들이 들은 들의 들을 은 는 이 가 을 를 의 에 와 과 도 로")

// bare returns a word without the article, possessive or particle that is joined to it.
func (l *language) bare(spelling string) string {
	before, after, joined := strings.Cut(spelling, "'")
	switch {
	case joined && (l.code == "fr" || l.code == "it") && len(before) <= len("quell"):
		return after
	case joined && (l.code == "tr" || contractions[strings.ToLower(after)]) && l.kinds[strings.ToLower(spelling)] == telling:
		return before
	case l.code == "ko" && l.kinds[spelling] == telling:
		for _, particle := range koreanParticles {
			if noun, ok := strings.CutSuffix(spelling, particle); ok && utf8.RuneCountInString(noun) > 1 {
				return noun
			}
		}
	}
	return spelling
}

// stem makes regular plurals one with their singulars.
func (l *language) stem(w string) string {
	switch l.code {
	case "en", "es", "fr", "pt":
		if root, ok := strings.CutSuffix(w, "ies"); ok && l.code == "en" && len(root) > 3 {
			return root + "y"
		}
		if len(w) > 3 && !strings.HasSuffix(w, "ss") {
			return strings.TrimSuffix(w, "s")
		}
	}
	return w
}

// inflections end verbs and adverbs, which say little of a subject.
var inflections = map[string][]string{
	"en": strings.Fields("ally ely tly sly dly gly ably ibly ully kly rly nly ed"),
	"es": strings.Fields("mente aron ieron aba ó"),
	"pt": strings.Fields("mente aram ou"),
	"it": strings.Fields("mente"),
	"fr": strings.Fields("aient"),
	"ru": strings.Fields("ться тся лся лась лись ать ить ает ают ил ила"),
	"ko": strings.Fields("다 요 고 며 면 는 은 을 를 던 게 서 한 할 된 될 해 지만 니까 하기 하지"),
}

func (l *language) isInflected(w string) bool {
	for _, ending := range inflections[l.code] {
		if len(w) > len(ending)+1 && strings.HasSuffix(w, ending) && !strings.HasSuffix(w, "eed") {
			return true
		}
	}
	return false
}
