package keywords

import "strings"

const (
	// maxWords and maxCharacters are the lengths of the longest terms.
	maxWords      = 4
	maxCharacters = 7
)

// place is where a term was met.
type place uint8

const (
	inText place = 1 << iota
	inLead
	inTitle
	inDescription
)

// A term is a run of words, or of Chinese characters.
type term struct {
	// key has a space before and after each word's stem; text is the first spelling met.
	key, text string
	length    int
	// head and tail are the term without its last word, and without its first.
	head, tail *term
	// count is of uses in the text; of those, capitals were capitalised throughout,
	// and names were so with no other capital beside them.
	count, capitals, names int
	// firstAt is how many words had been read when it was first met.
	firstAt int
	// within is the count of the commonest term that is one word longer.
	within int
	places place
	// eligible says that its words allow it to be a keyword, and weak that they tell little.
	eligible, weak    bool
	unspaced, claimed bool
	score             float64
}

func (t *term) isProper() bool { return t.capitals > 0 && t.capitals*5 >= t.count*3 }

func (t *term) isName() bool { return t.length > 1 && t.names > 0 && t.isProper() }

// A tally counts the terms of a document.
type tally struct {
	lang      *language
	byKey     map[string]*term
	terms     []*term
	wordsRead int
}

func newTally(lang *language) *tally { return &tally{lang: lang, byKey: map[string]*term{}} }

func (t *tally) read(text string, where place) {
	for clause := range t.lang.clauses(text) {
		// previous holds, by length, the terms that end at the word before.
		var previous, current []*term
		for end, w := range clause {
			at := where
			if t.wordsRead++; where == inText && t.wordsRead <= leadWords {
				at |= inLead
			}
			longest := maxWords
			if w.unspaced {
				longest = maxCharacters
			}
			// A term of one more than the longest only shows which others are fragments.
			for length := 1; length <= min(longest, len(previous))+1; length++ {
				start := end + 1 - length
				if length > 1 && !mayJoin(clause[start:end+1]) {
					break
				}
				var head, tail *term
				if length > 1 {
					head, tail = previous[length-2], current[length-2]
				}
				found := t.term(clause[start:end+1], head, tail)
				found.eligible = found.eligible && length <= longest
				found.note(clause, start, end+1, at)
				current = append(current, found)
			}
			previous, current = current, previous[:0]
		}
	}
}

// mayJoin reports whether words may be, or be part of, one phrase.
func mayJoin(words []word) bool {
	first, last := words[0], words[len(words)-1]
	return first.unspaced == last.unspaced && !first.breaks() && !last.breaks()
}

func (t *tally) term(words []word, head, tail *term) *term {
	first, last := words[0], words[len(words)-1]
	key := " " + last.stem + " "
	if head != nil {
		key = head.key + last.stem + " "
	}
	if known := t.byKey[key]; known != nil {
		return known
	}
	text := spell(words)
	created := &term{key: key, text: text, length: len(words), head: head, tail: tail, unspaced: last.unspaced, firstAt: t.wordsRead}
	created.weak = !last.unspaced && last.kind != telling && (head == nil || head.weak)
	switch {
	case last.unspaced:
		created.eligible = head != nil && first.kind != joiner && last.kind != joiner && t.lang.kinds[text] == telling
	case head == nil:
		created.eligible = last.kind == telling
	default:
		created.eligible = first.kind <= modifier && (last.kind <= vague || last.kind == number)
	}
	t.byKey[key], t.terms = created, append(t.terms, created)
	return created
}

func spell(words []word) string {
	var text strings.Builder
	for i, w := range words {
		if i > 0 && !w.unspaced {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return text.String()
}

func (t *term) note(clause []word, start, end int, at place) {
	if t.places |= at; at&inText == 0 {
		return
	}
	t.count++
	if t.head != nil {
		t.head.within, t.tail.within = t.head.covered(t), t.tail.covered(t)
	}
	for _, w := range clause[start:end] {
		if !w.capital && (t.length == 1 || w.kind < joiner) {
			return
		}
	}
	t.capitals++
	continues := func(i int) bool { return i >= 0 && i < len(clause) && clause[i].capital && clause[i].kind <= vague }
	if !continues(start-1) && !continues(end) && clause[end-1].kind != number {
		t.names++
	}
}

// covered returns within, once longer has been counted. A word is not the
// fragment of "the word", nor of a repeated sentence.
func (t *term) covered(longer *term) int {
	if longer.eligible || t.length >= maxWords || t.length > 1 && !t.unspaced && t.eligible && longer.isProper() {
		return max(t.within, longer.count)
	}
	return t.within
}

func (t *tally) claim(topic string) {
	var key strings.Builder
	for clause := range t.lang.clauses(topic) {
		for _, w := range clause {
			key.WriteString(" " + w.stem)
		}
	}
	if known := t.byKey[key.String()+" "]; known != nil {
		known.claimed = true
	}
}

// candidates returns the terms that stand on their own, in the order first met.
func (t *tally) candidates() (terms []*term) {
	for _, c := range t.terms {
		fragment := c.within > 1 && c.within*4 >= c.count*3 || c.length == 1 && c.capitals > 0 && c.names == 0
		attested := c.count > 1 || c.isName() || c.length == 1 && (c.places != inText || c.isProper()) ||
			c.length == 2 && c.places&inTitle != 0 && c.places != inTitle
		if c.eligible && (c.claimed || attested && !fragment) {
			terms = append(terms, c)
		}
	}
	return terms
}
