package apps

import (
	"regexp"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
)

// printed returns what a pattern's last group matches in a command's output.
func printed(t *testing.T, pattern string, args ...string) string {
	t.Helper()
	output := shared.CLITest(t, args...)
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("forager %q printed no %s:\n%s", args, pattern, output)
	}
	return match[len(match)-1]
}

func refused(t *testing.T, reason string, args ...string) {
	t.Helper()
	output, err := shared.CLI(t.Context(), args...)
	must.OK(t, err)
	if output.ExitCode == 0 || output.Stdout != "" || !strings.Contains(output.Stderr, reason) {
		t.Fatalf("forager %q: %+v, want a failure with %q", args, output, reason)
	}
}

func TestOperatorManagesAppsAndTokensByCLI(t *testing.T) {
	t.Parallel()
	name := newName()
	printed(t, name+` +0 +5 +100$`, "apps", "create", name, "--max-subscriptions", "5")
	printed(t, name+` +0 +5 +no limit$`, "apps", "set", name, "--max-rate", "0")
	printed(t, `"name": ?"`+name+`", ?"max_subscriptions": ?5`, "apps", "--json")
	refused(t, "--app", "tokens", "create")

	token := printed(t, `\A(forager_\w+)\n\z`, "tokens", "create", "--app", name, "--note", "staging")
	id := printed(t, `^(\w+) +`+name+` +\S+ +staging$`, "tokens", "--app", name)
	shared.CLITest(t, "feeds", "--token", token)
	refused(t, "operator's token", "apps", "--token", token)

	printed(t, "Revoked", "tokens", "revoke", id)
	refused(t, "valid token", "feeds", "--token", token)
	refused(t, "no token has that id", "tokens", "revoke", id)
}

func TestAppManagesItsWebhookByCLI(t *testing.T) {
	a := newApp(begin(t), t, shared)
	token := "--token=" + a.token.Secret
	hook := a.newEndpoint()
	printed(t, "same secret", "webhook", "set", hook.url, token)
	hook.secret = printed(t, `whsec_\S+$`, "webhook", "set", hook.url, "--type", "entry.created", "--rotate-secret", token)
	a.follow()
	hook.receive(a.announce())

	printed(t, a.name+` +`+regexp.QuoteMeta(hook.url), "webhook", token)
	must.List(t, []string{shared.CLITest(t, "webhook", "parked", "--json", token)}, "")
	printed(t, "Trying 0 events", "webhook", "replay", token)
	printed(t, "Deleted", "webhook", "delete", token)
	refused(t, "no webhook", "webhook", token)
}

func TestTailPrintsFromACursorUntilItsTokenIsRevoked(t *testing.T) {
	ctx := begin(t)
	a := newApp(ctx, t, shared)
	tail, err := shared.StartCLI(ctx, "tail", "--cursor", a.follow().Cursor, "--token", a.token.Secret)
	must.OK(t, err)
	defer tail.Close()
	entry := a.publish()
	must.Reach(ctx, t, "the entry's line", func() bool { return strings.Contains(tail.Log(), entry.URL) })
	a.revoke(a.token)
	select {
	case <-tail.Exited():
	case <-ctx.Done():
	}
	if log := tail.Log(); strings.Contains(log, "subscription.active") || !strings.Contains(log, "valid token") {
		t.Fatalf("tail printed:\n%s", log)
	}
}
