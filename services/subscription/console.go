package subscription

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"connectrpc.com/connect"

	"github.com/feedforager/forager/services/subscription/console"
)

// mountConsole adds the operator's web console.
func (s *Service) mountConsole(mux *http.ServeMux) {
	config := console.Config{
		API: api{Service: s}, ReportCSV: s.serveReportCSV, Door: consoleDoor{s, s.sourceCheck()}, Log: s.kit.Log,
		PublicURL: s.config.PublicURL, JaegerURL: s.config.JaegerURL,
	}
	if s.config.Token != "" {
		// Replicas share both parts. The stored one keeps a cookie from being used to guess the token.
		config.SessionSecret = slices.Concat(s.credentialKey, hashToken(s.config.Token))
	}
	for _, kind := range eventTypes {
		config.EventTypes = append(config.EventTypes, string(kind))
	}
	console.New(config).Mount(mux)
}

// consoleDoor gives the console the API's rules of access.
type consoleDoor struct {
	*Service
	checkSource func(*http.Request) error
}

func (d consoleDoor) CheckSource(r *http.Request) error { return d.checkSource(r) }

func (d consoleDoor) CheckBearer(r *http.Request) error { return d.CheckToken(r.Context(), bearer(r)) }

func (d consoleDoor) CheckToken(ctx context.Context, token string) error {
	who, err := d.identify(ctx, token)
	if who.app != nil {
		return connect.NewError(connect.CodePermissionDenied, errors.New("that is an app's token; the console needs the operator's, which is the server's --token"))
	}
	return err
}

func (consoleDoor) AsOperator(ctx context.Context) context.Context { return withCaller(ctx, caller{}) }

func (d consoleDoor) HideFault(ctx context.Context, err error) error { return d.hideFault(ctx, err) }
