package page_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/page"
)

const sentence = "The tide comes in twice a day, and the boats rise with it, one after another, along the quay. "

func numbered(format string, n int) string {
	var markup strings.Builder
	for i := range n {
		fmt.Fprintf(&markup, format, i)
	}
	return markup.String()
}

// hostilePages are each readable, at about scale times 100 kB at most.
func hostilePages(scale int) map[string]string {
	repeat := func(s string, n int) string { return strings.Repeat(s, n*scale) }
	deep := strings.Repeat("<div>", 70)
	return map[string]string{
		"deep blocks":         repeat("<div>", 4000) + sentence,
		"deep inlines":        repeat("<b>", 4000) + sentence,
		"deep prose":          repeat("<div>"+sentence, 900),
		"deep tables":         repeat("<table><tr><td>tide", 1000),
		"deep quotations":     repeat("<blockquote><div>", 2000) + sentence,
		"deep headings":       repeat("<h1><span>"+sentence, 900),
		"long heading":        "<h1>" + repeat(sentence, 1000),
		"deep and wide":       deep + repeat("<div><p>tide, quay</p></div>", 100),
		"siblings":            repeat("<p>tide", 2000),
		"sibling paragraphs":  repeat("<p>"+sentence, 250),
		"sibling divs":        repeat("<div class=a><div class=b><p>"+sentence+"</div></div>", 140),
		"line breaks":         "<div>" + repeat("tide<br><br>", 190),
		"only line breaks":    "<div>tide" + repeat("<br> ", 290),
		"pictures":            "<p>tide" + repeat("<img src=a><noscript><img src=b></noscript>", 150),
		"reopened formatting": "<p>" + numbered("<b id=%d>", 400) + repeat("<p>tide", 2000),
		"stray end tags":      "<table>" + repeat("tide and quay, tide and quay </x>", 2000),
		"huge attribute":      `<p class="` + repeat("a ", 50_000) + `">tide`,
		"many attributes":     "<p " + numbered("a%d ", 10_000*scale) + ">tide",
		"long classes":        deep + repeat(`<p class="`+strings.Repeat("a-b ", 3000)+`">`+sentence, 8),
		"long base":           `<base href="/` + strings.Repeat("a", 7000) + `/">` + repeat("<p>"+sentence+"<a href=b>quay</a>", 100),
		"huge word":           "<p>tide " + repeat("a", 100_000),
		"huge title":          "<title>" + repeat("a | ", 25_000) + "</title>tide",
		"many words":          "<p>tide " + numbered("w%d ", 10_000*scale),
		"escapes":             "<p>tide " + repeat(`&"`, 50_000),
		"metas":               numbered("<meta name='a%d b c d e f g h i j k' content=x>", 2000*scale) + "tide",
		"deep linked data":    "<script type=application/ld+json>" + repeat("[", 2000) + "</script>tide",
	}
}

func TestHostilePagesAreReadInProportionateMemory(t *testing.T) {
	const scale, budget = 5, 200 << 20
	for name, markup := range hostilePages(scale) {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			got := readMarkup(t, markup)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > budget {
				t.Errorf("allocated %d MB for %d kB", allocated>>20, len(markup)>>10)
			}
			if checkStrings(t, got); !strings.Contains(got.Text, "tide") {
				t.Errorf("text = %.80q", got.Text)
			}
		})
	}
}

func BenchmarkHostile(b *testing.B) {
	pages := hostilePages(100)
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime(b)
			for b.Loop() {
				read(b, source(pages[name]))
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

func TestPagesPastALimitAreRefused(t *testing.T) {
	for name, markup := range map[string]string{
		"bytes":    "<p>" + strings.Repeat("a", page.MaxBytes-2),
		"siblings": strings.Repeat("<br>", 1_000_000),
	} {
		if _, err := page.Read(source(markup)); !errors.Is(err, page.ErrLimit) {
			t.Errorf("too many %s: %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	fixtures, _ := filepath.Glob("testdata/*.html")
	for _, path := range fixtures {
		f.Add(readFile(f, path), "text/html")
	}
	f.Add([]byte("<title>a\x00\x1b\xff|\u0081b</title><pre>\x07\r\n\u009d<svg><title/>x"), "")
	f.Add([]byte("\xff\xfe<\x00p\x00>\x00a\x00"), "application/xhtml+xml; charset=shift_jis")
	f.Fuzz(func(t *testing.T, body []byte, header string) {
		src := page.Source{Body: body, URL: address + header, ContentType: header, ContentLanguage: header, RobotsTags: []string{header}}
		reading, err := page.Read(src)
		if err != nil {
			if !errors.Is(err, page.ErrNotAPage) && !errors.Is(err, page.ErrLimit) {
				t.Fatal(err)
			}
			return
		}
		checkStrings(t, reading.Page)
		if again := read(t, src).Page; !proto.Equal(again, reading.Page) {
			t.Errorf("read as %v, and then as %v", reading.Page, again)
		}
	})
}
