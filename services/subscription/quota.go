package subscription

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/feedforager/forager/pkg/store"
	recordsv1 "github.com/feedforager/forager/proto/forager/records/v1"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// burstSeconds is how much of its rate an app may save up.
	burstSeconds = 10
	// These counters are followed by an app's name.
	subscriptionsCounter, taggedCounter = "subscriptions.", "tagged."
	// maxTagged bounds the pages of a tag whose app has no quota.
	maxTagged = 1_000_000
)

// rates limits the requests of the apps that have a quota. The zero value is ready to use.
type rates struct {
	mu   sync.Mutex
	apps map[string]*rate.Limiter
}

func (r *rates) allow(app *foragerv1.App, at time.Time) bool {
	if app.GetMaxRate() == 0 {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	limiter := r.apps[app.Name]
	if limiter == nil || limiter.Limit() != rate.Limit(app.MaxRate) {
		if r.apps == nil {
			r.apps = map[string]*rate.Limiter{}
		}
		limiter = rate.NewLimiter(rate.Limit(app.MaxRate), burstSeconds*int(app.MaxRate))
		r.apps[app.Name] = limiter
	}
	return limiter.AllowN(at, 1)
}

func errTooFast(app *foragerv1.App) error {
	return fmt.Errorf("the app %s is over its quota of %d requests a second; slow down, or use Import", app.Name, app.MaxRate)
}

// account is an app's quotas and its use of them, within one transaction.
type account struct {
	*foragerv1.App
	changed bool
}

// account has no quotas for an app that the operator has not created.
func (l *ledger) account(name string) *account { return l.accountIn(subscriptionsCounter, name) }

// accountOf counts a tag's pages apart, or strangers' views could use up the app's quota.
func (l *ledger) accountOf(sub *recordsv1.Subscription) *account {
	if sub.Subscriber != tagSubscriber {
		return l.account(sub.App)
	}
	tagged := l.accountIn(taggedCounter, sub.App)
	tagged.MaxSubscriptions = cmp.Or(tagged.MaxSubscriptions, maxTagged)
	return tagged
}

func (l *ledger) accountIn(counters, name string) *account {
	counter := counters + name
	if l.accounts[counter] == nil {
		app := store.Record[foragerv1.App](l.tx, `SELECT record FROM apps WHERE name = $1`, name)
		if app == nil {
			app = &foragerv1.App{Name: name}
		}
		app.Subscriptions = uint32(l.tx.Counter(counter))
		l.accounts[counter] = &account{App: app}
	}
	return l.accounts[counter]
}

// add counts a new subscription, or returns why there is no room for it.
func (a *account) add() error {
	if a.MaxSubscriptions > 0 && a.Subscriptions >= a.MaxSubscriptions {
		return fmt.Errorf("the app %s has reached its quota of %d subscriptions", a.Name, a.MaxSubscriptions)
	}
	a.Subscriptions, a.changed = a.Subscriptions+1, true
	return nil
}

func (a *account) remove() { a.Subscriptions, a.changed = max(a.Subscriptions, 1)-1, true }

func (l *ledger) writeAccounts() {
	for counter, a := range l.accounts {
		if a.changed {
			l.tx.SetCounter(counter, int64(a.Subscriptions))
		}
	}
}
