package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

var longPath = strings.Repeat("/section", 12)

// serveFeeds starts a server with many feeds at one site, which it leaves all but unfetched.
func serveFeeds(t testing.TB, count int) *rig.Forager {
	site := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(site.Close)
	forager := rig.ServeTest(t, rig.Config{Flags: []string{"--allow-net", "127.0.0.1", "--host-gap", "30s"}})
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "%s%s/%d.xml\n", site.URL, longPath, i)
	}
	file := filepath.Join(t.TempDir(), "feeds.txt")
	must.OK(t, os.WriteFile(file, []byte(list.String()), 0o600))
	forager.CLITest(t, "import", file)
	return forager
}

// firstLine starts a command, and returns once it has printed a line.
func firstLine(t testing.TB, forager *rig.Forager, args string, stderr io.Writer) (*exec.Cmd, io.ReadCloser) {
	cmd := exec.CommandContext(t.Context(), forager.Path(), strings.Fields(args)...)
	cmd.Env, cmd.Stderr = []string{"FORAGER_SERVER=" + forager.URL}, stderr
	output, err := cmd.StdoutPipe()
	must.OK(t, err)
	must.OK(t, cmd.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must.OK(t, err)
	return cmd, output
}

func TestAPipedListingIsWholeAndEndsQuietlyWithItsReader(t *testing.T) {
	t.Parallel()
	const count = 1500
	forager := serveFeeds(t, count)
	listed := forager.CLITest(t, "feeds")
	if whole, lines := strings.Count(listed, longPath), strings.Count(listed, "\n"); whole != count || lines != count+1 {
		t.Errorf("got %d whole URLs in %d lines", whole, lines)
	}
	for _, args := range []string{"feeds", "feeds --json", "export"} {
		var complaints strings.Builder
		cmd, output := firstLine(t, forager, args, &complaints)
		output.Close()
		if err := cmd.Wait(); err == nil || complaints.Len() > 0 {
			t.Errorf("%s: ended with %v, and said %q", args, err, complaints.String())
		}
	}
}

// BenchmarkFirstLine times each listing from the start of its process to its first line, with 100,000 feeds.
func BenchmarkFirstLine(b *testing.B) {
	forager := serveFeeds(b, 100_000)
	for _, args := range []string{"feeds", "feeds --json", "feeds --app default", "feeds /99999.xml", "feeds --state gone", "export", "hosts", "report", "apps"} {
		b.Run(args, func(b *testing.B) {
			var waits []time.Duration
			for b.Loop() {
				start := time.Now()
				cmd, output := firstLine(b, forager, args, os.Stderr)
				waits = append(waits, time.Since(start))
				output.Close()
				_ = cmd.Wait() // The closed pipe may have ended it.
			}
			slices.Sort(waits)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rig.Percentile(waits, 50).Seconds()*1000, "median-ms")
			b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "worst-ms")
		})
	}
	b.Log("load:", rig.LoadAverage())
}
