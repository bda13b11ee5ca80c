package indexer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/telemetry"
	"github.com/feedforager/forager/pkg/testenv"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/indexer/search"
)

type query = foragerv1.SearchRequest

// written is a feed's nth fetch, with entries given as "title|html".
func written(feed string, nth int, entries ...string) *pipelinev1.Document {
	d := document(feed, nth)
	for i, text := range entries {
		title, body, _ := strings.Cut(text, "|")
		d.Items = append(d.Items, &pipelinev1.Document_Item{Fingerprint: xxh3.HashString(text), Entry: &foragerv1.Entry{
			Guid: fmt.Sprint("guid-", i), Url: fmt.Sprint("https://example.com/", i), Title: title, ContentHtml: body,
			Published: timestamppb.New(watchedSince.Add(time.Duration(i-len(entries)) * 24 * time.Hour).Truncate(time.Second)),
		}})
	}
	return d
}

func (h *harness) setAudience(feed string, apps ...string) {
	h.t.Helper()
	h.write(func(tx *store.Tx) {
		h.must(h.applyWatches(tx, []*pipelinev1.WatchChanges{{Audiences: []*pipelinev1.Audience{{FeedId: feed, Apps: apps}}}}))
	})
}

// offer stores a baseline for some apps, and indexes it.
func (h *harness) offer(d *pipelinev1.Document, apps ...string) {
	h.t.Helper()
	h.send(d)
	h.setAudience(d.Outcome.Ticket.FeedId, apps...)
	h.catchUp()
}

func (h *harness) catchUp() {
	h.t.Helper()
	for more := true; more; {
		var err error
		more, err = h.search.Pass(h.t.Context())
		h.must(err)
	}
}

// ranked returns the titles on all pages of a search.
func (h *harness) ranked(q *query) (titles []string) {
	h.t.Helper()
	for more := true; more; more = q.PageToken != "" {
		page, err := h.search.Search(h.t.Context(), q)
		h.must(err)
		for _, result := range page.Results {
			titles = append(titles, result.Title)
		}
		q.PageToken = page.NextPageToken
	}
	return titles
}

func (h *harness) finds(q *query, want ...string) {
	h.t.Helper()
	if got := h.ranked(q); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		h.t.Errorf("%v: got %q, want %q", q, got, want)
	}
}

func TestSearchTakesWordsPhrasesAndExclusionsInAnyScript(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, h *harness) {
		h.offer(written("f", 0,
			"A|<p>The quick <b>br</b>own fox &amp; e-mail</p><p>Crème</p>", `B|<a href="https://hidden.example">brown</a> and quick, not near`,
			"C|今天北京的天气很好。京都", "D|東京都でｶﾞｲﾄﾞを読む猫", "E|去东北。京剧", "F|서울에서 만나요 ภาษาไทย"), "app")
		for typed, want := range map[string]string{
			"QUICK brown": "A B", `"quick brown"`: "A", `“brown quick”`: "", `"quick brown`: "A", "quick -fox": "B", `quick -"brown fox"`: "B",
			`quick -"fox brown"`: "A B", "quick missing": "", "e-mail": "A", "mail-e": "", "creme": "A", "CRÈME": "A", "hidden": "", "amp": "",
			`"a the"`: "", "AND NOT NEAR": "B", "quick*": "A B", "quick - fox": "A", `'quick' \ (fox): ^ & | ! <-> %`: "A", "quick\x00": "A B",
			"": "", "-fox": "", `"" -- "`: "", "§u": "", strings.Repeat("fox ", 9999): "A",
			"北京": "C", "京": "C D E", "猫": "D", "京都 -東京": "C", "北京的天气": "C", "北京天气": "", "北京，天气": "C", "ガイド": "D", "カイト": "",
			"서울": "F", "ไทย": "F",
		} {
			h.finds(&query{Query: typed}, strings.Fields(want)...)
		}
	})
}

func TestTitlesRankFirstAndThenCloseAndFrequentWords(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		want := []string{"Red fox|x", "A fox that was red all over|x", "In a row|red fox x x", "Fox|red x x x", "Often|fox red x red", "Once|fox x x red",
			"Long|fox x red" + strings.Repeat(" x", 500)}
		h.offer(written("f", 0, want...), "app")
		for i := range want {
			want[i], _, _ = strings.Cut(want[i], "|")
		}
		expect(t, h.ranked(&query{Query: "red fox", PageSize: 2}), want...)
	})
}

func TestSearchFiltersByAppFeedKindLanguageAndDate(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, h *harness) {
		blog := written("blog", 0, "One|word", "Two|word", "Three|")
		blog.Info.Language, blog.Items[1].Entry.Language, blog.Items[2].Entry.Summary = "pt_BR", new("en"), "word"
		second := blog.Items[1].Entry.Published.AsTime()
		h.offer(blog, "a", "b")
		show := written("show", 0, "Episode|word")
		show.Info.Podcast, show.Info.Description = true, "word"
		h.offer(show, "b")
		h.offer(pageRead("page", 0, &foragerv1.Page{Title: "Page", Text: "word", Language: "pt"}), "c")
		h.offer(written("unwanted", 0, "Unwanted|word"))

		h.finds(&query{Query: "word"}, "One", "Two", "Three", "Episode", "show", "Page")
		h.finds(&query{Query: "word", App: "a"}, "One", "Two", "Three")
		h.finds(&query{Query: "word", App: "a", Feed: "show"})
		h.finds(&query{Query: "word", App: "stranger"})
		h.finds(&query{Query: "word", Feed: "show"}, "Episode", "show")
		h.finds(&query{Query: "word", Feed: "unknown"})
		h.finds(&query{Query: "word", App: "b", Kind: new(foragerv1.SearchResult_entry)}, "One", "Two", "Three", "Episode")
		h.finds(&query{Query: "word", Kind: new(foragerv1.SearchResult_podcast)}, "show")
		h.finds(&query{Query: "word", Kind: new(foragerv1.SearchResult_page)}, "Page")
		h.finds(&query{Query: "word", Language: "PT"}, "One", "Three", "Page")
		h.finds(&query{Query: "word", Language: "pt-br"}, "One", "Three")
		h.finds(&query{Query: "word", App: "a", Since: timestamppb.New(second)}, "Two", "Three")
		h.finds(&query{Query: "word", App: "a", Until: timestamppb.New(second)}, "One")
		h.finds(&query{Query: "word", Since: timestamppb.New(second), Until: timestamppb.New(second.Add(time.Second))}, "Two")
		h.finds(&query{Query: "word", Since: timestamppb.Now(), Until: timestamppb.New(second)})

		h.setAudience("blog", "c")
		h.finds(&query{Query: "word", App: "a"})
		blog = written("blog", 1, "One|word")
		blog.Info.Language = "de"
		h.send(blog)
		h.catchUp()
		h.finds(&query{Query: "word", App: "c", Language: "de"}, "One", "Three")
	})
}

func pageRead(id string, nth int, page *foragerv1.Page) *pipelinev1.Document {
	d := document(id, nth)
	d.Info, d.Page, d.Outcome.Ticket.Crawler = nil, page, foragerv1.Crawler_content
	return d
}

func TestPublishersCanKeepThingsOutOfSearch(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, h *harness) {
		h.offer(pageRead("page", 0, &foragerv1.Page{Title: "Page", Text: "word"}), "app")
		show := func(nth int, blocked bool) *pipelinev1.Document {
			d := written("show", nth, "Listed|word", "Blocked|word")
			d.Info.Podcast, d.Info.Description, d.Info.Show = true, "word", &foragerv1.Show{Blocked: &blocked}
			d.Items[1].Entry.Episode = &foragerv1.Episode{Blocked: new(true)}
			return d
		}
		h.offer(show(0, false), "app")
		h.finds(&query{Query: "word"}, "Page", "show", "Listed")

		h.send(pageRead("page", 1, &foragerv1.Page{Title: "Page", Text: "word", Noindex: true}))
		h.send(show(1, true))
		h.finds(&query{Query: "word"})
		h.catchUp()
		h.finds(&query{Query: "word"})
		h.finds(&query{Query: "word", Feed: "page"})
		h.finds(&query{Query: "word", Feed: "show"}, "show", "Listed", "Blocked")
	})
}

func TestArticleIsSearchedWithItsEntryUnlessNoindex(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, h *harness) {
		h.offer(written("f", 0, "Entry|teaser"), "app")
		var identity int64
		h.write(func(tx *store.Tx) { identity = store.Value[int64](tx, `SELECT identity FROM entries`) })
		read := func(nth int, noindex bool) {
			d := pageRead("article", nth, &foragerv1.Page{Text: "whole story", Noindex: noindex})
			d.Outcome.Ticket.Crawler, d.Outcome.Ticket.Entry = foragerv1.Crawler_article, &pipelinev1.EntryKey{FeedId: "f", Identity: uint64(identity)}
			h.send(d)
		}
		read(1, false)
		h.catchUp()
		h.finds(&query{Query: "teaser story"}, "Entry")
		read(2, true)
		h.finds(&query{Query: "story"})
		h.finds(&query{Query: "teaser"}, "Entry")
	})
}

func TestEditsRetentionAndDroppedFeedsLeaveTheIndex(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		h.offer(written("f", 0, "First|old word", "Second|word"), "app")
		h.send(written("f", 1, "First|new word"))
		h.catchUp()
		h.finds(&query{Query: "old"})
		h.finds(&query{Query: "new"}, "First")
		h.finds(&query{Query: "word -old"}, "First", "Second")

		indexed := func(want int) {
			t.Helper()
			h.catchUp()
			if got := []int{h.rows("search_documents"), h.rows("search_tokens"), h.rows("search_queue")}; !slices.Equal(got, []int{want, want, 0}) {
				t.Fatalf("documents, tokens and queue have %v rows, want %d", got, want)
			}
		}
		h.sweepAfter(2 * retention)
		indexed(1)
		h.write(func(tx *store.Tx) {
			h.must(h.applyWatches(tx, []*pipelinev1.WatchChanges{{Watches: []*pipelinev1.Watch{{FeedId: "f", WatchedSince: timestamppb.New(watchedSince)}}}}))
		})
		h.sweepAfter(2 * unwatchedRetention)
		indexed(0)
	})
}

func TestChangingTheScopeBringsTheIndexIntoLine(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		show := written("show", 0, "Episode|word")
		show.Info.Podcast, show.Info.Description = true, "word"
		h.offer(show, "app")
		h.offer(written("blog", 0, "Post|word"), "app")
		restart := func(scope search.Scope, rows int) {
			t.Helper()
			h.search = search.New(h.db, scope)
			if h.catchUp(); h.rows("search_tokens") != rows {
				t.Fatalf("%s: %d documents are indexed, want %d", scope, h.rows("search_tokens"), rows)
			}
		}
		restart(search.Podcasts, 2)
		h.finds(&query{Query: "word"}, "show", "Episode")
		restart(search.None, 0)
		if _, err := h.search.Search(t.Context(), &query{Query: "word"}); connect.CodeOf(err) != connect.CodeFailedPrecondition {
			t.Fatalf("got %v", err)
		}
		restart(search.All, 3)
		h.finds(&query{Query: "word"}, "show", "Episode", "Post")
	})
}

// The texts span several batches, windows and blocks, and two replicas race to index them.
func TestPagesOfALargeIndexHoldEachMatchOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, h *harness) {
		random := rand.New(rand.NewPCG(1, 1))
		letter := func() int { return 'a' + int(random.ExpFloat64()*3)%26 }
		var texts []string
		for i := range 9000 {
			texts = append(texts, fmt.Sprintf("%d t%d| %c %c %c %c t0 ", i, random.IntN(7), letter(), letter(), letter(), letter()))
		}
		h.offer(written("small", 0, "Oldest|a"), "small")
		for i, some := range slices.Collect(slices.Chunk(texts, 1500)) {
			h.send(written(fmt.Sprint(i), 0, some...))
			h.setAudience(fmt.Sprint(i), "large")
		}
		replica, done := &harness{t: t, Service: New(h.config, h.db, h.bus, telemetry.Discard())}, make(chan struct{})
		go func() { defer close(done); replica.catchUp() }()
		h.catchUp()
		<-done

		h.finds(&query{Query: "a", App: "small"}, "Oldest")
		for typed, matches := range map[string]func(has func(string) bool) bool{
			"t0 c -a":      func(has func(string) bool) bool { return has(" c ") && !has(" a ") },
			`"b a" -"a c"`: func(has func(string) bool) bool { return has(" b a ") && !has(" a c ") },
			"t3":           func(has func(string) bool) bool { return has(" t3|") },
			"r":            func(has func(string) bool) bool { return has(" r ") },
		} {
			var want []string
			for _, text := range texts {
				if matches(func(part string) bool { return strings.Contains(text, part) }) {
					title, _, _ := strings.Cut(text, "|")
					want = append(want, title)
				}
			}
			h.finds(&query{Query: typed, App: "large", PageSize: 77}, want...)
		}

		q := &query{Query: "t3", PageSize: 50}
		all := h.ranked(q)
		first, err := h.search.Search(t.Context(), q)
		h.must(err)
		h.offer(written("later", 0, "t3|t3"), "large")
		h.setAudience("5", "large", "other")
		h.catchUp()
		q.PageToken = first.NextPageToken
		expect(t, h.ranked(q), all[50:]...)
	})
}

func TestCopyToPostgresRebuildsTheIndex(t *testing.T) {
	t.Parallel()
	b, dir, url := testenv.Bus(t, testenv.NATS(t)), t.TempDir(), testenv.Postgres(t)
	open := func(t *testing.T, config store.Config) *harness {
		return &harness{t: t, Service: New(Config{Retention: retention, Search: search.All}, testenv.Open(t, config, Schema), b, telemetry.Discard())}
	}
	t.Run("before", func(t *testing.T) { open(t, store.Config{Dir: dir}).offer(written("f", 0, "Entry|word"), "app") })
	if _, err := store.Copy(t.Context(), dir, url, Schema); err != nil {
		t.Fatal(err)
	}
	h := open(t, store.Config{URL: url})
	h.catchUp()
	h.finds(&query{Query: "word", App: "app"}, "Entry")
}
