package search

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxWordBytes is how much of a word counts.
	maxWordBytes = 64
	// maxWords is how much of a text is read.
	maxWords = 20_000
	// fieldBreak parts two fields of a text, so that no phrase spans them.
	fieldBreak = '\u2029'
)

// word is a word in its folded form or, in a script that is written without spaces, one character.
type word struct {
	// folded is valid until the next word is read.
	folded []byte
	// start and end are its place in the text.
	start, end int
	unspaced   bool
	// parted is set if no phrase may join it to the word before.
	parted bool
}

// print stands for the word where texts are compared. It is never partedPrint.
func (w word) print() uint32 { return max(uint32(xxh3.Hash(w.folded)), partedPrint+1) }

// isShort holds for most of the commonest words of a language.
func (w word) isShort() bool {
	const letters = 4
	return len(w.folded) <= letters || w.folded[0] >= utf8.RuneSelf && utf8.RuneCount(w.folded) <= letters
}

// words reads a text without its case, accents, widths and ligatures.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		r := wordReader{yield: yield, left: maxWords, current: word{folded: make([]byte, 0, maxWordBytes+utf8.UTFMax)}}
		for at := 0; at < len(text) && r.left > 0; {
			if end := r.plainWord(text, at); end > at {
				at = end
				continue
			}
			char, size := utf8.DecodeRuneInString(text[at:])
			r.read(char, text[at:at+size], at)
			at += size
		}
		r.finish()
	}
}

type wordReader struct {
	yield   func(word) bool
	left    int
	current word
	// What has come since the last word.
	punctuated, broken bool
}

// plainWord is a short cut for most words: it reads a run of small ASCII letters, and a space after it.
func (r *wordReader) plainWord(text string, at int) (end int) {
	for end = at; end < len(text) && text[end]-'a' < 26; {
		end++
	}
	if end == at {
		return at
	}
	r.letter(rune(text[at]), false, at, end)
	room := max(maxWordBytes-len(r.current.folded), 0)
	r.current.folded = append(r.current.folded, text[at+1:min(end, at+1+room)]...)
	if end < len(text) && text[end] == ' ' {
		r.finish()
		end++
	}
	return end
}

func (r *wordReader) read(char rune, spelling string, at int) {
	end := at + len(spelling)
	switch {
	case '0' <= char && char <= '9':
		r.letter(char, false, at, end)
	case 'A' <= char && char <= 'Z':
		r.letter(char+'a'-'A', false, at, end)
	case char < utf8.RuneSelf:
		r.separator(char)
	case unicode.IsLetter(char), unicode.IsNumber(char), unicode.IsMark(char):
		if parts := norm.NFKD.PropertiesString(spelling).Decomposition(); parts != nil {
			spelling = string(parts)
		} else if unicode.Is(unicode.Hangul, char) {
			spelling = norm.NFKD.String(spelling)
		}
		for _, part := range spelling {
			r.decomposed(part, at, end)
		}
	case char == '\u200b', !unicode.Is(unicode.Cf, char):
		// Of the invisible characters, only the zero-width space ends a word.
		r.separator(char)
	}
}

func (r *wordReader) decomposed(char rune, at, end int) {
	switch {
	case unicode.IsMark(char), unicode.Is(syllableEnds, char):
		if len(r.current.folded) == 0 {
			return
		}
		if r.current.end = end; !unicode.In(char, accents, unicode.Variation_Selector) {
			r.add(char)
		}
	case unicode.Is(accents, char):
	case unicode.IsLetter(char), unicode.IsNumber(char):
		char = unicode.ToLower(unicode.ToUpper(char))
		for _, plain := range plainLetters[char] {
			r.letter(plain, false, at, end)
		}
		if plainLetters[char] == "" {
			r.letter(char, char >= firstUnspaced && unicode.In(char, unspacedScripts...), at, end)
		}
	default:
		r.separator(char)
	}
}

func (r *wordReader) letter(char rune, unspaced bool, at, end int) {
	w := &r.current
	if unspaced || w.unspaced {
		r.finish()
	}
	if len(w.folded) == 0 {
		// Without spaces, punctuation is the only sign that two characters are not one word.
		w.parted = r.broken || r.punctuated && unspaced && w.unspaced
		w.start, w.unspaced, r.broken, r.punctuated = at, unspaced, false, false
	}
	w.end = end
	r.add(char)
}

func (r *wordReader) add(char rune) {
	if len(r.current.folded) < maxWordBytes {
		r.current.folded = utf8.AppendRune(r.current.folded, char)
	}
}

func (r *wordReader) separator(char rune) {
	r.finish()
	r.broken = r.broken || char == fieldBreak
	// A middle dot joins the parts of a name, which is also written without.
	r.punctuated = r.punctuated || !unicode.IsSpace(char) && char != '\u200b' && char != '・' && char != '·'
}

func (r *wordReader) finish() {
	if len(r.current.folded) > 0 && r.left > 0 {
		if r.left--; !r.yield(r.current) {
			r.left = 0
		}
	}
	r.current.folded = r.current.folded[:0]
}

const firstUnspaced = 0x0e00

var (
	// Korean has spaces, but joins particles to its words.
	unspacedScripts = []*unicode.RangeTable{
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
		{R16: []unicode.Range16{{Lo: '〆', Hi: '〆', Stride: 1}, {Lo: 'ー', Hi: 'ー', Stride: 1}}},
	}
	// syllableEnds are the vowels and final consonants of a decomposed Hangul syllable.
	syllableEnds = &unicode.RangeTable{R16: []unicode.Range16{{Lo: 0x1160, Hi: 0x11ff, Stride: 1}}}
	// accents are what people leave out when they type: those of Latin, Greek and Cyrillic, and the
	// points of Hebrew and Arabic. Other marks, such as Indic vowels and the voicing of kana, spell the word.
	accents = &unicode.RangeTable{R16: []unicode.Range16{
		{Lo: 0x0300, Hi: 0x036f, Stride: 1}, {Lo: 0x0591, Hi: 0x05c7, Stride: 1}, {Lo: 0x0610, Hi: 0x061a, Stride: 1},
		{Lo: 0x0640, Hi: 0x0640, Stride: 1}, {Lo: 0x064b, Hi: 0x065f, Stride: 1}, {Lo: 0x0670, Hi: 0x0670, Stride: 1},
		{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1}, {Lo: 0x1dc0, Hi: 0x1dff, Stride: 1}, {Lo: 0x20d0, Hi: 0x20ff, Stride: 1},
		{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1},
	}}
	// plainLetters are for the letters that Unicode does not decompose.
	plainLetters = map[rune]string{
		'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ħ': "h", 'ŧ': "t",
	}
)
