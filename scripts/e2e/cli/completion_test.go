package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/feedforager/forager/pkg/testenv/must"
	"github.com/feedforager/forager/scripts/rig"
)

// Each script prints what its shell makes of a Tab after $LINE.
var tabs = map[string]string{
	"bash": `source <(forager completion bash)
		compopt() { [[ $2 == default ]] && COMPREPLY=(*); }
		COMP_LINE=$LINE COMP_POINT=${#LINE}
		_forager forager; echo "${COMPREPLY[@]}"`,
	"fish": `forager completion fish | source; complete -C "$LINE"`,
	// Zsh completes only at a terminal. Ctrl-A then puts echo before the line.
	"zsh": `zmodload zsh/zpty; zpty shell zsh -f
		zpty -w shell 'bindkey -e; autoload -U compinit; compinit -uD; source <(forager completion zsh); echo READY$?'
		zpty -r shell seen '*READY0*'
		zpty -w shell "$LINE"$'\t\C-aecho \C-e DONE$?'
		zpty -r shell seen '*DONE0*'; print -r -- "$seen"`,
}

func TestRealShellsComplete(t *testing.T) {
	binary, err := rig.ForagerBinary()
	must.OK(t, err)
	bin, folder := t.TempDir(), t.TempDir()
	must.OK(t, os.Symlink(binary, filepath.Join(bin, "forager")))
	must.OK(t, os.WriteFile(filepath.Join(folder, "list.opml"), nil, 0o600))
	for shell, script := range tabs {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for line, want := range map[string]string{
				"forager webhook par":                                   "parked",
				"forager feeds --state=fa":                              "failing",
				"forager subscribe https://example.org:8443/ --kind pa": "page",
				"forager serve --nats-rep":                              "--nats-replicas",
				"forager import li":                                     "list.opml",
			} {
				cmd := exec.CommandContext(t.Context(), shell, "-c", script)
				cmd.Dir, cmd.Env = folder, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + bin, "TERM=dumb", "LINE=" + line}
				if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
					t.Errorf("%s: got %q, %v; want %s", line, output, err, want)
				}
			}
		})
	}
}
