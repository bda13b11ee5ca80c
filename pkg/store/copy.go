package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
)

// Copy puts the services' SQLite files in dir into a PostgreSQL database that
// has not been used, all or nothing, and returns the number of rows. Neither
// side may have a service running on it.
func Copy(ctx context.Context, dir, url string, schemas ...Schema) (rows int64, err error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return 0, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	sources := make([]*sqlite, len(schemas))
	for i, schema := range schemas {
		if sources[i], err = prepareCopy(ctx, dir, url, conn, schema); err != nil {
			return 0, err
		}
		defer sources[i].close()
	}
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for i, schema := range schemas {
			copied, err := copyService(ctx, sources[i].db, tx, schema)
			if err != nil {
				return fmt.Errorf("copy the %s database: %w", schema.Service, err)
			}
			rows += copied
		}
		return nil
	})
	return rows, err
}

// prepareCopy makes a service's tables in PostgreSQL, and returns its SQLite file, locked.
func prepareCopy(ctx context.Context, dir, url string, conn *pgx.Conn, schema Schema) (*sqlite, error) {
	if _, err := os.Stat(sqliteFile(dir, schema)); err != nil {
		return nil, fmt.Errorf("%s is not the --data folder of a one-machine install: %w", dir, err)
	}
	var running bool
	if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1)`,
		schemaName(schema)).Scan(&running); err != nil {
		return nil, err
	}
	if running {
		return nil, fmt.Errorf("the %s service is running on the PostgreSQL database; stop it first", schema.Service)
	}
	source, err := openSQLite(ctx, dir, schema)
	if err != nil {
		return nil, err
	}
	migrated, err := openPostgres(ctx, url, schema)
	if err != nil {
		return nil, errors.Join(err, source.close())
	}
	return source, migrated.close()
}

func copyService(ctx context.Context, from *sql.DB, to pgx.Tx, service Schema) (rows int64, err error) {
	schema := schemaName(service)
	var used bool
	if err := to.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM `+pgx.Identifier{schema, "counters"}.Sanitize()+`)`).Scan(&used); err != nil {
		return 0, err
	}
	if used {
		return 0, errors.New("the PostgreSQL database holds Forager's records already; copy into an empty one")
	}
	found, _ := to.Query(ctx, `SELECT table_name FROM information_schema.tables WHERE table_schema = $1 AND table_name <> ALL($2)`,
		schema, append([]string{"schema_versions"}, service.Derived...))
	tables, err := pgx.CollectRows(found, pgx.RowTo[string])
	for _, table := range tables {
		copied, err := copyTable(ctx, from, to, pgx.Identifier{schema, table})
		if err != nil {
			return 0, fmt.Errorf("table %s: %w", table, err)
		}
		rows += copied
	}
	return rows, err
}

func copyTable(ctx context.Context, from *sql.DB, to pgx.Tx, table pgx.Identifier) (int64, error) {
	source, err := from.QueryContext(ctx, `SELECT * FROM `+table[1:].Sanitize())
	if err != nil {
		return 0, err
	}
	defer source.Close()
	columns, err := source.Columns()
	if err != nil {
		return 0, err
	}
	// A migration may have seeded the table.
	if _, err := to.Exec(ctx, `TRUNCATE `+table.Sanitize()); err != nil {
		return 0, err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	rows, err := to.CopyFrom(ctx, table, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !source.Next() {
			return nil, source.Err()
		}
		err := source.Scan(targets...)
		for i, value := range values {
			if blob, isBlob := value.([]byte); isBlob && blob == nil {
				values[i] = []byte{} // The driver gives nil for an empty blob, which would be stored as NULL.
			}
		}
		return values, err
	}))
	if err != nil {
		return 0, err
	}
	// A serial key, which is always the first column, must go on from the rows copied.
	var sequence *string
	if err := to.QueryRow(ctx, `SELECT pg_get_serial_sequence($1, $2)`, table.Sanitize(), columns[0]).Scan(&sequence); err != nil || sequence == nil {
		return rows, err
	}
	_, err = to.Exec(ctx, `SELECT setval($1, max(`+pgx.Identifier{columns[0]}.Sanitize()+`)) FROM `+table.Sanitize(), *sequence)
	return rows, err
}
