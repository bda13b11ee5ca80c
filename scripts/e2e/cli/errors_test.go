package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

func TestFailuresSayWhatToDoNext(t *testing.T) {
	t.Parallel()
	forager := rig.ServeTest(t, rig.Config{Token: "operator"})
	address, nats := strings.TrimPrefix(forager.URL, "http://"), strings.TrimPrefix(forager.NATSURL, "nats://")
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer website.Close()
	secure := httptest.NewTLSServer(http.NotFoundHandler())
	defer secure.Close()
	free, err := rig.FreeAddress()
	must.OK(t, err)
	appToken := strings.TrimSpace(forager.CLITest(t, "tokens", "create", "--app", "reader"))
	forager.CLITest(t, "feeds", "--server", address)
	serve := "serve --data " + t.TempDir()

	for _, c := range []struct {
		args   string
		status int
		advice string
	}{
		{"feeds --server " + free, 1, "start one with `forager serve`"},
		{"export --server http://user:hidden@" + free, 1, "http://user:xxxxx@" + free},
		{"feeds --server " + website.URL, 1, "did not answer as Forager does"},
		{"tail --server " + website.URL, 1, "did not answer as Forager does"},
		{"feeds --server " + nats, 1, "the port of its --listen"},
		{"feeds --server " + forager.URL + "/feeds", 1, "without the path"},
		{"feeds --server https://" + address, 1, "start --server with http://"},
		{"feeds --server " + secure.Listener.Addr().String(), 1, "https://"},
		{"feeds --server " + secure.URL, 1, "SSL_CERT_FILE"},
		{"feeds --token=", 1, "needs a token; give one with --token"},
		{"report --csv --token wrong", 1, "not a valid token"},
		{"apps --token " + appToken, 1, "the server's own --token"},
		{"explain " + website.URL, 1, "`forager feeds` lists them"},
		{"import absent.opml", 1, "cannot read absent.opml: no such file"},
		{"robots . /", 2, "cannot read .: is a directory"},
		{"help feds", 2, `did you mean "feeds"?`},
		{serve + " --cache-mb 1", 2, "--cache-mb must be"},
		{serve + " --listen " + address, 1, "choose another port with --listen"},
		{serve + " --listen " + free + " --nats-listen " + nats, 1, "choose another port with --nats-listen"},
	} {
		output, err := forager.CLI(t.Context(), strings.Fields(c.args)...)
		must.OK(t, err)
		if output.ExitCode != c.status || output.Stdout != "" || !strings.Contains(output.Stderr, c.advice) || strings.Count(output.Stderr, "\n") != 1 {
			t.Errorf("forager %s: got %+v, want status %d and one line with %q", c.args, output, c.status, c.advice)
		}
	}
	if want := `console in a browser" url=` + forager.URL + "/"; !strings.Contains(forager.Log(), want) {
		t.Errorf("the log lacks %s:\n%s", want, forager.Log())
	}
}
