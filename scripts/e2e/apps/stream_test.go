package apps

import (
	"testing"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/pkg/testenv/must"
)

func TestStreamCarriesOnAndResumesFromACursorAcrossARestart(t *testing.T) {
	ctx := begin(t)
	a := newApp(ctx, t, serve(t))
	saved, first := a.follow().Cursor, a.announce()

	must.OK(t, a.server.Stop(ctx))
	must.OK(t, a.server.Restart(ctx))
	second := a.announce()

	a.readFrom(saved)
	must.List(t, []string{a.read("entry.created").Id, a.read("entry.created").Id}, first.Id, second.Id)
	a.announce()
}

func TestStreamEndsWhenItsTokenIsRevoked(t *testing.T) {
	a := newApp(begin(t), t, shared)
	a.follow()
	a.revoke(a.token)
	a.publish()
	_, err, _ := a.next()
	expectCode(t, err, connect.CodeUnauthenticated)
	if event, err, more := a.next(); more {
		t.Fatalf("the stream went on with %v and the error %v", event, err)
	}
}

func TestStreamFromACursorThatWasNeverGivenEndsAtOnce(t *testing.T) {
	a := newApp(begin(t), t, shared)
	a.readFrom("99999999999")
	_, err, _ := a.next()
	expectCode(t, err, connect.CodeInvalidArgument)
}
