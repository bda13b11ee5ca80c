package page_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/page"
)

// corpusDir holds other people's files, which are not part of the repository.
const corpusDir = "../../../shared/corpus/pages"

type labelledPage struct {
	ArticleBody string `json:"articleBody"`
	URL         string `json:"url"`
	id          string
	source      page.Source
	// heldOut marks every third page, whose errors no rule may be written for.
	heldOut bool
}

func corpus(tb testing.TB) (pages []labelledPage) {
	tb.Helper()
	if _, err := os.Stat(corpusDir); err != nil {
		tb.Skipf("the corpus is absent: %v", err)
	}
	var labels map[string]labelledPage
	if err := json.Unmarshal(readFile(tb, filepath.Join(corpusDir, "ground-truth.json")), &labels); err != nil {
		tb.Fatal(err)
	}
	for i, id := range slices.Sorted(maps.Keys(labels)) {
		p := labels[id]
		p.id, p.heldOut = id, i%3 == 2
		p.source = page.Source{Body: readFile(tb, filepath.Join(corpusDir, "html", id+".html.gz")), URL: p.URL, ContentType: "text/html; charset=utf-8"}
		pages = append(pages, p)
	}
	return pages
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if r, err = gzip.NewReader(file); err != nil {
			tb.Fatal(err)
		}
	}
	data, err := io.ReadAll(r)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// word is Python's \w+, which the benchmark's own scorer uses.
var word = regexp.MustCompile(`[\pL\pN_]+`)

func shingles(text string) map[string]int {
	const size = 4
	words, counts := word.FindAllString(text, -1), map[string]int{}
	for i := 0; i < len(words) && (i == 0 || i+size <= len(words)); i++ {
		counts[strings.Join(words[i:min(i+size, len(words))], " ")]++
	}
	return counts
}

// score averages precision and recall over pages.
type score struct{ precision, recall, pages float64 }

func (s *score) add(got, want string) {
	var common, found, labelled int
	wanted := shingles(want)
	for shingle, n := range shingles(got) {
		common, found = common+min(n, wanted[shingle]), found+n
	}
	for _, n := range wanted {
		labelled += n
	}
	s.precision += float64(common) / float64(max(found, 1))
	s.recall += float64(common) / float64(max(labelled, 1))
	s.pages++
}

func (s *score) f1() float64 { return 2 * s.precision * s.recall / (s.precision + s.recall) / s.pages }

func TestMainTextMatchesTheLabelledArticles(t *testing.T) {
	const target = 0.96
	var all, tuned, heldOut score
	for _, p := range corpus(t) {
		got := read(t, p.source).Page
		checkStrings(t, got)
		if got.Title == "" || got.Language == "" || len(got.Keywords) == 0 {
			t.Errorf("%s: title %q, language %q, keywords %q", p.id, got.Title, got.Language, got.Keywords)
		}
		if all.add(got.Text, p.ArticleBody); p.heldOut {
			heldOut.add(got.Text, p.ArticleBody)
		} else {
			tuned.add(got.Text, p.ArticleBody)
		}
	}
	for name, s := range map[string]score{"all": all, "tuned on": tuned, "held out": heldOut} {
		t.Logf("%s: %.0f pages, precision %.3f, recall %.3f, F1 %.3f", name, s.pages, s.precision/s.pages, s.recall/s.pages, s.f1())
		if !(s.f1() >= target) {
			t.Errorf("%s: F1 is under %v", name, target)
		}
	}
}

// BenchmarkRead counts the CPU time of the whole process, garbage collection included.
func BenchmarkRead(b *testing.B) {
	pages := corpus(b)
	b.ReportAllocs()
	start := cpuTime(b)
	for b.Loop() {
		for _, p := range pages {
			read(b, p.source)
		}
	}
	b.ReportMetric(float64(b.N*len(pages))/(cpuTime(b)-start).Seconds(), "pages/cpu-s")
}

func cpuTime(tb testing.TB) time.Duration {
	tb.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
