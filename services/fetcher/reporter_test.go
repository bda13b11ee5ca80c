package fetcher

import (
	"testing"
	"time"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
)

func TestJobHoldsOutcomesUntilAFailureOrItsEnd(t *testing.T) {
	r := &reporter{}
	report := r.forJob(time.Hour)
	for _, step := range []struct {
		result   pipelinev1.Outcome_Result
		passedOn int
	}{{pipelinev1.Outcome_unchanged, 0}, {pipelinev1.Outcome_failed, 2}, {pipelinev1.Outcome_read, 2}} {
		if report.add(&pipelinev1.Outcome{Result: step.result}); len(r.outcomes) != step.passedOn {
			t.Fatalf("after %s, %d are passed on", step.result, len(r.outcomes))
		}
	}
	if report.close(); len(r.outcomes) != 3 {
		t.Errorf("%d of 3 are passed on at the end", len(r.outcomes))
	}
}

func TestSlowTaskDoesNotKeepEarlierOutcomesBack(t *testing.T) {
	r := &reporter{}
	passedOn := r.wake.Next()
	r.forJob(time.Millisecond).add(&pipelinev1.Outcome{})
	select {
	case <-passedOn:
	case <-time.After(time.Minute):
		t.Error("the outcome is still held")
	}
}
