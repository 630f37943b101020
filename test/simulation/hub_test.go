package simulation

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/recent"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

var key = admission.Key("key")

type event struct {
	object *install
	gone   bool
}

// hub is what one hub process has in memory. It is its own informer, so that the history decides when each event arrives.
type hub struct {
	cache.SharedIndexInformer
	indexer cache.Indexer
	handler cache.ResourceEventHandler
	backlog []event

	installs    *recent.Cache[*install]
	opened      map[*install]*rollout.Install
	heard       map[string]time.Time
	absentSince map[string]time.Time
}

func (h *hub) GetIndexer() cache.Indexer { return h.indexer }

func (h *hub) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	h.handler = handler
	return nil, nil
}

// newHub starts a process, which lists what there is and remembers nothing.
func newHub(w *world) *hub {
	h := &hub{heard: map[string]time.Time{}, opened: map[*install]*rollout.Install{}}
	h.indexer = cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{"all": func(any) ([]string, error) { return []string{""}, nil }})
	h.installs = recent.New[*install](h)
	for _, c := range w.clusters {
		if c.install != nil {
			h.backlog = append(h.backlog, event{object: c.install})
		}
	}
	h.catchUp(w, len(h.backlog))
	return h
}

func (h *hub) catchUp(w *world, events int) {
	for _, e := range h.backlog[:events] {
		if e.gone {
			w.must(h.indexer.Delete(e.object))
			h.handler.OnDelete(e.object)
		} else {
			w.must(h.indexer.Add(e.object))
			h.handler.OnAdd(e.object, false)
		}
	}
	h.backlog = h.backlog[events:]
}

func (w *world) decide() (rollout.Input, rollout.Decision) {
	in := rollout.Input{
		Now: w.now, Name: w.addon.Name, Addon: w.addon, Policy: w.policy, Memory: w.memory,
		Selections: []rollout.Selection{w.selection()}, Fleet: w, Catalog: w, AbsentSince: w.hub.absentSince,
	}
	for _, object := range w.hub.installs.ByIndex("all", "") {
		if w.hub.opened[object] == nil {
			w.hub.opened[object] = &rollout.Install{ManagedClusterAddOn: object}
			if a, err := key.Open(object); err == nil {
				w.hub.opened[object].Admission = &a
			}
		}
		in.Installs = append(in.Installs, w.hub.opened[object])
	}
	return in, rollout.Decide(in)
}

// sync decides, and makes those of the decision's writes that it gets to: first the memory, then the chosen steps.
func (w *world) sync(chosen func(write int) bool) {
	w.now = w.now.Add(time.Millisecond)
	in, decision := w.decide()
	w.hub.absentSince = decision.AbsentSince
	if !chosen(0) {
		return
	}
	w.memory, w.addon.Status = *decision.Rollout, decision.Status
	for i, step := range decision.Steps {
		c := w.named(step.Cluster)
		exists := c.install != nil
		if !chosen(i+1) || exists == (step.Op == rollout.Create) || exists && c.install.ResourceVersion != step.Current.ResourceVersion {
			continue
		}
		w.check(in, step, c)
		object, err := step.Desired(key)
		w.must(err)
		if step.Op == rollout.Delete {
			object.DeletionTimestamp = &metav1.Time{Time: w.now}
		}
		w.store(c, object)
		if step.Op != rollout.Delete {
			w.must(w.hub.installs.Record(object, nil))
		}
		if step.Admits {
			c.admitted, c.admittedAt = step.Admission.Snapshots[0], w.now
			c.healthySince, c.everFailed, c.passed = time.Time{}, false, false
		}
	}
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}

func equal[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
