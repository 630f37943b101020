package fleet

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workclient "open-cluster-management.io/api/client/work/clientset/versioned"
	workinformers "open-cluster-management.io/api/client/work/informers/externalversions/work/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
)

// workAgent stands in for a klusterlet's work agent, with the fewest writes that one can make.
type workAgent struct {
	cluster string
	ledger  *Ledger
	delay   time.Duration

	queue   *controller.Controller
	works   cache.SharedIndexInformer
	patcher patcher.Patcher[*workv1.ManifestWork, workv1.ManifestWorkSpec, workv1.ManifestWorkStatus]
	// states needs no lock: there is one worker.
	states map[string]*workState
}

type workState struct {
	generation int64
	readyAt    time.Time
	// spent is the resourceVersion that the last write replaced.
	spent string
	// reported says that the status is final for this generation.
	reported bool
}

func newWorkAgent(c *Cluster, ledger *Ledger, delay time.Duration) (*workAgent, error) {
	client, err := workclient.NewForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	a := &workAgent{
		cluster: c.Name, ledger: ledger, delay: delay, states: map[string]*workState{},
		works:   workinformers.NewManifestWorkInformer(client, c.Name, 0, nil),
		patcher: patcher.NewPatcher[*workv1.ManifestWork, workv1.ManifestWorkSpec, workv1.ManifestWorkStatus](client.WorkV1().ManifestWorks(c.Name)),
	}
	a.queue = controller.New("work", 1, a.sync)
	controller.Watch(a.queue, a.works, controller.ByNamespaceAndName[*workv1.ManifestWork])
	return a, a.works.SetTransform(controller.StripManagedFields)
}

func (a *workAgent) run(ctx context.Context) {
	go a.works.RunWithContext(ctx)
	a.queue.Run(ctx)
}

func (a *workAgent) sync(ctx context.Context, key string) error {
	cached, exists, err := a.works.GetStore().GetByKey(key)
	if err != nil || !exists {
		delete(a.states, key)
		return err
	}
	if a.states[key] == nil {
		a.states[key] = &workState{}
	}
	work, state := cached.(*workv1.ManifestWork), a.states[key]
	if work.ResourceVersion == state.spent {
		return nil
	}
	written := true
	switch {
	case work.DeletionTimestamp != nil:
		a.ledger.record(a.cluster, work.Labels[addonv1alpha1.AddonLabelKey], "")
		err = a.patcher.RemoveFinalizer(ctx, work, workv1.ManifestWorkFinalizer)
	case !slices.Contains(work.Finalizers, workv1.ManifestWorkFinalizer):
		_, err = a.patcher.AddFinalizer(ctx, work, workv1.ManifestWorkFinalizer)
	case state.reported && state.generation == work.Generation:
		return nil
	default:
		written, err = a.report(ctx, key, work, state)
	}
	if written && err == nil {
		state.spent = work.ResourceVersion
	}
	return err
}

func (a *workAgent) report(ctx context.Context, key string, work *workv1.ManifestWork, state *workState) (bool, error) {
	if state.generation != work.Generation {
		*state = workState{generation: work.Generation, readyAt: time.Now().Add(a.delay)}
	}
	left := time.Until(state.readyAt)
	if left > 0 {
		a.queue.QueueAfter(key, left)
	}
	status, release, err := workStatus(work, left <= 0)
	if err != nil {
		return false, err
	}
	if release != "" {
		a.ledger.record(a.cluster, work.Labels[addonv1alpha1.AddonLabelKey], release)
	}
	written, err := a.patcher.PatchStatus(ctx, work, status, work.Status)
	state.reported = err == nil && left <= 0
	return written, err
}
