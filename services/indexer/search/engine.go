package search

import (
	"slices"
	"strings"

	"github.com/feedforager/forager/pkg/store"
)

// engine is a database's inverted index, from tokens to the numbers of documents.
type engine interface {
	// put indexes rows, which are in the order of their numbers.
	put(tx *store.Tx, rows []*row)
	remove(tx *store.Tx, numbers []int64)
	// settle follows the last batch of a backlog.
	settle(tx *store.Tx)
	// newest returns, highest first, the highest numbers under a bound that meet
	// a condition. It returns fewer than limit only if there are no more.
	newest(tx *store.Tx, c condition, under int64, limit int) []int64
}

// condition is on a document's tokens.
type condition struct {
	all, none []string
	// anyOf has lists, of each of which the document has a token.
	anyOf [][]string
}

// syntax is how an engine writes a condition. No token holds a quote or a backslash.
type syntax struct{ quote, and, or, not string }

func (s syntax) write(c condition) string {
	list := func(tokens []string, between string) string {
		return "(" + s.quote + strings.Join(tokens, s.quote+between+s.quote) + s.quote + ")"
	}
	text := list(c.all, s.and)
	for _, tokens := range c.anyOf {
		text += s.and + list(tokens, s.or)
	}
	if len(c.none) > 0 {
		text = "(" + text + ")" + s.not + list(c.none, s.or)
	}
	return text
}

// fts5 is SQLite's engine. It reads matches from the newest back, and stops when it has enough.
type fts5 struct{}

func (fts5) put(tx *store.Tx, rows []*row) {
	for _, r := range rows {
		tx.Exec(`INSERT INTO search_tokens (rowid, tokens) VALUES ($1, $2)`, r.number, r.tokens)
	}
}

func (fts5) remove(tx *store.Tx, numbers []int64) {
	tx.Exec(`DELETE FROM search_tokens WHERE rowid = ANY($1)`, numbers)
}

func (fts5) settle(*store.Tx) {}

func (fts5) newest(tx *store.Tx, c condition, under int64, limit int) []int64 {
	return store.Values[int64](tx, `SELECT rowid FROM search_tokens WHERE search_tokens MATCH $1 AND rowid < $2 ORDER BY rowid DESC LIMIT $3`,
		syntax{`"`, " AND ", " OR ", " NOT "}.write(c), under, limit)
}

// gin is PostgreSQL's engine. Its index gives all matches or none, so each document is
// tagged with its block of numbers, and a search asks for the newest blocks first.
type gin struct{}

const (
	blockSize = 4096
	// maxBlocks is the most that are asked for by name. A condition that needs more is rare enough to be read whole.
	maxBlocks = 96
)

func blockTag(block int64) string { return numberTag("b", block) }

// put leaves tokens in the index's pending list, since merging many at once is far cheaper.
func (gin) put(tx *store.Tx, rows []*row) {
	tx.Exec(`SELECT set_config('gin_pending_list_limit', '16MB', true), set_config('work_mem', '128MB', true)`)
	for _, r := range rows {
		tx.Exec(`INSERT INTO search_tokens (number, tokens) VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))`,
			r.number, r.tokens+" "+blockTag(r.number/blockSize))
	}
}

func (gin) remove(tx *store.Tx, numbers []int64) {
	tx.Exec(`DELETE FROM search_tokens WHERE number = ANY($1)`, numbers)
}

// settle empties the pending list, which every search reads whole.
func (gin) settle(tx *store.Tx) { tx.Exec(`SELECT gin_clean_pending_list('search_by_token')`) }

func (gin) newest(tx *store.Tx, c condition, under int64, limit int) (numbers []int64) {
	// Any plan but the token index reads every row, and the planner cannot tell how tags and words go together.
	tx.Exec(`SELECT set_config('enable_seqscan', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)`)
	from := under
	for blocks := int64(1); under > 1 && len(numbers) < limit; {
		narrowed, lowest := c, max((under-1)/blockSize-blocks+1, 0)
		if blocks > maxBlocks || lowest == 0 {
			lowest = 0
		} else {
			var tags []string
			for block := range blocks {
				tags = append(tags, blockTag(lowest+block))
			}
			narrowed.anyOf = append(slices.Clip(c.anyOf), tags)
		}
		numbers = append(numbers, store.Values[int64](tx,
			`SELECT number FROM search_tokens WHERE tokens @@ $1::text::tsquery AND number + 0 < $2 ORDER BY number + 0 DESC LIMIT $3`,
			syntax{`'`, " & ", " | ", " & !"}.write(narrowed), under, limit-len(numbers))...)
		under = lowest * blockSize
		// As many blocks as should hold the rest, at the rate so far. A rate from few matches is not trusted far.
		read := from - under
		blocks = min(read*int64(limit-len(numbers))/int64(len(numbers)+1)*5/4, 16*max(read, blockSize))/blockSize + 1
	}
	return numbers
}
