package revisions

import (
	"context"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/admin"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// The objects of one kubectl apply make one revision: the observer waits for quiet, but not for ever.
const (
	quiet      = 300 * time.Millisecond
	longestLag = 2 * time.Second

	observerKey = "edits"
)

type observer struct {
	service *admin.Service
	queue   *controller.Controller

	mu          sync.Mutex
	touched     sets.Set[revision.Ref]
	first, last time.Time
}

func newObserver(api *hubapi.API, all caches, service *admin.Service) *controller.Controller {
	o := &observer{service: service, touched: sets.New[revision.Ref]()}
	o.queue = controller.New("revision-observer", 1, o.sync)
	for kind, informer := range all {
		touch := func(object metav1.Object) {
			o.touch(revision.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()})
		}
		controller.Observe(o.queue, informer, touch, func(before, after metav1.Object) {
			// A config has no status, and its cache keeps too little to tell more.
			if revision.KindOf(kind).Config || before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() ||
				!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) {
				touch(after)
			}
		})
	}
	// While a revision is being written, its objects are not looked at.
	release := func(r *v1alpha1.AddOnRevision) {
		for _, c := range r.Spec.Changes {
			o.touch(c.ObjectRef)
		}
	}
	controller.Observe(o.queue, api.Revisions, release, func(before, after *v1alpha1.AddOnRevision) {
		if before.Status.Phase != after.Status.Phase {
			release(after)
		}
	})
	return o.queue
}

func (o *observer) touch(refs ...revision.Ref) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last = time.Now(); o.touched.Len() == 0 {
		o.first = o.last
	}
	o.touched.Insert(refs...)
	o.queue.QueueAfter(observerKey, quiet)
}

// take returns what was touched if that is due, and else how long to wait.
func (o *observer) take() ([]revision.Ref, time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if wait := min(time.Until(o.last.Add(quiet)), time.Until(o.first.Add(longestLag))); wait > 0 {
		return nil, wait
	}
	refs := o.touched.UnsortedList()
	clear(o.touched)
	return refs, 0
}

func (o *observer) sync(ctx context.Context, _ string) error {
	touched, wait := o.take()
	if wait > 0 {
		o.queue.QueueAfter(observerKey, wait)
	}
	if len(touched) == 0 {
		return nil
	}
	err := o.service.Observe(ctx, touched)
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.touched.Insert(touched...)
	}
	return err
}
