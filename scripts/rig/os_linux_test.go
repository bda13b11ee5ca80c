package rig

import (
	"testing"

	"github.com/feedforager/forager/pkg/testenv"
)

func TestUsageTakesInChildren(t *testing.T) {
	const work = `i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done`
	for child, script := range map[string]string{
		"exited": `(` + work + `); echo finished; exec sleep 120`,
		// This one ends when its parent does.
		"living": `(` + work + `; echo finished; exec tail --pid $$ -f /dev/null); :`,
	} {
		p, err := Start(t.Context(), Command{Path: "sh", Args: []string{"-c", script}})
		require(t, err)
		adopt(t, p)
		testenv.Eventually(t, "the child's work", func() bool { return p.Log() == "finished\n" })
		usage, err := p.Usage()
		require(t, err)
		if usage.CPU < idleCPU {
			t.Errorf("%s child: only %v is counted", child, usage.CPU)
		}
	}
}
