package keywords

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is the length past which a run of letters is a token or an unspaced sentence.
const maxWordBytes = 60

// kind is the part that a word can play in a keyword.
type kind uint8

const (
	telling kind = iota
	// vague words tell something only in a phrase, as in "climate change".
	vague
	// modifiers may start a phrase, as in "distributed systems".
	modifier
	// joiners may stand inside a phrase, as in "bank of england".
	joiner
	// numbers and weekdays may follow a word, as in "boeing 787" and "black friday".
	number
	stop
)

type word struct {
	// text is in lower case; stem is shared with its plural.
	text, stem string
	kind       kind
	// capital says that it has a capital which the start of a sentence or a headline does not explain.
	capital bool
	// unspaced marks a single Chinese character.
	unspaced bool
}

func (w word) breaks() bool { return w.kind == stop }

// script is the way in which a character makes words.
type script uint8

const (
	separator script = iota
	space
	spaced
	chinese
	// japanese is kanji and katakana, whose runs between hiragana are mostly nouns.
	japanese
)

func (l *language) scriptOf(r rune) script {
	const firstWide = '\u2e80'
	switch {
	case r == ' ':
		return space
	case r < firstWide:
	case unicode.Is(unicode.Han, r) && l.code != "ja":
		return chinese
	case unicode.In(r, unicode.Han, unicode.Katakana) || r == 'ー':
		return japanese
	case unicode.Is(unicode.Hiragana, r):
		return separator
	}
	if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
		return spaced
	}
	return separator
}

var address = regexp.MustCompile(`[!-~]*(?://|@|www\.|\.com/)[!-~]+`)

// clauses returns the runs of words that no punctuation divides. Each is valid until the next.
func (l *language) clauses(text string) iter.Seq[[]word] {
	if strings.ContainsAny(text, "/@") || strings.Contains(text, "www.") {
		text = address.ReplaceAllString(text, ",")
	}
	text = strings.ReplaceAll(norm.NFKC.String(text), "’", "'") + "."
	headline := isHeadline(text)
	return func(yield func([]word) bool) {
		var clause []word
		opens := true
		for rest := text; rest != ""; {
			spelling, script := l.cut(rest)
			rest = rest[len(spelling):]
			if script > space {
				w := l.word(spelling, script)
				w.capital = w.capital && !headline && (!opens || startsWithCapital(strings.TrimPrefix(rest, " ")))
				clause, opens = append(clause, w), false
			}
			if script == separator || script == japanese || strings.HasSuffix(spelling, "'s") {
				if len(clause) > 0 && !yield(clause) {
					return
				}
				clause, opens = clause[:0], opens || strings.ContainsAny(spelling, `.!?:“"«`)
			}
		}
	}
}

// isHeadline reports whether text has so many capitals that they mark no names.
func isHeadline(text string) bool {
	capitals, words := 0, 0
	for w := range strings.FieldsSeq(text) {
		if len(w) > len("the") {
			if words++; startsWithCapital(w) {
				capitals++
			}
		}
	}
	return capitals == words
}

func startsWithCapital(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(r)
}

// cut returns the word or other character that text starts with.
func (l *language) cut(text string) (string, script) {
	first, end := utf8.DecodeRuneInString(text)
	kind := l.scriptOf(first)
	for (kind == spaced || kind == japanese) && end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		next, _ := utf8.DecodeRuneInString(text[end+size:])
		// These keep "covid-19", "node.js", "AT&T" and "C++" whole.
		inner := strings.ContainsRune("-'&.", r) && l.scriptOf(next) == spaced && (r != '.' || end == 1 || text[end-2] == '.' || !unicode.IsUpper(next)) ||
			(r == '+' || r == '#') && end <= 2 && unicode.IsUpper(first)
		if l.scriptOf(r) != kind && (kind != spaced || !inner) {
			break
		}
		end += size
	}
	return text[:end], kind
}

func (l *language) word(spelling string, script script) word {
	if script == chinese {
		return word{text: spelling, stem: spelling, kind: l.kinds[spelling], unspaced: true}
	}
	spelling = l.bare(spelling)
	w := word{text: l.lower(spelling)}
	w.capital = w.text != spelling && !l.capitalisesNouns()
	w.stem = l.stem(w.text)
	length := utf8.RuneCountInString(w.text)
	acronym := length > 1 && w.text != spelling && spelling == strings.ToUpper(spelling)
	switch listed := max(l.kinds[w.text], min(l.kinds[w.stem], vague)); {
	case len(w.text) > maxWordBytes:
		w.kind = stop
	case listed != telling:
		w.kind = listed
	case !strings.ContainsFunc(w.text, unicode.IsLetter):
		w.kind = number
	case length > 0 && unicode.IsDigit(rune(w.text[0])) && (!acronym || length > 3):
		w.kind = stop
	case length < l.minLetters(w.text) && !acronym:
		w.kind = joiner
	case w.text == spelling && (l.capitalisesNouns() || l.isInflected(w.text)):
		w.kind = modifier
	}
	return w
}
