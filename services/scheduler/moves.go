package scheduler

import (
	"github.com/feedforager/forager/pkg/feedurl"
	pipelinev1 "github.com/feedforager/forager/proto/forager/pipeline/v1"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	"github.com/feedforager/forager/services/scheduler/rhythm"
)

const (
	// votesToMove is how many polls in a row must name the same new address.
	votesToMove = 3
	// votesAfterRefusal is how many more it takes once that address has proved unfit.
	votesAfterRefusal = 50
)

// voteOnMove counts a successful poll for or against the feed having moved.
func (s settlement) voteOnMove() {
	redirected := s.outcome.PermanentUrl != ""
	destination := s.destination(s.outcome.PermanentUrl)
	if !redirected {
		destination = s.destination(s.Hints.GetNewFeedUrl())
	}
	if destination != s.MoveUrl {
		s.MoveUrl, s.MoveVotes = destination, 0
	}
	if destination == "" {
		return
	}
	switch s.MoveVotes++; {
	case s.MoveVotes < votesToMove:
	case redirected:
		// The feed was just read there.
		s.move()
	default:
		s.due, s.Reason = s.now, recordsv1.Target_move_check
	}
}

// destination returns the normalised form of an address that the feed could move to, or "".
func (s settlement) destination(url string) string {
	if url == "" {
		return ""
	}
	to, err := feedurl.Parse(url)
	from, _ := feedurl.Parse(s.Url)
	// A credential stays within its origin, and without it the feed would be another.
	if err != nil || to.String() == s.Url || s.Auth != nil && to.Origin() != from.Origin() {
		return ""
	}
	return to.String()
}

// probed moves a feed to the address that it names, if there is a feed there that does not lead back.
func (s settlement) probed() {
	o := s.outcome
	back, _ := feedurl.Parse(o.Hints.GetNewFeedUrl())
	if o.Result == pipelinev1.Outcome_verified && o.Validators.GetUrl() != s.Url && back.String() != s.Url && s.MoveUrl != "" {
		s.move()
		return
	}
	s.resumePolling(votesToMove - votesAfterRefusal)
}

// probeIsStuck reports a probe that has been put off too often or for too long. The feed is not polled meanwhile.
func (s settlement) probeIsStuck() bool {
	return s.outcome.Ticket.Probe && (s.Setbacks+1 >= passingFailures || s.outcome.NotBefore.AsTime().Sub(s.now) > maxSetback)
}

func (s settlement) resumePolling(votes int32) {
	habits := rhythm.Decode(s.Rhythm)
	s.MoveVotes, s.lane = votes, polling
	s.due, s.Reason = s.nextPoll(s.Target, &habits, s.now, s.random)
}

// discover moves the subscribers of a page to the feed that it names, and reports whether there is one.
func (s settlement) discover() bool {
	found, err := feedurl.Parse(s.outcome.DiscoveredUrl)
	if err != nil || found.String() == s.Url {
		return false
	}
	s.MoveUrl = found.String()
	s.move()
	return true
}

func (s settlement) move() { s.Moved, s.lane = true, parked }
