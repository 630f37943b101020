package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"

	"golang.org/x/sync/singleflight"
)

const (
	maxCachedBytes = 48 << 20
	// entryCost stands for what an answer takes beside its result.
	entryCost = 2 << 10
)

var (
	flights singleflight.Group

	mu sync.Mutex
	// answers holds those that depend on nothing but their job, by its digest.
	answers     = map[string]answer{}
	cachedBytes int
	turns       = map[string]*turn{}
)

// turn lets a chart have one worker at a time, so that it cannot keep other charts waiting.
type turn struct {
	taken   chan struct{}
	waiting int
}

func (c *Chart) awaitTurn(ctx context.Context) (leave func(), err error) {
	mu.Lock()
	t := turns[c.digest]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		turns[c.digest] = t
	}
	t.waiting++
	mu.Unlock()

	var held []chan struct{}
	leave = func() {
		for _, slot := range held {
			<-slot
		}
		mu.Lock()
		defer mu.Unlock()
		if t.waiting--; t.waiting == 0 {
			delete(turns, c.digest)
		}
	}
	for _, slot := range []chan struct{}{t.taken, busy} {
		select {
		case slot <- struct{}{}:
			held = append(held, slot)
		case <-ctx.Done():
			leave()
			return nil, ctx.Err()
		}
	}
	return leave, nil
}

// askOnce is ask for a job whose answer may be given again.
func (c *Chart) askOnce(ctx context.Context, j job, result any) error {
	encoded, err := json.Marshal(j)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(encoded)
	key := c.digest + string(sum[:])
	shared, err, _ := flights.Do(key, func() (any, error) {
		mu.Lock()
		a, found := answers[key]
		mu.Unlock()
		if found {
			return a, nil
		}
		a, err := c.ask(ctx, j, nil)
		if err == nil {
			remember(key, a)
		}
		return a, err
	})
	if err != nil {
		return err
	}
	return shared.(answer).into(result)
}

// remember makes room at random: a rollout reads its clusters in a cycle, which is the worst case for dropping the oldest.
func remember(key string, a answer) {
	mu.Lock()
	defer mu.Unlock()
	cachedBytes += len(a.Result) + entryCost
	for other, dropped := range answers {
		if cachedBytes <= maxCachedBytes {
			break
		}
		cachedBytes -= len(dropped.Result) + entryCost
		delete(answers, other)
	}
	answers[key] = a
}
