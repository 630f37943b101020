package delivery

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
)

const (
	// rendersAtOnce is how many of the workers one addon's chart may occupy.
	rendersAtOnce = 2
	// turnRecheck is for a turn that was passed to a cluster which no longer needed it.
	turnRecheck = 5 * time.Second
)

var errNotItsTurn = errors.New("the chart is being rendered for other clusters")

// turns keeps a chart that is slow to render from holding up the works of other addons.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	rendering int
	waiting   []string
}

// take returns nil if the key has to wait. It is then queued again.
func (t *turns) take(queue *controller.Controller, addon, key string) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[addon]
	if l == nil {
		l = &line{}
		t.lines[addon] = l
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(other string) bool { return other == key })
	if l.rendering == rendersAtOnce {
		l.waiting = append(l.waiting, key)
		queue.QueueAfter(key, turnRecheck)
		return nil
	}
	l.rendering++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if l.rendering--; len(l.waiting) > 0 {
			queue.Queue(l.waiting[0])
			l.waiting = l.waiting[1:]
		} else if l.rendering == 0 {
			delete(t.lines, addon)
		}
	}
}
