package subscription

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/feedforager/forager/pkg/ids"
	"github.com/feedforager/forager/pkg/store"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	defaultMaxSubscriptions = 100_000
	defaultMaxRate          = 100
	maxNote                 = 200
)

func (a api) PutApp(ctx context.Context, request *foragerv1.PutAppRequest) (*foragerv1.PutAppResponse, error) {
	if err := ids.CheckName("app", request.Name); err != nil {
		return nil, invalid(err)
	}
	response := &foragerv1.PutAppResponse{}
	return response, a.change(ctx, func(l *ledger) error {
		response.App = l.putApp(request)
		return nil
	})
}

func (l *ledger) putApp(request *foragerv1.PutAppRequest) *foragerv1.App {
	l.tx.Exec(`INSERT INTO apps (name, record) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		request.Name, &foragerv1.App{Name: request.Name, MaxSubscriptions: defaultMaxSubscriptions, MaxRate: defaultMaxRate})
	app := l.account(request.Name).App
	if request.MaxSubscriptions != nil {
		app.MaxSubscriptions = *request.MaxSubscriptions
	}
	if request.MaxRate != nil {
		app.MaxRate = *request.MaxRate
	}
	l.tx.Exec(`UPDATE apps SET record = $2 WHERE name = $1`, app.Name, app)
	return app
}

// appNames includes the apps that were never created but have subscribed or listed a site.
func appNames(tx *store.Tx) []string {
	return store.Values[string](tx, `SELECT name FROM apps UNION SELECT app FROM tag_sites
		UNION SELECT substr(name, length($1) + 1) FROM counters WHERE name LIKE $1 || '%' AND value > 0 ORDER BY 1`, subscriptionsCounter)
}

func (a api) ListApps(ctx context.Context, _ *foragerv1.ListAppsRequest) (*foragerv1.ListAppsResponse, error) {
	response := &foragerv1.ListAppsResponse{}
	return response, a.view(ctx, func(l *ledger) error {
		for _, name := range appNames(l.tx) {
			response.Apps = append(response.Apps, l.account(name).App)
		}
		return nil
	})
}

func (a api) CreateToken(ctx context.Context, request *foragerv1.CreateTokenRequest) (*foragerv1.CreateTokenResponse, error) {
	if err := ids.CheckName("app", request.App); err != nil {
		return nil, invalid(err)
	}
	if len(request.Note) > maxNote {
		return nil, invalid(fmt.Errorf("note must be at most %d bytes", maxNote))
	}
	response := &foragerv1.CreateTokenResponse{
		Token:  &foragerv1.Token{Id: strings.ToLower(rand.Text()[:12]), App: request.App, Note: request.Note, Created: timestamppb.Now()},
		Secret: tokenPrefix + rand.Text(),
	}
	return response, a.change(ctx, func(l *ledger) error {
		l.putApp(&foragerv1.PutAppRequest{Name: request.App})
		l.tx.Exec(`INSERT INTO tokens (id, hash, app, record) VALUES ($1, $2, $3, $4)`, response.Token.Id, hashToken(response.Secret), request.App, response.Token)
		return nil
	})
}

func (a api) ListTokens(ctx context.Context, request *foragerv1.ListTokensRequest) (*foragerv1.ListTokensResponse, error) {
	if err := checkNames(request.App, ""); err != nil {
		return nil, invalid(err)
	}
	return store.Get(ctx, a.db, func(tx *store.Tx) *foragerv1.ListTokensResponse {
		return &foragerv1.ListTokensResponse{
			Tokens: store.Records[foragerv1.Token](tx, `SELECT record FROM tokens WHERE $1 IN ('', app) ORDER BY app, id`, request.App),
		}
	})
}

func (a api) RevokeToken(ctx context.Context, request *foragerv1.RevokeTokenRequest) (*foragerv1.RevokeTokenResponse, error) {
	return &foragerv1.RevokeTokenResponse{}, a.db.Write(ctx, func(tx *store.Tx) error {
		if ids.CheckName("token", request.Id) != nil || store.Value[string](tx, `DELETE FROM tokens WHERE id = $1 RETURNING id`, request.Id) == "" {
			return connect.NewError(connect.CodeNotFound, errors.New("no token has that id; `forager tokens` lists them"))
		}
		return nil
	})
}
