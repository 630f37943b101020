// Package addonlease reports whether an addon is available, for those that show it by renewing a Lease on their cluster.
package addonlease

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	workers        = 2
	requestTimeout = 30 * time.Second
)

type install = addonv1alpha1.ManagedClusterAddOn

type reconciler struct {
	queue   *controller.Controller
	hub     addonclient.Interface
	cluster coordinationclient.CoordinationV1Interface
	addons  cache.Store

	mu      sync.Mutex
	watches map[string]*watch
}

// watch follows one Lease. One for the whole cluster would also see every node's.
type watch struct {
	cache.SharedInformer
	lease cache.ObjectName
	stop  context.CancelFunc
	pulse registration.Pulse
}

// New takes an informer of the cluster's ManagedClusterAddOns, which the caller runs.
func New(hub, cluster *rest.Config, addons cache.SharedInformer) (*controller.Controller, error) {
	r := &reconciler{addons: addons.GetStore(), watches: map[string]*watch{}}
	var hubErr, clusterErr error
	r.hub, hubErr = addonclient.NewForConfig(hub)
	r.cluster, clusterErr = coordinationclient.NewForConfig(cluster)
	r.queue = controller.New("addon-lease", workers, r.sync)
	// controller.Watch would end the process if the hub took long to answer.
	_, err := addons.AddEventHandler(onAnyEvent(func(obj any) {
		key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(obj)
		utilruntime.HandleError(err)
		r.queue.Queue(key)
	}))
	return r.queue, errors.Join(hubErr, clusterErr, err)
}

func (r *reconciler) sync(ctx context.Context, key string) error {
	obj, _, _ := r.addons.GetByKey(key)
	addon, _ := obj.(*install)
	w, err := r.watch(ctx, key, leaseOf(addon))
	if w == nil || !w.HasSynced() {
		return err
	}
	obj, _, _ = w.GetStore().GetByKey(w.lease.String())
	lease, _ := obj.(*coordinationv1.Lease)
	if lease == nil && !takenUp(addon) {
		return nil
	}
	now := time.Now()
	verdict, holdsFor := w.pulse.Judge(addon, lease, now)
	if holdsFor > 0 {
		r.queue.QueueAfter(key, holdsFor)
	}
	next := addon.Status.DeepCopy()
	conditions.Set(&next.Conditions, now, verdict.Type, verdict.Status, verdict.Reason, verdict.Message)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := r.hub.AddonV1alpha1().ManagedClusterAddOns(addon.Namespace)
	_, err = patcher.NewPatcher[*install, addonv1alpha1.ManagedClusterAddOnSpec, addonv1alpha1.ManagedClusterAddOnStatus](client).
		PatchStatus(ctx, addon, *next, addon.Status)
	return err
}

// leaseOf names the Lease by which an addon is judged, if it is.
func leaseOf(addon *install) cache.ObjectName {
	if addon == nil || addon.DeletionTimestamp != nil || addon.Status.HealthCheck.Mode == addonv1alpha1.HealthCheckModeCustomized {
		return cache.ObjectName{}
	}
	return cache.NewObjectName(registration.AgentNamespace(addon), addon.Name)
}

// takenUp says that a manager has dealt with the addon and left its health to the Lease. Until then it may be a template
// addon that waits for its admission, and reporting a missing Lease would cost every install a write.
func takenUp(addon *install) bool {
	_, err := admission.Read(addon)
	return err == nil || addon.Status.Namespace != "" || slices.ContainsFunc(addon.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type != addonv1alpha1.ManagedClusterAddOnConditionConfigured
	})
}

// watch returns an addon's watch on this Lease, in place of one on any other. The zero name gives none.
func (r *reconciler) watch(ctx context.Context, key string, lease cache.ObjectName) (*watch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.watches[key]; w != nil {
		if w.lease == lease {
			return w, nil
		}
		w.stop()
		delete(r.watches, key)
	}
	if lease.Name == "" {
		return nil, nil
	}
	source := cache.NewListWatchFromClient(r.cluster.RESTClient(), "leases", lease.Namespace, fields.OneTermEqualSelector(metav1.ObjectNameField, lease.Name))
	w := &watch{SharedInformer: cache.NewSharedInformer(source, &coordinationv1.Lease{}, 0), lease: lease}
	if _, err := w.AddEventHandler(onAnyEvent(func(any) { r.queue.Queue(key) })); err != nil {
		return nil, err
	}
	ctx, w.stop = context.WithCancel(ctx)
	go w.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), w.HasSynced) {
			r.queue.Queue(key)
		}
	}()
	r.watches[key] = w
	return w, nil
}

func onAnyEvent(handle func(obj any)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{AddFunc: handle, DeleteFunc: handle, UpdateFunc: func(_, obj any) { handle(obj) }}
}
