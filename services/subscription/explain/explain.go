// Package explain answers "why has this feed not updated?" in a few sentences.
// It is pure, and says nothing that is not in the facts that it is given.
package explain

import (
	"fmt"
	"time"

	"github.com/feedforager/forager/pkg/accessreport"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

// overdue is how late a poll must be for its wait to need explaining.
const overdue = time.Minute

// Facts are what is known of a feed or a page. History is nil if the scheduler did not answer.
type Facts struct {
	*foragerv1.ExplainFeedResponse
	// Agent is the fleet's name in robots.txt.
	Agent string
	// NoIndexer is set if the indexer did not answer.
	NoIndexer bool
	// MovedFrom is the address that was asked about, if it now leads to another.
	MovedFrom string
}

// account is an explanation being written.
type account struct {
	Facts
	now       time.Time
	thing     string
	sentences []string
}

// Sentences starts with any fault of the fleet's, goes on to the feed's own state, and ends with its next poll.
func (f Facts) Sentences(now time.Time) []string {
	a := &account{Facts: f, now: now, thing: "feed"}
	if a.isPage() {
		a.thing = "page"
	}
	a.outages()
	a.state()
	a.moves()
	if a.History.GetHost() != nil && a.Feed.State != foragerv1.Feed_gone {
		a.hub()
		a.askedWait()
		a.delay()
		a.nextPoll()
	}
	return a.sentences
}

func (a *account) say(format string, args ...any) {
	a.sentences = append(a.sentences, fmt.Sprintf(format, args...))
}

func (a *account) isPage() bool { return a.Feed.Crawler != foragerv1.Crawler_feed }

func (a *account) outages() {
	switch {
	case a.History == nil:
		a.say("The scheduler does not answer, and nothing is polled without it. Check that it is running and can reach NATS and its database.")
	case a.History.NoFetcher:
		a.say("No fetcher is taking jobs, so nothing is polled. Start one with `forager serve fetcher`, or check that those running can reach NATS and Redis.")
	}
	if a.NoIndexer {
		a.say("The indexer does not answer, and whatever is fetched waits for it. Check that it is running and can reach NATS and its database.")
	}
}

func (a *account) state() {
	switch feed := a.Feed; {
	case feed.State == foragerv1.Feed_gone:
		a.gone()
	case feed.State == foragerv1.Feed_blocked:
		a.say("The site's robots.txt keeps us from this %s (%s). It resumes by itself once the rule goes.", a.thing, feed.GetReason())
		a.advise()
	case feed.Cause != nil:
		a.failing()
	case feed.LastPoll == nil && feed.State == foragerv1.Feed_pending:
		a.say("This %s has not been fetched yet.", a.thing)
	case a.History.GetHost() == nil || feed.LastPoll == nil:
		a.say("The %s was working when last heard of.", a.thing)
	case a.isPage():
		a.say("The page is working, and was last read %s.", a.when(feed.LastPoll))
	default:
		a.working()
	}
}

func (a *account) gone() {
	if a.Feed.GetCause() == foragerv1.Failure_removed {
		a.say("The site says that this %s is gone for good (%s), so it is no longer polled.", a.thing, a.Feed.GetReason())
	} else {
		a.say("This %s failed for so long that it is no longer polled (%s).", a.thing, a.Feed.GetReason())
	}
	a.say("If it has a new address, subscribe to that. If it is back, the operator can have it tried again with `forager refresh`.")
}

func (a *account) failing() {
	if history := a.History; history.GetFailures() > 1 {
		a.say("The last %d polls failed, starting %s: %s.", history.Failures, a.when(history.FailingSince), a.Feed.GetReason())
	} else {
		a.say("The last poll failed: %s.", a.Feed.GetReason())
	}
	if read := a.History.GetLastSuccess(); read != nil {
		a.say("The %s was last read %s, and recovers by itself once the site does.", a.thing, a.when(read))
	} else if a.History.GetHost() != nil {
		a.say("The %s has never been read, so check its URL.", a.thing)
	}
	a.advise()
}

func (a *account) advise() {
	a.say("For the site's owner: %s", accessreport.Fix(a.Agent, a.Feed.Crawler, a.Feed.GetCause()))
}

func (a *account) working() {
	a.say("The feed is working, and was last polled %s.", a.when(a.Feed.LastPoll))
	switch arrival := a.History.LastArrival; {
	case arrival != nil && arrival.Seconds >= a.Feed.LastPoll.Seconds:
		a.say("A new entry last came %s.", a.when(arrival))
	case arrival != nil:
		a.say("As of that poll, the site has published nothing since the entry that came %s.", a.when(arrival))
	case a.LatestEntry != nil && a.LatestEntry.AsTime().Before(a.now):
		a.say("As of that poll, the site has published nothing since its entry of %s. What was there at the first fetch is stored, but not announced as new.", a.dated(a.LatestEntry))
	case a.LatestEntry != nil:
		a.say("Nothing has been added since the first fetch. What was there then is stored, but not announced as new.")
	case !a.NoIndexer:
		a.say("It has no entries.")
	}
}

func (a *account) moves() {
	if a.MovedFrom != "" {
		a.say("%s now leads to %s, which is polled in its place.", a.MovedFrom, a.Feed.Url)
	}
	if to := a.History.GetMovingTo(); to != "" {
		a.say("The site says that the %s has moved to %s. Subscribers follow once several polls in a row agree.", a.thing, to)
	}
}

func (a *account) hub() {
	switch push := a.Push; {
	case push == nil:
	case a.Feed.Push:
		a.say("The hub %s pushes new entries as they are published, so polls are rare.", push.Hub)
	case !push.Expires.AsTime().After(a.now):
		a.say("The hub %s has been asked to push the feed but has not confirmed, so polling goes on as usual.", push.Hub)
	case a.History.HubMissed:
		a.say("The hub %s failed to push an entry, so polling goes on as usual until it pushes again.", push.Hub)
	}
}

// askedWait mentions a wait that the site asks for, if that is a good part of the gap to the next poll.
func (a *account) askedWait() {
	wait, by := a.History.FreshFor.AsDuration(), "The site's caching headers ask"
	if ttl := a.History.Ttl.AsDuration(); ttl > wait {
		wait, by = ttl, "The feed's ttl asks"
	}
	gap := a.Feed.NextPoll.AsTime().Sub(a.Feed.LastPoll.AsTime())
	if a.Feed.Cause == nil && gap > 0 && wait > gap*3/4 {
		a.say("%s us to wait %s between polls. `forager refresh` polls sooner.", by, span(wait))
	}
}

func (a *account) delay() {
	host, late := a.History.Host, a.now.Sub(a.Feed.NextPoll.AsTime())
	switch {
	case host.HeldUntil != nil:
		a.say("%s asked us to slow down, so nothing is fetched from it for another %s.", host.Name, span(host.HeldUntil.AsTime().Sub(a.now)))
	case a.History.NoFetcher || a.History.Fetching || a.Feed.NextPoll == nil:
	case a.History.Setbacks > 0:
		a.say("The last attempt was put off or lost, through no fault of the %s (%d in a row). If this goes on, the fetchers' logs say why.", a.thing, a.History.Setbacks)
	case late < overdue && (a.Feed.State != foragerv1.Feed_pending || host.Backlog < 2):
	case host.Backlog > 1 && host.Gap.AsDuration() > 0:
		a.say("It has waited %s for its turn: %d URLs are due at %s, which gets a request every %s.", span(late), host.Backlog, host.Name, span(host.Gap.AsDuration()))
	default:
		a.say("It has waited %s for its turn at %s, or for a fetcher with room.", span(late), host.Name)
	}
}

func (a *account) nextPoll() {
	switch next := a.Feed.NextPoll; {
	case a.History.Fetching && !a.History.NoFetcher:
		a.say("It is being fetched now.")
	case next == nil:
	case next.AsTime().After(a.now):
		a.say("The next poll is %s: %s.", a.when(next), a.Feed.GetNextPollReason())
	default:
		a.say("The next poll is due now.")
	}
}
