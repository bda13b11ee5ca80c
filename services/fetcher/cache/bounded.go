package cache

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// Bounded is a map whose entries expire, and whose oldest go when it is over its budget.
type Bounded[V any] struct {
	mu           sync.Mutex
	budget, size int
	byKey        map[string]*list.Element
	oldestFirst  list.List
}

type entry[V any] struct {
	key     string
	value   V
	size    int
	expires time.Time
}

// NewBounded returns an empty map of at most budget bytes.
func NewBounded[V any](budget int) *Bounded[V] {
	return &Bounded[V]{budget: budget, byKey: map[string]*list.Element{}}
}

// Get returns a key's value, if it is still there.
func (b *Bounded[V]) Get(key string) (value V, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if element := b.byKey[key]; element != nil {
		if e := element.Value.(*entry[V]); time.Now().Before(e.expires) {
			return e.value, true
		}
	}
	return value, false
}

// Put stores a value that holds size bytes.
func (b *Bounded[V]) Put(key string, value V, size int, ttl time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if element := b.byKey[key]; element != nil {
		b.remove(element)
	}
	now := time.Now()
	if size += len(key) + overhead; size <= b.budget/shards {
		b.byKey[key] = b.oldestFirst.PushBack(&entry[V]{key: key, value: value, size: size, expires: now.Add(ttl)})
		b.size += size
	}
	for oldest := b.oldestFirst.Front(); oldest != nil; oldest = b.oldestFirst.Front() {
		if b.size <= b.budget && now.Before(oldest.Value.(*entry[V]).expires) {
			break
		}
		b.remove(oldest)
	}
}

func (b *Bounded[V]) remove(element *list.Element) {
	e := b.oldestFirst.Remove(element).(*entry[V])
	delete(b.byKey, e.key)
	b.size -= e.size
}

// Memory is the Store of a single process.
type Memory struct {
	values *Bounded[[]byte]
}

// NewMemory returns an empty store of at most budget bytes.
func NewMemory(budget int) Memory { return Memory{values: NewBounded[[]byte](budget)} }

// Get implements Store.
func (m Memory) Get(_ context.Context, key string, variants ...string) ([][]byte, error) {
	values := make([][]byte, len(variants))
	for i, variant := range variants {
		values[i], _ = m.values.Get(key + variant)
	}
	return values, nil
}

// Put implements Store.
func (m Memory) Put(_ context.Context, key, variant string, value []byte, ttl time.Duration) error {
	m.values.Put(key+variant, value, len(value), ttl)
	return nil
}

// Shared implements Store.
func (Memory) Shared() bool { return false }
