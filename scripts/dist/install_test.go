//go:build install

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv"
	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const module = "github.com/feedforager/forager"

func TestArchiveFollowsAFeed(t *testing.T) {
	t.Chdir("../..")
	dir := t.TempDir()
	must.OK(t, run(t.Context(), "1.2.3", runtime.GOOS+"/"+runtime.GOARCH, dir))
	t.Chdir(dir)
	name := fmt.Sprintf("forager_1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
	command(t, "tar", "-xzf", name+".tar.gz")
	program := filepath.Join(dir, name, "forager")
	if got := command(t, program, "version"); got != "forager 1.2.3" {
		t.Errorf("the version is %q", got)
	}
	follow(t, program)
}

func TestGoInstallFollowsAFeed(t *testing.T) {
	dir := t.TempDir()
	checkout, commit := command(t, "git", "rev-parse", "--show-toplevel"), command(t, "git", "rev-parse", "HEAD")
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + checkout + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module,
		"GIT_ALLOW_PROTOCOL": "file", "GOPRIVATE": module, "GOBIN": dir, "CGO_ENABLED": "0", "GOFLAGS": "-modcacherw -trimpath",
		// A module cache of its own keeps the unpublished commit out of the user's, which serves the dependencies.
		"GOMODCACHE": filepath.Join(dir, "modules"),
		"GOPROXY":    "file://" + command(t, "go", "env", "GOMODCACHE") + "/cache/download," + command(t, "go", "env", "GOPROXY"),
	} {
		t.Setenv(name, value)
	}
	t.Chdir(dir)
	command(t, "go", "install", module+"/services/forager@"+commit)
	program := filepath.Join(dir, "forager")
	t.Log(command(t, program, "version"))
	follow(t, program)
}

func follow(t *testing.T, program string) {
	t.Setenv("FORAGER_BIN", program)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testenv.Patience)
	defer cancel()
	feed := sampleweb.StartTest(t, sampleweb.Config{}).Host(0).AddFeed(sampleweb.FeedConfig{})
	forager := rig.ServeTest(t, rig.Config{Flags: []string{"--allow-net=127.0.0.0/8", "--max-interval=1s"}})
	app := forager.AppTest(t, rig.DefaultApp)
	forager.CLITest(t, "subscribe", feed.URL())
	if _, err := app.WaitFor(ctx, "subscription.active", 1); err != nil {
		t.Fatal(err)
	}
	entry := feed.Publish()
	created, err := app.WaitFor(ctx, "entry.created", 1)
	must.OK(t, err)
	if got := created[0].GetData().GetEntry().GetUrl(); got != entry.URL {
		t.Errorf("got %s, want %s", got, entry.URL)
	}
}

func command(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = os.Stderr
	said, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v", program, args, err)
	}
	return strings.TrimSpace(string(said))
}
