// Package credentials gets each addon on a cluster the credentials that its registrations name, and keeps them valid.
//
// A credential is obtained into a store, which is a Secret in the agent's namespace, and copied from there to the Secret
// that the addon mounts. So a pod never sees half of one, and a lost copy comes back without the hub.
package credentials

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/recent"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	workers        = 2
	requestTimeout = 30 * time.Second
	byAddon        = "byAddon"
)

type install = addonv1alpha1.ManagedClusterAddOn

// Options say who the cluster is, and which credentials it gets.
type Options struct {
	ClusterName string
	// Hub is how an addon's kubeconfig reaches the hub.
	Hub *clientcmdapi.Cluster
	// Scope changes when all credentials must be obtained afresh.
	Scope string
	// Driver is registration.DriverCSR or registration.DriverToken.
	Driver string
	// Lifetime is what to ask for. Zero leaves a certificate's to its signer.
	Lifetime time.Duration
}

// Controller needs no hub in order to start.
type Controller struct {
	Options
	queue        *controller.Controller
	hub, cluster kubernetes.Interface
	hubAddons    addonclient.Interface
	addons       cache.SharedIndexInformer
	// informer sees only the Secrets that this controller has labelled.
	informer cache.SharedIndexInformer
	secrets  *recent.Cache[*corev1.Secret]

	mu sync.Mutex
	// farewells are the fates of the addons that were seen to be deleted, until they are carried out.
	farewells map[string]admission.Removal
	// rotations are by the name of their store.
	rotations map[string]*rotation
}

// New takes an informer of the cluster's ManagedClusterAddOns, which the caller runs.
func New(options Options, hub, cluster *rest.Config, addons cache.SharedIndexInformer) (*Controller, error) {
	c := &Controller{Options: options, addons: addons, farewells: map[string]admission.Removal{}, rotations: map[string]*rotation{}}
	var hubErr, addonsErr, clusterErr error
	c.hub, hubErr = kubernetes.NewForConfig(hub)
	c.hubAddons, addonsErr = addonclient.NewForConfig(hub)
	c.cluster, clusterErr = kubernetes.NewForConfig(cluster)
	if err := errors.Join(hubErr, addonsErr, clusterErr); err != nil {
		return nil, err
	}
	c.queue = controller.New("addon-credentials", workers, c.sync)
	c.informer = coreinformers.NewFilteredSecretInformer(c.cluster, metav1.NamespaceAll, 0,
		cache.Indexers{byAddon: func(obj any) ([]string, error) { return addonOf(obj.(*corev1.Secret)), nil }},
		func(o *metav1.ListOptions) { o.LabelSelector = addonLabel })
	c.secrets = recent.New[*corev1.Secret](c.informer)
	controller.Watch(c.queue, c.informer, addonOf)

	// controller.Watch would hold every sync until the hub has answered.
	_, err := addons.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			c.dropFarewell(obj.(*install).Name)
			c.queue.Queue(obj.(*install).Name)
		},
		UpdateFunc: func(_, obj any) { c.queue.Queue(obj.(*install).Name) },
		DeleteFunc: c.deleted,
	})
	return c, errors.Join(err, c.informer.SetTransform(controller.StripManagedFields))
}

// Run works until the context ends.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { c.informer.RunWithContext(ctx) })
	running.Go(func() {
		// An addon that is not on the hub has no event.
		if cache.WaitForCacheSync(ctx.Done(), c.addons.HasSynced, c.informer.HasSynced) {
			c.queue.Queue(c.informer.GetIndexer().ListIndexFuncValues(byAddon)...)
		}
	})
	c.queue.Run(ctx)
	running.Wait()
}

// deleted takes no tombstone for a deletion: an object that is missing after an outage may have been lost with the hub.
func (c *Controller) deleted(obj any) {
	if addon, seen := obj.(*install); seen {
		c.mu.Lock()
		c.farewells[addon.Name] = fateOf(addon)
		c.mu.Unlock()
	}
	name, err := cache.DeletionHandlingObjectToName(obj)
	utilruntime.HandleError(err)
	c.queue.Queue(name.Name)
}

// fateOf says what the deletion of an addon means for its credentials. A template addon that goes without the hub's
// word keeps running, and keeps them.
func fateOf(addon *install) admission.Removal {
	admitted, err := admission.Read(addon)
	if errors.Is(err, admission.ErrNone) || err == nil && admitted.Removal == "" && len(admitted.Snapshots) == 0 {
		return admission.Uninstall
	}
	return admitted.Removal
}

func (c *Controller) sync(ctx context.Context, name string) error {
	obj, _, _ := c.addons.GetStore().GetByKey(cache.NewObjectName(c.ClusterName, name).String())
	addon, _ := obj.(*install)
	switch {
	case !c.addons.HasSynced():
		return c.publish(ctx, c.storesOf(name))
	case addon == nil:
		return c.seeOff(ctx, name)
	}
	if len(addon.Status.Registrations) == 0 && !meta.IsStatusConditionTrue(addon.Status.Conditions, addonv1alpha1.ManagedClusterAddOnRegistrationApplied) {
		// The hub has not said yet what the addon is due.
		return c.publish(ctx, c.storesOf(name))
	}

	wanted := c.credentialsOf(addon)
	if err := c.prune(ctx, name, wanted); err != nil {
		return err
	}
	var stores []*corev1.Secret
	var errs []error
	for _, credential := range wanted {
		store, err := c.keepStore(ctx, credential)
		if err == nil {
			stores = append(stores, store)
			err = c.obtain(ctx, addon, credential, store)
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, c.publish(ctx, stores), c.declareDriver(ctx, addon))...)
}

// seeOff deals with the credentials of an addon that is not on the hub.
func (c *Controller) seeOff(ctx context.Context, name string) error {
	c.stopRotations(name, nil)
	c.mu.Lock()
	fate, seen := c.farewells[name]
	c.mu.Unlock()
	stores := c.storesOf(name)
	if fate == "" && len(stores) > 0 {
		fate = admission.Removal(stores[0].Annotations[fateAnnotation])
	}
	var err error
	switch fate {
	case admission.Uninstall:
		err = c.prune(ctx, name, nil)
	case admission.Detach:
		err = c.delete(ctx, stores)
	}
	if err == nil && seen {
		c.dropFarewell(name)
	}
	return err
}

func (c *Controller) dropFarewell(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.farewells, name)
}

// declareDriver tells the hub which identity to bind. For a template the hub takes silence to mean DriverCSR, which
// spares each install a write. An addon's own manager may wait to be told.
func (c *Controller) declareDriver(ctx context.Context, addon *install) error {
	admitted, _ := admission.Read(addon)
	understood := addon.Status.KubeClientDriver == "" && c.Driver == registration.DriverCSR && len(admitted.Snapshots) > 0
	if understood || !registration.HasKubeClient(addon.Status.Registrations) {
		return nil
	}
	next := addon.Status
	next.KubeClientDriver = c.Driver
	if c.Driver == registration.DriverToken {
		next.Registrations = c.identity(addon.Name).WithToken(next.Registrations)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := c.hubAddons.AddonV1alpha1().ManagedClusterAddOns(c.ClusterName)
	_, err := patcher.NewPatcher[*install, addonv1alpha1.ManagedClusterAddOnSpec, addonv1alpha1.ManagedClusterAddOnStatus](client).
		PatchStatus(ctx, addon, next, addon.Status)
	return apierr.IgnoreNotFound(err)
}

func (c *Controller) identity(addon string) registration.AddOn {
	return registration.AddOn{Cluster: c.ClusterName, Name: addon}
}
