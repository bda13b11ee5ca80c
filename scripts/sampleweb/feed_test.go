package sampleweb

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mmcdole/gofeed"

	"github.com/feedforager/forager/pkg/testenv/must"
)

type answer struct {
	status  int
	header  http.Header
	body    []byte
	gzipped bool
}

// get takes header names and values in turn.
func get(t *testing.T, url string, header ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must.OK(t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	must.OK(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.OK(t, err)
	return answer{response.StatusCode, response.Header, body, response.Uncompressed}
}

func parse(t *testing.T, body []byte) *gofeed.Feed {
	t.Helper()
	parsed, err := gofeed.NewParser().Parse(bytes.NewReader(body))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, body)
	}
	return parsed
}

func TestDocumentSaysWhatTheFeedDid(t *testing.T) {
	host := StartTest(t, Config{}).Host(0)
	for name, format := range map[string]Format{"rss": RSS, "atom": Atom} {
		t.Run(name, func(t *testing.T) {
			feed := host.AddFeed(FeedConfig{Format: format, Entries: 3})
			get(t, feed.URL())
			original := feed.Entries()[0]
			published := feed.Publish()
			edited := feed.Edit(original)
			feed.SetTitle("Salt & <pepper>")
			if edited.GUID != original.GUID || edited.Title == original.Title || edited.HTML == original.HTML {
				t.Errorf("edit turned %+v into %+v", original, edited)
			}

			parsed := parse(t, get(t, feed.URL()).body)
			if parsed.FeedType != name || parsed.Title != "Salt & <pepper>" || len(parsed.Items) != 3 {
				t.Fatalf("got %s feed %q with %d entries", parsed.FeedType, parsed.Title, len(parsed.Items))
			}
			for i, want := range []Entry{published, edited} {
				got := parsed.Items[i]
				if got.GUID != want.GUID || got.Link != want.URL || got.Title != want.Title ||
					got.Description+got.Content != want.HTML || !got.PublishedParsed.Equal(want.Published) {
					t.Errorf("entry %d is %+v, want %+v", i, got, want)
				}
			}
		})
	}
}

func TestConditionalFeedAnswers304UntilItChanges(t *testing.T) {
	host := StartTest(t, Config{}).Host(0)
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		feed := host.AddFeed(FeedConfig{})
		value := get(t, feed.URL()).header.Get(validator)
		if got := get(t, feed.URL(), condition, value).status; got != http.StatusNotModified {
			t.Errorf("%s on an unchanged feed: status %d", condition, got)
		}
		// The second change falls in the same second as the first.
		for range 2 {
			feed.Publish()
			changed := get(t, feed.URL(), condition, value)
			if changed.status != http.StatusOK {
				t.Errorf("%s on a changed feed: status %d", condition, changed.status)
			}
			value = changed.header.Get(validator)
		}
	}
}

func TestSameBytesFeedRepeatsItselfWithOrWithoutGzip(t *testing.T) {
	feed := StartTest(t, Config{}).Host(0).AddFeed(FeedConfig{Habit: SameBytes, Entries: 40, EntryBytes: 1300})
	zipped, plain := get(t, feed.URL()), get(t, feed.URL(), "Accept-Encoding", "identity")
	if !zipped.gzipped || plain.gzipped || !bytes.Equal(zipped.body, plain.body) {
		t.Errorf("gzipped %v and %v, with %d and %d bytes", zipped.gzipped, plain.gzipped, len(zipped.body), len(plain.body))
	}
	if zipped.header.Get("ETag")+zipped.header.Get("Last-Modified") != "" {
		t.Errorf("validators in %v", zipped.header)
	}
}

func TestNewBuildDateFeedChangesOnlyItsDate(t *testing.T) {
	feed := StartTest(t, Config{}).Host(0).AddFeed(FeedConfig{Habit: NewBuildDate})
	first, second := get(t, feed.URL()).body, get(t, feed.URL()).body
	date := buildDatePatterns[RSS]
	if bytes.Equal(first, second) || !bytes.Equal(date.ReplaceAll(first, nil), date.ReplaceAll(second, nil)) {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}
}

func TestCaptureGainsEntriesInFrontOfItsOwn(t *testing.T) {
	host := StartTest(t, Config{}).Host(0)
	for _, document := range []string{
		`<rss version="2.0"><channel><title>Kept</title><item><guid>own</guid></item></channel></rss>`,
		`<feed xmlns="http://www.w3.org/2005/Atom"><updated>2020-01-01T00:00:00Z</updated><title>Kept</title><entry><id>own</id></entry></feed>`,
	} {
		capture, err := NewCapture([]byte(document))
		must.OK(t, err)
		feed := host.AddFeed(FeedConfig{Capture: capture})
		published := feed.Publish()
		got := parse(t, get(t, feed.URL()).body)
		if got.Title != "Kept" || !got.UpdatedParsed.Equal(published.Published) ||
			len(got.Items) != 2 || got.Items[0].GUID != published.GUID || got.Items[1].GUID != "own" {
			t.Errorf("got %v", got)
		}
	}
	if _, err := NewCapture([]byte(`{"items": []}`)); err == nil {
		t.Error("JSON was taken for a capture")
	}
}

func TestFeedPublishesOnATimer(t *testing.T) {
	feed := StartTest(t, Config{}).Host(0).AddFeed(FeedConfig{Entries: 1})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go feed.PublishEvery(ctx, time.Millisecond)
	for feed.Entries()[0].Number < 3 {
		if ctx.Err() != nil {
			t.Fatal("fewer than three entries were published")
		}
		get(t, feed.URL())
	}
}

func TestEntriesAreVariedHTMLOfTheSizeAskedFor(t *testing.T) {
	const count, size = 200, 1300
	feed := StartTest(t, Config{}).Host(0).AddFeed(FeedConfig{Entries: count, EntryBytes: size})
	total, distinct := 0, map[string]bool{}
	for _, entry := range feed.Entries() {
		total += len(entry.HTML)
		distinct[entry.HTML] = true
		if !strings.Contains(entry.HTML, "<img ") {
			t.Fatalf("no image in %s", entry.HTML)
		}
	}
	if mean := total / count; mean < size*95/100 || mean > size*105/100 || len(distinct) != count {
		t.Errorf("%d distinct entries of %d bytes on average", len(distinct), mean)
	}
}

func TestMillionFeedsFitInLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("needs one socket for all hosts, and a few seconds")
	}
	const hosts, feedsPerHost, mostBytes = 50_000, 20, 160 << 20
	web := StartTest(t, Config{Hosts: hosts, CountOnly: true})
	var last *Feed
	for _, host := range web.Hosts() {
		for range feedsPerHost {
			last = host.AddFeed(FeedConfig{})
		}
	}
	if got := parse(t, get(t, last.URL()).body); got.Title != last.Title() || last.Requests() != 1 {
		t.Errorf("the last feed is %q after %d requests, want %q after one", got.Title, last.Requests(), last.Title())
	}
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	t.Logf("heap: %d MiB", memory.HeapAlloc>>20)
	if memory.HeapAlloc > mostBytes {
		t.Errorf("the heap is over %d MiB", mostBytes>>20)
	}
}
