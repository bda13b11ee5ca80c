package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/feedforager/forager/pkg/store"
	"github.com/feedforager/forager/pkg/testenv/must"
)

// ErrNoPostgres means that PostgreSQL's programs are not installed.
var ErrNoPostgres = errors.New("PostgreSQL is not installed")

// PostgresCommand returns one of PostgreSQL's programs, set to run as a user
// that it accepts, to whom dir is given.
func PostgresCommand(dir, program string, args ...string) (*exec.Cmd, error) {
	path, err := exec.LookPath(program)
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); err != nil && len(installed) > 0 {
		path, err = installed[len(installed)-1], nil
	}
	if err != nil {
		return nil, ErrNoPostgres
	}
	command := exec.Command(path, args...)
	command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{}
	if os.Geteuid() != 0 {
		return command, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	command.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return command, os.Chown(dir, uid, gid)
}

// InitPostgres makes a database cluster in dir, in which the user "forager" needs no password.
func InitPostgres(dir string) error {
	command, err := PostgresCommand(dir, "initdb", "--pgdata", dir, "--username", "forager", "--auth", "trust", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	if err != nil {
		return err
	}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, output)
	}
	return nil
}

// shared is the one PostgreSQL server of a test binary, which takes seconds to make.
var shared struct {
	sync.Mutex
	dir, url  string
	server    *exec.Cmd
	databases int
}

// Main runs a package's tests, stops the PostgreSQL that they shared, and fails if a goroutine is left.
func Main(m *testing.M) {
	status := m.Run()
	if shared.server != nil {
		_ = shared.server.Process.Signal(syscall.SIGQUIT)
		_ = shared.server.Wait()
	}
	err := os.RemoveAll(shared.dir)
	if status == 0 {
		err = cmp.Or(err, goleak.Find())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// Postgres returns the URL of an empty database. The package's TestMain must call Main.
func Postgres(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		startPostgres(t)
	}
	var conn *pgx.Conn
	Eventually(t, "PostgreSQL to accept connections", func() bool {
		conn, _ = pgx.Connect(t.Context(), shared.url+"postgres")
		return conn != nil
	})
	defer conn.Close(context.Background())
	shared.databases++
	name := "test" + strconv.Itoa(shared.databases)
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return shared.url + name
}

func startPostgres(t testing.TB) {
	t.Helper()
	var err error
	if shared.dir == "" {
		if shared.dir, err = os.MkdirTemp("", "forager-postgres-"); err != nil {
			t.Fatal(err)
		}
	}
	if err = InitPostgres(shared.dir); errors.Is(err, ErrNoPostgres) {
		Missing(t, "PostgreSQL")
	}
	port := freePort(t)
	server, startErr := PostgresCommand(shared.dir, "postgres", "-D", shared.dir, "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	if err = cmp.Or(err, startErr); err == nil {
		err = server.Start()
	}
	must.OK(t, err)
	shared.server, shared.url = server, "postgres://forager@127.0.0.1:"+port+"/"
}

// EachDatabase runs a test on an empty SQLite folder and on an empty PostgreSQL database.
func EachDatabase(t *testing.T, test func(t *testing.T, config store.Config)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, store.Config{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, store.Config{URL: Postgres(t)}) })
}

// Open opens a service's database until the test ends.
func Open(t testing.TB, config store.Config, schema store.Schema) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), config, schema)
	must.OK(t, err)
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
