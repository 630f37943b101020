// Package work runs the ManifestWorks in a cluster's namespace on the hub, as OCM's work agent does.
package work

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	workclient "open-cluster-management.io/api/client/work/clientset/versioned"
	worktyped "open-cluster-management.io/api/client/work/clientset/versioned/typed/work/v1"
	workinformers "open-cluster-management.io/api/client/work/informers/externalversions/work/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/recent"
)

const (
	ownerKind = "ManifestWork"
	workers   = 4
	// hubTimeout is short, because a work is not repaired while it waits for a hub that does not answer.
	hubTimeout = 10 * time.Second
	// patience is how long an obstacle that should pass goes unreported, since a hub takes Applied=False for a failure.
	patience = 5 * time.Second
	// resyncPeriod catches an object that was created and deleted while its watch was down.
	resyncPeriod = 10 * time.Minute
)

// Controller keeps each work's objects on the cluster, and its status on the hub.
type Controller struct {
	clusterName string
	applier     *apply.Applier
	queue       *controller.Controller

	client     worktyped.ManifestWorkInterface
	finalizers patcher.Patcher[*workv1.ManifestWork, workv1.ManifestWorkSpec, workv1.ManifestWorkStatus]
	informer   cache.SharedIndexInformer
	works      *recent.Cache[*workv1.ManifestWork]

	mu           sync.Mutex
	waitingSince map[string]time.Time
}

// New returns a controller for one cluster. It needs no hub in order to start.
func New(clusterName string, hub *rest.Config, applier *apply.Applier) (*Controller, error) {
	client, err := workclient.NewForConfig(hub)
	if err != nil {
		return nil, err
	}
	c := &Controller{
		clusterName:  clusterName,
		applier:      applier,
		client:       client.WorkV1().ManifestWorks(clusterName),
		informer:     workinformers.NewManifestWorkInformer(client, clusterName, resyncPeriod, nil),
		waitingSince: map[string]time.Time{},
	}
	c.works = recent.New[*workv1.ManifestWork](c.informer)
	c.finalizers = patcher.NewPatcher[*workv1.ManifestWork, workv1.ManifestWorkSpec, workv1.ManifestWorkStatus](c.works.Patching(c.client))
	c.queue = controller.New("work", workers, c.sync)
	controller.Watch(c.queue, c.informer, controller.ByName[*workv1.ManifestWork])
	return c, c.informer.SetTransform(controller.StripManagedFields)
}

// Run works until the context ends.
func (c *Controller) Run(ctx context.Context) {
	changed := func(owner apply.Owner) {
		if owner.Kind == ownerKind {
			c.queue.Queue(owner.Name)
		}
	}
	err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (bool, error) {
		err := c.applier.Start(ctx, changed)
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot read what is stored of the works; trying again")
		}
		return err == nil, nil
	})
	if err != nil {
		return
	}
	for _, owner := range c.applier.Owners() {
		changed(owner)
	}
	var running sync.WaitGroup
	running.Go(func() { c.informer.RunWithContext(ctx) })
	// The queue's own wait for the cache would end the process during a long outage of the hub.
	if cache.WaitForCacheSync(ctx.Done(), c.informer.HasSynced) {
		c.queue.Run(ctx)
	}
	running.Wait()
}

func (c *Controller) sync(ctx context.Context, name string) error {
	owner := apply.Owner{Kind: ownerKind, Name: name}
	work := c.works.Get(cache.NewObjectName(c.clusterName, name).String())
	switch {
	case work == nil:
		// Only a deletion that waits for our finalizer is the hub's word. A work may vanish for any reason.
		c.withholds(name, false)
		return c.applier.Detach(ctx, owner)
	case work.DeletionTimestamp != nil:
		return c.remove(ctx, owner, work)
	case !slices.Contains(work.Finalizers, workv1.ManifestWorkFinalizer):
		return toHub(ctx, func(ctx context.Context) error {
			_, err := c.finalizers.AddFinalizer(ctx, work, workv1.ManifestWorkFinalizer)
			return err
		})
	}

	set, ordinals, failure := setOf(work)
	outcome := apply.Outcome{Err: failure}
	if failure == nil {
		outcome = c.applier.Apply(ctx, owner, set)
	}
	if outcome.RecheckAfter > 0 {
		c.queue.QueueAfter(name, outcome.RecheckAfter)
	}
	var err error
	if outcome.Err != nil {
		err = outcome.Err
	}
	if c.withholds(name, obstructed(outcome)) {
		return err
	}
	return errors.Join(err, c.writeStatus(ctx, work, statusOf(work, set.Objects, ordinals, outcome, time.Now())))
}

// obstructed says that something is not applied, and that all that is in the way should pass by itself.
func obstructed(outcome apply.Outcome) bool {
	if outcome.Err != nil {
		return outcome.Err.Passing
	}
	return slices.ContainsFunc(outcome.Results, func(r apply.Result) bool { return !r.Applied })
}

// withholds says whether a work has been obstructed for too short a time to report it.
func (c *Controller) withholds(name string, obstructed bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !obstructed {
		delete(c.waitingSince, name)
		return false
	}
	if c.waitingSince[name].IsZero() {
		c.waitingSince[name] = time.Now()
	}
	left := patience - time.Since(c.waitingSince[name])
	if left > 0 {
		c.queue.QueueAfter(name, left)
	}
	return left > 0
}

func (c *Controller) remove(ctx context.Context, owner apply.Owner, work *workv1.ManifestWork) error {
	if !slices.Contains(work.Finalizers, workv1.ManifestWorkFinalizer) {
		return nil
	}
	waitsFor, err := c.applier.RemoveWith(ctx, owner, work.Spec.DeleteOption)
	if err != nil {
		waitsFor = err.Error()
	}
	if waitsFor != "" {
		return errors.Join(err, c.writeStatus(ctx, work, deleting(work, waitsFor, time.Now())))
	}
	return toHub(ctx, func(ctx context.Context) error {
		return c.finalizers.RemoveFinalizer(ctx, work, workv1.ManifestWorkFinalizer)
	})
}

// writeStatus does without the patcher, which logs a patch that fails: feedback may be read from a Secret.
func (c *Controller) writeStatus(ctx context.Context, work *workv1.ManifestWork, status workv1.ManifestWorkStatus) error {
	if equality.Semantic.DeepEqual(work.Status, status) {
		return nil
	}
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": work.ResourceVersion},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return err
	}
	return toHub(ctx, func(ctx context.Context) error {
		return c.works.Record(c.client.Patch(ctx, work.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status"))
	})
}

func toHub(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	return request(ctx)
}
