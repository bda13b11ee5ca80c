package search

import (
	"encoding/binary"
	"iter"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// The database indexes a set of tokens for each document: its words, and a tag
// for each thing that a search can filter by. No word starts with these signs,
// and both databases take them for letters.
const (
	titleSign = "¶"
	tagSign   = "§"
	pairSign  = "¦"

	unlistedTag = tagSign + "u"
)

// pairBuckets is how many tokens the pairs of short words share, which keeps the index's dictionary small.
const pairBuckets = 1 << 14

// partedPrint stands between two words that no phrase may join.
const partedPrint = 0

// prints is a text as four bytes for each word, by which phrases are checked and matches ranked.
type prints []byte

const printBytes = 4

func (p prints) len() int { return len(p) / printBytes }

func (p prints) with(w word) prints {
	if w.parted && len(p) > 0 {
		p = binary.LittleEndian.AppendUint32(p, partedPrint)
	}
	return binary.LittleEndian.AppendUint32(p, w.print())
}

// places yields the index of each word at which a phrase starts.
func (p prints) places(phrase prints) iter.Seq[int] {
	return func(yield func(int) bool) {
		first := binary.LittleEndian.Uint32(phrase)
		for at := 0; at+len(phrase) <= len(p); at += printBytes {
			if binary.LittleEndian.Uint32(p[at:]) == first && string(p[at:at+len(phrase)]) == string(phrase) && !yield(at/printBytes) {
				return
			}
		}
	}
}

func (p prints) count(phrase prints) (n int) {
	for range p.places(phrase) {
		n++
	}
	return n
}

// analyse returns a text's prints, and gives each of its tokens to found: the words, and some pairs of neighbours.
// Pairs are rare where their parts are common, which spares a search for a phrase most of its candidates.
func analyse(text string, found func(token []byte, pair bool)) prints {
	all := make(prints, 0, min(len(text), maxWords*printBytes))
	var previous, pair []byte
	afterShort := false
	for w := range words(text) {
		all = all.with(w)
		found(w.folded, false)
		short := !w.unspaced && w.isShort()
		switch {
		case w.parted:
		case w.unspaced && len(previous) > 0:
			pair = append(append(pair[:0], previous...), w.folded...)
			found(pair, true)
		case short && afterShort:
			bucket := xxh3.Hash(all[len(all)-2*printBytes:]) % pairBuckets
			pair = append(strconv.AppendUint(append(pair[:0], pairSign...), bucket, 32), pairSign...)
			found(pair, true)
		}
		if previous, afterShort = previous[:0], short; w.unspaced {
			previous = append(previous, w.folded...)
		}
	}
	return all
}

// tokenSet lists tokens with spaces between. A repeat would cost the database more than it costs to leave out.
type tokenSet struct {
	list []byte
	// seen forgets a token when another takes its slot, so a few repeats get through, which does no harm.
	seen [1024]uint64
}

func (s *tokenSet) add(sign string, token []byte) {
	start := len(s.list)
	s.list = append(s.list, sign...)
	s.list = append(s.list, token...)
	hash := xxh3.Hash(s.list[start:])
	if slot := &s.seen[hash%uint64(len(s.seen))]; *slot == hash {
		s.list = s.list[:start]
	} else {
		*slot, s.list = hash, append(s.list, ' ')
	}
}

// take returns the list and empties the set.
func (s *tokenSet) take() string {
	list := strings.TrimSuffix(string(s.list), " ")
	s.list = s.list[:0]
	clear(s.seen[:])
	return list
}

func numberTag(letter string, n int64) string { return tagSign + letter + strconv.FormatInt(n, 36) }

func nameTag(letter, name string) string {
	return tagSign + letter + strconv.FormatUint(xxh3.HashString(name), 36)
}

func feedTag(number int64) string { return numberTag("f", number) }

func appTag(app string) string { return nameTag("a", app) }

func kindTag(kind foragerv1.SearchResult_Kind) string { return numberTag("k", int64(kind)) }

// languageTags returns a tag for "pt" and one for "pt-BR", the most exact last.
func languageTags(language string) (tags []string) {
	const maxSubtags = 3
	subtags := strings.FieldsFunc(strings.ToLower(language), func(r rune) bool { return r == '-' || r == '_' || r == ' ' })
	for i := range min(len(subtags), maxSubtags) {
		tags = append(tags, nameTag("l", strings.Join(subtags[:i+1], "-")))
	}
	return tags
}

// A date is tagged with the spans that hold it: of two days, of eight times that, and so on.
// A few dozen spans then cover any range. Dates before 1970 or after 2149 fall in the first or last.
const (
	spanSeconds = 2 * 24 * 60 * 60
	spanLevels  = 5
	spanBits    = 3
	lastSpan    = 1<<(spanLevels*spanBits) - 1
)

func spanOf(seconds int64) int64 { return min(max(seconds/spanSeconds, 0), lastSpan) }

func spanTag(span int64, level int) string {
	return numberTag("d", span>>(level*spanBits)*spanLevels+int64(level))
}

func dateTags(seconds int64) []string {
	tags := make([]string, spanLevels)
	for level := range tags {
		tags[level] = spanTag(spanOf(seconds), level)
	}
	return tags
}

// rangeTags returns tags of which each date in a range has one.
func rangeTags(since, until int64) (tags []string) {
	for span, last := spanOf(since), spanOf(until); span <= last; {
		level := spanLevels - 1
		for size := int64(1) << (level * spanBits); span%size != 0 || span+size-1 > last; size >>= spanBits {
			level--
		}
		tags = append(tags, spanTag(span, level))
		span += 1 << (level * spanBits)
	}
	return tags
}
