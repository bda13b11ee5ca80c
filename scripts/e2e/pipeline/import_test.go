package pipeline

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

type importReport struct {
	Added, Existing int
	Unused          []struct{ Line int }
}

func (a *app) importFile(path string, flags ...string) (report importReport) {
	a.t.Helper()
	must.OK(a.t, json.Unmarshal([]byte(a.cli(append([]string{"import", path, "--json"}, flags...)...)), &report))
	return report
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "feeds")
	must.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// jsonLines decodes a file of one object a line.
func jsonLines[T any](t *testing.T, path string) (list []T) {
	t.Helper()
	data, err := os.ReadFile(path)
	must.OK(t, err)
	for line := range strings.Lines(string(data)) {
		var value T
		must.OK(t, json.Unmarshal([]byte(line), &value))
		list = append(list, value)
	}
	return list
}

func TestImportIsSafeToRunAgainAndExportImports(t *testing.T) {
	t.Parallel()
	a, web := newApp(t, shared), newWeb(t, 1)
	p, q := newPage(web.Host(0), "/p"), newPage(web.Host(0), "/q")
	p.show(items("ba"))
	q.show()
	list := writeFile(t, p.url+"\nftp://"+web.Host(0).Name()+"\n"+q.url+"\n")
	first := a.importFile(list, "--backfill", "all")
	a.awaitCount("subscription.active", 2)
	a.awaitEntry("b")
	second := a.importFile(list, "--backfill", "all")
	must.List(t, []int{first.Added, first.Existing, second.Added, second.Existing, len(second.Unused), second.Unused[0].Line}, 2, 0, 0, 2, 1, 2)

	other := newApp(t, shared)
	must.Equal(t, "feeds exported", other.importFile(writeFile(t, a.cli("export")), "--since", dateOf("b").Format(time.RFC3339)).Added, 2)
	// Replays go out in turn, so any that the second import caused came before this one.
	other.expectStory("entry.backfilled b")
	a.see(p, items("cba"))
	a.expectStory("entry.backfilled a", "entry.backfilled b", "entry.created c")
	must.Equal(t, "answers", len(a.Events().OfType("subscription.active")), 2)
	must.Equal(t, "requests", web.Log().Count(q.url), 1)
}

func TestRealOPMLFilesImportWhole(t *testing.T) {
	t.Parallel()
	files := jsonLines[struct {
		File  string
		Feeds int `json:"distinct_xmlurl"`
	}](t, corpus(t, "opml.expected.jsonl"))
	// The files name real sites, so there must be no fetcher.
	server := rig.ServeTest(t, rig.Config{Services: []string{"subscription"}, NATS: rig.StartNATSTest(t).URL})
	total := 0
	for _, file := range files {
		a := newApp(t, server)
		report := a.importFile(filepath.Join(corpus(t, "opml"), file.File))
		if report.Added+report.Existing != file.Feeds || len(a.feeds()) != report.Added {
			t.Errorf("%s has %d feeds: %+v", file.File, file.Feeds, report)
		}
		total += report.Added
	}
	t.Logf("%d files gave %d subscriptions", len(files), total)
}
