package indexer

import (
	"github.com/feedforager/forager/pkg/identity"
	"github.com/feedforager/forager/pkg/store"
)

// memory is one feed's seen ids, as the identity package reads them.
type memory struct {
	tx   *store.Tx
	feed int64
	// blank is set if the feed has never had an entry, so there is nothing to look up.
	blank bool
}

func (m memory) ByKeys(keys []identity.Key) ([]identity.Record, error) {
	return m.find(`SELECT identity, data FROM seen WHERE feed = $1 AND identity IN (
		SELECT identity FROM seen_keys WHERE feed = $1 AND key = ANY($2))`, signed(keys))
}

func (m memory) ByIDs(ids []identity.ID) ([]identity.Record, error) {
	return m.find(`SELECT identity, data FROM seen WHERE feed = $1 AND identity = ANY($2)`, signed(ids))
}

func (m memory) find(query string, list []int64) ([]identity.Record, error) {
	if m.blank {
		return nil, nil
	}
	var records []identity.Record
	m.tx.Each(func(row store.Row) error {
		var id int64
		var data []byte
		err := row.Scan(&id, &data)
		records = append(records, identity.Record{ID: identity.ID(id), Data: data})
		return err
	}, query, m.feed, list)
	return records, m.tx.Err()
}

func (m memory) save(result *identity.Result) {
	for _, record := range result.Records {
		m.tx.Exec(`INSERT INTO seen (feed, identity, data) VALUES ($1, $2, $3)
			ON CONFLICT (feed, identity) DO UPDATE SET data = excluded.data`, m.feed, int64(record.ID), record.Data)
	}
	for _, link := range result.Links {
		m.tx.Exec(`INSERT INTO seen_keys (feed, key, identity) VALUES ($1, $2, $3)
			ON CONFLICT (feed, key) DO UPDATE SET identity = excluded.identity`, m.feed, int64(link.Key), int64(link.ID))
	}
}

// signed returns hashes as the databases store them.
func signed[T ~uint64](hashes []T) []int64 {
	list := make([]int64, len(hashes))
	for i, hash := range hashes {
		list[i] = int64(hash)
	}
	return list
}
