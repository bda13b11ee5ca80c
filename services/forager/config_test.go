package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/feedforager/forager/pkg/testenv/must"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/configuration.md")

func parseServe(t *testing.T, file string, args ...string) (*serveCommand, configs, error) {
	t.Helper()
	if file != "" {
		path := filepath.Join(t.TempDir(), "forager.yaml")
		must.OK(t, os.WriteFile(path, []byte(file), 0o600))
		t.Setenv("FORAGER_CONFIG", path)
	}
	cli := &commands{}
	if _, err := newParser(cli).Parse(append([]string{"serve"}, args...)); err != nil {
		return nil, configs{}, err
	}
	all, err := cli.Serve.configs()
	return &cli.Serve, all, err
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	t.Setenv("FORAGER_REGION", "variable")
	t.Setenv("FORAGER_CONTACT", "variable")
	serve, all, err := parseServe(t, "\ufeffregion: file\r\ncontact: file\r\nhost_gap: 2s\r\nworkers: 7\r\nprofile: true\r\ntoken: 0012\r\neagerness: 1.5\r\n"+
		"allow-net: [10.0.0.0/8, '::1']\r\npin: [example.org=eu]\r\nserver: elsewhere\r\nhosts:\r\n  - {domain: example.org, gap: 5s, parallel: '2'}\r\n", "--region", "flag")
	must.OK(t, err)
	got := fmt.Sprint(serve.Region, " ", serve.Contact, " ", serve.HostGap, serve.Workers, serve.Profile, " ", serve.Token, " ", serve.Eagerness, all.fetcher.Gate.Guard.Allowed, len(serve.Pin))
	if want := "flag variable 2s 7 true 0012 1.5 [10.0.0.0/8 ::1/128] 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if gap := all.scheduler.Sites.Site("a.example.org").Gap; gap != 5*time.Second {
		t.Errorf("the domain's gap is %s", gap)
	}
}

func TestBadSettingsStopStartUpAndAreNamed(t *testing.T) {
	for _, c := range []struct{ file, args, cause string }{
		{file: "host-gpa: 1s", cause: `line 1: unknown key "host-gpa"; did you mean "host-gap"?`},
		{file: "region: eu\nFORAGER_HOST_GAP: 1s", cause: `line 2: unknown key "FORAGER_HOST_GAP"; did you mean "host-gap"?`},
		{file: "hosts: [{domian: a.org}]", cause: `"domian" in hosts; did you mean "domain"?`},
		{file: "pin:\n\t- a.org=eu", cause: "not tabs"},
		{file: "host-gap:1s", cause: "a space after the colon"},
		{file: "region: eu\n---\ntoken: t", cause: "second ---"},
		{file: "\nsearch: some", cause: `line 2: --search: "some" is not all, podcasts or none`},
		{args: "--listen 8080", cause: "not a host and a port"},
		{file: "hosts: [{host: a.org, workers: 2}]", cause: "workers"},
		{file: "host-gap: soon", cause: `line 1: --host-gap: "soon" is not a time with its unit`},
		{file: "region: {a: b}", cause: "region must be a value"},
		{args: "--listen 0.0.0.0:8080", cause: "--token is required"},
		{args: "--listen :8080", cause: "--token is required"},
		{args: "--public-url https://example.org", cause: "--token is required"},
		{args: "--public-url example.org --token t", cause: "--public-url must be"},
		{args: "--nats-listen :4222", cause: "--token is required"},
		{args: "--allow-net 10.0.0.0/33", cause: "not an address range"},
		{args: "--region EU.1", cause: "region name"},
		{args: "--pin example.org", cause: "example.org=eu"},
		{args: "--contact a(b", cause: "--contact"},
		{args: "--host-gap=-1s", cause: "--host-gap"},
		{args: "indexer", cause: "--nats is required"},
		{args: "fetcher --nats nats://h", cause: "--redis is required"},
		{args: "fetchr", cause: "fetchr"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			if _, _, err := parseServe(t, c.file, strings.Fields(c.args)...); err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("%s%s: got %v", c.file, c.args, err)
			}
		})
	}
}

func TestOnlyAVariableThatIsSurelyMistypedStopsStartUp(t *testing.T) {
	for name, want := range map[string]string{
		"FORAGER_HOSTGAP":                 "[] FORAGER_HOSTGAP is not a setting; rename it to FORAGER_HOST_GAP, or unset it",
		"FORAGER_TOKNE":                   "[] FORAGER_TOKNE is not a setting; rename it to FORAGER_TOKEN, or unset it",
		"FORAGER_REGIONS":                 "[FORAGER_REGIONS] <nil>",
		"FORAGER_DATABASE_URL":            "[FORAGER_DATABASE_URL] <nil>",
		"FORAGER_REDIS_2":                 "[FORAGER_REDIS_2] <nil>",
		"FORAGER_HUBS":                    "[FORAGER_HUBS] <nil>",
		"FORAGER_SERVER":                  "[] <nil>",
		"FORAGER_PORT":                    "[] <nil>",
		"FORAGER_NATS_PORT_4222_TCP_ADDR": "[] <nil>",
		"FORAGER_SERVICE_PORT_HTTP":       "[] <nil>",
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := newParser(&commands{}).Parse([]string{"serve", "--region", "eu"})
			must.OK(t, err)
			if got := fmt.Sprintln(strayVariables(parsed, []string{name + "=x"})); got != want+"\n" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAnEmptyVariableIsNotSet(t *testing.T) {
	t.Setenv("FORAGER_WORKERS", "")
	t.Setenv("FORAGER_REGION", "")
	if serve, _, err := parseServe(t, "workers: 7"); err != nil || serve.Workers != 7 || serve.Region != "default" {
		t.Errorf("got %+v, %v", serve, err)
	}
}

func FuzzConfigFileYieldsOnlyKnownFlags(f *testing.F) {
	f.Add([]byte("a_b: [1, 2]\nhosts: [{host: x, gap: 1s}]\n"))
	f.Add([]byte("a-b: &x y\n<<: {c: *x}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		values, _, _ := parseSettings(data, []string{"a-b"})
		if delete(values, "a-b"); len(values) > 0 {
			t.Fatalf("got %v", values)
		}
	})
}

func TestConfigurationReferenceIsCurrent(t *testing.T) {
	const file, marker = "../../docs/configuration.md", "<!-- The rest is generated by `make generate`. -->\n"
	model := newParser(&commands{}).Model
	serve := model.Children[slices.IndexFunc(model.Children, func(command *kong.Node) bool { return command.Name == "serve" })]
	var reference strings.Builder
	group := ""
	for _, f := range serve.Flags {
		if f.Group.Title != group {
			group = f.Group.Title
			fmt.Fprintf(&reference, "\n### %s\n\n| Flag | Default | Meaning |\n|---|---|---|\n", group)
		}
		fmt.Fprintf(&reference, "| `%s` | %s | %s |\n", strings.TrimSpace("--"+f.Name+" "+f.PlaceHolder), f.Default, f.Help)
	}
	current, err := os.ReadFile(file)
	must.OK(t, err)
	written, _, _ := strings.Cut(string(current), marker)
	want := written + marker + reference.String()
	if *update {
		err = os.WriteFile(file, []byte(want), 0o644)
	} else if string(current) != want {
		t.Error("docs/configuration.md is out of date; run make generate")
	}
	must.OK(t, err)
}
