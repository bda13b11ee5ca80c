package scheduler

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

var defaultPolicy = newPolicy(Config{Eagerness: 1})

// Rule 13.
func TestFailingFeedSlowsToWeeklyAndIsRetiredAfterMonths(t *testing.T) {
	feed, now := activeTarget(), noon
	var told []foragerv1.Feed_State
	var wait time.Duration
	for ; feed.lane != parked && now.Sub(noon) < 365*day; now = feed.due {
		if status := settleAt(defaultPolicy, feed, failedOutcome(nil, foragerv1.Failure_server_error), now, 0.5); status != nil {
			told = append(told, status.State)
		}
		if active := feed.State == foragerv1.Feed_active; active != (feed.Failures < passingFailures) {
			t.Fatalf("after %d failures it is %v", feed.Failures, feed.State)
		}
		wait = feed.due.Sub(now)
	}
	if !slices.Equal(told, []foragerv1.Feed_State{foragerv1.Feed_failing, foragerv1.Feed_gone}) || wait != 7*day || now.Sub(noon) < 120*day {
		t.Errorf("subscribers heard %v over %v, and the last wait was %v", told, now.Sub(noon), wait)
	}
}

func TestBlockedFeedIsCheckedDailyAndNeverRetired(t *testing.T) {
	feed := activeTarget()
	for now := noon; now.Sub(noon) < 2*retireAfter; now = feed.due {
		status := settleAt(defaultPolicy, feed, failedOutcome(nil, foragerv1.Failure_robots), now, 0.5)
		if feed.State != foragerv1.Feed_blocked || feed.due.Sub(now) != day || (status != nil) != now.Equal(noon) {
			t.Fatalf("at %v it is %v, due at %v, and announces %v", now, feed.State, feed.due, status)
		}
	}
	if status := settleAt(defaultPolicy, feed, readOutcome(nil), feed.due, 0.5); status.GetState() != foragerv1.Feed_active {
		t.Errorf("once allowed, it announces %v", status)
	}
}

// Rule 3.
func TestValidatorsAreDroppedOnlyOnEvidence(t *testing.T) {
	for _, doubtful := range []bool{false, true} {
		feed, first := activeTarget(), readOutcome(nil)
		first.DoubtfulValidators = doubtful
		settleAt(defaultPolicy, feed, first, noon, 0)
		polls := 0
		for ; polls < 100 && !needsBody(feed.Target, feed.due); polls++ {
			settleAt(defaultPolicy, feed, &pipelinev1.Outcome{Result: pipelinev1.Outcome_unchanged}, feed.due, 0)
		}
		if doubtful != (polls <= doubtedPolls) || polls < passingFailures {
			t.Errorf("with doubt %t, %d requests in a row were conditional", doubtful, polls)
		}
	}
}

func TestRepeatedOrLateOutcomeChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t)
		var applied []*pipelinev1.Outcome
		for range rapid.IntRange(1, 10).Draw(t, "polls") {
			outcome := readOutcome(nil)
			if rapid.Bool().Draw(t, "fails") {
				outcome = failedOutcome(nil, foragerv1.Failure_Cause(rapid.Int32Range(0, 18).Draw(t, "cause")))
			}
			outcome.Ticket, outcome.Fetched = &pipelinev1.Ticket{}, timestamppb.New(s.due)
			if !s.heeds(outcome, false) {
				t.Fatal("the newest outcome is ignored for coming late")
			}
			otherSpell := proto.CloneOf(outcome)
			if otherSpell.Ticket.WatchedSince = timestamppb.New(noon); s.heeds(otherSpell, true) {
				t.Fatal("an outcome of another spell of being watched counts")
			}
			settleAt(s.policy, s.target, outcome, s.due, s.random)
			applied = append(applied, outcome)
			if s.heeds(rapid.SampledFrom(applied).Draw(t, "repeat"), false) || s.heeds(outcome, true) {
				t.Fatal("one response counts twice")
			}
		}
	})
}

func TestImportWindowShrinksWhileTheIndexerLags(t *testing.T) {
	var imports window
	for second := range 10 {
		imports.size(200, noon.Add(time.Duration(second)*time.Second))
	}
	now := noon.Add(9 * time.Second)
	grown := imports.size(200, now)
	for range 500 {
		imports.observe(2 * easyBacklog)
	}
	if shrunk := imports.size(200, now); grown != 100 || shrunk != leastImportJobs {
		t.Errorf("the window grew to %d and shrank to %d", grown, shrunk)
	}
}
