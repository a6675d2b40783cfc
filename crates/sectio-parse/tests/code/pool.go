// Package pool holds slots.
package pool

import (
	"fmt"
	n "net/http"
)

const (
	Idle = iota
	Busy
)

var client = &n.Client{
	Timeout: 1,
}

// Pool holds slots.
type Pool[T any] struct {
	size int
}

type (
	// ID names a slot.
	ID    = string
	Opener interface {
		Open()
	}
)

// Acquire waits.
//
//go:noinline
func (p *Pool[T]) Acquire() {
	fmt.Println(p.take())
}

func (Slot) Acquire() {}

func init() {}
func init() {}
