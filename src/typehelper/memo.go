package main

import (
	"runtime/metrics"
	"sync"
)

// A memo computes the value of each key once, however many goroutines ask for it.
type memo[K comparable, V any] struct {
	entries sync.Map
}

type memoEntry[V any] struct {
	once  sync.Once
	value V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	stored, found := m.entries.Load(key)
	if !found {
		stored, _ = m.entries.LoadOrStore(key, &memoEntry[V]{})
	}
	entry := stored.(*memoEntry[V])
	entry.once.Do(func() { entry.value = compute() })
	return entry.value
}

func liveBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	if sample[0].Value.Kind() != metrics.KindUint64 {
		return 0
	}
	return sample[0].Value.Uint64()
}
