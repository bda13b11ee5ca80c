package identity

import (
	"slices"
	"strings"

	"github.com/feedforager/forager/pkg/internal/wordset"
)

var (
	// A number of these is a counter wherever it stands.
	counterNouns = wordset.Of(`comment comments view views pageviews like likes reply replies upvote upvotes retweet retweets reaction reactions
		kommentar kommentare aufrufe commentaire commentaires vues comentario comentarios comentário comentários
		visualizaciones visualizações commento commenti visualizzazioni reactie reacties komentarz komentarze komentarzy
		комментарий комментария комментариев комментарии просмотр просмотра просмотров просмотры`)
	// These occur in prose too ("won by 12 points"), so they must stand apart.
	looseCounterNouns = wordset.Of(`point points vote votes share shares download downloads read reads hit hits play plays listen listens
		star stars response responses answer answers note notes boost boosts clap claps favorite favorites favourite favourites
		score visit visits seeders leechers`)
	countWords = wordset.Of("no one")
	timeUnits  = wordset.Of("second seconds sec secs minute minutes min mins hour hours hr hrs day days week weeks month months year years")
	ageCues    = wordset.Of("posted published submitted updated added")
	stampCues  = wordset.Of("generated built build rendered cached fetched retrieved refreshed updated")
	stampWords = wordset.Of(`at on date time am pm utc gmt z est edt cst cdt mst mdt pst pdt cet cest bst
		mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday
		jan feb mar apr may jun jul aug sep oct nov dec
		january february march april june july august september october november december`)
	separators = wordset.Of("( ) [ ] | · • - , #")

	// cueLengths has, for each first letter, a bit for the length of each cue that starts with it.
	cueLengths = func() (lengths [256]uint32) {
		for _, cues := range []map[string]bool{countWords, ageCues, stampCues} {
			for cue := range cues {
				lengths[cue[0]] |= 1 << len(cue)
			}
		}
		return lengths
	}()
)

// isCue is for the sets behind cueLengths, which spares nearly every word of a text a copy and a lookup.
func isCue(cues map[string]bool, token string) bool {
	return cueLengths[token[0]|0x20]>>len(token)&1 == 1 && cues[strings.ToLower(token)]
}

// withoutNoise drops line breaks, counters, ages ("3 hours ago") and build
// times, which change although nobody edited the entry. It reuses tokens.
func withoutNoise(tokens []string) []string {
	kept := tokens[:0]
	apart := true
	for i := 0; i < len(tokens); {
		n := noiseLength(tokens[i:], apart)
		if n == 0 {
			token := tokens[i]
			if token != lineBreak {
				kept = append(kept, token)
			}
			apart = !isWord(token) || isCue(ageCues, token)
			i++
			continue
		}
		// Brackets go too, because many sites print nothing for a count of zero.
		for len(kept) > 0 && separators[kept[len(kept)-1]] {
			kept = kept[:len(kept)-1]
		}
		for i += n; i < len(tokens) && (separators[tokens[i]] || tokens[i] == "."); {
			i++
		}
		apart = true
	}
	return kept
}

// noiseLength returns how many tokens at the start are noise. apart says that
// no word of a sentence comes just before.
func noiseLength(tokens []string, apart bool) int {
	if len(tokens) < 2 || !isWord(tokens[0]) {
		return 0
	}
	if n := numberLength(tokens); n > 0 {
		noun := wordAt(tokens, n)
		switch {
		case counterNouns[noun], apart && looseCounterNouns[noun]:
			return n + 1
		case apart && timeUnits[noun] && wordAt(tokens, n+1) == "ago":
			return n + 2
		}
		return 0
	}
	switch {
	case apart && isCue(countWords, tokens[0]) && counterNouns[wordAt(tokens, 1)]:
		return 2
	case (tokens[1] == ":" || tokens[1] == "(") && (counterNouns[wordAt(tokens, 0)] || apart && looseCounterNouns[wordAt(tokens, 0)]):
		// "Score: 3-1" is a result.
		if n := numberLength(tokens[2:]); n > 0 && (wordAt(tokens, n+2) != "-" || counterNouns[wordAt(tokens, 0)]) {
			return n + 2
		}
	case isCue(stampCues, tokens[0]):
		return stampLength(tokens)
	}
	return 0
}

// numberLength spans "12", "1,234" or "1.2k".
func numberLength(tokens []string) int {
	const longest = 7
	if len(tokens) == 0 || !isNumber(tokens[0]) {
		return 0
	}
	n := 1
	for n < longest && n+1 < len(tokens) && isNumber(tokens[n+1]) {
		digits := len(strings.TrimRight(tokens[n+1], "kKmM"))
		grouped := digits == 3 || digits < len(tokens[n+1])
		if !grouped || (tokens[n] != "," && tokens[n] != ".") {
			break
		}
		n += 2
	}
	return n
}

// stampLength spans a cue and the time after it. Without a time of day it is
// more likely prose: "built on 3 May 1921".
func stampLength(tokens []string) int {
	const longest, unixDigits = 28, 10
	end, clock := 0, false
	for i := 1; i < min(len(tokens), longest); i++ {
		switch token := tokens[i]; {
		case isDigit(token[0]):
			end = i + 1
			clock = clock || len(token) >= unixDigits && isNumber(token) || tokens[i-1] == ":" && isDigit(tokens[i-2][0])
		case stampWords[strings.ToLower(token)]:
			end = i + 1
		case !slices.Contains([]string{":", "-", "/", ".", ",", "+"}, token):
			i = longest
		}
	}
	if !clock {
		return 0
	}
	return end
}

func wordAt(tokens []string, i int) string {
	if i >= len(tokens) {
		return ""
	}
	return strings.ToLower(tokens[i])
}

func isWord(token string) bool {
	for _, r := range token {
		return continuesWord(r)
	}
	return false
}

func isNumber(token string) bool {
	return isDigit(token[0]) && len(strings.TrimLeft(strings.TrimRight(token, "kKmM"), "0123456789")) == 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
