package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/feedforager/forager/scripts/rig"
	"github.com/feedforager/forager/scripts/sampleweb"
)

const (
	minifluxModule = "miniflux.app/v2@v2.3.5"
	// minifluxWorkers is the default size of its own pool.
	minifluxWorkers              = 16
	minifluxUser, minifluxSecret = "bench", "loopback only"
)

// miniflux is set up to do as little as it can: it ignores edits to entries, works
// out no reading times, checks no certificates and keeps its database connections.
// The database is used directly only where the API would cost it more, or has no call.
type miniflux struct {
	running    []*rig.Process
	db         *pgx.Conn
	url, token string
	sites      *sites
	// history is the id of the first load's last entry.
	history int64
}

func startMiniflux(ctx context.Context, _ string, s *sites, _ options) (contender, error) {
	m := &miniflux{sites: s}
	if err := m.start(ctx); err != nil {
		m.close()
		return nil, err
	}
	for _, feed := range s.feeds {
		// Until a feed has an icon, Miniflux looks for one at every poll.
		feed.Host().Handle("/favicon.ico", sampleweb.Static("image/x-icon", []byte("icon")))
	}
	return m, nil
}

// buildMiniflux names a version, with which the go tool neither reads nor changes this workspace.
func buildMiniflux(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "forager-bench")
	install := exec.CommandContext(ctx, "go", "install", minifluxModule)
	install.Env = append(os.Environ(), "GOBIN="+dir)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go install %s: %w\n%s", minifluxModule, err, output)
	}
	return filepath.Join(dir, "miniflux.app"), nil
}

func (m *miniflux) start(ctx context.Context) error {
	path, err := buildMiniflux(ctx)
	if err != nil {
		return err
	}
	postgres, err := rig.StartPostgres(ctx, "")
	if err != nil {
		return err
	}
	m.running = append(m.running, postgres.Process)
	if m.db, err = pgx.Connect(ctx, postgres.URL); err != nil {
		return err
	}
	address, err := rig.FreeAddress()
	if err != nil {
		return err
	}
	m.url = "http://" + address
	var key struct{ Token string }
	server, err := rig.Start(ctx, rig.Command{
		// An inherited PORT would make it listen on every interface.
		Name: minifluxName, Path: "env",
		Args: []string{
			"-i", "LISTEN_ADDR=" + address, "DATABASE_URL=" + postgres.URL + "?sslmode=disable", "RUN_MIGRATIONS=1",
			"CREATE_ADMIN=1", "ADMIN_USERNAME=" + minifluxUser, "ADMIN_PASSWORD=" + minifluxSecret,
			"FETCHER_ALLOW_PRIVATE_NETWORKS=1", "DISABLE_SCHEDULER_SERVICE=1", "MEDIA_PROXY_MODE=none", "LOG_LEVEL=warning",
			"DATABASE_MIN_CONNS=20", "DATABASE_CONNECTION_LIFETIME=1440", path,
		},
		// A key saves it from hashing the password for each call.
		Probe: func(ctx context.Context) error {
			return m.call(ctx, http.MethodPost, "/v1/api-keys", map[string]string{"description": "bench"}, &key)
		},
	})
	if err != nil {
		return err
	}
	m.running, m.token = append(m.running, server), key.Token
	return m.call(ctx, http.MethodPut, "/v1/users/1", map[string]bool{"show_reading_time": false}, nil)
}

// call sends JSON, and decodes the answer into out unless that is nil.
func (m *miniflux) call(ctx context.Context, method, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, m.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if m.token == "" {
		request.SetBasicAuth(minifluxUser, minifluxSecret)
	} else {
		request.Header.Set("X-Auth-Token", m.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

func (m *miniflux) processes() []*rig.Process { return m.running }

func (m *miniflux) load(ctx context.Context) error {
	type newFeed struct {
		URL            string `json:"feed_url"`
		IgnoreEdits    bool   `json:"ignore_entry_updates"`
		AnyCertificate bool   `json:"allow_self_signed_certificates"`
	}
	group, adding := errgroup.WithContext(ctx)
	group.SetLimit(minifluxWorkers)
	for _, feed := range m.sites.feeds {
		group.Go(func() error {
			return m.call(adding, http.MethodPost, "/v1/feeds", newFeed{URL: feed.URL(), IgnoreEdits: true, AnyCertificate: true}, nil)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return m.db.QueryRow(ctx, `SELECT max(id) FROM entries`).Scan(&m.history)
}

// poll first makes every feed due, since the API's refresh takes only those that are.
func (m *miniflux) poll(ctx context.Context, _ int) error {
	if _, err := m.db.Exec(ctx, `UPDATE feeds SET next_check_at = now() - interval '1 minute'`); err != nil {
		return err
	}
	return m.call(ctx, http.MethodPut, "/v1/feeds/refresh", nil, nil)
}

// announced takes the entries stored since the first load. Miniflux keeps only a hash of each one's GUID.
func (m *miniflux) announced(ctx context.Context) ([]string, error) {
	rows, _ := m.db.Query(ctx, `SELECT hash FROM entries WHERE id > $1`, m.history)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	guids := map[string]string{}
	for _, guid := range m.sites.published {
		guids[fmt.Sprintf("%x", sha256.Sum256([]byte(guid)))] = guid
	}
	for i, hash := range found {
		found[i] = cmp.Or(guids[hash], hash)
	}
	return found, err
}

func (m *miniflux) audit(ctx context.Context) error {
	var healthy int
	err := m.db.QueryRow(ctx, `SELECT count(*) FROM feeds WHERE parsing_error_count = 0`).Scan(&healthy)
	if err == nil && healthy != len(m.sites.feeds) {
		return fmt.Errorf("only %d of %d feeds were read without an error", healthy, len(m.sites.feeds))
	}
	return err
}

func (m *miniflux) close() {
	if m.db != nil {
		_ = m.db.Close(context.Background())
	}
	for _, p := range m.running {
		p.Close()
	}
}
