package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const (
	pollInterval     = 50 * time.Millisecond
	progressInterval = 10 * time.Second
)

var began = time.Now()

// say keeps progress off standard output, which has the tables.
func say(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "[%4.0fs] %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}

// step runs something long, and says every few seconds that it is still at it.
func step(what string, do func() error) error {
	say("%s", what)
	done := make(chan error, 1)
	go func() { done <- do() }()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case <-ticks:
			say("still %s", what)
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%s: %w", what, err)
			}
			return nil
		}
	}
}

// waiter waits for as long as there is progress and its processes run.
type waiter struct {
	stall     time.Duration
	processes []*sandbox.Process
}

// until polls check, which says what is still missing, until that is nothing.
func (w waiter) until(ctx context.Context, interval time.Duration, check func(context.Context) (missing string, err error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var last atomic.Value
	last.Store("the first answer")
	stalled := time.AfterFunc(w.stall, func() { cancel(fmt.Errorf("no progress for %s, waiting for %s", w.stall, last.Load())) })
	defer stalled.Stop()
	for progress := time.Tick(progressInterval); ; {
		missing, err := check(ctx)
		for _, p := range w.processes {
			err = errors.Join(err, p.Err())
		}
		if err != nil {
			return errors.Join(context.Cause(ctx), err)
		}
		if missing == "" {
			return nil
		}
		if last.Swap(missing) != missing {
			stalled.Reset(w.stall)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-progress:
			say("waiting for %s", missing)
		case <-time.After(interval):
		}
	}
}
