// Package arena lets the simulations of a sweep use the same memory one after
// another. Without it, collecting their garbage costs more than running them.
package arena

import "reflect"

// maxBlock bounds, in bytes, what a pool keeps. A simulation that needs more gets it, and leaves it to the collector.
const maxBlock = 1 << 20

// Arena holds one pool for each type. It serves one goroutine. A nil arena is the ordinary heap.
type Arena struct {
	pools map[reflect.Type]interface{ reset() }
}

// Reset takes back all that was handed out. Nothing may still point into it.
func (a *Arena) Reset() {
	for _, pool := range a.pools {
		pool.reset()
	}
}

// Of returns the arena's pool for a type. Finding it is slower than using it, so keep it.
func Of[T any](a *Arena) *Pool[T] {
	if a == nil {
		return nil
	}
	key := reflect.TypeFor[T]()
	if pool, ok := a.pools[key]; ok {
		return pool.(*Pool[T])
	}
	if a.pools == nil {
		a.pools = map[reflect.Type]interface{ reset() }{}
	}
	pool := &Pool[T]{}
	a.pools[key] = pool
	return pool
}

// Make is Of and Make in one, for what is made once in a simulation.
func Make[T any](a *Arena, count int) []T { return Of[T](a).Make(count) }

// Pool hands out values of one type. A nil pool is the ordinary heap.
type Pool[T any] struct {
	// All of block from used on is zero.
	block []T
	used  int
}

func (p *Pool[T]) reset() {
	clear(p.block[:p.used])
	p.used = 0
}

// Make returns count zero values.
func (p *Pool[T]) Make(count int) []T {
	if p == nil || p.used+count > len(p.block) {
		return p.grow(count)
	}
	p.used += count
	return p.block[p.used-count : p.used : p.used]
}

func (p *Pool[T]) grow(count int) []T {
	if p == nil {
		return make([]T, count)
	}
	p.block, p.used = make([]T, max(count, min(2*len(p.block)+count, maxBlock/int(reflect.TypeFor[T]().Size())))), count
	return p.block[:count:count]
}

// New returns a zero value.
func (p *Pool[T]) New() *T { return &p.Make(1)[0] }
