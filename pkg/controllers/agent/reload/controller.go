// Package reload restarts the workloads that ask for it when a ConfigMap or a Secret changes on the cluster.
package reload

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/secretwatch"
	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
)

const (
	workers        = 4
	requestTimeout = 30 * time.Second
	// fieldManager is not the applier's, so that neither takes the other's fields for drift.
	fieldManager = "wheelwright-reload"
	// kindsKey is the queue's key for a change in which kinds of workload are to be watched.
	kindsKey = "kinds"
)

// Controller looks after the workloads of one cluster.
type Controller struct {
	options        Options
	sourceSelector labels.Selector
	applier        *apply.Applier
	kube           kubernetes.Interface
	dynamic        dynamic.Interface
	// watcher and metadata have no timeout.
	watcher  dynamic.Interface
	metadata metadata.Interface
	events   record.EventRecorder
	queue    *controller.Controller

	workloads, sources watches
	// namespaces is nil without a selector.
	namespaces cache.SharedIndexInformer

	mu sync.Mutex
	// asking has, for each owner of objects, the kinds of its workloads that ask.
	asking map[apply.Owner]sets.Set[scope]
	// reported has the problems that each workload's last warning was of.
	reported map[string]string
}

// New returns a controller, for options that have been checked. It takes the applier's Observer.
func New(cluster *rest.Config, applier *apply.Applier, options Options) (*Controller, error) {
	c := &Controller{options: options, applier: applier, asking: map[apply.Owner]sets.Set[scope]{}, reported: map[string]string{}}
	c.queue = controller.New("reload", workers, c.sync)
	c.workloads = watches{build: c.newWorkloadInformer, running: map[scope]*watch{}}
	c.sources = watches{build: c.newSourceInformer, synced: c.queue.Queue, running: map[scope]*watch{}}
	bounded := rest.CopyConfig(cluster)
	bounded.Timeout, bounded.WarningHandler = requestTimeout, rest.NoWarnings{}
	var errs [5]error
	c.kube, errs[0] = kubernetes.NewForConfig(bounded)
	c.dynamic, errs[1] = dynamic.NewForConfig(bounded)
	c.watcher, errs[2] = dynamic.NewForConfig(cluster)
	c.metadata, errs[3] = metadata.NewForConfig(cluster)
	c.sourceSelector, errs[4] = labels.Parse(options.SourceSelector)
	if options.Scope == Addons {
		applier.Observer = c.observe
	}
	return c, errors.Join(errs[:]...)
}

// Run works until the context ends.
func (c *Controller) Run(ctx context.Context) {
	if c.options.Scope == Off {
		return
	}
	defer c.recordEvents(ctx)()
	if c.options.NamespaceSelector != "" {
		informer := metadatainformer.NewFilteredMetadataInformer(c.metadata, corev1.SchemeGroupVersion.WithResource("namespaces"), "", 0, nil,
			func(o *metav1.ListOptions) { o.LabelSelector = c.options.NamespaceSelector }).Informer()
		c.namespaces = notify(informer, secretwatch.KeepIdentity, func(namespace cache.ObjectName) {
			c.queueIn(namespace.Name, func(*workload) bool { return true })
		})
		go c.namespaces.RunWithContext(ctx)
	}
	c.queue.Queue(kindsKey)
	c.queue.Run(ctx)
}

// observe learns from the applier which kinds are worth a watch, so that an agent whose addons ask for nothing has none.
func (c *Controller) observe(owner apply.Owner, results []apply.Result) {
	kinds := sets.New[scope]()
	for _, result := range results {
		if result.Live != nil && !kinds.Has(scope{kind: result.Kind}) && c.parse(result.Live) != nil {
			kinds.Insert(scope{kind: result.Kind})
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !kinds.Equal(c.asking[owner]) {
		c.queue.Queue(kindsKey)
	}
	if c.asking[owner] = kinds; kinds.Len() == 0 {
		delete(c.asking, owner)
	}
}

func (c *Controller) watchKinds(ctx context.Context) {
	kinds := sets.New[scope]()
	for kind := range reload.Kinds {
		if c.options.Scope == All && !c.options.ignores(kind) {
			kinds.Insert(scope{kind: kind})
		}
	}
	c.mu.Lock()
	for _, asking := range c.asking {
		kinds = kinds.Union(asking)
	}
	known := sets.KeySet(c.reported)
	c.mu.Unlock()
	c.workloads.set(ctx, kindsKey, kinds)
	// A watch that has ended tells nobody, and its workloads must let go of their sources.
	c.queue.Queue(known.UnsortedList()...)
}

func (c *Controller) covers(namespace string) bool {
	return !slices.Contains(c.options.IgnoredNamespaces, namespace) &&
		(c.namespaces == nil || cached[metav1.PartialObjectMetadata](c.namespaces.GetStore(), "", namespace) != nil)
}

func (c *Controller) sync(ctx context.Context, key string) error {
	if key == kindsKey {
		c.watchKinds(ctx)
		return nil
	}
	kind, namespace, name := splitKey(key)
	store, _ := c.workloads.store(scope{kind: kind})
	w := cached[workload](store, namespace, name)
	if w == nil || w.Workload == nil || !c.covers(namespace) {
		c.sources.set(ctx, key, nil)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.reported, key)
		return nil
	}
	last, err := reload.ReadRecord(w)
	problems := w.Workload.Problems
	if err != nil {
		problems = append([]string{err.Error()}, problems...)
	}
	c.warn(key, w, strings.Join(problems, "; "))
	scopes := c.sourceScopes(w)
	if c.sources.set(ctx, key, scopes); err == nil && scopes.Len() > 0 {
		return c.settle(ctx, key, w, last)
	}
	return nil
}

// settle takes the decision on a workload, and carries it out.
func (c *Controller) settle(ctx context.Context, key string, w *workload, last reload.Record) error {
	in := reload.Input{Options: c.options.Options, Workload: w.Workload, Record: last}
	var err error
	if in.Key, err = c.applier.ReloadKey(ctx); err != nil {
		return err
	}
	if in.Sources, err = c.contents(ctx, in.Key, w); errors.Is(err, errNotSynced) {
		return nil
	} else if err != nil {
		return err
	}
	in.Now = time.Now().UTC().Truncate(time.Millisecond)
	d := reload.Decide(in)
	if d.RecheckAfter > 0 {
		c.queue.QueueAfter(key, d.RecheckAfter)
	}
	if d.Record.Encode() == last.Encode() || last.Key == "" && len(d.Record.Sources) == 0 && d.Record.Patterns == "" {
		return nil
	}
	klog.FromContext(ctx).V(2).Info("Decided", "restart", d.Restart, "reason", d.Reason)
	return c.carryOut(ctx, w, d)
}
