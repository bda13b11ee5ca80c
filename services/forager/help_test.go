package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-shellwords"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/services/forager/terminal"
)

func everyCommand(parent *kong.Node) (all []*kong.Node) {
	for _, child := range parent.Children {
		all = append(append(all, child), everyCommand(child)...)
	}
	return all
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Setenv("TOKEN", "secret")
	t.Chdir(t.TempDir())
	must.OK(t, os.WriteFile("forager.yaml", nil, 0o600))
	shown := map[example]bool{}
	for _, command := range everyCommand(newParser(&commands{}).Model.Node) {
		if len(examplesOf(command)) == 0 {
			t.Errorf("%s has no example", pathOf(command))
		}
		for _, example := range examplesOf(command) {
			shown[example] = true
			// The shell's parser stops at a pipe or a redirection.
			line := strings.TrimSuffix(strings.TrimPrefix(example.line, "source <("), ")")
			words, err := (&shellwords.Parser{ParseEnv: true}).Parse(line)
			if err != nil || words[0] != "forager" || !strings.HasPrefix(example.comment, "# ") {
				t.Fatalf("%v: %v", example, err)
			}
			cli := &commands{}
			parsed, err := newParser(cli).Parse(words[1:])
			if err == nil && command.Name == "serve" {
				_, err = cli.Serve.configs()
			}
			if err != nil || !strings.HasPrefix(pathOf(parsed.Selected()), pathOf(command)) {
				t.Errorf("%s: %v", example.line, err)
			}
		}
	}
	if written := strings.Count(examplesFile, "\n") / 2; len(shown) != written {
		t.Errorf("%d of the %d examples are shown", len(shown), written)
	}
}

func TestHelpFitsTheTerminal(t *testing.T) {
	root := newParser(&commands{}).Model.Node
	for _, command := range append(everyCommand(root), root) {
		for _, width := range []int{60, 80} {
			var help strings.Builder
			out := terminal.New(&help, width)
			printHelp(out, command)
			out.Flush()
			for line := range strings.SplitSeq(help.String(), "\n") {
				if len(line) > width {
					t.Errorf("%s, at %d columns: %q", pathOf(command), width, line)
				}
			}
		}
	}
}

func TestMistakesInTheCommandLineSayWhatToDo(t *testing.T) {
	for args, want := range map[string]string{
		"feds":                    `unknown command "feds"; did you mean "feeds"?`,
		"tial":                    `unknown command "tial"; did you mean "tail"?`,
		"unsub x":                 `unknown command "unsub"; did you mean "unsubscribe"?`,
		"nope":                    "unknown command \"nope\"; see `forager --help`",
		"apps creat x":            `unknown command "creat"; did you mean "create"?`,
		"feeds --stat gone":       `unknown flag --stat, did you mean "--state"?`,
		"--json feeds":            "put --json after the command; see `forager --help`",
		"feeds --state ok":        "--state: \"ok\" is not pending, active, failing, blocked or gone; see `forager feeds --help`",
		"feeds --app --json":      "--app: it needs a value; see `forager feeds --help`",
		"entries x --limit -1":    "--limit: \"-1\" is not a whole number from 0 up; see `forager entries --help`",
		"tokens create":           "name the token's app with --app; see `forager tokens create --help`",
		"apps --server 8080":      "--server: it must be like http://127.0.0.1:8080 or https://forager.example.org; see `forager apps --help`",
		"serve --config nothing!": "--config: cannot read nothing!: no such file or directory",
	} {
		if _, err := newParser(&commands{}).Parse(strings.Fields(args)); err == nil {
			t.Errorf("%s was accepted", args)
		} else if got := explainUsage(err); got != want {
			t.Errorf("%s:\n got %s\nwant %s", args, got, want)
		}
	}
}

func completions(root *kong.Node, line string) (words []string) {
	var out strings.Builder
	complete(&out, root, strings.Split(line, " "))
	for offer := range strings.Lines(out.String()) {
		words = append(words, strings.Fields(offer)[0])
	}
	return words
}

func TestCompletionFollowsTheGrammar(t *testing.T) {
	root := newParser(&commands{}).Model.Node
	for line, want := range map[string]string{
		"ex":                              "export explain",
		"--config f tok":                  "tokens",
		"apps ":                           "list set create",
		"apps --j":                        "--json",
		"apps create x --max-r":           "--max-rate",
		"feeds --json --state ":           "pending active failing blocked gone",
		"feeds --state=f":                 "failing",
		"feeds --app ":                    "",
		"serve fetcher --region eu s":     "subscription scheduler",
		"serve --log-level w":             "warn",
		"serve --data ":                   anyFolder,
		"robots --policy strict ":         anyFile,
		"robots - ":                       "",
		"import -- -":                     anyFile,
		"subscribe https://example.org/?": "",
	} {
		if got := strings.Join(completions(root, line), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	for _, command := range everyCommand(root) {
		offered := completions(root, strings.TrimPrefix(pathOf(command), "forager ")+" --")
		for _, flag := range command.Flags {
			if !slices.Contains(offered, "--"+flag.Name) {
				t.Errorf("%s does not offer --%s", pathOf(command), flag.Name)
			}
		}
	}
}

func FuzzCompletionOffersOnlyWordsThatAreSafeInAShell(f *testing.F) {
	f.Add("feeds --state=")
	f.Add("apps -- --config = -")
	root := newParser(&commands{}).Model.Node
	f.Fuzz(func(t *testing.T, line string) {
		for _, word := range completions(root, line) {
			if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-:") != "" {
				t.Fatalf("got %q", word)
			}
		}
	})
}
